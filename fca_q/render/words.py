"""Text laid out in lines and columns, measuring Chinese and other wide characters rightly."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, chop_cells

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_AFTER_JOINER = re.compile("(?<=[-_:/])")


def printable(text: str) -> str:
    r"""Text with a space for each character that a terminal would obey or XML would refuse.

    >>> printable("a\x1b[2J\nb")
    'a [2J b'
    """
    return _UNPRINTABLE.sub(" ", text)


def wrapped(text: str, width: int) -> list[str]:
    """Lines of at most `width` columns, broken at spaces where there are any.

    >>> wrapped("borrow from 分数的加法", 8)
    ['borrow', 'from', '分数的加', '法']
    """
    lines: list[str] = []
    for word in filter(None, printable(text).split(" ")):
        if lines and cell_len(lines[-1]) + 1 + cell_len(word) <= width:
            lines[-1] += " " + word
        else:
            lines += _broken(word, width)
    return lines or [""]


def shortened(text: str, width: int) -> str:
    """The first line of `wrapped`, marked if there are more.

    >>> shortened("common denominator", 10)
    'common…'
    """
    first, *rest = wrapped(text, width)
    return first + "…" * bool(rest)


def _broken(word: str, width: int) -> list[str]:
    """
    >>> _broken("convert_whole_to_fraction", 24)
    ['convert_whole_to_', 'fraction']
    """
    lines: list[str] = []
    for piece in filter(None, _AFTER_JOINER.split(word)):
        if lines and cell_len(lines[-1] + piece) <= width:
            lines[-1] += piece
        else:
            lines += chop_cells(piece, width)
    return lines


def screen_width() -> int:
    """The terminal's width, kept to what reads well."""
    return max(60, min(shutil.get_terminal_size((100, 24)).columns, 120))


def paragraph(text: str, lead: str = "") -> list[str]:
    """Text wrapped to the screen, hanging from `lead`."""
    first, *rest = wrapped(text, screen_width() - len(lead))
    return [lead + first, *(" " * len(lead) + line for line in rest)]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Aligned columns. The widest ones wrap until the table fits the screen."""
    cells = [header, *rows]
    widths = [max(cell_len(printable(row[k])) for row in cells) for k in range(len(header))]
    while sum(widths) + 2 * len(widths) > screen_width() and max(widths) > 8:
        widths[widths.index(max(widths))] = min(max(widths) - 1, screen_width())
    lines = []
    for row in cells:
        columns = [wrapped(cell, width) for cell, width in zip(row, widths, strict=True)]
        for level in range(max(map(len, columns))):
            parts = [column[level] if level < len(column) else "" for column in columns]
            padded = (p + " " * (w - cell_len(p)) for p, w in zip(parts, widths, strict=True))
            lines.append(("  " + "  ".join(padded)).rstrip())
    return lines

"""The colours of the diagrams, and Graphviz labels in which names stay text."""

import html
from collections.abc import Iterable

from rich.cells import cell_len

from fca_q.render.words import printable, wrapped

FONT = "Arial"
INK = "#1f2933"
MUTED = "#5f6b7a"
LINE = "#9aa5b1"
PAPER = "#f7f9fb"
BLUE = "#14558f"
PALE_BLUE = "#e6f0fa"
ORANGE = "#b34d00"
PALE_ORANGE = "#ffedd5"
GREEN = "#1b7a55"
RED = "#c0262d"
YELLOW = "#fff176"

LABEL_COLUMNS = 24
MOST_LINES = 6
TOOLTIP_CHARACTERS = 1000  # a line; Graphviz refuses a string of 16 kB


def _escaped(text: str, backslashes: int = 2) -> str:
    """Graphviz reads entities, and escapes such as \\N, inside labels."""
    return html.escape(printable(text)).replace("\\", "\\" * backslashes).replace("]", "&#93;")


def tooltip(*lines: str) -> str:
    """Text to show under the pointer. Graphviz unescapes it twice."""
    return "&#10;".join(_escaped(line[:TOOLTIP_CHARACTERS], 4) for line in lines)


def cell(
    text: str,
    colour: str = INK,
    *,
    size: int = 11,
    bold: bool = False,
    columns: int = LABEL_COLUMNS,
    align: str = "center",
    background: str | None = None,
) -> str:
    """A table cell of wrapped text, wide enough even if the viewer's font is not ours."""
    lines = wrapped(text, columns)
    if len(lines) > MOST_LINES:
        lines = [*lines[: MOST_LINES - 1], lines[MOST_LINES - 1] + "…"]
    width = round(max(map(cell_len, lines)) * size * 0.52) + 2
    body = "<br/>".join(map(_escaped, lines)) or " "
    fill = f' bgcolor="{background}"' if background else ""
    return (
        f'<td width="{width}" align="{align}" balign="{align}"{fill}>'
        f'<font color="{colour}" point-size="{size}">{f"<b>{body}</b>" if bold else body}</font>'
        "</td>"
    )


def swatch(fill: str, border: str) -> str:
    """A table cell that looks like a node."""
    return (
        f'<td align="right"><table border="1" color="{border}" bgcolor="{fill}" width="26" '
        'height="12" cellspacing="0" fixedsize="true"><tr><td border="0"></td></tr></table></td>'
    )


def stacked(rows: Iterable[str], padding: int = 1) -> str:
    """A label made of rows, each of one or more cells."""
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<<table border="0" cellspacing="0" cellpadding="{padding}">{body}</table>>'


def legend(title: str, entries: Iterable[tuple[str, str]], remarks: Iterable[str]) -> str:
    """A label with a title, remarks, and a (sample cell, meaning) pair on each line."""

    def across(text: str, colour: str, size: int, bold: bool = False) -> str:
        made = cell(text, colour, size=size, bold=bold, columns=84, align="left")
        return made.replace("<td ", '<td colspan="3" ', 1)

    rows = ['<td colspan="3" height="10"></td>', across(title, INK, 12, bold=True)]
    rows += [across(remark, MUTED, 10) for remark in remarks]
    rows += [
        sample + '<td width="6"></td>' + cell(meaning, MUTED, size=10, columns=60, align="left")
        for sample, meaning in entries
    ]
    return stacked(rows, padding=2)

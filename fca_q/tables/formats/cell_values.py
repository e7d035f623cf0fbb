"""What the text of one cell means."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from fca_q.tables.options import MAX_SCORE
from fca_q.tables.values import MISSING

OTHER = 2  # the mark of a cell that is not 0, 1 or missing
UNREAD = 127  # the score of a cell that holds none

_SPELLINGS = {
    MISSING: ("", "NA", "N/A", "#N/A", "NaN", "<NA>", "NULL", "None", ".", "#NULL!"),
    0: ("0", "0.0", "0,0", "false", "falsch", "faux", "falso", "onwaar"),
    1: ("1", "1.0", "1,0", "true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"),
}
_VERDICTS = {
    0: ("incorrect", "wrong", "incorrecto", "incorrecta", "incorreto", "errado", "错", "错误"),
    1: ("correct", "right", "richtig", "correcto", "correcta", "correto", "certo", "对", "正确"),
}
MARKS = {
    spelt: mark
    for mark, words in (*_SPELLINGS.items(), *_VERDICTS.items())
    for word in words
    for spelt in (word, word.lower(), word.upper(), word.title())
}
SCORES = {
    **MARKS,
    **{f"{score}{end}": score for score in range(2, MAX_SCORE + 1) for end in ("", ".0", ",0")},
    **dict.fromkeys("✓✔√", 1),
    **dict.fromkeys("\u00d7✗✘", 0),
}
UNKNOWN = ("?", "\uff1f")  # an entry of a Q-matrix that is left open
_TICKS = {
    **dict.fromkeys(UNKNOWN, 1),  # a mark, as far as finding the table goes
    **dict.fromkeys(("x", "y", "yes", "ja", "oui", "是", *"✓✔√☑●•*"), 1),
    **dict.fromkeys(("n", "no", "nein", "non", "否", *"-\u2013\u2014☐"), 0),
}
_CROSSES = "\u00d7✗✘"  # a mark in some tables, and the opposite of a tick in others
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_CREDIT = re.compile(r"correct|partial|\d ?%|\d ?/ ?\d|^(yes|no|pass|fail|½)$", re.IGNORECASE)
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]")


def number(text: str) -> float | None:
    """The number in a cell, with a decimal point or comma.

    >>> number("1,00"), number("one")
    (1.0, None)
    """
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def mark_of(text: str) -> int:
    """A cell as 0, 1, `MISSING` or `OTHER`."""
    if text in MARKS:
        return MARKS[text]
    value = number(text)
    return int(value) if value is not None and value in (0, 1) else OTHER


def score_of(text: str) -> int:
    """A cell as a whole score up to `MAX_SCORE`, `MISSING` or `UNREAD`."""
    if text in SCORES:
        return SCORES[text]
    value = number(text)
    return int(value) if value is not None and value in range(MAX_SCORE + 1) else UNREAD


def is_points(text: str) -> bool:
    """Whether a cell that `score_of` cannot read is plainly credit, and no code such as 99 or -9.

    >>> [is_points(text) for text in ("0.5", "25", "1 / 2", "Partly correct", "99", "omit")]
    [True, True, True, True, False, False]
    """
    value = number(text)
    if value is None:
        return bool(_CREDIT.search(text))
    return value > 0 and bool(value % 1 or value % 5 == 0)


def tick_of(text: str) -> int:
    """The same for a Q-matrix or context, where x, a tick or yes stands for 1."""
    text = text.rstrip("\ufe0f")
    return 1 if is_cross(text) else _TICKS.get(text.lower(), mark_of(text))


def is_cross(text: str) -> bool:
    """Whether the cell is an x of any shape."""
    return len(text) == 1 and text in _CROSSES + "xX"


def canonical(text: str | float) -> str | float:
    """What answers and codes are compared by: 9 is 9.0, and "a" is "A"."""
    value = number(str(text))
    return str(text).casefold() if value is None else value


def text_of(value: Any) -> str:
    """A value from a workbook or an array, as a CSV file would hold it."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float | np.floating):
        return "" if value != value else str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(text_of, value))}]"
    if type(value).__name__ == "CellError":  # a workbook's #DIV/0!, known without its library
        return str(value.value)
    return "" if value is None else str(value)


def guarded(text: str) -> str:
    """Text that no spreadsheet runs as a formula. `unguarded` undoes it.

    >>> guarded("=1+1"), guarded("add")
    ("'=1+1", 'add')
    """
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """A cell without the guards that keep it text: ours, and Excel's ="007"."""
    if text.startswith('="') and text.endswith('"'):
        return text[2:-1]
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text

"""Rows that are not people: a key, full marks, statistics."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from fca_q.sentences import quoted
from fca_q.tables.columns import Table
from fca_q.tables.formats.cell_values import OTHER, mark_of, number
from fca_q.tables.guessing import headings
from fca_q.tables.guessing.headings import BACKGROUND, KEY, PERSON, SERIAL, heading
from fca_q.tables.options import Reading

_EDGE = 8  # rows at the top and at the foot, among which some may not be people
_NO_ITEMS = BACKGROUND | PERSON | SERIAL
_NAMES = ("max", "min", "sd", "sum", "marks", "media")  # of statistics, and of people too
CHOICE = re.compile(r"[^\W_]([|,][^\W_])*|[A-H]{2,4}")


def people_only(table: Table, reading: Reading) -> tuple[Table, Any]:
    """The table less a key, full marks and statistics at its top or foot; and the key to use."""
    height, key, found = len(table.marks), reading.key, {}
    edges = sorted({*range(height)[:_EDGE], *range(height)[-_EDGE:]})
    labels = [[table.labels[row] for row in edges]] if table.labels is not None else []
    texty = np.flatnonzero((table.marks[edges] == OTHER).any(axis=0)).tolist()
    for at in (at for at in texty if at < 3 or heading(table.names[at]) in PERSON):
        codes, texts = table.column(at)
        if len(texts) > max(2, height / 2):  # names, and not a band such as Average
            labels.append([texts[code] for code in codes[edges].tolist()])
    for row, *cells in zip(edges, *labels, strict=True):
        label = next((cell for cell in cells if cell and not cell[-1].isdigit()), "")
        if not label:
            continue
        word = heading(label.partition("(")[0])
        alone = word != "key" or all(len({*cell}) < 2 or heading(cell) in KEY for cell in cells[:2])
        if word in KEY and alone:  # beside an ID, Key is a surname
            found[row], key = label, key or _key_in(table, row)
        elif headings.SUMMARY.fullmatch(word) and (word not in _NAMES or _is_statistic(table, row)):
            found[row] = label
    if not found or len(found) == height:
        return table, reading.key
    kept = np.delete(np.arange(height, dtype=np.int32), list(found))
    note = f"Not people, so left out of {table.source}: the rows {quoted(found.values())}."
    table = table.take(kept)
    table.notes.append(note + " The key there marked the answers." * (key != reading.key))
    return table, key


def _key_in(table: Table, row: int) -> dict[str, str] | None:
    """The right answers in a row, for the columns that hold choices and not 0 and 1."""
    key = {}
    for at, name in enumerate(table.names):
        right, others = table.cell(row, at), np.delete(table.column(at).marks(mark_of), row)
        if CHOICE.fullmatch(right) and OTHER in others and heading(name) not in _NO_ITEMS:
            key[name] = right
    return key or None


def _is_statistic(table: Table, row: int) -> bool:
    """Whether a row holds a fraction, or the top or the bottom of every column of numbers."""
    ends = {min, max}
    for codes, texts in map(table.column, range(len(table.names))):
        if (own := number(texts[codes[row]])) is not None:
            if own % 1:
                return True
            values = [value for value in map(number, texts) if value is not None]
            ends = {end for end in ends if end(values) == own}
    return len(ends) == 1

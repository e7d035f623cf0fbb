"""Turn answers into scores, by the missing codes and the answer key."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from fca_q.errors import InputError
from fca_q.tables.columns import Table
from fca_q.tables.formats.cell_values import UNREAD, canonical, is_points, number, score_of, text_of
from fca_q.tables.guessing.headers import read_cells
from fca_q.tables.guessing.headings import ITEM, KEY, heading
from fca_q.tables.names import refuse_repeats, require
from fca_q.tables.options import MAX_SCORE, Reading, option
from fca_q.tables.values import MISSING

Scorer = Callable[[str], int]


def read_key(reading: Reading) -> dict[str, str] | list[str]:
    """The right answers: by item name, or in the order of the items."""
    key = reading.key
    if key is None:
        return {}
    if hasattr(key, "items"):
        return {text_of(item): text_of(answer) for item, answer in key.items()}
    if not isinstance(key, str | os.PathLike):
        return [text_of(answer) for answer in key]
    if isinstance(key, str) and not os.path.isfile(key) and re.fullmatch(r"[\w\s,;|]+", key):
        return re.split(r"[\s,;]+", key.strip()) if re.search(r"[\s,;]", key) else list(key)
    rows = read_cells(key, reading, "key")
    if len(rows) == 1 or len(rows[0]) == 1:
        cells = [cell for row in rows for cell in row if heading(cell) not in KEY]
        return list(cells[0]) if len(cells) == 1 else cells
    if len(rows) == 2 and (len(rows[0]) > 2 or len(rows[0][1]) > 1 == len(rows[1][0])):
        rows = [list(pair) for pair in zip(*rows, strict=True)]
    rows = [row for row in rows if any(row[1:])]
    if heading(rows[0][0]) in ITEM | {""} or heading(rows[0][1]) in KEY:
        rows = rows[1:]
    if not rows or len(rows[0]) != 2:
        raise InputError(f"The key {key} must have two columns: the item and its right answer.")
    refuse_repeats([item for item, _ in rows], "item names", str(key))
    return {item: answer for item, answer in rows}  # noqa: C416


def scorers(
    items: Sequence[str], key: dict[str, str] | list[str], reading: Reading, source: str
) -> tuple[Scorer, dict[int, Scorer]]:
    """The scorer of answers that are scores already, and those of the keyed items, by place."""
    missing = set(map(canonical, reading.missing))

    def plain(text: str) -> int:
        return MISSING if missing and canonical(text) in missing else score_of(text)

    if isinstance(key, dict):
        places, answers = require(list(key), items, source, "the key"), list(key.values())
    elif len(key) == len(items):
        places, answers = list(range(len(items))), key
    else:
        raise InputError(
            f"The key has {len(key)} answers, and there are {len(items)} items in {source}. Give "
            f"one for each item, or a key with item names, in {option('key')}."
        )
    right = [re.split(r"\s*[|,]\s*", answer.strip("[]")) for answer in answers]
    every = "".join(choice for choices in right for choice in choices)
    single = all(len(choice) == 1 for choices in right for choice in choices)
    # Beside choices such as A to D, a 9 or a * is more likely an omission than a wrong answer.
    possible = (
        r"[a-hA-H]([ ,]*[a-hA-H])*"
        if re.fullmatch("[a-hA-H]*", every)
        else r"[^\W\d_]"
        if single and every.isalpha()
        else r"[1-6]([.,]0*)?"
        if single and re.fullmatch("[1-6]*", every)
        else r"(?s).*"
    )

    def score(accepted: set[str | float], text: str) -> int:
        if canonical(text) in accepted:
            return 1
        if plain(text) == MISSING:
            return MISSING
        return 0 if re.fullmatch(possible, text) else UNREAD

    keyed: dict[int, Scorer] = {}
    for place, choices in zip(places, right, strict=True):
        if not all(choices):
            raise InputError(f"The key has no answer for {items[place]!r}. Fill it in.")
        keyed[place] = partial(score, set(map(canonical, choices)))
    return plain, keyed


def column_scores(table: Table, at: int, score: Scorer, keyed: bool, droppable: bool) -> np.ndarray:
    """A column's scores. One of 0 and a single number of points, such as 2.5, is wrong or right."""
    codes, texts = table.column(at)
    marks = np.array([score(text) for text in texts], np.int8)
    points = {canonical(text) for text, mark in zip(texts, marks, strict=True) if mark > 0}
    if marks.max() == UNREAD:
        text = texts[marks.argmax()]
        if keyed or len(points) > 1 or 0 not in marks or not (number(text) and is_points(text)):
            raise bad_score(table, int(marks[codes].argmax()), at, keyed, droppable)
        note = f"Items with only 0 or full marks of {text} were read as wrong or right."
        table.notes += [] if note in table.notes else [note]
        marks = marks.clip(max=1)
    return marks[codes]


def bad_score(table: Table, row: int, column: int, keyed: bool, droppable: bool) -> InputError:
    """The error for a cell that no scorer could read."""
    text, name = table.cell(row, column)[:60], table.names[column]
    fault = "is not a choice like those in the key" if keyed else "is not a score"
    if not keyed and number(text) is not None:
        fault += f": those are whole numbers from 0 to {MAX_SCORE}"
    remedies = [f"If it means no answer, use {option('missing', [text])}."]
    if not keyed and is_points(text):
        remedies = ["If it is credit, rescale the item: half marks 0, 0.5, 1 become 0, 1, 2."]
    if not keyed and re.fullmatch(r"[^\W\d_]", text):
        remedies.append(f"If it is the option chosen, give the right answers with {option('key')}.")
    if droppable and name:
        remedies.append(f"If the column is not an item, use {option('ignore', [name])}.")
    return InputError(f"{table.where(row, column)}: {text!r} {fault}. {' '.join(remedies)}")

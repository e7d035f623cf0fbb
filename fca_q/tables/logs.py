"""Responses kept as a log: a row for each answer."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.tables.cells import UNREAD
from fca_q.tables.grids import check_shape
from fca_q.tables.named import MISSING, Responses
from fca_q.tables.names import ITEM, PERSON, SCORE, folded, heading, listed, require
from fca_q.tables.options import Reading, option
from fca_q.tables.scoring import bad_score, read_key, scorers
from fca_q.tables.table import Table
from fca_q.tables.tops import Scored

_ANSWERS = {"answer", "answerid", "response", "responseid", "作答", "答案"}


def log_columns(table: Table, reading: Reading) -> list[int] | None:
    """The person, item and score columns, or None if the table is not a log."""
    if reading.log_columns:
        return require(reading.log_columns, table.names, table.source, option("log_columns"))
    if reading.layout not in (None, "log"):
        return None
    words = [heading(name) if name not in reading.ignore else "" for name in table.names]
    if reading.layout is None and ITEM.isdisjoint(words):
        return None
    people, items, scores = (
        [at for at, word in enumerate(words) if word in kind] for kind in (PERSON, ITEM, SCORE)
    )
    if reading.id_column:
        people = require([reading.id_column], table.names, table.source, option("id_column"))
    people = [at for at in people if words[at] != "id"] or people  # a bare id numbers the rows
    scores = [at for at in scores if (words[at] in _ANSWERS) == (reading.key is not None)] or scores
    if len(people) == len(items) == len(scores) == 1:
        return [*people, *items, *scores]
    if reading.layout == "log" and len(words) == 3:
        return [0, 1, 2]
    if reading.layout == "log" or (
        items and len(table.column(items[0]).texts) < len(table.marks) and (people or scores)
    ):
        raise InputError(
            f"Cannot tell the person, item and score columns of the log {table.source} among "
            f"{listed(table.names, 12)}. Name the three with {option('log_columns')}."
        )
    return None


def read_log(table: Table, columns: list[int], reading: Reading) -> Scored:
    """Responses from a log, with people and items in order of first appearance."""
    people = table.filled(columns[0], "person")
    items = table.filled(columns[1], "item").merged(folded)
    answers = table.column(columns[2])
    height, width = len(people.texts), len(items.texts)
    check_shape(height, width, table.source)
    key = read_key(reading)
    if isinstance(key, list):
        raise InputError(f"A log has no order of items: give {option('key')} with item names.")
    plain, keyed = scorers(items.texts, key, reading, table.source)
    if keyed:
        pairs = items.codes.astype(np.int64) * len(answers.texts) + answers.codes
        distinct, which = np.unique(pairs, return_inverse=True)
        split = (divmod(pair, len(answers.texts)) for pair in distinct.tolist())
        marks = np.array([keyed.get(i, plain)(answers.texts[a]) for i, a in split], np.int8)[which]
    else:
        marks = answers.marks(plain)
    if marks.max(initial=0) == UNREAD:
        row = int(marks.argmax())
        raise bad_score(table, row, columns[2], items.codes[row] in keyed, False)

    written = marks
    cells = people.codes.astype(np.intp) * width + items.codes
    if marks.min(initial=0) == MISSING:
        cells, marks = cells[marks != MISSING], marks[marks != MISSING]
    scores = np.full(height * width, MISSING, np.int8)
    scores[cells] = marks
    conflicts = cells[scores[cells] != marks]
    if len(conflicts):
        if reading.repeats is None:
            person, item = divmod(int(conflicts[0]), width)
            low, *_, high = np.unique(marks[cells == conflicts[0]])
            raise InputError(
                f"In {table.source}, {people.texts[person]!r} has both {low} and {high} for "
                f"{items.texts[item]!r} (such conflicts in all: {len(np.unique(conflicts)):,}). "
                f"Say which counts, of first, last, best and worst: {option('repeats', 'first')}."
            )
        _settle(scores, cells, marks, conflicts, reading.repeats)

    def where(person: int, item: int) -> str:
        own = (people.codes == person) & (items.codes == item)
        row = int((own & (written == scores[person * width + item])).argmax())
        return f"{table.where(row, columns[2])} (item {items.texts[item]!r})"

    found = Responses(
        tuple(items.texts),
        scores.reshape(height, width),
        people.texts,
        table.source,
        notes=tuple(table.notes),
    )
    return Scored(found, where, log=True)


def _settle(
    scores: NDArray[np.int8], cells: NDArray, marks: NDArray[np.int8], conflicts: NDArray, rule: str
) -> None:
    disputed = np.zeros(len(scores), bool)
    disputed[conflicts] = True
    rows = np.flatnonzero(disputed[cells])[:: -1 if rule == "last" else 1]
    if rule in ("best", "worst"):
        (np.maximum if rule == "best" else np.minimum).at(scores, cells[rows], marks[rows])
    else:
        places, firsts = np.unique(cells[rows], return_index=True)
        scores[places] = marks[rows[firsts]]

"""Responses kept as a log: a row for each answer."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from _fca_q import cells as kernel
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.columns import Column, Origin, Table
from fca_q.tables.formats.cell_values import UNREAD, score_of
from fca_q.tables.guessing.answer_keys import bad_score, read_key, scorers
from fca_q.tables.guessing.headings import ITEM, PERSON, SCORE, heading
from fca_q.tables.guessing.loading import load
from fca_q.tables.names import DIGIT, folded, require
from fca_q.tables.options import DEFAULT, Reading, option
from fca_q.tables.values import MISSING, Log, Responses, Scored

_IN_LOG = "qmatrix__"
_ANSWERS = {"answer", "answerid", "response", "responseid", "作答", "答案"}


def log_columns(table: Table, reading: Reading, tagged: Sequence[str]) -> list[int] | None:
    """The person, item and score columns, or None if the table is not a log."""
    if reading.log_columns:
        return table.places(reading.log_columns, "log_columns")
    if reading.layout not in (None, "log"):
        return None
    words = [heading(name) if name not in reading.ignore else "" for name in table.names]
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
    known = set(map(folded, tagged))
    narrow = len(words) in (3, 4) and table.unclear()[:2] == [0, 1]
    pair = [table.column(at).texts for at in (0, 1)] if narrow else []
    # Names that come again and again in both of the first two columns, and head no column.
    if paired := (
        pair
        and known.isdisjoint(map(folded, table.names))
        and (not table.headed or words[-1] in SCORE or not DIGIT.search(" ".join(words[2:])))
        and all(1 < len(texts) <= len(table.marks) / 2 for texts in pair)
        and sum(score_of(text) == UNREAD for texts in pair for text in texts[:1000]) > 2
        and reading.key is None
    ):
        first, second = (not known.isdisjoint(map(folded, texts)) for texts in pair)
        if len(words) == 3 and (first != second or len(pair[0]) > len(pair[1])):
            return [1, 0, 2] if first and not second else [0, 1, 2]
    repeats = items and (people or scores) and len(table.column(items[0]).texts) < len(table.marks)
    if reading.layout == "log" or paired or repeats:
        raise InputError(
            f"Cannot tell the person, item and score columns of the log {table.source} among "
            f"{quoted(table.called(), 12)}. Name the three with {option('log_columns')}."
        )
    return None


def q_in_log(table: Table) -> Table:
    """The Q-matrix that the Item Response Warehouse repeats along a log; or the table as it is."""
    columns = [at for at, name in enumerate(table.names) if name.lower().startswith(_IN_LOG)]
    items = [at for at, name in enumerate(table.names) if columns and heading(name) in ITEM]
    if not items:
        return table
    header = ["item", *(table.names[at][len(_IN_LOG) :] for at in columns)]
    rows = zip(*(table.column(at).cells() for at in (items[0], *columns)), strict=True)
    return load([header, *dict.fromkeys(rows)], DEFAULT, "q", table.source)


def read_log(table: Table, columns: list[int], reading: Reading, optional: Sequence[str]) -> Scored:
    """Responses from a log, with people and items in order of first appearance.

    The key may hold the `optional` items, though nobody answered them.
    """
    people = table.filled(columns[0], "person")
    items = table.filled(columns[1], "item").merged(folded)
    marks = _marks(table, items, columns[2], reading, optional)
    answers = _once_each(people, items, marks, reading, table.source)
    names, notes = tuple(items.texts), tuple(table.notes)
    found = Responses.of_log(
        Log(people.texts, len(people.texts), names, *answers, table.source, notes)
    )

    def where(person: int, item: int) -> str:
        own = (people.codes == person) & (items.codes == item)
        row = int((own & (marks == found.column(item)[person])).argmax())
        return f"{table.where(row, columns[2])} (item {names[item]!r})"

    spare = [at for at in range(len(table.names)) if at not in columns]
    return Scored(found, where, True, Origin(table, people.codes, spare))


def _once_each(
    people: Column, items: Column, marks: NDArray[np.int8], reading: Reading, source: str
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int8]]:
    """The person, item and score of each answer that counts, in the order of the rows."""
    kept = marks != MISSING if marks.min(initial=0) == MISSING else slice(None)
    person, item, marks = people.codes[kept], items.codes[kept], marks[kept]
    width = len(items.texts)
    if kernel.rising(people.codes, items.codes, width):
        return person, item, marks
    cells = np.multiply(person, width, dtype="i4" if len(people.texts) * width < 2**31 else "i8")
    cells += item
    cells.sort()  # in place: most logs have no repeats, and need no more memory than this
    if not (cells[1:] == cells[:-1]).any():
        return person, item, marks
    cells = person.astype(cells.dtype) * width + item
    _, firsts, which = np.unique(cells, return_index=True, return_inverse=True)
    scores = marks[firsts]
    conflicts = which[scores[which] != marks]
    if len(conflicts) and reading.repeats is None:
        row = firsts[conflicts[0]]
        low, *_, high = np.unique(marks[which == conflicts[0]])
        raise InputError(
            f"In {source}, {people.texts[person[row]]!r} has both {low} and "
            f"{high} for {items.texts[item[row]]!r} (such conflicts in all: "
            f"{len(np.unique(conflicts)):,}). Say which counts, of first, last, best and "
            f"worst: {option('repeats', 'first')}. If they are from different occasions, use "
            "fit_occasions(occasion=COLUMN) or fca-q occasions --occasion COLUMN."
        )
    if reading.repeats == "last":
        scores[which] = marks  # of the values for one index, the last stays
    elif reading.repeats in ("best", "worst"):
        (np.maximum if reading.repeats == "best" else np.minimum).at(scores, which, marks)
    firsts.sort()
    return person[firsts], item[firsts], scores[which[firsts]]


def _marks(
    table: Table, items: Column, column: int, reading: Reading, optional: Sequence[str]
) -> NDArray[np.int8]:
    """The score of each row."""
    answers, key = table.column(column), read_key(reading)
    if isinstance(key, list):
        raise InputError(f"A log has no order of items: give {option('key')} with item names.")
    if key and optional:
        unanswered = set(map(folded, optional)).difference(map(folded, items.texts))
        key = {item: right for item, right in key.items() if folded(item) not in unanswered}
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
        raise bad_score(table, row, column, items.codes[row] in keyed, False)
    return marks

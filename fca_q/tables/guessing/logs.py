"""Responses kept as a log: a row for each answer."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from _fca_q import cells as kernel
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.columns import Column, Table
from fca_q.tables.formats.cell_values import UNREAD, score_of
from fca_q.tables.guessing.answer_keys import bad_score, read_key, scorers
from fca_q.tables.guessing.headings import ITEM, PERSON, SCORE, heading
from fca_q.tables.guessing.loading import load
from fca_q.tables.names import DIGIT, folded, numbered, require
from fca_q.tables.options import DEFAULT, Reading, option
from fca_q.tables.values import MISSING, Log, Responses, Scored

_IN_LOG = "qmatrix__"
_ANSWERS = {"answer", "answerid", "response", "responseid", "作答", "答案"}


def log_columns(table: Table, reading: Reading, tagged: Sequence[str]) -> list[int] | None:
    """The person, item and score columns, or None if the table is not a log."""
    labels = table.names if table.headed else numbered("", len(table.names))
    if reading.log_columns:
        return require(reading.log_columns, labels, table.source, option("log_columns"))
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
            f"{quoted(labels, 12)}. Name the three with {option('log_columns')}."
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


class Entries:
    """A log's rows, scored, with people and items in order of first appearance.

    The key may hold the `optional` items, though nobody answered them.
    """

    def __init__(
        self, table: Table, columns: list[int], reading: Reading, optional: Sequence[str]
    ) -> None:
        self.table, self.columns, self.repeats = table, columns, reading.repeats
        self.people = table.filled(columns[0], "person")
        self.items = table.filled(columns[1], "item").merged(folded)
        self.marks = _marks(table, self.items, columns[2], reading, optional)

    def where(self, row: int) -> str:
        """A row's score, for a message."""
        item = self.items.texts[self.items.codes[row]]
        return f"{self.table.where(row, self.columns[2])} (item {item!r})"

    def log(self) -> Log:
        """The answers, once each, in the order of the rows."""
        person, item, score = self._distinct()
        person, item = person.astype(np.int32, copy=False), item.astype(np.int32, copy=False)
        people, items, table = self.people.texts, tuple(self.items.texts), self.table
        return Log(people, len(people), items, person, item, score, table.source, (*table.notes,))

    def _distinct(self) -> tuple[NDArray[np.integer], NDArray[np.integer], NDArray[np.int8]]:
        width = len(self.items.texts)
        kind = np.int32 if len(self.people.texts) * width < 2**31 else np.int64
        if kernel.rising(self.people.codes, self.items.codes, width) or self._once_each(kind):
            kept = self.marks != MISSING if self.marks.min(initial=0) == MISSING else slice(None)
            return self.people.codes[kept], self.items.codes[kept], self.marks[kept]
        cells, marks = self._answered(kind)
        _, firsts, which = np.unique(cells, return_index=True, return_inverse=True)
        scores = marks[firsts]
        conflicts = which[scores[which] != marks]
        if len(conflicts) and self.repeats is None:
            person, item = divmod(int(cells[firsts[conflicts[0]]]), width)
            low, *_, high = np.unique(marks[which == conflicts[0]])
            raise InputError(
                f"In {self.table.source}, {self.people.texts[person]!r} has both {low} and "
                f"{high} for {self.items.texts[item]!r} (such conflicts in all: "
                f"{len(np.unique(conflicts)):,}). Say which counts, of first, last, best and "
                f"worst: {option('repeats', 'first')}."
            )
        if self.repeats == "last":
            lasts = firsts.copy()
            np.maximum.at(lasts, which, np.arange(len(which)))
            scores = marks[lasts]
        elif self.repeats in ("best", "worst"):
            (np.maximum if self.repeats == "best" else np.minimum).at(scores, which, marks)
        firsts.sort()
        return *np.divmod(cells[firsts], width), scores[which[firsts]]

    def _once_each(self, kind: type[np.signedinteger]) -> bool:
        cells, _ = self._answered(kind)
        cells.sort()
        return not (cells[1:] == cells[:-1]).any()

    def _answered(self, kind: type[np.signedinteger]) -> tuple[NDArray, NDArray[np.int8]]:
        """Each answer's cell in the flattened matrix, in a new array, and its score."""
        cells = np.multiply(self.people.codes, len(self.items.texts), dtype=kind)
        cells += self.items.codes
        if self.marks.min(initial=0) == MISSING:
            return cells[self.marks != MISSING], self.marks[self.marks != MISSING]
        return cells, self.marks


def read_log(table: Table, columns: list[int], reading: Reading, optional: Sequence[str]) -> Scored:
    """Responses from a log, with people and items in order of first appearance."""
    entries = Entries(table, columns, reading, optional)
    found = Responses.of_log(entries.log())

    def where(person: int, item: int) -> str:
        own = (entries.people.codes == person) & (entries.items.codes == item)
        return entries.where(int((own & (entries.marks == found.column(item)[person])).argmax()))

    return Scored(found, where, log=True)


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

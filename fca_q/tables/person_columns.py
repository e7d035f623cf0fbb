"""Read the columns of a `Design`, from the responses, a table of people or the values given."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.sentences import counted, quoted
from fca_q.tables.columns import Column, Table, column_of
from fca_q.tables.formats.cell_values import mark_of, number, text_of
from fca_q.tables.guessing.headings import PERSON, heading
from fca_q.tables.guessing.loading import load
from fca_q.tables.names import folded, nearest, places_of, refuse_repeats
from fca_q.tables.options import Reading
from fca_q.tables.people import match_people
from fca_q.tables.samples import PLAIN, Design, Factor, Floats, Sample
from fca_q.tables.values import MISSING, Scored


class _Cells(NamedTuple):
    """A text for each person, and where a person's stands in its source."""

    name: str
    column: Column
    where: Callable[[int], str]

    def refuse(self, bad: NDArray[np.bool_], fault: str) -> None:
        """Raise at the first person who is `bad`."""
        if bad.any():
            person, others = int(bad.argmax()), int(bad.sum()) - 1
            text = self.column.texts[self.column.codes[person]]
            more = f" So it is with {counted(others, 'other row')}." if others else ""
            cell = repr(text) if text else "a blank"
            raise InputError(f"{self.where(person)}: {cell} {fault}{more}")


def _called(option: str) -> str:
    return f"{option}= (--{option.replace('_', '-')})"


def _names(given: Any) -> list[str]:
    """The names or patterns that a value of `Design.numbers` holds, if it is not the numbers."""
    listed = given if isinstance(given, list | tuple) else [given]
    return list(listed) if all(isinstance(name, str) for name in listed) else []


def named_columns(design: Design | None) -> list[str]:
    """The names and patterns of columns that are never items."""
    if design is None:
        return []
    single = (design.groups, design.weights, design.counts, *design.labels.values())
    many = [name for given in design.numbers.values() for name in _names(given)]
    return [*(name for name in single if isinstance(name, str)), *many]


def read_sample(
    design: Design | None, scored: Scored, responses: object, reading: Reading
) -> tuple[Sample, tuple[str, ...]]:
    """The columns of `design` for the people of `scored`, read from `responses`; and notes."""
    if design is None:
        return PLAIN, ()
    if responses is None:
        for name in ("people", "groups", "weights", "counts"):
            if getattr(design, name) is not None:
                raise InputError(f"{_called(name)} is about people, so it needs responses.")
        return PLAIN, ()
    finder = _Finder(design, scored, responses, reading)
    counts = None if design.counts is None else _counts(finder.cells("counts", design.counts))
    weights = groups = None
    if design.weights is not None:
        weights = _weights(finder.cells("weights", design.weights), counts)
    if design.groups is not None:
        cells = finder.cells("groups", design.groups)
        groups = _factor(cells) if design.partial else _groups(cells, counts, weights)
    labels = {o: _factor(finder.cells(o, v)) for o, v in design.labels.items() if v is not None}
    numbers = {o: finder.numbers(o, v) for o, v in design.numbers.items() if v is not None}
    own = finder.own() if design.keep else {}
    return Sample(weights, counts, groups, labels, numbers, own).rescaled(), tuple(finder.notes)


def _numbers(cells: _Cells, what: str = "a number") -> Floats:
    parsed = [number(text) for text in cells.column.texts]
    values = np.array(parsed, float)[cells.column.codes]
    good = np.isfinite(values) & (values >= 0)
    cells.refuse(~good, f"is not {what}. Give a number from 0 up, or remove the person.")
    return values


def _counts(cells: _Cells) -> NDArray[np.int64]:
    values = _numbers(cells, "a count")
    cells.refuse(
        (values % 1 > 0) | (values > np.iinfo(np.int32).max),
        f"is not a count of people. If these are sampling weights, use {_called('weights')}.",
    )
    if not values.any():
        raise InputError(f"{cells.where(0)}: every count is 0, so there are no people.")
    return values.astype(np.int64)


def _weights(cells: _Cells, counts: NDArray[np.int64] | None) -> Floats:
    values = _numbers(cells, "a weight")
    if not (values if counts is None else values[counts > 0]).any():
        raise InputError(f"{cells.where(0)}: every weight is 0, so there are no people.")
    return values


def _factor(cells: _Cells) -> Factor:
    codes, texts = cells.column
    blank = np.array([text == "" or text in ("NA", "NaN", "nan", "<NA>") for text in texts])
    cells.refuse(blank[codes], "is no label. Fill it in, or remove the person.")
    first: dict[str, int] = {}  # Girl and girl are one label, spelt as the first in sorted order
    for at in sorted(np.unique(codes).tolist(), key=texts.__getitem__):
        first.setdefault(folded(texts[at]), at)
    codes = np.array([first.get(folded(text), 0) for text in texts])[codes]
    used = list(first.values())
    used.sort(key=lambda at: (number(texts[at]) is None, number(texts[at]) or 0, texts[at]))
    rank = np.zeros(len(texts), np.int64)
    rank[used] = np.arange(len(used))
    return Factor(cells.name, tuple(texts[at] for at in used), rank[codes])


def _groups(cells: _Cells, counts: NDArray[np.int64] | None, weights: Floats | None) -> Factor:
    groups = _factor(cells)
    people = np.ones(len(groups.codes)) if counts is None else counts
    sizes = np.bincount(groups.codes, people if weights is None else people * (weights > 0))
    cells.refuse(
        sizes[groups.codes] < 2,
        "is a group of one person or none. Correct the label, or join it to another group.",
    )
    if len(groups.levels) < 2:
        raise InputError(
            f"{cells.where(0)}: everyone is in the group {groups.levels[0]!r}. "
            f"Give two groups or more, or leave out {_called('groups')}."
        )
    return groups


class _Finder:
    """Finds a column wherever it is, and lines it up with the people of the responses."""

    def __init__(self, design: Design, scored: Scored, responses: object, reading: Reading) -> None:
        self.given, self.origin = scored.responses, scored.origin
        self.index = responses.index if hasattr(responses, "iloc") else None  # type: ignore[attr-defined]
        self.notes: list[str] = []
        self.table: Table | None = None
        if design.people is not None:
            self.table = load(design.people, reading, "people", "the table of people")
            self.id_column, self.rows = self._matched(self.table, reading)

    def cells(self, option: str, given: Any) -> _Cells:
        """One column, by its name or as its values."""
        if isinstance(given, str):
            return self._named(option, given)
        source, ids = _called(option), None
        name = given.name if isinstance(getattr(given, "name", None), str) else option
        beside = (
            hasattr(given, "iloc") and self.index is not None and given.index.equals(self.index)
        )
        if isinstance(given, Mapping):
            ids, given = list(map(text_of, given)), list(given.values())
        elif hasattr(given, "iloc") and not beside and self.given.people is not None:
            numbered = not given.index.name and list(given.index) == list(range(len(given)))
            ids = None if numbered else list(map(text_of, given.index))
        values = given if hasattr(given, "ndim") else np.array(given, object)
        if values.ndim != 1:
            raise InputError(f"{source} takes the name of a column, or a value for each row.")
        column = column_of(values)

        def where(row: int) -> str:
            return f"{source}, " + (f"row {row + 1}" if ids is None else f"ID {ids[row]!r}")

        if ids is not None:
            return self._at(self._by_id(ids, source), name, column, where)
        if self.origin and len(values) == len(self.origin.table.marks) != self.given.n_people:
            return self._by_person(name, column, where)
        return self._at(self._by_row(len(values), source), name, column, where)

    def numbers(self, option: str, given: Any) -> Floats:
        """One column as (people,), or several as (people, columns)."""
        if patterns := _names(given):
            known = self._known()
            found = [[n for n in known if fnmatchcase(n, p)] or [p] for p in patterns]
            parts: list[Any] = [name for names in found for name in names]
            if parts == [given]:
                return _numbers(self.cells(option, given))
        elif np.ndim(given) != 2:
            return _numbers(self.cells(option, given))
        elif hasattr(given, "iloc"):
            parts = [given.iloc[:, at] for at in range(given.shape[1])]
        else:
            parts = list(np.asarray(given).T)
        return np.column_stack([_numbers(self.cells(option, part)) for part in parts])

    def own(self) -> dict[str, Sequence[str]]:
        """The columns that are neither items nor IDs, and that have one value for each person."""
        found: dict[str, Sequence[str]] = {}
        for at in self.origin.spare if self.origin else ():
            try:
                cells = self._of_responses(at)
            except InputError:  # a log's column about the answer, such as its time
                continue
            found[cells.name] = _texts(cells)
        for at in range(len(self.table.names)) if self.table else ():
            if at != self.id_column:
                cells = self._of_people(at)
                found[cells.name] = _texts(cells)
        found.pop("", None)
        return found

    def _known(self) -> list[str]:
        spare = [self.origin.table.names[at] for at in self.origin.spare] if self.origin else []
        return list(dict.fromkeys([*(self.table.called() if self.table else ()), *spare]))

    def _named(self, option: str, name: str) -> _Cells:
        tables = [(self.table, self._of_people)]
        tables.append((self.origin.table if self.origin else None, self._of_responses))
        for table, read in tables:
            if table and (at := places_of([name], table.called())[0]) is not None:
                return read(at)
        known = self._known()
        near = nearest(name, known) or known
        raise InputError(
            f"There is no column {name!r} in {self.given.source}"
            + (f" or in {self.table.source}" if self.table else "")
            + f", though {_called(option)} names it. "
            + (f"The nearest: {quoted(near)}. " if near else "")
            + (
                ""
                if self.table
                else f"If it is in another table, give that as {_called('people')}."
            )
        )

    def _of_people(self, at: int) -> _Cells:
        table = self.table
        assert table is not None
        return self._at(self.rows, table.names[at], table.column(at), lambda r: table.where(r, at))

    def _of_responses(self, at: int) -> _Cells:
        assert self.origin is not None
        table = self.origin.table
        return self._by_person(table.names[at], table.column(at), lambda row: table.where(row, at))

    def _by_person(self, name: str, column: Column, where: Callable[[int], str]) -> _Cells:
        """From a value for each row of the responses' table, where a person may have many."""
        assert self.origin is not None
        person = self.origin.person
        theirs = np.flatnonzero(person >= 0)
        rows = np.full(self.given.n_people, -1)
        rows[person[theirs[::-1]]] = theirs[::-1]  # of the values for one index, the last stays
        if (differs := theirs[column.codes[theirs] != column.codes[rows[person[theirs]]]]).size:
            row = int(differs[0])
            new, old = (column.texts[column.codes[at]] for at in (row, rows[person[row]]))
            raise InputError(
                f"{where(row)}: {new!r}, but {self._who(int(person[row]))} has {old!r} in an "
                "earlier row. Give each person one value."
            )
        return self._at(rows, name, column, where)

    def _at(
        self, rows: NDArray[np.int64], name: str, column: Column, where: Callable[[int], str]
    ) -> _Cells:
        """The cells in those rows. A person with no row, -1, has a blank."""
        codes = np.append(column.codes, np.int32(len(column.texts)))[rows]

        def place(person: int) -> str:
            row = int(rows[person])
            return where(row) if row >= 0 else f"{self.given.source}, {self._who(person)}, {name!r}"

        return _Cells(name, Column(codes, [*column.texts, ""]), place)

    def _matched(self, table: Table, reading: Reading) -> tuple[int | None, NDArray[np.int64]]:
        """The column of IDs in the table of people, and each person's row."""
        at = places_of([reading.id_column], table.names)[0] if reading.id_column else None
        found = [at for at, name in enumerate(table.names) if heading(name) in PERSON]
        found = [at] if at is not None else found
        if self.given.people is None:
            self.notes.append(
                f"There are no IDs in {self.given.source}, so its people were matched with "
                f"{table.source} row for row."
            )
            return None, self._by_row(len(table.marks), table.source)
        wanted = set(self.given.people)
        shared = {at: len(wanted.intersection(table.column(at).texts)) for at in found or [0]}
        best = max(shared, key=shared.__getitem__)
        indexed = len(wanted.intersection(table.labels or ()))
        unheaded = 2 * shared[best] > len(wanted) > 2 and best in table.unclear()
        if (found or unheaded) and shared[best] >= indexed:
            return best, self._by_id(table.column(best).cells(), table.source)
        if table.labels is not None:
            return None, self._by_id(table.labels, table.source)
        self.notes.append(f"There are no IDs in {table.source}, so it was matched row for row.")
        return None, self._by_row(len(table.marks), table.source)

    def _by_id(self, ids: Sequence[str], source: str) -> NDArray[np.int64]:
        if self.given.people is None:
            raise InputError(
                f"{source} is by ID, and there are no IDs in {self.given.source}. "
                "Give it a column of IDs, or give a value for each row."
            )
        refuse_repeats([i for i in ids if mark_of(i) != MISSING], "IDs", source, "Keep one row.")
        rows = match_people(ids, self.given.people)
        if (lacking := np.flatnonzero(rows < 0)).size:
            person = int(lacking[0])
            place = self.given.source
            if self.origin and (own := np.flatnonzero(self.origin.person == person)).size:
                place = self.origin.table.row(int(own[0]))
            raise InputError(
                f"{place}: {self._who(person)} is not in {source} (people missing from it: "
                f"{len(lacking):,}). Add them there, or remove their answers."
            )
        return rows

    def _by_row(self, length: int, source: str) -> NDArray[np.int64]:
        people = self.given.n_people
        if length != people:
            raise InputError(
                f"There are {counted(length, 'row')} in {source} and {people:,} people in "
                f"{self.given.source}, so row {min(length, people) + 1:,} has no match. "
                "Give a row for each person, or give both their IDs."
            )
        return np.arange(people)

    def _who(self, person: int) -> str:
        people = self.given.people
        return f"person {person + 1}" if people is None else repr(people[person])


def _texts(cells: _Cells) -> list[str]:
    return [cells.column.texts[code] for code in cells.column.codes.tolist()]

"""The named tables that the rest of the package works on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import LimitError
from fca_q.memory import require_memory
from fca_q.tables.samples import PLAIN, Sample
from fca_q.tables.steps import MISSING as MISSING
from fca_q.tables.steps import Steps

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.tables.columns import Origin

NO_STEPS = Steps()
Places: TypeAlias = "Sequence[int] | NDArray[np.integer]"
MAX_CELLS = 500_000_000
MAX_COLUMNS = 100_000


def names_in(mask: int, names: Sequence[str]) -> tuple[str, ...]:
    """The names whose bits are set in `mask`.

    >>> names_in(0b101, ["a", "b", "c"])
    ('a', 'c')
    """
    found, mask = [], int(mask) & (1 << len(names)) - 1
    while mask:
        found.append(names[(mask & -mask).bit_length() - 1])
        mask &= mask - 1
    return tuple(found)


def entries_of(rows: Iterable[int], width: int) -> NDArray[np.uint8]:
    """Bit masks as a (rows, width) 0/1 table.

    >>> entries_of([0b001, 0b110], 3).tolist()
    [[1, 0, 0], [0, 1, 1]]
    """
    size, everything = width // 8 + 1, (1 << width) - 1
    octets = b"".join([(int(row) & everything).to_bytes(size, "little") for row in rows])
    packed = np.frombuffer(octets, np.uint8).reshape(-1, size)
    return np.unpackbits(packed, axis=1, count=width, bitorder="little")


@dataclass(frozen=True, eq=False)
class Wording:
    """The `texts` of items, by name as the source spells it; none is blank.

    `notes` is as in `Bank`.
    """

    texts: Mapping[str, str]
    source: str = "the wording"
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class QMatrix:
    """Which attributes each item needs. `entries` is (items, attributes), 0 or 1.

    `named` is false where the source gave no item names. `notes` is as in `Bank`. `unknown` marks
    the entries written "?", which are 0 in `entries`. `steps` says which rows are the steps of one
    item. `counted` holds the items whose steps a column numbered, so that they have no others.
    `blank` holds the items whose row of zeros had nothing written in it. `wording` is the source's
    column of prose, where it was asked for. `marks` holds what a panel's column says of items.
    """

    items: tuple[str, ...]
    attributes: tuple[str, ...]
    entries: NDArray[np.uint8]
    source: str = "the Q-matrix"
    named: bool = True
    notes: tuple[str, ...] = ()
    unknown: NDArray[np.bool_] | None = None
    steps: Steps = NO_STEPS
    counted: frozenset[str] = frozenset()
    blank: frozenset[str] = frozenset()
    wording: Wording | None = None
    marks: Mapping[str, str] = field(default_factory=dict)

    @property
    def unknown_entries(self) -> NDArray[np.bool_]:
        """`unknown`, as an array even where there are none."""
        return np.zeros(self.entries.shape, bool) if self.unknown is None else self.unknown

    @classmethod
    def from_rows(
        cls, items: Iterable[str], attributes: Sequence[str], rows: Iterable[int]
    ) -> Self:
        """Build one from bit masks."""
        return cls(tuple(items), tuple(attributes), entries_of(rows, len(attributes)))

    @cached_property
    def rows(self) -> tuple[int, ...]:
        """Each row as a bit mask, in which bit k stands for attribute k."""
        packed = np.packbits(self.entries, axis=1, bitorder="little")
        return tuple(int.from_bytes(row.tobytes(), "little") for row in packed)

    def take(self, rows: Places) -> Self:
        """The Q-matrix with only these rows, in this order."""
        items = tuple(self.items[row] for row in rows)
        unknown = None if self.unknown is None else self.unknown[rows]
        return replace(self, items=items, entries=self.entries[rows], unknown=unknown)

    def transposed(self) -> QMatrix:
        """The same entries, with the rows taken for attributes and the columns for items."""
        entries = np.ascontiguousarray(self.entries.T)
        unknown = None if self.unknown is None else self.unknown.T
        return QMatrix(self.attributes, self.items, entries, self.source, unknown=unknown)

    def to_frame(self) -> pd.DataFrame:
        """A row per item and a 0/1 column per attribute."""
        import pandas as pd

        index = pd.Index(self.items, name="item")
        return pd.DataFrame(self.entries.astype(int), index=index, columns=list(self.attributes))


@dataclass(frozen=True, eq=False)
class Context:
    """A formal context. `entries` is (objects, attributes), 0 or 1. Names may repeat.

    `notes` is as in `Bank`.
    """

    objects: tuple[str, ...]
    attributes: tuple[str, ...]
    entries: NDArray[np.uint8]
    source: str = "the context"
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Responses:
    """People's scores, `held` as a (people, items) matrix or as a `Log`.

    `scores` and `log` give either form, whichever is held; nothing else here turns a log into a
    matrix. `people` holds the IDs, or is None where the source has none. `named` is false where the
    source gave no item names. `notes` is as in `Bank`. `steps` says which columns are an item's
    steps. `tops` holds the score for full marks, of the items whose source states it.

    >>> given = Responses(("a", "b"), np.array([[1, -1], [0, 1]], np.int8)).take([1, 0])
    >>> given.items, given.log.item.tolist(), given.log.score.tolist()
    (('b', 'a'), [1, 0, 1], [1, 1, 0])
    """

    items: tuple[str, ...]
    held: NDArray[np.int8] | Log
    people: Sequence[str] | None = None
    source: str = "the responses"
    named: bool = True
    notes: tuple[str, ...] = ()
    steps: Steps = NO_STEPS
    tops: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of_log(cls, log: Log) -> Self:
        """The answers of a log, under its own names."""
        return cls(log.items, log, log.people, log.source, notes=log.notes)

    @property
    def n_people(self) -> int:
        """How many people there are, with or without answers."""
        return self.held.n_people if isinstance(self.held, Log) else len(self.held)

    @property
    def top_score(self) -> int:
        """The highest score, or 0."""
        return int((self.held.score if isinstance(self.held, Log) else self.held).max(initial=0))

    @cached_property
    def scores(self) -> NDArray[np.int8]:
        """The (people, items) matrix, with `MISSING` where there is no answer.

        Raises `LimitError` for a log whose matrix would be past the limits of a table.
        """
        if not isinstance(self.held, Log):
            return self.held
        remedy = "Use a part of it. Or use fca_q.neural (fca-q neural), which keeps a log sparse."
        check_shape(self.n_people, len(self.items), self.source, remedy)
        scores = np.full((self.n_people, len(self.items)), MISSING, np.int8)
        scores[self.held.person, self.held.item] = self.held.score
        return scores

    @cached_property
    def log(self) -> Log:
        """An entry for each answer, whose `item` is a place among `items`."""
        if isinstance(self.held, Log):
            person, item, score = self.held.person, self.held.item, self.held.score
        else:
            answered = self.held != MISSING
            places = np.broadcast_arrays(*np.indices(answered.shape, np.int32, sparse=True))
            person, item, score = places[0][answered], places[1][answered], self.held[answered]
        return Log(
            self.people, self.n_people, self.items, person, item, score, self.source, self.notes
        )

    def column(self, item: int) -> NDArray[np.int8]:
        """Each person's score on one item."""
        if not isinstance(self.held, Log):
            return self.held[:, item]
        own = np.flatnonzero(self.held.item == item)
        scores = np.full(self.n_people, MISSING, np.int8)
        scores[self.held.person[own]] = self.held.score[own]
        return scores

    def take(self, columns: Places) -> Self:
        """The items at those places, in that order, with all the same people and `steps`."""
        places = np.asarray(columns, np.intp)
        if isinstance(self.held, Log):
            log = self.log.take_items(places)
            return replace(self, items=log.items, held=log)
        items = tuple(self.items[at] for at in places.tolist())
        return replace(self, items=items, held=self.held.take(places, axis=1))

    def sample(self, answers: int) -> Log:
        """All the answers of some people, drawn with a fixed seed: about so many, or fewer."""
        held = self.held
        size = len(held) if isinstance(held, Log) else held.size
        if size <= answers:
            return self.log
        drawn = np.random.default_rng(0).random(self.n_people) < max(
            answers / size, 100 / self.n_people
        )
        if isinstance(held, Log):
            return held.take(drawn[held.person])
        return replace(self, held=held[drawn], people=None).log

    def with_unanswered(self, items: Sequence[str]) -> Self:
        """The same answers, with more items after the others."""
        return replace(self, items=(*self.items, *items), held=self.log) if items else self

    def where(self, person: int, item: int) -> str:
        """A cell, for a message."""
        who = person + 1 if self.people is None else repr(self.people[person])
        return f"{self.source}, person {who}, item {self.items[item]!r}"


@dataclass(frozen=True, eq=False)
class Log:
    """Answers to the items of a Q-matrix: an entry of `person`, `item` and `score` for each.

    `person` and `item` are places among the people and `items`; no pair stands twice, and they
    come in no set order. `people` is as in `Responses`, and `notes` as in `Bank`.
    """

    people: Sequence[str] | None
    n_people: int
    items: tuple[str, ...]
    person: NDArray[np.int32]
    item: NDArray[np.int32]
    score: NDArray[np.int8]
    source: str = "the responses"
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.score)

    def take(self, answers: NDArray[np.bool_] | NDArray[np.integer]) -> Log:
        """Some of the answers, by mask or by place, with all the same people and items."""
        return replace(
            self, person=self.person[answers], item=self.item[answers], score=self.score[answers]
        )

    def take_items(self, columns: Places) -> Log:
        """The answers to the items at those places, numbered in that order. Places may repeat."""
        places = np.asarray(columns, np.intp)
        items = tuple(self.items[at] for at in places.tolist())
        copies = np.bincount(places, minlength=len(self.items))
        if copies.max(initial=0) <= 1:
            kept = self if copies.all() else self.take((copies > 0)[self.item])
            renumbered = np.zeros(len(self.items), np.int32)
            renumbered[places] = np.arange(len(places))
            return replace(kept, items=items, item=renumbered[kept.item])
        order, firsts = np.argsort(places).astype(np.int32), copies.cumsum() - copies
        times = copies[self.item]
        kept = self.take(np.repeat(np.arange(len(self)), times))
        copy = np.arange(len(kept)) - np.repeat(times.cumsum() - times, times)
        return replace(kept, items=items, item=order[firsts[kept.item] + copy])


@dataclass(frozen=True, eq=False)
class Bank:
    """A Q-matrix with its responses.

    The response columns are the items of `q`, in its order, then the raw items in their input
    order. `notes` tells the user how the input was read, where that is not obvious. `wording`
    is keyed by the names of those columns, and has no entry for an item without any. `sample`
    holds what else is known of each row of the responses.
    """

    q: QMatrix
    responses: Responses
    notes: tuple[str, ...] = ()
    wording: Mapping[str, str] = field(default_factory=dict)
    sample: Sample = PLAIN

    @property
    def raw_items(self) -> tuple[str, ...]:
        """The items with answers or wording that have no row in the Q-matrix."""
        return self.responses.items[len(self.q.items) :]


def check_shape(rows: int, columns: int, source: str, remedy: str = "Use a part of it.") -> None:
    """Refuse a table that is past the limits."""
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise LimitError(
            f"There are {rows:,} rows and {columns:,} columns in {source}; the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. {remedy}"
        )
    require_memory(rows * columns, f"The table of {source}", remedy)


class Scored(NamedTuple):
    """Whole scores as written. `where(person, item)` names a cell of their source."""

    responses: Responses
    where: Callable[[int, int], str]
    log: bool = False
    origin: Origin | None = None

"""The named tables that the rest of the package works on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from fca_q.tables.steps import MISSING as MISSING
from fca_q.tables.steps import Steps

if TYPE_CHECKING:
    import pandas as pd

NO_STEPS = Steps()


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
class QMatrix:
    """Which attributes each item needs. `entries` is (items, attributes), 0 or 1.

    `named` is false where the source gave no item names. `notes` is as in `Bank`. `unknown` marks
    the entries written "?", which are 0 in `entries`. `steps` says which rows are the steps of one
    item. `counted` holds the items whose steps a column numbered, so that they have no others.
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
    """People's scores. `scores` is (people, items), with `MISSING` where there is no answer.

    `people` holds the IDs, or is None where the source has none. `named` is false where the source
    gave no item names. `notes` is as in `Bank`. `steps` says which columns are an item's steps.
    """

    items: tuple[str, ...]
    scores: NDArray[np.int8]
    people: Sequence[str] | None = None
    source: str = "the responses"
    named: bool = True
    notes: tuple[str, ...] = ()
    steps: Steps = NO_STEPS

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


@dataclass(frozen=True, eq=False)
class Bank:
    """A Q-matrix with its responses.

    The response columns are the items of `q`, in its order, then the raw items in their input
    order. `notes` tells the user how the input was read, where that is not obvious.
    """

    q: QMatrix
    responses: Responses
    notes: tuple[str, ...] = ()

    @property
    def raw_items(self) -> tuple[str, ...]:
        """The answered items that have no row in the Q-matrix."""
        return self.responses.items[len(self.q.items) :]

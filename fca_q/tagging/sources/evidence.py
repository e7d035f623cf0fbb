"""What every source of evidence provides, and the table of rows that it speaks of."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fca_q.latent.answers import Integers
from fca_q.latent.similarity import Singles
from fca_q.structure import Hierarchy
from fca_q.structure.masks import bits, transpose

_COMMON_ROWS = 500  # weighed for every item; a rarer row only where a neighbour has it


class Weight(NamedTuple):
    """The normal prior on a feature's weight, which is never below `least`."""

    mean: float
    deviation: float
    least: float = 0.0


class RowTable:
    """The rows that items may have, closed under a hierarchy and numbered as they come.

    Attributes are numbered by the expert's items that need them, so their names and their order
    in the Q-matrix decide nothing. `of_item` has each expert item's row, and -1 for other items.
    """

    def __init__(self, expert: Mapping[int, int], n_items: int, order: Hierarchy) -> None:
        self._order, self.masks = order, list[int]()
        self._numbers: dict[int, int] = {}
        closed = {row: order.close(row) for row in expert.values()}
        users = transpose((closed[row] for row in expert.values()), len(order.attributes))
        self.attributes = sorted((k for k, own in enumerate(users) if own), key=users.__getitem__)
        self._place = {k: at for at, k in enumerate(self.attributes)}
        self._members: list[list[int]] = []
        self.expert = np.fromiter(expert, np.int64, len(expert))
        self.of_item = np.full(n_items, -1)
        self.of_item[self.expert] = self.numbers(expert.values())
        uses = np.bincount(self.of_item[self.expert])
        self.common = np.argsort(-uses, kind="stable")[:_COMMON_ROWS]

    def numbers(self, masks: Iterable[int]) -> Integers:
        """Of some rows over the Q-matrix's attributes; -1 for an empty one."""
        return np.array([self._number(mask) for mask in masks], np.int64)

    def _number(self, mask: int) -> int:
        if mask not in self._numbers:
            closed = self._order.close(mask)
            if closed and closed not in self._numbers:
                self._numbers[closed] = len(self.masks)
                self.masks.append(closed)
                used = (self._place[k] for k in bits(closed) if k in self._place)
                self._members.append(sorted(used))
            self._numbers[mask] = self._numbers.get(closed, -1)
        return self._numbers[mask]

    def combining(self, attributes: Integers) -> Integers:
        """The row that each line of attributes makes."""
        lines = np.sort(attributes)
        keys = np.ravel_multi_index(tuple(lines.T), (len(self.attributes),) * lines.shape[1])
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        masks = (sum(1 << self.attributes[k] for k in line) for line in lines[first].tolist())
        return self.numbers(masks)[which]

    @property
    def entries(self) -> sparse.csr_array:
        """(rows + 1, attributes), with an empty last line for the number -1."""
        starts = np.cumsum([0, *map(len, self._members), 0])
        columns = np.array([k for row in self._members for k in row], np.int32)
        shape = len(starts) - 1, len(self.attributes)
        return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape)

    def totals(self, values: Singles, rows: Integers) -> Singles:
        """For (items, n) rows, the sum of the item's (items, attributes) values over each."""
        held = self.entries[rows.ravel()]
        cell = np.repeat(np.arange(rows.size), np.diff(held.indptr))
        sums = np.bincount(cell, values[cell // rows.shape[1], held.indices], rows.size)
        return sums.reshape(rows.shape).astype(np.float32)

    def sizes(self, rows: Integers) -> Singles:
        """How many attributes each has; 1 for no row, or one of unused attributes."""
        return np.array([*map(len, self._members), 1], np.float32)[rows].clip(1)


class Evidence(Protocol):
    """What one source says of every item, an expert's item being judged by the others alone.

    Each of its features is higher for a likelier row, and has one of the `weights`.
    """

    @property
    def name(self) -> str: ...

    @property
    def weights(self) -> Sequence[Weight]: ...

    @property
    def present(self) -> NDArray[np.bool_]:
        """The items that it speaks of."""

    def proposals(self) -> Integers:
        """(items, n): rows worth weighing, the likeliest first; -1 for none."""

    def features(self, candidates: Integers) -> list[Singles]:
        """Each shaped as the (items, n) `candidates`."""

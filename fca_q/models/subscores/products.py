"""Each person's weighted scores, and the products of answers that share no error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from fca_q.latent.answers import Answers, Floats, Integers

Table: TypeAlias = sparse.csr_array


def units_of(n_items: int, once: Sequence[Sequence[int]]) -> Integers:
    """A label for each item, shared by the items of each of some disjoint sets."""
    labels = np.arange(n_items)
    for group in once:
        labels[list(group)] = min(group)
    return labels


@dataclass(frozen=True, eq=False)
class Values:
    """A value for each answer. A *scale* is a column of weights for the items.

    `whole` is (patterns, items), and `squares` holds its squares for items that stand alone. The
    others are in `bundled`, with a row for each pattern and unit, which `owner` adds by pattern.
    """

    whole: Table
    squares: Table
    bundled: Table
    owner: Table

    @classmethod
    def of(cls, answers: Answers, by_cell: Floats, units: Integers) -> Self:
        """`by_cell` is (items, width): the value of each score."""
        item, values = answers.cells // answers.width, by_cell.ravel()[answers.cells]
        shape = len(answers), answers.n_items
        shared = np.bincount(units)[units] > 1
        tied = np.flatnonzero(shared[item] if shared.any() else [])
        squares = values**2
        squares[tied] = 0
        pattern = np.searchsorted(answers.starts, tied, "right") - 1
        keys, row = np.unique(pattern * shape[1] + units[item[tied]], return_inverse=True)
        places = keys // shape[1], np.arange(len(keys))
        return cls(
            Table((values, item, answers.starts), shape),
            Table((squares, item, answers.starts), shape),
            Table((values[tied], (row, item[tied])), (len(keys), shape[1])),
            Table((np.ones(len(keys)), places), (shape[0], len(keys))),
        )

    def within(self, first: Table, second: Table) -> Table:
        """(patterns, scales): the part of two scores' product that comes from within a unit."""
        both = first * second
        found = self.squares @ both if both.nnz else Table((self.whole.shape[0], both.shape[1]))
        if self.bundled.nnz:
            found += self.owner @ ((self.bundled @ first) * (self.bundled @ second))
        return found

    def with_total(self, scales: Table, total: Table) -> Table:
        """As `within`, of each scale with the one scale `total`."""
        found = self.squares @ (scales * total.toarray())
        if self.bundled.nnz:
            found += self.owner @ ((self.bundled @ scales) * (self.bundled @ total.toarray()))
        return found

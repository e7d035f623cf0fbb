"""Evidence from any similarity: an item needs what the expert's items that are like it need."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fca_q import thresholds
from fca_q.latent.answers import Integers
from fca_q.latent.similarity import Neighbours, Similarity, Singles, slices
from fca_q.tagging.sources.evidence import RowTable, Weight

_NEIGHBOURS = 32
_RIDGE = 0.1  # of how far the neighbours are from one another
_BY_RANK = 1 / (np.arange(_NEIGHBOURS, dtype=np.float32) + 3)
# In the order of the features. The means are about what the weights come to on real banks.
_WEIGHTS = ((1.0, 3.0), (0.5, 2.0), (0.7, 1.0), (0.3, 0.5), (0.2, 1.0), (0.0, 1.0), (0.0, 0.7))


@dataclass(frozen=True, eq=False)
class Resemblance:
    """Predicts an item's row from the expert's items with other `labels` than its own.

    Kernel ridge regression on the nearest of them weighs near copies once between them. The mean
    similarity to all of an attribute's items gathers evidence that is too faint for that. A source
    that is not `trusted` has no weight until the expert's rows give it some.
    """

    name: str
    similarity: Similarity
    table: RowTable
    labels: Integers
    trusted: bool = True

    @property
    def weights(self) -> list[Weight]:
        return [Weight(mean, sd) if self.trusted else Weight(0, sd / 3) for mean, sd in _WEIGHTS]

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        return self.neighbours.items[:, 0] >= 0

    @cached_property
    def neighbours(self) -> Neighbours:
        """Among the expert's items."""
        return self.similarity.nearest(self.table.expert, self.labels, _NEIGHBOURS)

    @cached_property
    def _rows(self) -> Integers:
        return np.append(self.table.of_item, -1)[self.neighbours.items]

    @cached_property
    def _shares(self) -> Singles:
        """The regression's weight on each neighbour."""
        index, similarity = self.neighbours
        count, shares = index.shape[1], np.empty_like(similarity)
        for part in slices(len(index), 2 * count**2):
            among = self.similarity.within(index[part])
            known = (index[part] >= 0).sum(axis=1)
            alike = (among.sum(axis=(1, 2)) - among.trace(0, 1, 2)) / np.maximum(
                known**2 - known, 1
            )
            among += (_RIDGE * (1 - alike) + 1e-3)[:, None, None] * np.eye(count, dtype=np.float32)
            shares[part] = np.linalg.solve(among, similarity[part, :, None])[..., 0]
        return shares

    @cached_property
    def _marks(self) -> sparse.csr_array:
        """(items, attributes): the expert's entries, for the items that this source speaks of."""
        return self.table.entries[np.where(self.similarity.present, self.table.of_item, -1)]

    @cached_property
    def predicted(self) -> Singles:
        """(items, attributes): the regression's estimate of each entry."""
        index = self.neighbours.items
        starts = np.arange(len(index) + 1) * index.shape[1]
        parts = self._shares.ravel(), index.clip(0).ravel(), starts
        return (sparse.csr_array(parts, (len(index),) * 2) @ self._marks).toarray()

    @cached_property
    def _lead(self) -> Singles:
        """(items, attributes): mean similarity to an attribute's items, above that to all."""
        used = self.similarity.present & (self.table.of_item >= 0)
        marks = sparse.hstack([self._marks, used[:, None].astype(np.float32)], format="csr")
        sums = self.similarity.sums(marks, self.labels)
        counts = marks.sum(axis=0) - by_label(marks, self.labels).toarray()
        usual = sums[:, -1:] / np.maximum(counts[:, -1:], 1)
        return ((sums - usual * counts) / (counts + 1))[:, :-1]

    @cached_property
    def worth(self) -> float:
        """The share of the variance of the expert's entries that it predicts, roughly."""
        expert = self.table.expert[self.present[self.table.expert]]
        if len(expert) < 2:
            return 0.0
        written = self._marks[expert].toarray()
        x, y = (each - each.mean(axis=0) for each in (self.predicted[expert], written))
        return float(max(np.vdot(x, y), 0) ** 2 / (np.vdot(x, x) * np.vdot(y, y) + 1e-12))

    def proposals(self) -> Integers:
        """In turn: the expert's rows, the neighbours' rows, and rows made of likely attributes."""
        table = self.table
        likely = largest(self.predicted, 4)
        made = [
            table.combining(likely[:, list(chosen)])
            for size, among in ((1, 4), (2, 3), (3, 3))
            for chosen in combinations(range(min(among, likely.shape[1])), size)
        ]
        common = table.common
        entries = table.entries[common].T.multiply(table.sizes(common) ** -0.5).tocsc()
        parts = slices(len(self.predicted), len(common))
        written = common[np.concatenate([largest(self.predicted[p] @ entries, 10) for p in parts])]
        written[others_in(table, written, self.labels) == 0] = -1
        found = in_turn([written, self._rows[:, :10], np.column_stack(made)])
        return np.where(self.present[:, None], found, -1)

    def features(self, candidates: Integers) -> list[Singles]:
        table, similarity = self.table, self.neighbours.similarity
        distance = 1.02 - similarity.clip(max=1)
        closeness = np.log(distance.max(axis=1, keepdims=True) / distance)
        votes, nearest, share, run = np.zeros((4, *candidates.shape), np.float32)
        unbroken = np.ones(candidates.shape, bool)
        for rank, rows in enumerate(self._rows.T):
            same = candidates == rows[:, None]
            votes += same * self._shares[:, rank, None]
            np.maximum(nearest, same * closeness[:, rank, None], out=nearest)
            share += same * (_BY_RANK[rank] / _BY_RANK.sum())
            unbroken &= same
            run += unbroken
        width = np.sqrt(table.sizes(candidates))
        own = 2 * np.linalg.norm(self._shares, axis=1, keepdims=True) + 1e-9
        predicted = table.totals(self.predicted, candidates) / width
        found = [
            predicted / own,  # the regression on the row's attributes, for this item's neighbours
            votes / own,  # the regression on the row as a whole
            predicted / self._usual(self.predicted),  # the first again, against the bank's
            table.totals(self._lead, candidates) / width / self._usual(self._lead),
            nearest,  # how close the nearest item with the row is
            -np.log(1.05 - share),  # how nearly all the neighbours have it
            np.log1p(run),  # how many of the nearest have it, without a break
        ]
        return [
            (feature * self._likeness[:, None]).astype(np.float32, copy=False) for feature in found
        ]

    def _usual(self, values: Singles) -> np.float32:
        """The size of an expert item's highest value."""
        return np.sqrt(np.mean(values[self.table.expert].max(axis=1) ** 2)) + np.float32(1e-9)

    @cached_property
    def _likeness(self) -> Singles:
        """Below 1 for an item that is further from the expert's items than any of them is.

        Nothing measures the source there: such an item has few answers, was fielded to another
        group, or is about something else.
        """
        top = self.neighbours.similarity[:, 0].clip(0)
        usual = top[self.table.expert[self.present[self.table.expert]]]
        least = np.quantile(usual, thresholds.UNUSUAL) if len(usual) else 1
        return np.minimum(top / (np.float32(least) + 1e-9), 1) ** 3


def by_label(values: sparse.csr_array, labels: Integers) -> sparse.csr_array:
    """For each item, the sum of the lines of `values` over the items with its label."""
    members = sparse.csr_array((np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))))
    return (members @ values)[labels]


def others_in(table: RowTable, rows: Integers, labels: Integers) -> Integers:
    """For (items, n) rows, how many expert items with another label have each."""
    written, span = table.of_item[table.expert], len(table.masks) + 1
    keys, counts = np.unique(labels[table.expert] * span + written, return_counts=True)
    wanted = labels[:, None] * span + rows % span
    at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.bincount(written, minlength=span)[rows] - counts[at] * (keys[at] == wanted)


def in_turn(lists: list[Integers]) -> Integers:
    """Some (items, n) lists as one: the first of each, then the second of each, and so on."""
    ranks = np.concatenate([np.arange(each.shape[1]) / each.shape[1] for each in lists])
    return np.hstack(lists)[:, np.argsort(ranks, kind="stable")]


def largest(values: Singles, count: int) -> Integers:
    """The places of each line's largest values, in falling order; the first of equals first.

    Most values are equal, which slows a partition far more than these few passes.
    """
    left, lines = values.clip(np.finfo(np.float32).min), np.arange(len(values))
    found = np.empty((len(values), min(count, values.shape[1])), np.int64)
    for rank in range(found.shape[1]):
        found[:, rank] = left.argmax(axis=1)
        left[lines, found[:, rank]] = -np.inf
    return found

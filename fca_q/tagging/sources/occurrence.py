"""Evidence from what occurs with an item: the people who answered it, or its runs of letters."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fca_q.latent.answers import Integers
from fca_q.latent.similarity import Singles, apart_by_group
from fca_q.tagging.sources.evidence import RowTable, Weight
from fca_q.tagging.sources.resemblance import by_label, largest

_SMOOTHING = 0.05  # pseudo-counts, as a share of the counts that an average row has
_PROPOSED = 8
_WEIGHTS = (Weight(0, 0.5), Weight(0, 0.5))


@dataclass(frozen=True, eq=False)
class Occurrence:
    """A naive Bayes model of the columns that an item `holds`, given its row.

    A similarity asks whether some of them go with a row. This asks whether all of them do, which
    is what tells in a log where each person practises a few skills.
    """

    name: str
    holds: sparse.csr_array
    table: RowTable
    labels: Integers

    @property
    def weights(self) -> tuple[Weight, ...]:
        return _WEIGHTS

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        return np.diff(self.holds.indptr) > 0

    @cached_property
    def _shortfall(self) -> Singles:
        """(items, common rows): the log posterior below the item's best; inf for no evidence."""
        table, held = self.table, self.holds.sign()
        marks = sparse.eye_array(len(table.masks) + 1, dtype=np.float32, format="csc")
        marks = marks[:, table.common].tocsr()[np.where(self.present, table.of_item, -1)]
        counts = (held.T @ marks).tocsr()
        prior = (_SMOOTHING * (counts.sum(axis=1) + 0.5) / len(table.common)).astype(np.float32)

        def lifted(found: sparse.csr_array, columns: Integers | slice) -> sparse.csr_array:
            return found.multiply(1 / prior[columns, None]).tocsr().log1p()

        # Take out what the items with an item's own label added to the counts.
        apart, column = apart_by_group(held, self.labels)
        own = (apart.T @ marks).tocsr()
        whole = own.copy()
        if own.nnz:
            whole.data = counts[np.repeat(column, np.diff(own.indptr)), own.indices]
        change = lifted(whole - own, column) - lifted(whole, column)
        scores = (held @ lifted(counts, slice(None)) + apart @ change).toarray()
        lengths = held.sum(axis=1)[:, None]
        items, totals = (
            each.sum(axis=0) - by_label(each, self.labels).toarray()
            for each in (marks, marks.multiply(lengths).tocsr())
        )
        scores -= lengths * np.log(totals.clip(0) + prior.sum())
        scores = np.where(items > 0, scores + np.log(items + 1e-9), -1e30)
        return np.where(
            (items > 0) & (lengths > 0), scores.max(axis=1, keepdims=True) - scores, np.inf
        )

    def proposals(self) -> Integers:
        best = largest(-self._shortfall, _PROPOSED)
        return np.where(
            np.take_along_axis(self._shortfall, best, 1) < np.inf, self.table.common[best], -1
        )

    def features(self, candidates: Integers) -> list[Singles]:
        """The columns are far from independent, so the evidence counts for less than in full."""
        place = np.full(len(self.table.masks) + 1, -1)
        place[self.table.common] = np.arange(len(self.table.common))
        short = np.take_along_axis(self._shortfall, place[candidates], 1)
        short[place[candidates] < 0] = np.inf
        scale = np.sqrt(np.diff(self.holds.indptr) + 1, dtype=np.float32)[:, None]
        return [4 - np.log1p(short / scale).clip(max=4), 4 - (short / scale**2).clip(max=4)]

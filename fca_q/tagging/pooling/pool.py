"""Each candidate row's probability, from some sources together."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fca_q.latent.answers import Floats, Integers
from fca_q.latent.similarity import Singles
from fca_q.tagging.pooling.regression import Choices, fit_weights
from fca_q.tagging.pooling.reliability import Reliability, by_row
from fca_q.tagging.sources.evidence import Evidence, RowTable, Weight
from fca_q.tagging.sources.resemblance import by_label, in_turn, others_in

_CANDIDATES = 24
_BLOCK = 128  # items whose features stay in the cache while they are interleaved
_REPEATS = 0.4  # the power of a row's count in its prior; the sources favour common rows already
_WEIGHTS = [
    Weight(0.3, 0.5),  # a row that many items have
    Weight(-0.5, 1, -np.inf),  # a row that no expert item has
    Weight(0.4, 0.2),  # how common such a row's attributes are
    Weight(-0.8, 1, -np.inf),  # a row's size
    Weight(-2, 2, -np.inf),  # another row than the candidates
]


@dataclass(frozen=True, eq=False)
class Pool:
    """`chances` of (items, n) `rows`, the likeliest first; the rest belongs to other rows.

    The `known` items are the expert's that the sources speak of. Neither their own rows nor those
    of items with their label went into their chances. The error is `measured` on those that were
    not picked for being hard. `pull` is (items, sources): how far each source favours the best
    row over the average candidate, in log odds. `weights` is (items, features).
    """

    table: RowTable
    sources: Sequence[Evidence]
    rows: Integers
    chances: Floats
    pull: Floats
    known: Integers
    measured: Integers
    weights: Floats
    labels: Integers

    @classmethod
    def of(
        cls,
        sources: Sequence[Evidence],
        table: RowTable,
        labels: Integers,
        asked: Collection[int] = (),
        like: Self | None = None,
    ) -> Self:
        """With the weights of `like`, a pool of the same sources under other labels, if given."""
        rows = _distinct(in_turn([source.proposals() for source in sources]))
        by_source = [source.features(rows) for source in sources]
        choices = _choices(table, rows, labels, [each for own in by_source for each in own])
        known = table.expert[np.any([s.present[table.expert] for s in sources], axis=0)]
        if like is None:
            same = rows[known] == table.of_item[known, None]
            chosen = np.where(same.any(axis=1), same.argmax(axis=1), rows.shape[1])
            priors = [*(weight for source in sources for weight in source.weights), *_WEIGHTS]
            shared, apart = fit_weights(choices.take(known), chosen, priors)
            weights = np.tile(shared, (len(rows), 1))
            weights[known] = apart
        else:
            weights = like.weights
        chances = choices.chances(weights)
        order = np.argsort(-chances[:, :-1], kind="stable")
        lead = choices.features[np.arange(len(rows)), order[:, 0]] - choices.features[:, -1]
        ends = np.cumsum([0, *map(len, by_source)])
        pull = np.add.reduceat(lead * weights, ends, axis=1)[:, :-1]
        rows, chances = np.take_along_axis(rows, order, 1), np.take_along_axis(chances, order, 1)
        measured = known[~np.isin(known, list(asked))]
        return cls(table, sources, rows, chances, pull, known, measured, weights, labels)

    def odds_against_best(self, rows: Integers) -> Floats:
        """The log odds of one row for each item, be it a candidate or not, against its best."""
        pair = np.column_stack([rows, self.rows[:, 0]])
        evidence = [each for source in self.sources for each in source.features(pair)]
        scores = _choices(self.table, pair, self.labels, evidence).scores(self.weights)
        return np.nan_to_num(scores[:, 0], neginf=-1e3) - np.nan_to_num(scores[:, 1], neginf=-1e3)

    @cached_property
    def came_back(self) -> NDArray[np.bool_]:
        """For each measured item, whether its best row is the expert's."""
        return self.rows[self.measured, 0] == self.table.of_item[self.measured]

    @cached_property
    def _stated(self) -> Floats:
        return by_row(self.chances[:, 0], self.rows[:, 0], self.measured, self.came_back)

    @cached_property
    def _reliability(self) -> Reliability:
        return Reliability.measure(self._stated[self.measured], self.came_back)

    def accepted(self, items: Integers, error: float) -> NDArray[np.bool_]:
        """The most of some items whose best rows together keep within an `error`.

        None, unless some of the expert's own items would pass.
        """
        passed = self._reliability.accepted(self._stated[self.measured], error).any()
        return self._reliability.accepted(self._stated[items], error) & passed

    @cached_property
    def probabilities(self) -> Floats:
        """The `chances`, the best row's as the expert's rows bear it out; it stays the best."""
        before, best = self.chances[:, :1], self._reliability.chance(self._stated)[:, None]
        scale = np.minimum((1 - best) / (1 - before + 1e-12), best / (before + 1e-12))
        return np.hstack([best, self.chances[:, 1:] * scale.clip(max=1)])


def _distinct(proposals: Integers) -> Integers:
    """The first few distinct rows of each item, padded with -1."""
    order = np.argsort(proposals, kind="stable")
    ranked = np.take_along_axis(proposals, order, 1)
    spare = np.empty(proposals.shape, bool)
    np.put_along_axis(spare, order, np.diff(ranked, prepend=-1) == 0, 1)
    width = np.clip((~spare).sum(axis=1).max(), 1, _CANDIDATES)
    kept = np.argsort(spare, kind="stable")[:, :width]
    return np.take_along_axis(np.where(spare, -1, proposals), kept, 1)


def _choices(table: RowTable, rows: Integers, labels: Integers, evidence: list[Singles]) -> Choices:
    """The candidates, and last "another row", for which the sources say what they do on average."""
    uses, real = others_in(table, rows, labels), rows >= 0
    marks = table.entries[table.of_item]
    needed = marks.sum(axis=0) - by_label(marks, labels).toarray() + 0.5
    rarity = table.totals(np.log(needed / (len(table.expert) + 1 - needed)), rows)
    found = [*evidence, np.log1p(uses / 4), uses == 0, (uses == 0) * rarity, table.sizes(rows) - 1]
    features = np.zeros((len(rows), rows.shape[1] + 1, len(found) + 1), np.float32)
    for start in range(0, len(rows), _BLOCK):
        part = slice(start, start + _BLOCK)
        for at, feature in enumerate(found):
            features[part, :-1, at] = feature[part] * real[part]
    spoken = features[:, :-1, : len(evidence)].sum(axis=1)
    features[:, -1, : len(evidence)] = spoken / np.maximum(real.sum(axis=1, keepdims=True), 1)
    features[:, -1, -1] = 1
    offset = np.where(real, _REPEATS * np.log(np.maximum(uses, 1)), -np.inf)
    return Choices(features, np.pad(offset, ((0, 0), (0, 1))))

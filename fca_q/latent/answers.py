"""Responses as distinct answer patterns, holding only the answers that were given."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from _fca_q import patterns
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Answers:
    """Distinct patterns, in an order that does not depend on the order of the people.

    Pattern i, given by `weights[i]` people, is `cells[starts[i]:starts[i + 1]]`; a cell is
    `item * width + score`. `pattern_of` is each person's pattern, or -1 for no answers at all.
    """

    n_items: int
    width: int
    starts: Integers
    cells: NDArray[np.int32]
    weights: Floats
    pattern_of: Integers

    @classmethod
    def from_scores(cls, scores: NDArray[np.int8], width: int = 2) -> Self:
        """`scores` is (people, items): below `width`, and negative where missing."""
        scores = np.ascontiguousarray(scores, np.int8)
        if scores.max(initial=0) >= width:
            raise ValueError(f"scores must be below {width}")
        order = np.argsort(patterns.sort_keys(scores))
        pattern_of, starts, cells = patterns.merge(scores, order, width)
        weights = np.bincount(pattern_of + 1, minlength=len(starts))[1:].astype(float)
        return cls(scores.shape[1], width, starts, cells, weights, pattern_of)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def people(self) -> float:
        """How many people gave an answer."""
        return float(self.weights.sum())

    def spread(self, per_pattern: NDArray) -> NDArray:
        """Repeat a value of each pattern for each of its answers."""
        return np.repeat(per_pattern, np.diff(self.starts))

    @cached_property
    def counts(self) -> Floats:
        """How many people got each score: (items, width)."""
        size = self.n_items * self.width
        counts = np.bincount(self.cells, self.spread(self.weights), size)
        return counts.reshape(self.n_items, self.width).astype(float)

    def first(self, count: int) -> Self:
        """The first patterns, which are in the order of their hashes and so a random sample."""
        starts = self.starts[: count + 1]
        return replace(
            self, starts=starts, cells=self.cells[: starts[-1]], weights=self.weights[:count]
        )

    def halves(self, seed: int) -> tuple[Self, Self]:
        """Split the people at random in two."""
        first = np.random.default_rng(seed).binomial(self.weights.astype(np.int64), 0.5)
        return replace(self, weights=first.astype(float)), replace(
            self, weights=self.weights - first
        )

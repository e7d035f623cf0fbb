"""Responses as distinct answer patterns, holding only the answers that were given."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from _fca_q import patterns
from numpy.typing import NDArray

from fca_q.tables.values import Log, Places, Responses

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_DENSE = 16  # cells per answer up to which a matrix is about as small as a log, and quicker


def _scrambled(size: int) -> NDArray[np.uint64]:
    """A fixed pseudo-random number for each cell. NumPy keeps a bit generator's stream stable."""
    return np.random.PCG64(0).random_raw(size)


@dataclass(frozen=True, eq=False)
class Answers:
    """Distinct patterns, in an order that does not depend on the order of the people.

    Pattern i, given by `weights[i]` people, is `cells[starts[i]:starts[i + 1]]`; a cell is
    `item * width + score`. `pattern_of` is each person's pattern, or -1 for no answers at all.
    Where people are in `n_groups` groups, `group` has each pattern's.
    """

    n_items: int
    width: int
    starts: Integers
    cells: NDArray[np.int32]
    weights: Floats
    pattern_of: Integers
    group: Integers | None = None
    n_groups: int = 1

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

    @classmethod
    def from_responses(cls, responses: Responses, columns: Places, width: int = 2) -> Self:
        """The answers to the items at `columns`, numbered in that order.

        Time and memory grow with the answers of a log. The patterns and their order are the same
        for a table and for a log of the same answers.
        """
        given = responses.take(columns)
        held, n_items = given.held, len(given.items)
        if isinstance(held, Log):
            lengths = np.bincount(held.person, minlength=held.n_people)
        else:
            lengths = np.count_nonzero(held >= 0, axis=1)
        active = np.flatnonzero(lengths)
        if len(active) * n_items > _DENSE * lengths.sum():
            return cls._from_log(given.log, lengths, width)
        if not isinstance(held, Log):
            return cls.from_scores(held, width)
        scores = np.full((len(active), n_items), -1, np.int8)
        scores[(np.cumsum(lengths > 0) - 1)[held.person], held.item] = held.score
        found = cls.from_scores(scores, width)
        pattern_of = np.full(held.n_people, -1, np.int64)
        pattern_of[active] = found.pattern_of
        return replace(found, pattern_of=pattern_of)

    @classmethod
    def _from_log(cls, log: Log, lengths: Integers, width: int) -> Self:
        """`lengths` counts each person's answers. A pattern is known by a 64-bit hash."""
        if log.score.max(initial=0) >= width:
            raise ValueError(f"scores must be below {width}")
        size, active = len(log.items) * width, np.flatnonzero(lengths)
        keys = log.person.astype(np.int64) * size + (log.item * width + log.score)
        keys.sort()
        cells, lengths = (keys % size).astype(np.int32), lengths[active]
        firsts = lengths.cumsum() - lengths
        hashes = np.add.reduceat(_scrambled(size)[cells], firsts)
        _, kept, which = np.unique(hashes, return_index=True, return_inverse=True)
        starts = np.append(0, lengths[kept].cumsum())
        places = np.repeat(firsts[kept] - starts[:-1], lengths[kept]) + np.arange(starts[-1])
        pattern_of = np.full(log.n_people, -1, np.int64)
        pattern_of[active] = which
        weights = np.bincount(which).astype(float)
        return cls(len(log.items), width, starts, cells[places], weights, pattern_of)

    def split(self, group: Integers, n_groups: int) -> Self:
        """Unweighted answers with a pattern apart for each `group`, which is given by person."""
        active = self.pattern_of >= 0
        keys = (self.pattern_of * n_groups + group)[active]
        keys, which, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        kept, group = np.divmod(keys, n_groups)
        lengths = np.diff(self.starts)[kept]
        starts = np.append(0, lengths.cumsum())
        cells = self.cells[
            np.repeat(self.starts[kept] - starts[:-1], lengths) + np.arange(starts[-1])
        ]
        pattern_of = self.pattern_of.copy()
        pattern_of[active] = which
        found = replace(self, starts=starts, cells=cells, weights=sizes.astype(float))
        return replace(found, pattern_of=pattern_of, group=group, n_groups=n_groups)

    def by_group(self, weights: Floats | None = None) -> Floats:
        """The sum in each group of the patterns' `weights`, by default their own."""
        weights = self.weights if weights is None else weights
        if self.group is None:
            return weights.sum(keepdims=True)
        return np.bincount(self.group, weights, self.n_groups).astype(float)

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
        return self.between(0, count)

    def between(self, first: int, last: int) -> Self:
        """The patterns from `first` up to `last`."""
        starts = self.starts[first : last + 1]
        cells, weights = self.cells[starts[0] : starts[-1]], self.weights[first:last]
        group = None if self.group is None else self.group[first:last]
        return replace(self, starts=starts - starts[0], cells=cells, weights=weights, group=group)

    def halves(self, seed: int) -> tuple[Self, Self]:
        """Split the people at random in two."""
        first = np.random.default_rng(seed).binomial(self.weights.astype(np.int64), 0.5)
        return replace(self, weights=first.astype(float)), replace(
            self, weights=self.weights - first
        )

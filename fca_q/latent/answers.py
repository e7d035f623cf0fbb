"""Responses as distinct answer patterns, holding only the answers that were given."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from _fca_q import patterns
from numpy.typing import NDArray

from fca_q.memory import require_memory
from fca_q.tables.samples import Sample
from fca_q.tables.values import Log, Places, Responses

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_DENSE = 16  # cells per answer up to which a matrix is about as small as a log, and quicker
_SHRINK = 25  # people: a residual's variance, 0.25 at most, over that of a large DIF, 0.1 squared


def _scrambled(size: int) -> NDArray[np.uint64]:
    """A fixed pseudo-random number for each cell. NumPy keeps a bit generator's stream stable."""
    return np.random.PCG64(0).random_raw(size)


@dataclass(frozen=True, eq=False)
class Replicates:
    """`weights` is (replicates, patterns). A variance is `factor` times a sum of squared moves."""

    weights: Floats
    factor: float


@dataclass(frozen=True, eq=False)
class Answers:
    """Distinct patterns, in an order that does not depend on the order of the people.

    Pattern i, given by `weights[i]` people, is `cells[starts[i]:starts[i + 1]]`; a cell is
    `item * width + score`. `pattern_of` is each person's pattern, or -1 for no answers at all.
    Where people are in `n_groups` groups, `group` has each pattern's. With sampling weights,
    `weights` sums those of a pattern's people, `squares` their squares, and `heads` counts them.
    `strata` is like `group`, for groups that share one population and count only in residuals.
    """

    n_items: int
    width: int
    starts: Integers
    cells: NDArray[np.int32]
    weights: Floats
    pattern_of: Integers
    group: Integers | None = None
    n_groups: int = 1
    strata: Integers | None = None
    heads: Floats | None = None
    squares: Floats | None = None
    replicates: Replicates | None = field(default=None, kw_only=True)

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
        require_memory(4 * int(lengths.sum()), f"Indexing {lengths.sum():,} answers")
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
        pattern_of = self.pattern_of.copy()
        pattern_of[active] = which
        found = replace(self.take(kept), weights=sizes.astype(float))
        return replace(found, pattern_of=pattern_of, group=group, n_groups=n_groups)

    def totals(self, per_row: NDArray) -> Floats:
        """For each pattern, the sum of a value of its rows."""
        return np.bincount(self.pattern_of + 1, per_row, len(self) + 1)[1:].astype(float)

    def weighted(self, sample: Sample) -> Self:
        """With the rows' counts and sampling weights. Call it last, after any `split`.

        Weights are rescaled to the people who answered. One of weight 0 is not among them.
        """
        if sample.mass is None:
            return self
        mass = sample.mass * (self.pattern_of >= 0)
        heads = self.totals((mass > 0) * (1 if sample.counts is None else sample.counts))
        if sample.weights is None or len(np.unique(sample.weights[mass > 0])) < 2:
            return replace(self, weights=heads)
        scale = heads.sum() / mass.sum()
        weights, squares = self.totals(mass), self.totals(mass * sample.weights)
        return replace(self, weights=weights * scale, heads=heads, squares=squares * scale**2)

    @cached_property
    def effective_share(self) -> float:
        """What a unit of weight is worth as evidence: Kish's effective sample size over the sum.

        It is taken among those who answered each item, and the least counts, so that no item
        gains from having been given to the heaviest people.
        """
        if self.squares is None:
            return 1.0
        squares = np.bincount(self.cells // self.width, self.spread(self.squares), self.n_items)
        shares = self.counts.sum(axis=1)[squares > 0] / squares[squares > 0]
        return float(shares.min(initial=self.people / self.squares.sum()))

    @property
    def effective(self) -> Self:
        """The answers as evidence: a test may take these weights for numbers of people."""
        if self.squares is None:
            return self
        return replace(self, weights=self.weights * self.effective_share, squares=None)

    def weighting_notes(self) -> list[str]:
        """What a reader should know, if there are sampling weights."""
        if self.squares is None:
            return []
        return [
            f"The {self.people:,.0f} people have sampling weights, and as evidence they count as "
            f"{self.effective.people:,.0f} (Kish's effective sample size). Clusters, such as "
            "schools, are not allowed for in that."
        ]

    def individuals(self) -> tuple[Integers, Floats]:
        """Each person's pattern, in order, and their equal part of its weight."""
        heads = self.weights if self.heads is None else self.heads
        pattern = np.repeat(np.arange(len(self)), heads.astype(np.int64))
        return pattern, self.weights[pattern] / heads[pattern]

    def rescored(self, scores: NDArray[np.int8]) -> Answers:
        """The same people, with each pattern's row of 0/1 `scores` in place of the pattern."""
        new = Answers.from_scores(scores)
        if self.group is not None:
            new = new.split(self.group, self.n_groups)
        heads, squares = (v if v is None else new.totals(v) for v in (self.heads, self.squares))
        return replace(new, weights=new.totals(self.weights), heads=heads, squares=squares)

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

    @property
    def n_people(self) -> int:
        """The same in heads, whatever they count for as evidence."""
        return round(self.people if self.heads is None else self.heads.sum())

    def spread(self, per_pattern: NDArray) -> NDArray:
        """Repeat a value of each pattern for each of its answers."""
        return np.repeat(per_pattern, np.diff(self.starts))

    @cached_property
    def counts(self) -> Floats:
        """How many people got each score: (items, width)."""
        size = self.n_items * self.width
        counts = np.bincount(self.cells, self.spread(self.weights), size)
        return counts.reshape(self.n_items, self.width).astype(float)

    def by_stratum(self, values: Floats) -> tuple[Integers, Floats, Floats]:
        """Each answer's place in (strata, items); and there, the people and the sum of `values`."""
        strata = np.zeros(len(self), np.int64) if self.strata is None else self.strata
        shape, weights = (strata.max(initial=0) + 1, self.n_items), self.spread(self.weights)
        cell = self.spread(strata) * self.n_items + self.cells // self.width
        people, sums = (
            np.bincount(cell, each, shape[0] * shape[1]).astype(float).reshape(shape)
            for each in (weights, weights * values)
        )
        return cell, people, sums

    def group_effects(self, residuals: Floats) -> Floats | float:
        """For each answer, its stratum's mean residual on the item, shrunk where people are few."""
        if self.strata is None:
            return 0.0
        cell, people, sums = self.by_stratum(residuals)
        return (sums / (people + _SHRINK)).ravel()[cell]

    def first(self, count: int) -> Self:
        """The first patterns, which are in the order of their hashes and so a random sample."""
        return self.between(0, count)

    def between(self, first: int, last: int) -> Self:
        """The patterns from `first` up to `last`."""
        starts = self.starts[first : last + 1]
        cells = self.cells[starts[0] : starts[-1]]
        return self._part(slice(first, last), starts - starts[0], cells)

    def take(self, places: Integers) -> Self:
        """The patterns at some places."""
        firsts = self.starts[places]
        lengths = self.starts[places + 1] - firsts
        starts = np.append(0, lengths.cumsum())
        cells = self.cells[np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])]
        return self._part(places, starts, cells)

    def _part(self, own: Integers | slice, starts: Integers, cells: NDArray[np.int32]) -> Self:
        names = ("weights", "group", "strata", "heads", "squares")
        parts = {name: v[own] for name in names if (v := getattr(self, name)) is not None}
        return replace(self, starts=starts, cells=cells, replicates=None, **parts)

    def booklets(self, items: Integers, fewest: int) -> list[Integers]:
        """The sets of at least `fewest` patterns that answer the same ones of some `items`."""
        if len(self.cells) == len(self) * self.n_items:
            return [np.arange(len(self))] if len(self) >= fewest else []
        marks = np.zeros(self.n_items, np.uint64)
        marks[items] = _scrambled(len(items))
        keys = np.add.reduceat(marks.repeat(self.width)[self.cells], self.starts[:-1])
        order = keys.argsort(kind="stable")
        _, firsts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
        return [order[firsts[at] :][: sizes[at]] for at in np.flatnonzero(sizes >= fewest)]

    def halves(self, seed: int) -> tuple[Answers, Answers]:
        """Split the people at random in two."""
        first, rest = self._drawn(0.5, seed)
        return self._of_heads(first), self._of_heads(rest)

    def thinned(self, share: float) -> Answers:
        """A random share of the people, the same each time. They are no longer matched to rows."""
        some = self._of_heads(self._drawn(share, 0)[0])
        return replace(some.take(np.flatnonzero(some.weights)), pattern_of=np.empty(0, np.int64))

    def _drawn(self, share: float, seed: int) -> tuple[Floats, Floats]:
        """How many of each pattern's people are drawn, and how many are not."""
        heads = self.weights if self.heads is None else self.heads
        drawn = np.random.default_rng(seed).binomial(heads.astype(np.int64), share).astype(float)
        return drawn, heads - drawn

    def _of_heads(self, own: Floats) -> Answers:
        """With only so many of each pattern's people."""
        if self.heads is None:
            return replace(self, weights=own)
        part = own / self.heads.clip(1)
        squares = None if self.squares is None else self.squares * part
        return replace(self, weights=self.weights * part, heads=own, squares=squares)

"""Expected answers per knowledge state, and how much of an item's variance each row explains.

The G-DINA discrimination index (GDI) of a row is the variance of the success rate between the
groups of states that the row tells apart. PVAF is its share of the GDI of the full row.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from fca_q.latent.answers import Floats, Integers
from fca_q.models.classes import Classes
from fca_q.models.em import Solution
from fca_q.models.forms import FREE, Item
from fca_q.models.search import maximise
from fca_q.structure import Hierarchy
from fca_q.structure.masks import bits
from fca_q.tagging.problem import Problem, Suggestion

NOBODY = 1e-300  # keeps an empty group from dividing by zero
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Expected:
    """A fit, and the `counts` that it expects: (states, items, 2), wrong answers then right."""

    problem: Problem
    fit: Solution
    classes: Classes
    counts: Floats

    @classmethod
    def of(cls, problem: Problem, form: str = FREE, rows: Sequence[int] | None = None) -> Self:
        """Fit items of one form, with the provisional rows unless others are given."""
        states, rows = problem.states, problem.rows if rows is None else rows
        items = [Item(column, int(row), form) for column, row in enumerate(rows)]
        fit, classes = maximise(
            problem.answers, items, problem.order, seed=problem.seed, tolerance=_TOLERANCE
        )
        by_class = fit.model.mixture.expect(*fit.parameters)[1][:, : len(classes)] / classes.sizes
        counts = by_class.T[classes.class_of].reshape(len(states), len(items), 2)
        return cls(problem, fit, classes, counts)

    @cached_property
    def pvaf(self) -> Floats:
        """(items, states): the PVAF of each permitted state taken as a row."""
        states, order = self.problem.states, self.problem.order
        totals = self.counts.sum(axis=0)
        mean = totals[:, 1] / totals.sum(axis=1)
        people = self.counts.sum(axis=2)
        spread: dict[int, Floats] = {}

        def descend(row: int, patterns: Integers, sums: Floats) -> None:
            # Pooling from a row with one attribute more costs 3^K in all, not 4^K.
            spread[row] = (sums[:, 1] ** 2 / (sums[:, 0] + NOBODY)).sum(axis=0)
            for k in bits(order.own(row)):
                if row ^ 1 << k not in spread:
                    holds = patterns & 1 << k != 0
                    kept, pooled = patterns[~holds], sums[~holds]
                    pooled[kept.searchsorted(patterns[holds] ^ 1 << k)] += sums[holds]
                    descend(row ^ 1 << k, kept, pooled)

        descend(int(states[-1]), states, np.stack([people, self.counts[..., 1] - people * mean], 1))
        gdi = np.column_stack([spread[row] for row in states.tolist()])
        return np.minimum((gdi + NOBODY) / (gdi[:, -1:] + NOBODY), 1)

    def pvaf_of(self, rows: Sequence[int] | Integers) -> Floats:
        """Each item's PVAF with its row among `rows`."""
        return self.pvaf[np.arange(len(rows)), self.problem.states.searchsorted(rows)]

    def best_by_size(self) -> tuple[Integers, Floats]:
        """The row with the highest PVAF, and that PVAF: (items, sizes 1 to K) each."""
        states = self.problem.states
        sizes = np.bitwise_count(states)
        among = [np.flatnonzero(sizes == size + 1) for size in range(self.problem.n_attributes)]
        best = np.column_stack([at[self.pvaf[:, at].argmax(axis=1)] for at in among])
        return states[best], np.take_along_axis(self.pvaf, best, axis=1)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader must know about the fit."""
        if self.fit.converged:
            return ()
        return ("The model did not converge, so the suggestions may be off.",)

    def suggestion(
        self, rows: Sequence[int] | Integers, notes: tuple[str, ...] = (), **details: Any
    ) -> Suggestion:
        """These rows, with their PVAF and that of the provisional rows under this fit."""
        return Suggestion(
            [int(row) for row in rows],
            "PVAF",
            self.pvaf_of(rows),
            self.pvaf_of(self.problem.rows),
            notes=self.notes + notes,
            details=details,
        )


def best_by_size(problem: Problem) -> tuple[Integers, Floats]:
    """For the mesa plot: each item's best row of each size, and its PVAF; (items, K) each.

    Column k is for rows of k + 1 attributes, prerequisites included.
    """
    return Expected.of(problem).best_by_size()


def enlargements(order: Hierarchy, row: int) -> list[int]:
    """The permitted rows with one attribute more.

    >>> enlargements(Hierarchy.from_edges("abc", [("a", "b")]), 0)
    [1, 4]
    """
    return [row | mask for mask in order.reach if (mask & ~row).bit_count() == 1]


def success_rate(counts: Floats) -> Floats:
    """The share of right answers, from counts whose last axis is (wrong, right)."""
    return counts[..., 1] / (counts.sum(axis=-1) + NOBODY)


def gap(counts: Floats, states: Integers, rows: Sequence[int] | Integers) -> Floats:
    """For each row, the success rate of those who hold all of it less that of the others.

    `counts` is one item's: (states, 2). The gap is 0 where either side has nobody.
    """
    masks = np.asarray(rows)[:, None]
    holds = states & masks == masks
    sides = np.stack([holds @ counts, ~holds @ counts])
    masters, others = success_rate(sides)
    return np.where(sides.sum(axis=2).min(axis=0) > 1e-6, masters - others, 0.0)

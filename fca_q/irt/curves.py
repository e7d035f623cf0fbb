"""Items with known parameters, in the one form that holds all five models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, sqrt
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fca_q.irt.designs import ONE_SLOPE, Design, link_of
from fca_q.latent.answers import Floats, Integers
from fca_q.latent.mixture import padded_size

REACH = 6.0  # of the quadrature, in standard deviations
LEAST_NODES, MOST_NODES = 48, 1008


@dataclass(frozen=True, eq=False)
class Curves:
    """Category k of an item stands for its k-th score; its predictor is a line in the trait.

    `slopes` and `intercepts` are (items, categories). The trait is normal with mean 0.
    """

    model: str
    items: tuple[str, ...]
    scores: tuple[tuple[int, ...], ...]
    slopes: Floats
    intercepts: Floats
    variance: float = 1.0

    @classmethod
    def from_design(
        cls,
        model: str,
        items: Sequence[str],
        scores: Sequence[tuple[int, ...]],
        design: Design,
        table: Floats,
    ) -> Self:
        slopes, intercepts = design.lines(table)
        if model not in ONE_SLOPE:
            return cls(model, tuple(items), tuple(scores), slopes, intercepts)
        steps = np.tile(design.loadings[-1], (len(items), 1))
        return cls(model, tuple(items), tuple(scores), steps, intercepts, float(table[0, -1] ** 2))

    @cached_property
    def sizes(self) -> Integers:
        return np.array([len(scores) for scores in self.scores])

    @property
    def width(self) -> int:
        return self.slopes.shape[1]

    @property
    def has(self) -> NDArray[np.bool_]:
        """(items, categories): those that each item has."""
        return np.arange(self.width) < self.sizes[:, None]

    @property
    def deviation(self) -> float:
        return sqrt(self.variance)

    @property
    def top_slopes(self) -> Floats:
        """The slope of each item's last category."""
        return self.slopes[np.arange(len(self.items)), self.sizes - 1]

    def predictors(self, theta: Floats) -> Floats:
        intercepts = np.where(self.has, self.intercepts, -np.inf)
        return self.slopes[..., None] * theta + intercepts[..., None]

    def chances(self, theta: Floats) -> Floats:
        """(items, categories, points)"""
        return link_of(self.model, self.width).chances(self.predictors(theta))

    def information(self, theta: Floats) -> Floats:
        """Fisher information about the trait: (items, points)."""
        link, predictors = link_of(self.model, self.width), self.predictors(theta)
        chance = link.chances(predictors)
        rates = link.derivatives(predictors, chance, self.slopes[:, None, :, None])[:, 0]
        return (chance * rates**2).sum(axis=1)

    def nodes_needed(self, longest: int) -> int:
        """How many nodes resolve the posterior of someone who answers `longest` items.

        Even spacing h errs by about exp(-2 (pi s / h)^2) on a bell of deviation s.
        """
        information = self.information(np.linspace(-4, 4, 161) * self.deviation)
        sharpest = np.sort(information, axis=0)[-longest:].sum(axis=0).max() * self.variance
        wanted = max(ceil(2 * REACH * sqrt(1 + sharpest) / 1.2), LEAST_NODES)
        return padded_size(min(wanted, MOST_NODES))

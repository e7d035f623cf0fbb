"""Each attribute's chance of mastery as a logistic curve in one standard normal ability."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fca_q.latent.answers import Floats

HIGHER_ORDER, COMMON_SLOPE, RASCH = FORMS = (
    "higher-order",
    "higher-order-1pl",
    "higher-order-rasch",
)
NODES = np.linspace(-6, 6, 121)
DENSITY = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()
STEEPEST = 20.0  # the nodes are too far apart to tell a steeper curve from a step
_FARTHEST = 3 * STEEPEST  # an intercept that puts such a step beyond nearly everybody
_LONGEST = 4.0  # a Newton step, in logits: a curve far from its data has no curvature to go by
_HALVINGS = 8


@dataclass(frozen=True, eq=False)
class MasteryCurves:
    """The coefficients are an intercept for each of `size` attributes, then any free slopes."""

    name: str
    size: int

    @cached_property
    def tied(self) -> Floats:
        """(attributes, free slopes): 1 where the attribute has that slope."""
        if self.name == HIGHER_ORDER:
            return np.eye(self.size)
        return np.ones((self.size, int(self.name == COMMON_SLOPE)))

    @cached_property
    def bounds(self) -> Floats:
        """The largest size of each coefficient."""
        return np.repeat([_FARTHEST, STEEPEST], self.tied.shape)

    @property
    def start(self) -> Floats:
        return np.repeat([0.0, 1.5], self.tied.shape)

    @property
    def terms(self) -> list[tuple[str, int]]:
        """Each coefficient's kind, and its attributes as a mask."""
        own = [1 << k for k in range(self.size)]
        sloped = {HIGHER_ORDER: own, COMMON_SLOPE: [sum(own)], RASCH: []}[self.name]
        return [("intercept", mask) for mask in own] + [("slope", mask) for mask in sloped]

    def logits(self, coefficients: Floats) -> Floats:
        """(attributes, nodes)"""
        intercepts, free = np.split(coefficients.clip(-self.bounds, self.bounds), [self.size])
        slopes = self.tied @ free if len(free) else np.ones(self.size)
        return intercepts[:, None] + slopes[:, None] * NODES

    def logs(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The logarithms of the chances of lacking and of holding: (attributes, nodes) each."""
        logits = self.logits(coefficients)
        lacks = -np.logaddexp(0, logits)
        return lacks, lacks + logits

    def by_coefficient(self, by_intercept: Floats, by_slope: Floats) -> Floats:
        """Derivatives by the attributes' intercepts and slopes, as those by the coefficients."""
        return np.concatenate([by_intercept, by_slope @ self.tied], axis=-1)

    def improve(self, coefficients: Floats, lacking: Floats, holding: Floats) -> Floats:
        """A Newton step, within the bounds, on the people at each attribute and node."""
        now, people = coefficients.clip(-self.bounds, self.bounds), lacking + holding
        lacks, holds = self.logs(now)
        surplus, spread = holding - people * np.exp(holds), people * np.exp(lacks + holds)
        slope = self.by_coefficient(surplus.sum(axis=1), surplus @ NODES)
        cross = (spread @ NODES)[:, None] * self.tied
        bend = np.diag(self.by_coefficient(spread.sum(axis=1), spread @ NODES**2) + 1e-9)
        bend[: self.size, self.size :], bend[self.size :, : self.size] = cross, cross.T
        free = (np.abs(now) < self.bounds) | (slope * now < 0)
        move = np.zeros(len(now))
        move[free] = np.linalg.solve(bend[np.ix_(free, free)], slope[free])
        # Attributes that share no slope are separate problems, each with its own step length.
        part = np.arange(self.size) * (self.name != COMMON_SLOPE)
        own = np.append(part, part[: self.tied.shape[1]])
        move /= np.maximum(np.sqrt(np.bincount(own, move**2)) / _LONGEST, 1)[own]
        before = np.bincount(part, (lacking * lacks + holding * holds).sum(axis=1))
        for _ in range(_HALVINGS):
            tried = (now + move).clip(-self.bounds, self.bounds)
            lacks, holds = self.logs(tried)
            after = np.bincount(part, (lacking * lacks + holding * holds).sum(axis=1))
            if not (worse := (after < before - 1e-9)[own]).any():
                break
            move[worse] /= 2
        return np.where(worse, now, tried)

"""The log-linear population (Xu and von Davier 2008): main effects and two-way products."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from fca_q.errors import LimitError
from fca_q.latent.answers import Floats
from fca_q.models.classes import Classes
from fca_q.structure import Hierarchy

LOGLINEAR = "loglinear"
MOST_CELLS = 1 << 24  # states x coefficients
_FARTHEST = 30.0  # a coefficient of this size empties its states
_COMMON = 1e-4  # of an even share: rarer states add nothing to the curvature
_RIDGE = 1e-6  # of the people, added to the curvature, which empty states leave singular
_HALVINGS = 20


class LogLinear:
    """An attribute and its prerequisite have no product, which would be the former's own effect."""

    name = LOGLINEAR

    def __init__(self, classes: Classes, order: Hierarchy) -> None:
        self.classes, reach, size = classes, order.reach, classes.n_attributes
        self.terms = [("main effect", 1 << k) for k in range(size)] + [
            ("interaction", 1 << a | 1 << b)
            for a, b in combinations(range(size), 2)
            if not (reach[a] >> b & 1 or reach[b] >> a & 1)
        ]
        if len(classes.states) * len(self.terms) > MOST_CELLS:
            raise LimitError(
                f"A log-linear population of {len(classes.states):,} states and {len(self.terms)} "
                f"parameters is too large: their product may be {MOST_CELLS:,}. Use the "
                "higher-order population, or give a hierarchy."
            )
        masks = np.array([mask for _, mask in self.terms])
        self._design = (classes.states[:, None] & masks == masks).astype(float)
        self.start, self.bounds = np.zeros(len(masks)), np.full(len(masks), _FARTHEST)

    def state_shares(self, coefficients: Floats) -> Floats:
        logs = self._design @ coefficients.clip(-self.bounds, self.bounds)
        shares = np.exp(np.maximum(logs - logs.max(), -200))
        return shares / shares.sum()

    def shares(self, coefficients: Floats) -> Floats:
        return np.bincount(self.classes.class_of, self.state_shares(coefficients)).astype(float)

    def improve(self, coefficients: Floats, totals: Floats) -> Floats:
        now, of = coefficients.clip(-self.bounds, self.bounds), self.classes.class_of
        shares, totals = self.state_shares(now), totals / totals.sum()
        by_class = np.bincount(of, shares)
        slope = (shares * (totals / by_class)[of] - shares) @ self._design
        common = shares > _COMMON / len(shares)
        rows = self._design[common]
        rows -= shares[common] @ rows
        rows *= np.sqrt(shares[common, None])
        free = (np.abs(now) < self.bounds) | (slope * now < 0)
        bend, move = rows.T @ rows + _RIDGE * np.eye(len(now)), np.zeros(len(now))
        move[free] = np.linalg.solve(bend[np.ix_(free, free)], slope[free])
        for halving in range(_HALVINGS):
            tried = (now + move / 2**halving).clip(-self.bounds, self.bounds)
            if totals @ np.log(self.shares(tried) / by_class) >= -1e-14:
                return tried
        return now

    def derivatives(self, coefficients: Floats) -> Floats:
        shares = self.state_shares(coefficients)
        centred = (shares * (column - shares @ column) for column in self._design.T)
        return np.column_stack([np.bincount(self.classes.class_of, own) for own in centred])

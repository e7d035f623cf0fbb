"""The higher-order population (de la Torre and Douglas 2004) over listed states."""

from __future__ import annotations

import numpy as np

from fca_q.latent.answers import Floats, Integers
from fca_q.models.classes import Classes
from fca_q.models.population import mastery_table
from fca_q.models.populations.curves import DENSITY, NODES, MasteryCurves
from fca_q.structure import Hierarchy

_SPARSEST = 16  # cells of the grid for each state, beyond which halving the attributes is no gain
_ROUNDS = 3  # of the population's own EM in an M-step, each far cheaper than an E-step


class _Half:
    """The ways in which states hold, and lack though ready for, the attributes in `mask`."""

    def __init__(self, held: Integers, lacked: Integers, mask: int, size: int) -> None:
        keys = (held & mask).astype(np.uint64) << np.uint64(32) | (lacked & mask).astype(np.uint64)
        _, first, self.of = np.unique(keys, return_index=True, return_inverse=True)
        self.held, self.lacked = (mastery_table(m[first] & mask, size) for m in (held, lacked))

    def __len__(self) -> int:
        return len(self.held)

    def chances(self, lacks: Floats, holds: Floats) -> Floats:
        """(ways, nodes), kept from the tiny numbers that processors are slow on."""
        return np.exp(np.maximum(self.lacked @ lacks + self.held @ holds, -200))


class HigherOrder:
    """Given ability, attributes are independent, but each is open only after its prerequisites.

    A state's chance at a node is the product of those of its two halves, so sums over states and
    nodes are products of two small matrices.
    """

    def __init__(self, form: str, classes: Classes, order: Hierarchy) -> None:
        size, states = classes.n_attributes, classes.states
        self.name, self.classes, self.curves = form, classes, MasteryCurves(form, size)
        self.start, self.bounds = self.curves.start, self.curves.bounds
        self.terms = self.curves.terms
        lacked = np.zeros_like(states)
        for k, reach in enumerate(order.reach):
            lacked |= (states & reach == reach & ~(1 << k)).astype(np.int64) << k
        for low in ((1 << size // 2) - 1, 0):
            self._halves = [_Half(states, lacked, mask, size) for mask in (low, ~low)]
            self._shape = len(self._halves[0]), len(self._halves[1])
            if np.prod(self._shape) <= _SPARSEST * len(states):
                break
        self._cell = self._halves[0].of * self._shape[1] + self._halves[1].of
        self._class_at = np.full(np.prod(self._shape), len(classes))
        self._class_at[self._cell] = classes.class_of

    def _factors(self, coefficients: Floats) -> tuple[Floats, Floats]:
        logs = self.curves.logs(coefficients)
        return self._halves[0].chances(*logs) * DENSITY, self._halves[1].chances(*logs)

    def _by_class(self, left: Floats, right: Floats) -> Floats:
        return np.asarray(
            np.bincount(self._class_at, (left @ right.T).ravel())[: len(self.classes)], float
        )

    def state_shares(self, coefficients: Floats) -> Floats:
        left, right = self._factors(coefficients)
        return (left @ right.T).ravel()[self._cell]

    def shares(self, coefficients: Floats) -> Floats:
        return self._by_class(*self._factors(coefficients))

    def improve(self, coefficients: Floats, totals: Floats) -> Floats:
        one, other = self._halves
        for _ in range(_ROUNDS):
            left, right = self._factors(coefficients)
            ratio = np.append(totals / self._by_class(left, right), 0)
            grid = ratio[self._class_at].reshape(self._shape)
            first, second = left * (grid @ right), right * (grid.T @ left)
            coefficients = self.curves.improve(
                coefficients,
                one.lacked.T @ first + other.lacked.T @ second,
                one.held.T @ first + other.held.T @ second,
            )
        return coefficients

    def derivatives(self, coefficients: Floats) -> Floats:
        left, right = self._factors(coefficients)
        lacks, holds = np.exp(self.curves.logs(coefficients))
        found = np.empty((2, len(self.classes), self.curves.size))
        for k in range(self.curves.size):
            first, second = (
                np.outer(half.held[:, k], lacks[k]) - np.outer(half.lacked[:, k], holds[k])
                for half in self._halves
            )
            a, b = (left * first, right) if first.any() else (left, right * second)
            found[:, :, k] = self._by_class(a, b), self._by_class(a * NODES, b)
        return self.curves.by_coefficient(*found)

    def ability(self, coefficients: Floats) -> Floats:
        """The mean ability in each class, and the mean of its square: (classes, 2)."""
        left, right = self._factors(coefficients)
        sums = np.column_stack([self._by_class(left * NODES**power, right) for power in range(3)])
        return sums[:, 1:] / sums[:, :1]

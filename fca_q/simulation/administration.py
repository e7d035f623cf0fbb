"""Adaptive tests in progress, for one person or many."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fca_q.arguments import one_of, require_share, require_whole
from fca_q.latent.answers import Floats, Integers
from fca_q.simulation.item_selection import CRITERIA
from fca_q.simulation.pools import Pool

_TIE = 1e-13  # scores this close differ only by rounding, which depends on the number of people


@dataclass
class Rules:
    """How items are chosen, and when a test stops: at `length`, or sooner at `precision`."""

    criterion: str
    length: int | None
    precision: float | None
    first_random: bool

    def __post_init__(self) -> None:
        self.criterion = one_of("criterion", self.criterion, CRITERIA)
        if self.length is not None:
            require_whole("length", self.length, 1)
        if self.precision is not None:
            require_share("precision", self.precision)


class Administration:
    """Each person's posterior and remaining items. `offered` is (people, items)."""

    def __init__(
        self, pool: Pool, rules: Rules, offered: NDArray[np.bool_], rng: np.random.Generator
    ) -> None:
        self.pool, self.rules = pool, rules
        self.barred = np.where(offered, 0.0, -np.inf)
        self.left = offered.sum(axis=1)
        self.lengths = np.zeros(len(offered), np.int64)
        self.luck = rng.random(len(offered))
        self.logs = np.tile(pool.log_prior, (len(offered), 1))
        self.posterior = _normalised(self.logs)

    def going(self) -> Integers:
        """The people whose tests are not over."""
        going = self.left > 0
        if self.rules.length is not None:
            going &= self.lengths < self.rules.length
        if self.rules.precision is not None:
            going &= (self.posterior.max(axis=1) < self.rules.precision) | (self.lengths == 0)
        return np.flatnonzero(going)

    def choose(self, people: Integers) -> Integers:
        """The next item of each of `people`, who keep in step. The first of equals wins."""
        if self.rules.first_random and not self.lengths[people].any():
            skipped = np.floor(self.luck[people] * self.left[people])
            return ((self.barred[people] == 0).cumsum(axis=1) > skipped[:, None]).argmax(axis=1)
        rows = slice(None) if len(people) == len(self.left) else people
        scores = CRITERIA[self.rules.criterion](self.posterior[rows], self.pool.chances)
        scores += self.barred[rows]
        return (scores >= scores.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)

    def withdraw(self, people: Integers, items: Integers) -> None:
        """Offer each of `people` their item no more."""
        self.barred[people, items] = -np.inf
        self.left[people] -= 1

    def record(self, people: Integers, items: Integers, right: NDArray[np.bool_]) -> None:
        """Take one answer from each of `people`."""
        chances = self.pool.chances
        self.withdraw(people, items)
        self.lengths[people] += 1
        gains = np.where(right[:, None], chances.log_right.T[items], chances.log_wrong.T[items])
        self.logs[people] += gains
        self.posterior[people] = _normalised(self.logs[people])


def _normalised(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)

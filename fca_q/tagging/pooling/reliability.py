"""How often a best row is right, as the expert's rows show; and which rows that lets through."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fca_q import thresholds
from fca_q.latent.answers import Floats, Integers

# A stated chance p turns out right with chance (1 - lapse) * expit(slope * logit(p) + shift).
_SPREAD = np.linspace(-3, 3, 19)
_LAPSES = np.array([0.0, 0.004, 0.008, 0.015, 0.025, 0.04, 0.06, 0.1, 0.16, 0.3])
_LAPSE_PRIOR = np.array([8, 4, 3, 2, 1.5, 1, 0.7, 0.5, 0.3, 0.2])
_LEVELS = np.linspace(-6, 10, 129)  # of logit(p)
_SUREST, _ROWS_TO_A_GUESS = 4.0, 6
_SLOPE, _SHIFT, _LAPSE = (
    each.reshape(-1, 1) for each in np.meshgrid(np.exp(0.3 * _SPREAD), 0.6 * _SPREAD, _LAPSES)
)
_PRIOR = np.sum(np.meshgrid(*[-(_SPREAD**2) / 2] * 2, np.log(_LAPSE_PRIOR)), axis=0).ravel()


@cache
def _curves() -> Floats:
    return (1 - _LAPSE) / (1 + np.exp(-_SLOPE * _LEVELS - _SHIFT))


def _logit(stated: Floats) -> Floats:
    return (np.log(stated + 1e-12) - np.log(1 - stated + 1e-12)).clip(_LEVELS[0], _LEVELS[-1])


def _level(stated: Floats) -> NDArray[np.intp]:
    return np.rint((_logit(stated) - _LEVELS[0]) / (_LEVELS[1] - _LEVELS[0])).astype(np.intp)


@dataclass(frozen=True, eq=False)
class Reliability:
    """A posterior over curves from a stated chance to the true one.

    Few expert rows leave it near its prior, in which a stated chance is about right. A curve may
    level off below 1, since some items mislead every source, and some of the expert's rows too.
    """

    shares: Floats

    @classmethod
    def measure(cls, stated: Floats, right: NDArray[np.bool_]) -> Self:
        """From the expert's items: the chance of each best row, and whether it was the expert's."""
        hits, misses = (np.bincount(_level(stated[w]), None, len(_LEVELS)) for w in (right, ~right))
        # Few rows cannot show that the surest fare better than the rest, so it is not assumed.
        unseen = max(thresholds.CERTIFIED - len(right), 0) / _ROWS_TO_A_GUESS
        misses = misses + unseen * (~right).sum() / max(len(right), 1) * (_LEVELS == _SUREST)
        loglik = _PRIOR + np.log(_curves()) @ hits + np.log(1 - _curves() + 1e-12) @ misses
        shares = np.exp(loglik - loglik.max())
        return cls(shares / shares.sum())

    def chance(self, stated: Floats) -> Floats:
        """That a best row is right."""
        return np.interp(_logit(stated), _LEVELS, self.shares @ _curves())

    def accepted(self, stated: Floats, error: float) -> NDArray[np.bool_]:
        """The most rows, from the surest down, of which no more than `error` are wrong."""
        levels = _level(stated)
        counts = np.bincount(levels, minlength=len(_LEVELS))[::-1]
        wrong = np.cumsum((1 - _curves()[:, ::-1]) * counts, axis=1)
        within = self.shares @ (wrong <= error * np.cumsum(counts)) >= thresholds.ERROR_ASSURANCE
        likely = (self.shares @ _curves())[::-1] >= thresholds.least_chance(error)
        passed = np.flatnonzero(within & likely & (counts > 0))
        return levels >= len(_LEVELS) - 1 - passed.max(initial=-1)


def by_row(stated: Floats, best: Integers, measured: Integers, right: NDArray[np.bool_]) -> Floats:
    """Every item's `stated` chance, moved by how the other measured items with its best row fared.

    Some rows are told from the rest with ease and others are confused, whatever the sources say.
    Each row's effect on the log odds has a standard normal prior.
    """
    expected, own = (
        Reliability.measure(stated[measured], right).chance(stated[measured]),
        best[measured],
    )
    sums: list[Floats] = []
    for each in (right - expected, expected * (1 - expected)):
        sums.append(np.bincount(own + 1, each, best.max() + 2)[best + 1].astype(float))
        sums[-1][measured] -= each
    return 1 / (1 + np.exp(-_logit(stated) - sums[0] / (sums[1] + 1)))

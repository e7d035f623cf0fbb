"""Evidence from the diagnostic model where it is in doubt: how well each row fits the answers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fca_q.latent.answers import Floats, Integers
from fca_q.latent.similarity import Singles
from fca_q.models.forms import CONJUNCTIVE, FORMS
from fca_q.tagging.diagnostic.cross_fit import CrossFit
from fca_q.tagging.results import DIAGNOSTIC_MODEL
from fca_q.tagging.sources.evidence import RowTable, Weight

_MISFIT = 0.025  # share of an item's gain by which misfit alone can favour a wrong row
_PROPOSED = 8
_SLACK = 3  # log-likelihood: a row that gains nothing is not ruled out by an item that gains little


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Each row's log-likelihood under a fit of the expert's other items.

    Misfit grows with the people just as evidence does, so both count relative to the item's gain.
    """

    fit: CrossFit
    table: RowTable
    name: str = DIAGNOSTIC_MODEL
    weights: tuple[Weight, ...] = (Weight(0.3, 0.2), Weight(0.15, 0.15))

    @cached_property
    def _gains(self) -> tuple[Floats, Floats]:
        """(items, tried): in the best form, and in the conjunctive one."""
        return self.fit.gains.max(axis=2), self.fit.gains[..., FORMS.index(CONJUNCTIVE)]

    @cached_property
    def _rows(self) -> Integers:
        masks, which = np.unique(self.fit.rows, return_inverse=True)
        numbers = self.table.numbers(map(self.fit.skills.widen, masks.tolist()))
        return numbers[which].reshape(self.fit.rows.shape)

    @property
    def present(self) -> NDArray[np.bool_]:
        return self._gains[0].max(axis=1) > -np.inf

    def proposals(self) -> Integers:
        best = np.argsort(-self._gains[0], kind="stable")[:, :_PROPOSED]
        fitted = np.isfinite(np.take_along_axis(self._gains[0], best, 1))
        return np.where(fitted, np.take_along_axis(self._rows, best, 1), -1)

    def features(self, candidates: Integers) -> list[Singles]:
        best = np.maximum(self._gains[0].max(axis=1, keepdims=True), 1)
        found = np.zeros((2, *candidates.shape), np.float32)
        for at, rows in enumerate(self._rows.T):
            same = candidates == rows[:, None]
            for feature, gains in zip(found, self._gains, strict=True):
                np.maximum(feature, same * (gains[:, at, None] + _SLACK).clip(0), out=feature)
        return list(found / (1 + _MISFIT * best).astype(np.float32))

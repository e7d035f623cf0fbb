"""Evidence from the diagnostic model where it is in doubt: how well each row fits the answers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fca_q.latent.answers import Floats, Integers
from fca_q.latent.similarity import Singles
from fca_q.models.forms import CONJUNCTIVE, FORMS
from fca_q.tagging.diagnostic.rounds import WIDE, Round, Rounds
from fca_q.tagging.diagnostic.skills import Skills
from fca_q.tagging.results import DIAGNOSTIC_MODEL
from fca_q.tagging.sources.evidence import RowTable, Weight

_FOLDS = 10
_ITEMS_TO_A_SKILL = 30  # past which no one item shapes a skill, and refitting changes nothing
_BUDGET = 3e6  # of `Mixture.cost`, summed over the folds


@dataclass(frozen=True, eq=False)
class CrossFit:
    """For every item, the `rows` tried (0 for none) and their penalised `gains` in each form."""

    skills: Skills
    rows: Integers
    gains: Floats


def cross_fit(last: Round) -> CrossFit:
    """From a round that weighed every item under the expert's.

    Dividing an item's answer out of the posteriors leaves its mark on the other items' chances
    and on the population. In a short test that alone brings its row back.
    """
    rounds, weighings = Rounds(last.skills), [last.weighing]
    fitted = sorted(last.evidence, key=lambda column: last.evidence[column].row)
    folds = min(_FOLDS, len(fitted), max(int(_BUDGET / last.fit.model.mixture.cost), 3))
    scouted = last.weighing if last.narrowed else None
    for fold in range(folds * (1 < len(fitted) <= _ITEMS_TO_A_SKILL * len(last.skills))):
        held = fitted[fold::folds]
        rest = {column: item for column, item in last.evidence.items() if column not in held}
        fit = rounds.fit(rest, last.order, last.fit, evenly=True, brief=last.narrowed)
        weighings.append(
            rounds.weigh(rest, last.order, fit, held, None, False, WIDE, scouted).weighing
        )
    shape = len(last.weighing.rows), max(each.rows.shape[1] for each in weighings)
    rows, gains = np.zeros(shape, np.int64), np.empty((*shape, last.weighing.scores.gain.shape[2]))
    for each in weighings:
        columns, tried = each.scores.columns, each.rows.shape[1]
        rows[columns], gains[columns] = 0, -np.inf
        rows[columns, :tried] = each.rows
        gains[columns, :tried] = each.scores.gain - each.scores.penalty
    return CrossFit(last.skills, rows, gains)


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

"""Weigh each of the expert's items as a raw item is weighed: under a fit that never saw it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fca_q.latent.answers import Floats, Integers
from fca_q.tagging.diagnostic.rounds import WIDE, Round, Rounds
from fca_q.tagging.diagnostic.skills import Skills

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
    for fold in range(folds * (1 < len(fitted) <= _ITEMS_TO_A_SKILL * len(last.skills))):
        held = fitted[fold::folds]
        rest = {column: item for column, item in last.evidence.items() if column not in held}
        fit = rounds.fit(rest, last.order, last.fit, evenly=True)
        weighings.append(rounds.weigh(rest, last.order, fit, held, None, False, WIDE).weighing)
    shape = len(last.weighing.rows), max(each.rows.shape[1] for each in weighings)
    rows, gains = np.zeros(shape, np.int64), np.empty((*shape, last.weighing.scores.gain.shape[2]))
    for each in weighings:
        columns, tried = each.scores.columns, each.rows.shape[1]
        rows[columns], gains[columns] = 0, -np.inf
        rows[columns, :tried] = each.rows
        gains[columns, :tried] = each.scores.gain - each.scores.penalty
    return CrossFit(last.skills, rows, gains)

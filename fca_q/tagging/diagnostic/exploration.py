"""Settle the tags of a large bank on a sample of its people, and then weigh them on everybody."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fca_q import thresholds
from fca_q.structure import Hierarchy
from fca_q.tagging.bank import PreparedBank
from fca_q.tagging.diagnostic.implied_edges import (
    breakers,
    explore,
    opening_round,
    supposed_without,
)
from fca_q.tagging.diagnostic.rounds import Round, Rounds
from fca_q.tagging.diagnostic.skills import Skills

_COSTLY = 1e8  # answers x states, at which the rounds on an ill-fitting bank take minutes


class Exploration(NamedTuple):
    """The `opening` and `settled` rounds of the scouts, and the latter on `everybody`."""

    rounds: Rounds
    opening: Round
    settled: Round
    everybody: Round

    def under(self, order: Hierarchy) -> Round:
        """The tags settled under an order, on everybody."""
        last = self.rounds.scouts.settle(self.settled, order)
        return self.everybody if last is self.settled else self.rounds.on_everybody(last)


def exploration(skills: Skills, sampled: bool = True) -> Exploration | None:
    """None if a costly model goes on misfitting as the raw items join it.

    Expert items that turn out to be keyed backwards are left out of the skills.
    """
    sample = _sample(skills) if sampled else None
    opening = opening_round(Rounds(skills, sample=sample).scouts)
    if fewer := _without_backwards(skills, opening):
        return exploration(fewer, sampled)
    rounds, trials = Rounds(skills, opening.backwards, sample), list[Round]()
    if not (start := _unless_hopeless(rounds.scouts, opening)):
        return None
    settled = explore(rounds.scouts, opening, start, trials)
    if sample and any(_missed_a_break(rounds, settled.order, trial) for trial in trials):
        return exploration(skills, sampled=False)
    everybody = rounds.on_everybody(settled)
    if sample and (fewer := _without_backwards(skills, everybody)):
        return exploration(fewer)
    return Exploration(rounds, opening, settled, everybody)


def _unless_hopeless(rounds: Rounds, opening: Round) -> Round | None:
    """The round to go on from. Under a model that holds, what ability adds soon halves."""
    bank = rounds.skills.bank
    if len(bank.answers.cells) * len(opening.fit.model.states) < _COSTLY or not bank.raw:
        return opening
    order = supposed_without(opening, ())
    first = rounds.settle(opening, order, most=1)
    second = rounds.settle(first, order, most=1)
    before, after = first.weighing, second.weighing
    stuck = before.misfits and after.misfits and 2 * after.ability_share > before.ability_share
    return None if stuck else second


def _missed_a_break(rounds: Rounds, kept: Hierarchy, trial: Round) -> bool:
    """Whether everybody's answers break an edge that the scouts put on trial, and kept."""
    weighing = trial.weighing
    breaking = [row for row in np.unique(weighing.rows).tolist() if kept.close(row) != row]
    chances = (weighing.probability * np.isin(weighing.rows, breaking)).sum(axis=1)
    if not (columns := weighing.scores.columns[chances >= thresholds.CONTENDS].tolist()):
        return False
    fit = trial.fit.on(rounds.skills.bank.answers)
    again = rounds.weigh(
        trial.evidence, trial.order, fit, columns, with_ability=False, scouted=weighing
    )
    return bool(breakers(kept, again.weighing))


def _without_backwards(skills: Skills, last: Round) -> Skills | None:
    """The skills less the expert's items that are keyed backwards, if any, and if others remain."""
    backwards = [column for column in skills.expert if column in last.backwards]
    return fewer if backwards and (fewer := skills.without(backwards)).widest else None


def _sample(skills: Skills) -> PreparedBank | None:
    """The bank with a random sample of the people, where that saves most of the work."""
    bank, order = skills.bank, skills.widest or skills.implied()
    answers, states = bank.answers, len(skills.states(order))
    if len(answers.cells) * states < thresholds.WORTH_SAMPLING:
        return None
    seen = answers.counts.sum(axis=1)
    # The rarest raw items may be short of answers: they are searched again on everybody.
    scarce = min(seen[list(skills.expert)].min(), np.quantile(seen[bank.varied], 0.1))
    people = max(thresholds.SAMPLE_PEOPLE, thresholds.SAMPLE_PER_STATE * states)
    share = max(thresholds.SAMPLE_ANSWERS / scarce, people / answers.people)
    if 2 * share * answers.n_people > len(answers):
        return None
    few = replace(bank, answers=answers.thinned(share))
    return few if few.uninformative == bank.uninformative else None

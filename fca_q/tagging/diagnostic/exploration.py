"""Settle the tags of a large bank on a sample of its people, and then weigh them on everybody."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fca_q import thresholds
from fca_q.structure import Hierarchy
from fca_q.tagging.diagnostic.implied_edges import breakers, explore, opening_round
from fca_q.tagging.diagnostic.rounds import Round, Rounds
from fca_q.tagging.diagnostic.skills import Skills


@dataclass(frozen=True, eq=False)
class Exploration:
    """The `opening` and `settled` rounds of the `scouts`: a sample, or else everybody."""

    everybody: Rounds
    scouts: Rounds
    opening: Round
    settled: Round

    @classmethod
    def of(cls, skills: Skills, sampled: bool = True) -> Self:
        """Expert items that are keyed backwards are left out of the skills."""
        few = _sample(skills) if sampled else skills
        opening = opening_round(Rounds(few))
        if fewer := without_backwards(skills, opening):
            return cls.of(fewer, sampled)
        scouts = Rounds(few, without=opening.backwards)
        everybody = scouts if few is skills else Rounds(skills, without=opening.backwards)
        trials: list[Round] = []
        found = cls(everybody, scouts, opening, explore(scouts, opening, trials))
        if few is not skills and any(map(found._missed_a_break, trials)):
            return cls.of(skills, sampled=False)
        return found

    def _missed_a_break(self, trial: Round) -> bool:
        """Whether everybody's answers break an edge that the sample freed in a trial, and kept."""
        order, weighing = self.settled.order, trial.weighing
        rows = np.unique(weighing.rows).tolist()
        breaking = np.isin(weighing.rows, [row for row in rows if order.close(row) != row])
        possible = (weighing.probability * breaking).sum(axis=1) >= thresholds.CONTENDS
        if not possible.any():
            return False
        fit = trial.fit.on(self.everybody.skills.bank.answers)
        columns = weighing.scores.columns[possible].tolist()
        again = self.everybody.weigh(
            trial.evidence, trial.order, fit, columns, with_ability=False, scouted=weighing
        )
        return bool(breakers(order, again.weighing))

    def on_everybody(self, order: Hierarchy, after: Round | None = None) -> Round:
        """The tags settled under an order; `after` is the answer for another order."""
        if after and after.order == order and after.settled:
            return after
        last, rounds = self.settled, self.everybody
        if after:
            last = self.scouts.settle(last, order)
        if rounds is self.scouts:
            return last
        evidence = last.next_evidence or last.evidence
        fit = rounds.fit(evidence, order, last.fit, brief=True)
        last = rounds.weigh(evidence, order, fit, known=last.tags, scouted=last.weighing)
        return rounds.settle(last, order)


def without_backwards(skills: Skills, last: Round) -> Skills | None:
    """The skills less the expert's items that are keyed backwards, if any, and if others remain."""
    backwards = [column for column in skills.expert if column in last.backwards]
    return fewer if backwards and (fewer := skills.without(backwards)).widest else None


def _sample(skills: Skills) -> Skills:
    """The skills with a random sample of the people, where that saves most of the work."""
    bank, order = skills.bank, skills.widest or skills.implied()
    answers, states = bank.answers, len(skills.states(order))
    if len(answers.cells) * states < thresholds.WORTH_SAMPLING:
        return skills
    seen = answers.counts.sum(axis=1)
    # The rarest raw items may be short of answers: they are searched again on everybody.
    scarce = min(seen[list(skills.expert)].min(), np.quantile(seen[bank.varied], 0.1))
    people = max(thresholds.SAMPLE_PEOPLE, thresholds.SAMPLE_PER_STATE * states)
    share = max(thresholds.SAMPLE_ANSWERS / scarce, people / answers.people)
    if 2 * share * answers.n_people > len(answers):
        return skills
    few = replace(bank, answers=answers.thinned(share))
    alike = few.uninformative == bank.uninformative
    return replace(skills, bank=few) if alike else skills

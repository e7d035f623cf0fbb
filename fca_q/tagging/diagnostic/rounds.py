"""Rounds of tagging: fit the tagged items, weigh every item's row, and tag again."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fca_q import progress, thresholds
from fca_q.irt.logistic import OneFactor
from fca_q.latent.answers import Floats
from fca_q.models.em import Solution
from fca_q.models.forms import CONJUNCTIVE, FREE, Item
from fca_q.models.population import mastery_table
from fca_q.models.residuals import Residuals, residuals
from fca_q.models.smoothed import smoothed_fit
from fca_q.structure import Hierarchy
from fca_q.tagging.bank import PreparedBank
from fca_q.tagging.diagnostic.chains import ability_predictions
from fca_q.tagging.diagnostic.scoring import Search, score_rows
from fca_q.tagging.diagnostic.skills import Skills
from fca_q.tagging.diagnostic.weighing import RowPrior, Weighing

Evidence = Mapping[int, Item]

WIDE = 8.0  # the `breadth` of a search for rows under a model that is in doubt
_MOST_ROUNDS = 8
_WAVERING = 150  # one item in so many
_PLAUSIBLE = 0.1  # of the probability of the item's tag
_MOST_EXTRA = 3  # attributes that an unsure tag may be widened by


@dataclass(frozen=True, eq=False)
class Round:
    """A fit of the `evidence` under `order`, and the rows weighed under that fit."""

    skills: Skills
    order: Hierarchy
    evidence: Evidence
    fit: Solution
    weighing: Weighing
    with_ability: bool
    narrowed: bool = False  # only the contenders of a sample were weighed

    @cached_property
    def expert(self) -> dict[int, int]:
        """The expert's rows, with their prerequisites."""
        return {column: self.order.close(row) for column, row in self.skills.expert.items()}

    @cached_property
    def exact(self) -> dict[int, int]:
        """Those that are meant exactly: a whole item's row is not, for any one of its steps."""
        whole = self.skills.bank.whole_item_rows
        return {c: row for c, row in self.expert.items() if c not in whole} or self.expert

    @cached_property
    def backwards(self) -> set[int]:
        """The items that are keyed backwards."""
        return set(self.weighing.scores.columns[self.weighing.backwards].tolist())

    @cached_property
    def suspects(self) -> list[int]:
        """The expert's items whose rows the answers contradict, despite the expert's word."""
        chances, signal = (
            self.weighing.chance_of(self.expert),
            self.weighing.signal & ~self.weighing.slight,
        )
        return [
            column
            for column, chance in zip(self.expert, chances, strict=True)
            if chance < 1 - thresholds.SURE and signal[self.weighing.place[column]]
        ]

    @cached_property
    def as_written(self) -> dict[int, Item]:
        """The expert's items in the expert's rows, each in the form that suits it."""
        rows = self.expert.items()
        return {
            c: self.weighing.in_row(c, row)
            for c, row in rows
            if c not in self.skills.bank.stand_ins
        }

    @cached_property
    def tags(self) -> dict[int, Item]:
        """The evidence for the next round: sound rows as written, other items in their best."""
        weighing, tags = self.weighing, {}
        for column, at in weighing.place.items():
            if column in self.skills.bank.stand_ins or column in self.backwards:
                continue
            if column in self.expert and column not in self.suspects:
                tags[column] = self.as_written[column]
            elif weighing.gain[at] + weighing.scores.baseline[at] >= weighing.needed_gain[at]:
                tags[column] = weighing.best(column)
        return tags

    @cached_property
    def next_evidence(self) -> dict[int, Item]:
        """The tags, with each unsure one in a form that holds all of its plausible rows.

        So a wrong guess constrains nothing, and cannot go on to prove itself. But where hardly
        anybody lacks a skill, free chances for those few would fit noise, and make up such people.
        """
        weighing, evidence = self.weighing, dict(self.tags)
        plausible = weighing.probability >= _PLAUSIBLE * weighing.confidence[:, None]
        unions = np.bitwise_or.reduce(weighing.rows * plausible, axis=1).tolist()
        for column, item in self.tags.items():
            union = unions[weighing.place[column]]
            if self.as_written.get(column) is item:
                continue
            if union & self._held_by_nearly_all[column]:
                evidence[column] = replace(item, form=CONJUNCTIVE) if item.form == FREE else item
            elif union != item.row and (union & ~item.row).bit_count() <= _MOST_EXTRA:
                evidence[column] = replace(item, row=union, form=FREE)
        return evidence

    @cached_property
    def posteriors(self) -> sparse.csr_array:
        """(patterns, states)."""
        support, states = self.fit.support, self.fit.model.states
        parts = support.shares, support.classes, support.starts
        return sparse.csr_array(parts, (len(support.mass), len(states)))

    @cached_property
    def _held_by_nearly_all(self) -> list[int]:
        """For each item, the mask of the skills that hardly any of its people lack."""
        people, size = self.skills.bank.audiences, len(self.skills)
        lacking = people @ (self.posteriors @ (1 - mastery_table(self.fit.model.states, size)))
        rare = lacking < thresholds.HARDLY_ANY * people.sum(axis=1)[:, None]
        return (rare @ (1 << np.arange(size))).tolist()

    @property
    def settled(self) -> bool:
        """Whether nearly every tagged item was fitted, in a row that is plausible or holds its tag.

        In a large bank a few always waver, and move nothing else.
        """
        both = {column: item for column, item in self.tags.items() if column in self.evidence}
        fitted = {column: self.order.close(self.evidence[column].row) for column in both}
        best = self.weighing.chance_of({column: item.row for column, item in both.items()})
        plausible = self.weighing.chance_of(fitted) >= _PLAUSIBLE * best
        kept = sum(
            fine or (self.evidence[column].form == FREE and not item.row & ~fitted[column])
            for fine, (column, item) in zip(plausible, both.items(), strict=True)
        )
        return kept >= len(self.tags) - len(self.tags) // _WAVERING

    @cached_property
    def self_check(self) -> tuple[NDArray[np.bool_], Floats]:
        """For each expert item, tagged as if raw: whether its row came back, and how surely."""
        blind, whole = self.weighing.blind(), self.skills.bank.whole_item_rows
        # A step may need any part of its whole item's row.
        same = [blind.best(c).row | row * (c in whole) == row for c, row in self.expert.items()]
        places = [blind.place[column] for column in self.expert]
        return np.array(same), (blind.signal * blind.confidence)[places]

    @cached_property
    def unanchored(self) -> int:
        """The mask of skills that most of the expert's items for them turn out not to need.

        The model's skill of that name may then be another than the one that the expert meant.
        """
        blind, size = self.weighing.blind(), len(self.skills)
        places = [blind.place[column] for column in self.exact]
        written = mastery_table(np.array(list(self.exact.values())), size)
        tried = blind.rows[places, :, None] >> np.arange(size) & 1
        needed = np.einsum("it,itk->ik", blind.probability[places], tried)
        denied = written * (needed < thresholds.DENIED) * blind.signal[places, None]
        doubted = 2 * denied.sum(axis=0) >= np.maximum(written.sum(axis=0), 1)
        return sum(1 << k for k in np.flatnonzero(doubted).tolist())

    @cached_property
    def residuals(self) -> Residuals:
        """What the items share beyond the fit, among those that are sound and linked to it."""
        bank, scores = self.skills.bank, self.weighing.scores
        linked = scores.people >= thresholds.LINKED * bank.answers.counts[scores.columns].sum(
            axis=1
        )
        usable = linked & bank.varied[scores.columns] & ~self.weighing.backwards
        columns = [c for c in scores.columns[usable].tolist() if c not in bank.stand_ins]
        return residuals(self.fit, columns, bank.related)


class Rounds:
    """Runs rounds on one bank. Ability is measured on the `distinct` items.

    The `scouts` run them on the `sample` of its people, if there is one.
    """

    def __init__(
        self, skills: Skills, without: Collection[int] = (), sample: PreparedBank | None = None
    ) -> None:
        self.skills, bank = skills, skills.bank
        usable = [*skills.expert, *(column for column in bank.raw if bank.varied[column])]
        self.distinct = sorted(set(usable).difference(bank.stand_ins, without) or usable)
        self._scouts = sample and Rounds(replace(skills, bank=sample), without)

    @property
    def scouts(self) -> Rounds:
        return self._scouts or self

    def over(self, skills: Skills) -> Self:
        """On the same items and with the same ability, but other skills."""
        found = copy(self)
        found.skills = skills
        if self._scouts:
            found._scouts = self._scouts.over(replace(skills, bank=self._scouts.skills.bank))
        return found

    @cached_property
    def one_factor(self) -> OneFactor:
        return self.skills.bank.one_factor(self.distinct)

    @cached_property
    def ability(self) -> Floats:
        """For each answer, the chance of success that general ability gives."""
        return ability_predictions(self.one_factor, self.skills.bank.chains)

    def anchor(self, order: Hierarchy) -> tuple[Evidence, Solution]:
        """Fit the expert's items in the expert's rows, each in the form that suits it.

        A fit in the wrong forms can settle on the wrong states. So where some items are not
        conjunctive, a start in the free form competes.
        """
        rows = {
            c: row for c, row in self.skills.expert.items() if c not in self.skills.bank.stand_ins
        }
        found = {}
        for form in (CONJUNCTIVE, FREE):
            start = {column: Item(column, row, form) for column, row in rows.items()}
            fit = self.fit(start, order)
            weighed = self.weigh(start, order, fit, list(rows), with_ability=False)
            evidence = {c: replace(item, row=rows[c]) for c, item in weighed.as_written.items()}
            fit = self.fit(evidence, order, fit)
            found[-len(weighed.backwards), fit.score] = evidence, fit
            if all(item.form == CONJUNCTIVE for item in evidence.values()):
                break
        return found[max(found)]

    def fit(
        self,
        evidence: Evidence,
        order: Hierarchy,
        after: Solution | None = None,
        evenly: bool = False,
        brief: bool = False,
    ) -> Solution:
        """The smoothed fit of some items under an order."""
        items = [self.skills.anchored(evidence[column], order) for column in sorted(evidence)]
        return smoothed_fit(
            self.skills.bank.answers, items, self.skills.states(order), after, evenly, brief=brief
        )

    def weigh(
        self,
        evidence: Evidence,
        order: Hierarchy,
        fit: Solution,
        columns: Sequence[int] | None = None,
        known: Evidence | None = None,
        with_ability: bool = True,
        breadth: float = 1.0,
        scouted: Weighing | None = None,
    ) -> Round:
        """Weigh the rows of some items, by default all, under a fit of the evidence.

        The prior on rows is learnt from the `known` items, by default the evidence. General
        ability joins an item's fit where it helps. `breadth` widens the search for rows, and
        a sample's `scouted` weighing narrows it to the contenders.
        """
        skills, bank = self.skills, self.skills.bank
        columns = sorted([*skills.expert, *bank.raw]) if columns is None else columns
        progress.report("Weighing rows")
        rows = {column: order.close(item.row) for column, item in (known or evidence).items()}
        expert = {column: order.close(row) for column, row in skills.expert.items()}
        prior = RowPrior.learn(rows, fit.model.states[1:], len(skills), expert)
        search = Search(
            order,
            prior.candidates,
            prior.log,
            temperature=breadth,
            ability=self.ability if with_ability else None,
        )
        seeds = {column: [rows.get(column, 0), expert.get(column, 0)] for column in columns}
        few = scouted.contenders(widely=breadth > 1) if scouted else None
        scores = score_rows(fit, columns, search, seeds, bank.related, bank.chains, few)
        weighing = Weighing(scores, prior, len(skills))
        return Round(skills, order, evidence, fit, weighing, with_ability, scouted is not None)

    def settle(
        self,
        last: Round,
        order: Hierarchy,
        trial: Evidence | None = None,
        scouted: Weighing | None = None,
        most: int = _MOST_ROUNDS,
    ) -> Round:
        """Go on from a round until the tags stop changing; `trial` overrides some at first."""
        for _ in range(most):
            if not last.tags or (
                last.order == order and last.with_ability and last.settled and not trial
            ):
                break
            last, trial = (
                self._next(last, {**last.next_evidence, **(trial or {})}, order, scouted),
                None,
            )
        return last

    def on_everybody(self, scouted: Round, once: bool = False) -> Round:
        """Carry a round of the scouts over to all the people, and settle it unless `once`."""
        if not self._scouts:
            return scouted
        order, weighing = scouted.order, scouted.weighing
        first = self._next(scouted, scouted.next_evidence or scouted.evidence, order, weighing)
        return first if once else self.settle(first, order, scouted=weighing)

    def _next(
        self, last: Round, evidence: Evidence, order: Hierarchy, scouted: Weighing | None
    ) -> Round:
        fit = self.fit(evidence, order, last.fit, brief=scouted is not None)
        return self.weigh(evidence, order, fit, known=last.tags, scouted=scouted)

"""Fit the diagnostic model, with its tags and its hierarchy, and test whether it holds."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

from fca_q import thresholds
from fca_q.models.forms import CONJUNCTIVE, FREE, Item
from fca_q.models.residuals import lookalikes
from fca_q.models.smoothed import smoothed_fit
from fca_q.prerequisites.inference import Population
from fca_q.structure import Hierarchy
from fca_q.structure.hierarchies import Pair
from fca_q.tagging.diagnostic.ability import (
    AbilityComparison,
    compare_with_ability,
    shows_beyond_ability,
)
from fca_q.tagging.diagnostic.accuracy import Accuracy
from fca_q.tagging.diagnostic.exploration import Exploration, exploration
from fca_q.tagging.diagnostic.implied_edges import supposed_without, surviving
from fca_q.tagging.diagnostic.rounds import WIDE, Evidence, Round
from fca_q.tagging.diagnostic.skills import Skills
from fca_q.tagging.diagnostic.unlisted import Unlisted, unlisted_attribute

_CHEAP = 2e7  # answers x states: about a second's work, which is spent even on a poor model
_SAMPLE = 150_000  # answers on which a costly model is first tried


@dataclass(frozen=True, eq=False)
class FittedModel:
    """The last round, and what was learnt on the way. Pairs and masks are over the skills.

    If the model `holds`, the round rests on every item and its order confines the tags. If not,
    it rests on the expert's items alone. `implied` has the given edges, and those that the expert's
    rows imply less the `broken` ones; `reported` adds the inferred ones. The items in `contested`
    may break an edge that was kept. The `unexplained` groups share residuals, and
    `unlisted` is an attribute that would mend the model, once its `search` has been run.
    `clones` are near copies that nobody declared.
    """

    holds: bool
    last: Round
    ability: AbilityComparison
    population: Population
    implied: Hierarchy
    reported: Hierarchy
    unexplained: list[list[int]]
    search: Callable[[], Unlisted | None] | None
    broken: Mapping[Pair, list[int]] = field(default_factory=dict)
    contested: Mapping[Pair, list[int]] = field(default_factory=dict)
    clones: tuple[list[int], ...] = ()
    unlisted: Unlisted | None = None

    def searched(self, wanted: bool) -> Self:
        """With the search for an unlisted attribute run, or else dropped."""
        return replace(
            self, search=None, unlisted=self.search() if self.search and wanted else None
        )

    @property
    def skills(self) -> Skills:
        return self.last.skills

    @cached_property
    def accuracy(self) -> Accuracy:
        return Accuracy(self.last)


def fit_and_test(skills: Skills) -> FittedModel | AbilityComparison | None:
    """None if the states cannot be listed; only the comparison if a costly model fails early."""
    if skills.widest is None:
        return None
    first = None
    if len(skills.bank.answers.cells) * len(skills.states(skills.widest)) > _CHEAP:
        first = _first_look(skills, skills.implied())
        # With fewer than two items to a skill the model fits any answers, and places nobody.
        if first.one_factor_wins or len(skills.expert) < 2 * len(skills):
            return first
    if not (found := _fitted(skills)):
        return first
    # Undeclared clones can take over an attribute, so that sound items look unexplained instead.
    if found.unexplained:
        bank = skills.bank
        if clones := lookalikes(bank.answers, found.last.residuals.columns, thresholds.GROUP):
            again = _fitted(replace(found.skills, bank=bank.with_families(clones)))
            if again and again.holds and not again.unexplained:
                return replace(again, clones=tuple(clones))
    return found


def _first_look(skills: Skills, order: Hierarchy) -> AbilityComparison:
    """The expert's items against one ability, on a sample of the people."""
    answers, states = skills.bank.answers, skills.states(order)
    sample = answers.first(max(int(answers.starts.searchsorted(_SAMPLE)), 1000))
    several = any(order.own(row).bit_count() > 1 for row in set(skills.expert.values()))
    for form in (CONJUNCTIVE, FREE)[: 1 + several]:
        items = [Item(c, order.close(row), form) for c, row in skills.expert.items()]
        found = compare_with_ability(smoothed_fit(sample, items, states, tolerance=2))
        if not found.one_factor_wins:
            break
    return found


def _fitted(skills: Skills) -> FittedModel | None:
    if not (found := exploration(skills)):
        return None
    rounds, explored, skills = found.rounds, found.everybody, found.rounds.skills
    ability = compare_with_ability(explored.fit, rounds.one_factor)
    if ability.one_factor_wins or explored.weighing.misfits:
        return _in_doubt(found, ability)

    implied, broken, contested = surviving(explored)
    # An unsure item's wide form would hide who is against an edge.
    sharp, fit = explored.tags or explored.evidence, explored.fit
    if _shapes(sharp) != _shapes(explored.evidence):
        many = len(skills.bank.answers.cells) >= thresholds.MANY_ANSWERS
        fit = rounds.fit(sharp, explored.order, fit, brief=many)
    population = Population(fit, len(skills))
    inferred = population.edges(set(implied.pairs), strictly=True)
    if mutual := [1 << a | 1 << b for a, b in inferred if (b, a) in inferred]:
        return _fitted(skills.merging(mutual))
    order = implied.with_pairs(inferred)
    last = found.under(order)
    if inferred and (
        last.unanchored or (skills.bank.mostly_whole_items and last.residuals.groups())
    ):
        order, last = implied, found.under(implied)
    if _contradicts_the_expert(last):
        return _in_doubt(found, ability)
    search, groups = partial(unlisted_attribute, rounds, last), last.residuals.groups()
    return FittedModel(
        True, last, ability, population, implied, order, groups, search, broken, contested
    )


def _shapes(evidence: Evidence) -> dict[int, tuple[int, str]]:
    return {column: (item.row, item.form) for column, item in evidence.items()}


def _contradicts_the_expert(last: Round) -> bool:
    from scipy.special import bdtrc

    same, confidence = last.self_check
    sure = same[confidence >= thresholds.SURE]
    return bool(bdtrc((~sure).sum() - 1, len(sure), thresholds.EXPERT_SLIPS) < thresholds.ERROR / 5)


def _in_doubt(found: Exploration, ability: AbilityComparison) -> FittedModel:
    """Only the expert's items are evidence, and inferred edges are only reported."""
    rounds, opening, _, explored = found
    skills, scouts, implied = rounds.skills, rounds.scouts, rounds.skills.implied()
    order = skills.given if opening.order == skills.free else opening.order
    (evidence, fit), every = scouts.anchor(order), range(len(skills.bank.items))
    last = scouts.weigh(evidence, order, fit, every, with_ability=False, breadth=WIDE)
    saturated = {column: replace(item, form=FREE) for column, item in opening.as_written.items()}
    free = scouts.fit(saturated, supposed_without(opening, ()), opening.fit)
    if scouts is not rounds:
        fit, free = rounds.fit(evidence, order, fit, brief=True), free.on(skills.bank.answers)
        last = rounds.weigh(
            evidence, order, fit, every, with_ability=False, breadth=WIDE, scouted=last.weighing
        )
    population = Population(free, len(skills))
    inferred = []
    if not ability.one_factor_wins or shows_beyond_ability(skills, rounds.distinct):
        inferred = population.edges(set(implied.pairs), strictly=not ability.one_factor_wins)
    reported = implied.with_pairs(pair for pair in inferred if pair[::-1] not in inferred)
    # Misfit alone ties any items together, so only what leaves out the expert's items is telling.
    groups = [g for g in explored.residuals.groups() if skills.expert.keys().isdisjoint(g)]
    search = None if ability.one_factor_wins else partial(unlisted_attribute, rounds, explored)
    return FittedModel(False, last, ability, population, implied, reported, groups, search)

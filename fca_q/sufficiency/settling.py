"""Settle the tags and the hierarchy together, and decide how far to believe them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import LimitError
from fca_q.models.forms import FREE
from fca_q.models.residuals import Residuals, residuals
from fca_q.prerequisites.breaks import Pair, breakers, pairs
from fca_q.prerequisites.inference import Population
from fca_q.structure import Hierarchy
from fca_q.tables import QMatrix
from fca_q.tagging.ability import (
    AbilityComparison,
    beyond_ability,
    compare_with_ability,
    distinct_skills,
)
from fca_q.tagging.rounds import Caution, Round, Tagger
from fca_q.tagging.selfcheck import self_check, temperature_for
from fca_q.tagging.workbench import Workbench

SHARED = 0.2  # a residual correlation above this means a common cause
_WIDE_SEARCH = 8.0  # the temperature at which rows are sought for the self-check


@dataclass(frozen=True, eq=False)
class Settlement:
    """The last round, and what was learnt on the way. Pairs and masks are over the bench's skills.

    The round's order confines the tags; `reported` adds edges too uncertain for that. `implied`
    is what the expert's rows imply, less the `broken` pairs.
    `links` marks the pairs of items with a common cause.
    """

    last: Round
    implied: Hierarchy
    broken: dict[Pair, list[int]]
    reported: Hierarchy
    population: Population
    residuals: Residuals
    links: NDArray[np.bool_]
    ability: AbilityComparison
    distinct: list[int]
    cautious: bool

    @property
    def bench(self) -> Workbench:
        return self.last.bench

    @cached_property
    def unexplained(self) -> list[list[int]]:
        """Groups of three or more items with a common cause that the model lacks."""
        return self.residuals.groups(self.links, 3)


def implied_order(bench: Workbench) -> Hierarchy:
    """The edges that the expert's usable rows imply, where the given ones allow them."""
    rows = [bench.given.close(row) for row in bench.expert.values()]
    return Hierarchy.implied_by(QMatrix.from_rows(map(str, bench.expert), bench.names, rows))


def settle(bench: Workbench) -> Settlement:
    """The bench needs a usable expert item. The result may hold a revised bench."""
    tagger = Tagger(bench)
    opening = _opening(tagger)
    backwards = [c for c in bench.expert if opening.weighing.backwards[opening.weighing.place[c]]]
    if backwards and len(backwards) < len(bench.expert):
        return settle(bench.revised(dict.fromkeys(backwards, "it is keyed backwards")))

    implied, broken = _surviving(bench, opening)
    open_order = _explored(bench, implied, opening)
    explored = tagger.settle(opening, open_order)
    ability = compare_with_ability(tagger, explored)
    sound = [
        c for c in tagger.distinct if not explored.weighing.backwards[explored.weighing.place[c]]
    ]
    shared = residuals(explored.fit, sound, bench.related)
    links = shared.significant & (shared.correlation > SHARED)
    score = self_check(explored)
    if ability.one_factor_wins or (score.disputed and shared.significant.any()):
        return _cautious(tagger, opening, ability, shared, links)

    population = Population(explored.fit, len(bench.skills))
    inferred = population.edges(set(pairs(open_order)))
    if mutual := [1 << a | 1 << b for a, b in inferred if (b, a) in inferred]:
        return settle(bench.revised({}, mutual))
    order = bench.ordered([*pairs(implied), *inferred], bench.given)
    last = tagger.settle(explored, order)
    return Settlement(last, implied, broken, order, population, shared, links, ability, [], False)


def _opening(tagger: Tagger) -> Round:
    """Weigh every item on the expert's items alone, with as many states and rows as can be."""
    bench, evidence = tagger.bench, tagger.as_written
    implied = implied_order(bench)
    fit = tagger.fit(evidence, implied)
    if implied != bench.free:  # the expert's items may not be conjunctive
        evidence = tagger.weigh(evidence, implied, fit, columns=list(evidence)).as_written
    for order in (bench.free, bench.given, implied):
        try:
            bench.states(order)
            break
        except LimitError:
            continue
    return tagger.weigh(
        evidence, order, tagger.fit(evidence, order, fit, correlated=implied == order)
    )


def _surviving(bench: Workbench, opening: Round) -> tuple[Hierarchy, dict[Pair, list[int]]]:
    """The implied edges that no item breaks, and the implied or given ones that some do."""
    implied = implied_order(bench)
    broken = breakers(implied, opening.weighing)
    return bench.ordered(
        (pair for pair in pairs(implied) if pair not in broken), bench.given
    ), broken


def _explored(bench: Workbench, implied: Hierarchy, opening: Round) -> Hierarchy:
    """The order under which people against an edge can be seen: that of the rows as written."""
    written = Hierarchy.implied_by(
        QMatrix.from_rows(map(str, bench.expert), bench.names, bench.expert.values())
    )
    return bench.ordered(set(pairs(written)) & set(pairs(implied)), opening.order)


def _cautious(
    tagger: Tagger,
    opening: Round,
    ability: AbilityComparison,
    shared: Residuals,
    links: NDArray[np.bool_],
) -> Settlement:
    """Where the model is in doubt, only the expert's items are evidence, and that is discounted."""
    bench, evidence = tagger.bench, opening.as_written
    fit = tagger.fit(
        evidence, opening.order, opening.fit, correlated=implied_order(bench) == opening.order
    )
    wide = tagger.weigh(
        evidence, opening.order, fit, Caution(_WIDE_SEARCH, ability.one_factor_wins)
    )
    tempered = replace(wide, weighing=replace(wide.weighing, temperature=temperature_for(wide)))
    implied, broken = _surviving(bench, tempered)
    last = tempered
    if implied != opening.order:
        caution = Caution(tempered.weighing.temperature, ability.one_factor_wins)
        last = tagger.weigh(evidence, implied, tagger.fit(evidence, implied, fit), caution)

    distinct = []
    if ability.one_factor_wins:
        general = beyond_ability(tagger)
        distinct = distinct_skills(tagger, general)
        inside = np.searchsorted(general.columns, shared.columns)
        links = links & general.significant[np.ix_(inside, inside)]
    open_order = _explored(bench, implied, opening)
    saturated = {c: replace(item, row=bench.expert[c], form=FREE) for c, item in evidence.items()}
    population = Population(tagger.fit(saturated, open_order, last.fit), len(bench.skills))
    inferred = []
    if distinct or not ability.one_factor_wins:
        inferred = population.edges(set(pairs(open_order)))
    reported = bench.ordered((pair for pair in inferred if pair[::-1] not in inferred), implied)
    return Settlement(
        last, implied, broken, reported, population, shared, links, ability, distinct, True
    )

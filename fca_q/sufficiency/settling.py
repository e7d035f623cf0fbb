"""Settle the tags and the hierarchy together, and decide how far to believe them."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import LimitError
from fca_q.models.forms import FREE, Item
from fca_q.models.residuals import Residuals, lookalikes
from fca_q.prerequisites.breaks import Pair, breakers, challengers, pairs
from fca_q.prerequisites.inference import Population
from fca_q.structure import Hierarchy
from fca_q.tables import QMatrix
from fca_q.tagging.ability import (
    AbilityComparison,
    beyond_ability,
    compare_with_ability,
    distinct_skills,
)
from fca_q.tagging.rounds import Caution, Evidence, Round, Tagger
from fca_q.tagging.selfcheck import calibrated, unanchored
from fca_q.tagging.weighing import MISFIT
from fca_q.tagging.workbench import Workbench
from fca_q.threads import one_blas_thread

_CLEAR_GAIN = 15.0  # log-likelihood, and as much again for each expert's row overturned
HANDFUL = 6  # people: fewer cannot tell two rows apart
_CONTESTED = 0.1  # an item this likely to break an edge is not tagged under it
_WIDE_SEARCH = 8.0  # the temperature at which rows are sought for the self-check


@dataclass(frozen=True, eq=False)
class Settlement:
    """The last round, and what was learnt on the way. Pairs and masks are over the bench's skills.

    The round's order confines the tags; `reported` adds edges too uncertain for that. `implied`
    holds the given edges, and those that the expert's rows imply less the `broken` ones; the
    items in `contested` may break an edge that was kept. `links` marks the pairs of items with a
    common cause. `unproven` items have a row that adds nothing clear to general ability.
    """

    last: Round
    implied: Hierarchy
    broken: dict[Pair, list[int]]
    contested: dict[Pair, list[int]]
    reported: Hierarchy
    population: Population
    residuals: Residuals
    links: NDArray[np.bool_]
    ability: AbilityComparison
    adrift: int = 0
    unproven: frozenset[int] = frozenset()
    cautious: bool = False
    clones: tuple[list[int], ...] = ()

    @property
    def bench(self) -> Workbench:
        return self.last.bench

    @cached_property
    def unexplained(self) -> list[list[int]]:
        """Groups of three or more items with a common cause that the model lacks."""
        return [*self.clones, *self.residuals.groups(self.links, 3)]


def implied_order(bench: Workbench, given: Hierarchy | None = None) -> Hierarchy:
    """The edges that the expert's usable rows imply, once closed under `given` or the bench's."""
    rows = map((given or bench.given).close, bench.expert.values())
    return Hierarchy.implied_by(QMatrix.from_rows(map(str, bench.expert), bench.names, rows))


@one_blas_thread()
def settle(bench: Workbench) -> Settlement:
    """The bench needs a usable expert item. The result may hold a revised bench."""
    found = _settle(bench)
    # Undeclared clones can take over an attribute, so that sound items look unexplained instead.
    if found.unexplained and (clones := lookalikes(bench.answers, found.residuals.columns)):
        again = _settle(found.bench.with_families(clones))
        if not again.unexplained:
            return replace(again, clones=tuple(clones))
    return found


def _settle(bench: Workbench) -> Settlement:
    tagger = Tagger(bench)
    opening = _opening(tagger)
    backwards = [column for column in bench.expert if column in opening.backwards]
    if backwards and len(backwards) < len(bench.expert):
        return _settle(bench.revised(dict.fromkeys(backwards, "it is keyed backwards")))

    tagger = Tagger(bench, without=opening.backwards)
    explored = _explore(tagger, opening)
    implied, broken, contested = _surviving(explored)
    ability = compare_with_ability(tagger, explored)
    if ability.one_factor_wins or explored.weighing.misfit > MISFIT:
        return _cautious(tagger, opening, ability, explored.residuals)

    # An unsure item's wide form would hide who is against an edge.
    sharp = explored.tags or explored.evidence
    fit = (
        explored.fit
        if sharp == explored.evidence
        else tagger.fit(sharp, explored.order, explored.fit)
    )
    population = Population(fit, len(bench.skills))
    inferred = population.edges(set(pairs(implied)), strictly=True)
    if mutual := [1 << a | 1 << b for a, b in inferred if (b, a) in inferred]:
        return _settle(bench.revised({}, mutual))
    order = bench.ordered(inferred, implied)
    last = tagger.settle(explored, order)
    lost = bench.mostly_loose and last.residuals.groups(last.residuals.strong, 3)
    if ((adrift := unanchored(last)) or lost) and inferred:
        order, last = implied, tagger.settle(explored, implied)
    shared = last.residuals
    return Settlement(
        last, implied, broken, contested, order, population, shared, shared.strong, ability, adrift
    )


def _opening(tagger: Tagger) -> Round:
    """Weigh every item on the expert's items alone, with as many states and rows as can be."""
    bench = tagger.bench
    order = supposed = implied_order(bench)
    evidence, fit = tagger.anchor(supposed)
    for wider in (bench.given, bench.free):
        with suppress(LimitError):
            bench.states(wider)
            order = wider
    if order != supposed:
        fit = tagger.fit(evidence, order, fit, evenly=True)
    return tagger.weigh(evidence, order, fit, Caution(ability="never"))


def _explore(tagger: Tagger, opening: Round) -> Round:
    """Settle the tags under the implied edges, less those that the items can show to be false."""
    bench, order = tagger.bench, _without(opening, ())
    best = tagger.settle(opening, order)
    trial: Evidence = {
        column: item
        for column, item in challengers(order, opening.weighing).items()
        if column not in bench.echoes and (column not in bench.expert or column in best.suspects)
    }
    if trial:
        best = _attempt(tagger, opening, best, trial)
    # Items with a common cause may be stuck in the same wrong row.
    shared = best.residuals
    if groups := shared.groups(shared.strong, 3):
        trial = _regrouped(tagger, opening, best, max(groups, key=len))
        freed = _attempt(tagger, opening, best, trial)
        shared = freed.residuals
        if not shared.groups(shared.strong, 3):
            return freed
    return best


def _breaking(order: Hierarchy, rows: Collection[int]) -> set[Pair]:
    return {(a, b) for a, b in pairs(order) for row in rows if row >> b & 1 > row >> a & 1}


def _attempt(tagger: Tagger, opening: Round, best: Round, trial: Evidence) -> Round:
    """Settle again from some trial rows; keep the outcome if it predicts the answers better."""
    supposed = _without(opening, ())
    gone = set(pairs(supposed)) - set(pairs(best.order))
    doubted = gone | _breaking(supposed, [item.row for item in trial.values()])
    freed = tagger.settle(best, _without(opening, doubted), trial)
    shared = freed.residuals
    tainted = {column for group in shared.groups(shared.strong, 3) for column in group}
    broken = [
        pair
        for pair, items in breakers(supposed, freed.weighing).items()
        if not tainted.issuperset(items)
    ]
    if doubted and not broken:
        return best
    freed = tagger.settle(freed, _without(opening, broken))
    return (
        freed
        if freed.weighing.evidence
        > best.weighing.evidence
        + _CLEAR_GAIN * (1 + max(len(freed.suspects) - len(best.suspects), 0))
        else best
    )


def _regrouped(tagger: Tagger, opening: Round, best: Round, group: list[int]) -> Evidence:
    """The group's items, all in the conjunctive row next to their commonest that fits best."""
    rows = [best.tags[column].row for column in group if column in best.tags]
    usual = max(sorted(rows), key=rows.count, default=0)
    movers = [c for c in group if c in best.tags and best.tags[c].row == usual] or group
    trials = {}
    for row in {usual ^ 1 << k for k in range(len(tagger.bench.skills))} - {0}:
        trial = {column: Item(column, row) for column in movers}
        order = _without(opening, _breaking(best.order, [row]))
        trials[tagger.fit({**best.tags, **trial}, order, best.fit).loglik] = trial
    return trials[max(trials)] if trials else {}


def _without(opening: Round, doubted: Collection[Pair]) -> Hierarchy:
    """The edges that the rows as written imply, less some: the order in which others can show."""
    bench = opening.bench
    written = set(pairs(implied_order(bench, bench.free))) & set(pairs(implied_order(bench)))
    reach = bench.ordered(written.difference(doubted)).reach
    kept = [(a, b) for a, b in written if reach[b] >> a & 1]
    # A doubted pair that the others restore takes with it the edges that restore it.
    restoring = {(a, b) for a, b in kept for x, y in doubted if b == y and reach[a] >> x & 1}
    return bench.ordered(set(kept) - restoring, opening.order)


def _surviving(free: Round) -> tuple[Hierarchy, dict[Pair, list[int]], dict[Pair, list[int]]]:
    """The given edges with the implied ones that hold; what is broken; and what is contested."""
    bench, supposed = free.bench, implied_order(free.bench)
    fit, states = free.fit, free.fit.model.states

    def witnessed(found: dict[Pair, list[int]]) -> dict[Pair, list[int]]:
        """A row breaks an edge only if there are people for whom that makes a difference."""
        people = fit.totals[: len(states)]
        return {
            (a, b): items
            for (a, b), items in found.items()
            if people @ (states >> b & 1 > states >> a & 1) >= HANDFUL
        }

    broken = witnessed(breakers(supposed, free.weighing))
    implied = bench.ordered((pair for pair in pairs(supposed) if pair not in broken), bench.given)
    return implied, broken, witnessed(breakers(implied, free.weighing, _CONTESTED))


def _cautious(
    tagger: Tagger, opening: Round, ability: AbilityComparison, shared: Residuals
) -> Settlement:
    """Where the model is in doubt, only the expert's items are evidence, and that is discounted."""
    bench, evidence = tagger.bench, opening.as_written
    evenly = opening.order != implied_order(bench)
    fit = opening.fit if evenly else tagger.fit(evidence, opening.order, opening.fit)
    wide = tagger.weigh(evidence, opening.order, fit, Caution(_WIDE_SEARCH, "never"))
    implied, broken, contested = _surviving(replace(wide, weighing=calibrated(wide)))
    if implied != opening.order:
        fit = tagger.fit(evidence, implied, fit)
        wide = tagger.weigh(evidence, implied, fit, wide.caution)
    last = replace(wide, weighing=calibrated(wide))
    beyond = tagger.weigh(evidence, implied, fit, Caution(1, "always"), bench.raw).weighing
    unproven = frozenset(
        column
        for column, at in beyond.place.items()
        if not beyond.signal[at] or beyond.best(column).row != last.weighing.best(column).row
    )

    links, distinct = shared.strong, True
    if ability.one_factor_wins:
        general = beyond_ability(tagger)
        distinct = bool(distinct_skills(tagger, general))
        inside = np.searchsorted(general.columns, shared.columns)
        links = links & general.significant[np.ix_(inside, inside)]
    saturated = {column: replace(item, form=FREE) for column, item in evidence.items()}
    population = Population(
        tagger.fit(saturated, _without(opening, broken), fit), len(bench.skills)
    )
    inferred = (
        population.edges(set(pairs(implied)), strictly=not ability.one_factor_wins)
        if distinct
        else []
    )
    reported = bench.ordered((pair for pair in inferred if pair[::-1] not in inferred), implied)
    return Settlement(
        last,
        implied,
        broken,
        contested,
        reported,
        population,
        shared,
        links,
        ability,
        0,
        unproven,
        True,
    )

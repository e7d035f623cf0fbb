"""Try the edges that the expert's rows imply against the items that may break them."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from fca_q import thresholds
from fca_q.models.forms import CONJUNCTIVE, DISJUNCTIVE, FORMS, Item
from fca_q.structure import Hierarchy
from fca_q.structure.hierarchies import Pair
from fca_q.tagging.diagnostic.rounds import Evidence, Round, Rounds
from fca_q.tagging.diagnostic.weighing import Weighing

_DOUBT = np.exp(-3.0)  # prior odds on a row that breaks the edge


def _breaking(weighing: Weighing, pair: Pair) -> NDArray[np.bool_]:
    return (weighing.rows >> pair[1] & 1) > (weighing.rows >> pair[0] & 1)


def challengers(order: Hierarchy, weighing: Weighing) -> dict[int, Item]:
    """The items that, if conjunctive, most likely break an edge; each in that row.

    One such item looks much like an item that gives partial credit for a prerequisite. Fitted
    together, several can prove the point, since they then agree on who is against the edge.
    """
    chances = weighing.in_form(CONJUNCTIVE)
    best = chances.argmax(axis=1)
    possible = weighing.signal & (chances.max(axis=1) >= thresholds.CHALLENGES)
    items = (
        weighing.fitted(at, best[at], FORMS.index(CONJUNCTIVE))
        for at in np.flatnonzero(possible).tolist()
    )
    return {item.column: item for item in items if order.close(item.row) != item.row}


def breakers(
    order: Hierarchy, weighing: Weighing, certainty: float = thresholds.BREAKS
) -> dict[Pair, list[int]]:
    """For each pair of `order`, the items that break it with at least this probability.

    The weighing must have allowed the states and rows that break the pair. A disjunctive item
    needs no one attribute, so it breaks nothing.
    """
    found, needing = {}, weighing.probability - weighing.in_form(DISJUNCTIVE)
    for pair in order.pairs:
        chance = (needing * _breaking(weighing, pair)).sum(axis=1)
        clear = weighing.signal & (_DOUBT * chance * (1 - certainty) > (1 - chance) * certainty)
        if clear.any():
            found[pair] = weighing.scores.columns[clear].tolist()
    return found


def opening_round(rounds: Rounds) -> Round:
    """Weigh every item on the expert's items alone, with as many states and rows as can be."""
    skills = rounds.skills
    supposed = skills.implied()
    order, (evidence, fit) = skills.widest or supposed, rounds.anchor(supposed)
    if order != supposed:
        fit = rounds.fit(evidence, order, fit, evenly=True)
    return rounds.weigh(evidence, order, fit, with_ability=False)


def explore(rounds: Rounds, opening: Round, start: Round, trials: list[Round]) -> Round:
    """Settle the tags under the implied edges, less those that the items can show to be false.

    It goes on from `start`. The rounds in which edges were on trial are added to `trials`.
    """
    skills, order = rounds.skills, supposed_without(opening, ())
    best = rounds.settle(start, order)
    trial: Evidence = {
        column: item
        for column, item in challengers(order, opening.weighing).items()
        if column not in skills.bank.stand_ins
        and (column not in skills.expert or column in best.suspects)
    }
    if trial:
        best = _attempt(rounds, opening, best, trial, trials)
    # Items with a common cause may be stuck in the same wrong row.
    if groups := best.residuals.groups():
        trial = _regrouped(rounds, opening, best, max(groups, key=len))
        freed = _attempt(rounds, opening, best, trial, trials)
        if not freed.residuals.groups():
            return freed
    return best


def _broken_by(order: Hierarchy, rows: Collection[int]) -> set[Pair]:
    return {(a, b) for a, b in order.pairs for row in rows if row >> b & 1 > row >> a & 1}


def _attempt(
    rounds: Rounds, opening: Round, best: Round, trial: Evidence, trials: list[Round]
) -> Round:
    """Settle again from some trial rows; keep the outcome if it predicts the answers better."""
    supposed = supposed_without(opening, ())
    gone = set(supposed.pairs) - set(best.order.pairs)
    doubted = gone | _broken_by(supposed, [item.row for item in trial.values()])
    freed = rounds.settle(best, supposed_without(opening, doubted), trial)
    trials.append(freed)
    tainted = {column for group in freed.residuals.groups() for column in group}
    broken = [
        pair
        for pair, items in breakers(supposed, freed.weighing).items()
        if not tainted.issuperset(items)
    ]
    if doubted and not broken:
        return best
    freed = rounds.settle(freed, supposed_without(opening, broken))
    return (
        freed
        if freed.weighing.evidence
        > best.weighing.evidence
        + thresholds.CLEAR_GAIN * (1 + max(len(freed.suspects) - len(best.suspects), 0))
        else best
    )


def _regrouped(rounds: Rounds, opening: Round, best: Round, group: list[int]) -> Evidence:
    """The group's items, all in the conjunctive row next to their commonest that fits best."""
    rows = [best.tags[column].row for column in group if column in best.tags]
    usual = max(sorted(rows), key=rows.count, default=0)
    movers = [c for c in group if c in best.tags and best.tags[c].row == usual] or group
    trials = {}
    for row in {usual ^ 1 << k for k in range(len(rounds.skills))} - {0}:
        trial = {column: Item(column, row) for column in movers}
        order = supposed_without(opening, _broken_by(best.order, [row]))
        trials[rounds.fit({**best.tags, **trial}, order, best.fit).loglik] = trial
    return trials[max(trials)] if trials else {}


def supposed_without(opening: Round, doubted: Collection[Pair]) -> Hierarchy:
    """The edges that the rows as written imply, less some: the order in which others can show."""
    skills = opening.skills
    written = set(skills.implied(skills.free).pairs) & set(skills.implied().pairs)
    reach = skills.free.with_pairs(sorted(written.difference(doubted))).reach
    kept = [(a, b) for a, b in written if reach[b] >> a & 1]
    # A doubted pair that the others restore takes with it the edges that restore it.
    restoring = {(a, b) for a, b in kept for x, y in doubted if b == y and reach[a] >> x & 1}
    return opening.order.with_pairs(sorted(set(kept) - restoring))


def surviving(free: Round) -> tuple[Hierarchy, dict[Pair, list[int]], dict[Pair, list[int]]]:
    """The given edges with the implied ones that hold; what is broken; and what is contested."""
    skills, supposed = free.skills, free.skills.implied()
    fit, states = free.fit, free.fit.model.states

    def witnessed(found: dict[Pair, list[int]]) -> dict[Pair, list[int]]:
        """A row breaks an edge only if there are people for whom that makes a difference."""
        people = fit.totals[: len(states)]
        return {
            (a, b): items
            for (a, b), items in found.items()
            if people @ (states >> b & 1 > states >> a & 1) >= thresholds.HANDFUL
        }

    broken = witnessed(breakers(supposed, free.weighing))
    implied = skills.given.with_pairs(pair for pair in supposed.pairs if pair not in broken)
    return implied, broken, witnessed(breakers(implied, free.weighing, thresholds.CONTESTS))

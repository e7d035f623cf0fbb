"""The default estimate: rows relearnt from several starts, then attribute by attribute."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from operator import attrgetter

import numpy as np

from fca_q import thresholds
from fca_q.models.forms import CONJUNCTIVE, FREE
from fca_q.structure import Hierarchy
from fca_q.tagging.diagnostic.row_search import Learnt, carried, relearn
from fca_q.tagging.estimation.components import (
    contrasts,
    correlations,
    principal_components,
    rotate,
)
from fca_q.tagging.estimation.sureness import all_or_none, entangled, sureness, threat
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.threads import one_blas_thread

# Extra components, whether oblique, and the shares of an item's largest loading that count.
_STARTS = ((0, True, (0.55, 0.8)), (0, False, (0.4,)), (1, True, (0.4,)))
_REPAIRS = 3
_BETTER = 2.0
_RANDOM_STARTS = 16
_RANDOM_STATES = 256  # over all random starts: with more attributes they cost more and hit less
_SMALL = 2000  # answers to an item, up to which the starts race on everyone
_HEAT_CELLS = 1 << 17  # answers to an item x states: a start on so many takes under a second
_FEWEST_IN_HEAT = 600  # answers to an item: enough to find the attributes, if not every row
_GROWTH = 5  # from the sample of the heat to that of the final
_FINAL_ROUNDS = 3  # later ones only move rows that are near a tie
_RIVALS = 2  # that go on to the larger sample with the best
_VALUE = attrgetter("value")


@one_blas_thread()
def suggest(problem: Problem) -> Suggestion:
    best, leader, tried = _search(problem)
    chance, notes = sureness(problem, best, tried, leader)
    return Suggestion(best.rows, "probability", chance, criterion=-2 * best.value, notes=notes)


@one_blas_thread()
def learn(problem: Problem) -> Learnt:
    """The best rows found with no provisional ones."""
    return _search(problem)[0]


def _search(problem: Problem) -> tuple[Learnt, Learnt, list[Learnt]]:
    """The best solution on everyone, and on the people of the last race, with its rivals there."""
    problem = replace(problem, rows=(), uncertain=())
    heat, final = _samples(problem)
    free = _unordered(final)
    heat = free if heat is final else _unordered(heat)
    best, tried = _race(heat, problem)
    if heat is not free:
        others = sorted((rival for rival in tried if rival is not best), key=_VALUE, reverse=True)
        close = (rival for rival in others if threat(heat, best, rival).max() > 1 - thresholds.SURE)
        tried = [carried(free, learnt, _FINAL_ROUNDS) for learnt in (best, *islice(close, _RIVALS))]
        best = max(tried, key=_VALUE)
        if best.residuals.significant.any():  # more people show what fewer did not
            best = _repaired(free, best, tried)
    if problem.order != free.order:
        best = _under_hierarchy(final, best)
    return best if final is problem else carried(problem, best, rounds=1), best, tried


def _samples(problem: Problem) -> tuple[Problem, Problem]:
    """The people on whom all starts race, and those on whom the closest then do."""
    if problem.sample(_SMALL // 2) is problem:
        return problem, problem
    per_item = max(_HEAT_CELLS >> problem.n_attributes, _FEWEST_IN_HEAT)
    return problem.sample(per_item), problem.sample(_GROWTH * per_item)


def _unordered(problem: Problem) -> Problem:
    order = Hierarchy.independent(problem.order.attributes)
    return problem if order == problem.order else replace(problem, order=order)


def _race(sample: Problem, everyone: Problem) -> tuple[Learnt, list[Learnt]]:
    """The best solution on a sample and all those reached, from starts that everyone gives."""
    starts = dict.fromkeys(map(tuple, _starts(everyone)))
    tried = [relearn(sample, rows, CONJUNCTIVE) for rows in starts]
    best = max(tried, key=_VALUE)
    paired = _paired_starts(everyone)
    while everyone.n_attributes > 2 and _may_have_stalled(best, tried):
        if (rows := next(paired, None)) is None:
            break
        tried.append(relearn(sample, rows, CONJUNCTIVE))
        best = max(best, tried[-1], key=_VALUE)
    return _repaired(sample, best, tried), tried


def _repaired(problem: Problem, best: Learnt, tried: list[Learnt]) -> Learnt:
    """Repair the best solution for as long as that helps. Each attempt joins `tried`."""
    for _ in range(_REPAIRS):
        for rows in _repairs(problem, best):
            tried.append(relearn(problem, rows, FREE))
            if tried[-1].value > best.value + _BETTER:
                best = tried[-1]
                break
        else:
            break
    return best


def _starts(problem: Problem) -> Iterator[list[int]]:
    """Rows from rotated components: as many as there are attributes, or the best of a few more."""
    size = problem.n_attributes
    components = principal_components(correlations(problem.answers))[1]
    for extra, oblique, cuts in _STARTS:
        loadings = rotate(components[:, : size + extra], oblique)
        loadings = loadings * np.sign(loadings.sum(axis=0))
        loadings = loadings[:, np.argsort(-np.square(loadings).sum(axis=0))[:size]]
        largest = loadings.max(axis=1, keepdims=True)
        for cut in cuts:
            needs = loadings >= np.minimum(cut * largest, largest)
            yield (needs @ (1 << np.arange(size))).tolist()


def _may_have_stalled(best: Learnt, tried: Sequence[Learnt]) -> bool:
    """Whether conjunctions of attributes may be passing for single ones.

    Then the best does not repeat, its states have gaps, or items share more than it allows.
    """
    repeats = sum(learnt.value > best.value - thresholds.CLEAR_GAIN for learnt in tried)
    return all_or_none(best) and bool(
        repeats < 2
        or entangled(best)
        or best.residuals.significant.any()
        or best.residuals.leading_factor[1] > 1
    )


def _paired_starts(problem: Problem) -> Iterator[list[int]]:
    """Rows with several attributes each, which rotation to simple structure never gives."""
    size, count = problem.n_attributes, problem.answers.n_items
    rng, masks = np.random.default_rng(problem.seed), 1 << np.arange(size)
    leaning = contrasts(problem.answers, size, rng)
    for side in (leaning, -leaning):
        yield ((side >= np.minimum(side.max(axis=1, keepdims=True), 0)) @ masks).tolist()
    for _ in range(min(_RANDOM_STARTS, _RANDOM_STATES >> size)):
        yield ((rng.random((count, size)).argsort(axis=1) < 2) @ masks).tolist()


def _repairs(problem: Problem, best: Learnt) -> Iterator[list[int]]:
    """Starts that give a weak attribute to the items that share most beyond the fit."""
    size, rows = problem.n_attributes, np.array(best.rows)
    shared = best.residuals
    if size == 1 or not (
        shared.z.max(initial=0) > shared.critical - 1 or _fewest_alone(rows, size) < 2
    ):
        return
    lead = shared.leading_factor[0]
    lead = lead * np.sign(lead[np.abs(lead).argmax()])
    alone = [np.count_nonzero(rows == 1 << k) + np.mean(rows >> k & 1) for k in range(size)]
    for k in np.argsort(alone, kind="stable")[:2].tolist():
        rest = rows & ~(1 << k)
        taken = np.where(lead > 0.6 * lead.max(), 1 << k, rest | (lead > 0.3 * lead.max()) << k)
        # Items that had only this attribute go to whichever other they turn out to need.
        yield np.where(taken > 0, taken, (1 << size) - 1 - (1 << k)).tolist()


def _fewest_alone(rows: np.ndarray, size: int) -> int:
    return min(int(np.count_nonzero(rows == 1 << k)) for k in range(size))


def _under_hierarchy(problem: Problem, free: Learnt) -> Learnt:
    """Name the attributes so that the commonest come first in the hierarchy, and relearn."""
    size, states = problem.n_attributes, free.fit.model.states
    held = states[:, None] >> np.arange(size) & 1
    against = (1 - held).T @ (held * free.fit.observed[:, None])
    earlier = np.array(problem.order.prerequisites)[None, :] >> np.arange(size)[:, None] & 1
    place = np.argsort(np.argsort(earlier.sum(axis=0), kind="stable"))
    found = np.argsort(-free.fit.observed @ held, kind="stable")[place]

    def cost(found: np.ndarray) -> float:
        return float((earlier * against[np.ix_(found, found)]).sum())

    for a, b in list(combinations(range(size), 2)) * size:
        swapped = found.copy()
        swapped[[a, b]] = found[[b, a]]
        found = min(found, swapped, key=cost)
    rows = (np.array(free.rows)[:, None] >> found & 1) @ (1 << np.arange(size))
    return relearn(problem, rows.tolist(), CONJUNCTIVE)

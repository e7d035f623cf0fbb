"""The default estimate: rows relearnt from several starts, then attribute by attribute."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from operator import attrgetter

import numpy as np

from fca_q import thresholds
from fca_q.models.forms import CONJUNCTIVE, FREE
from fca_q.structure import Hierarchy
from fca_q.tagging.diagnostic.row_search import Learnt, relearn
from fca_q.tagging.estimation.components import contrasts, rotated_loadings
from fca_q.tagging.estimation.sureness import all_or_none, entangled, sureness
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.threads import one_blas_thread

# Extra components, whether oblique, and the share of an item's largest loading that counts.
_STARTS = ((0, True, 0.55), (0, True, 0.8), (0, False, 0.4), (1, True, 0.4))
_REPAIRS = 3
_BETTER = 2.0
_RANDOM_STARTS = 16
_RANDOM_STATES = 256  # over all random starts: with more attributes they cost more and hit less
_VALUE = attrgetter("value")


@one_blas_thread()
def suggest(problem: Problem) -> Suggestion:
    best, tried = _search(problem)
    chance, notes = sureness(problem, best, tried)
    return Suggestion(best.rows, "probability", chance, criterion=-2 * best.value, notes=notes)


@one_blas_thread()
def learn(problem: Problem) -> Learnt:
    """The best rows found with no provisional ones."""
    return _search(problem)[0]


def _search(problem: Problem) -> tuple[Learnt, list[Learnt]]:
    """The best solution, and all those that were reached on the way."""
    free = replace(
        problem, order=Hierarchy.independent(problem.order.attributes), rows=(), uncertain=()
    )
    tried: list[Learnt] = []

    def reached(rows: Sequence[int], form: str = CONJUNCTIVE) -> Learnt:
        tried.append(relearn(free, rows, form))
        return tried[-1]

    starts = dict.fromkeys(map(tuple, _starts(free)))
    best = max(map(reached, starts), key=_VALUE)
    for rows in _paired_starts(free):
        if not _may_have_stalled(best, tried):
            break
        best = max(best, reached(rows), key=_VALUE)
    for _ in range(_REPAIRS):
        repaired = (reached(rows, FREE) for rows in _repairs(free, best))
        better = next((learnt for learnt in repaired if learnt.value > best.value + _BETTER), None)
        if better is None:
            break
        best = better
    return best if problem.order == free.order else _under_hierarchy(problem, best), tried


def _starts(problem: Problem) -> Iterator[list[int]]:
    """Rows from rotated components: as many as there are attributes, or the best of a few more."""
    size = problem.n_attributes
    for extra, oblique, cut in _STARTS:
        count = min(size + extra, problem.answers.n_items)
        loadings = rotated_loadings(problem.answers, count, oblique=oblique)
        loadings = loadings * np.sign(loadings.sum(axis=0))
        loadings = loadings[:, np.argsort(-np.square(loadings).sum(axis=0))[:size]]
        largest = loadings.max(axis=1, keepdims=True)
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
    if size < 3:
        return
    rng, masks = np.random.default_rng(problem.seed), 1 << np.arange(size)
    leaning = contrasts(problem.answers, size, rng)
    for side in (leaning, -leaning):
        yield ((side >= np.minimum(side.max(axis=1, keepdims=True), 0)) @ masks).tolist()
    for _ in range(min(_RANDOM_STARTS, _RANDOM_STATES // len(problem.states))):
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
    return relearn(replace(problem, rows=(), uncertain=()), rows.tolist(), CONJUNCTIVE)

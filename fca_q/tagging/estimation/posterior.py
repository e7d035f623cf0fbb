"""The default estimate: rows relearnt from several starts, then attribute by attribute."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from fca_q.models.forms import CONJUNCTIVE, FREE
from fca_q.models.residuals import residuals
from fca_q.structure import Hierarchy
from fca_q.tagging.diagnostic.row_search import Learnt, relearn
from fca_q.tagging.estimation.components import rotated_loadings
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.threads import one_blas_thread

# Extra components, whether oblique, and the share of an item's largest loading that counts.
_STARTS = ((0, True, 0.55), (0, True, 0.8), (0, False, 0.4), (1, True, 0.4))
_REPAIRS = 3
_BETTER = 2.0


def suggest(problem: Problem) -> Suggestion:
    learnt = learn(problem)
    return Suggestion(
        learnt.rows, "probability", learnt.weighing.confidence, criterion=-2 * learnt.value
    )


@one_blas_thread()
def learn(problem: Problem) -> Learnt:
    """The best rows found with no provisional ones."""
    free = replace(
        problem, order=Hierarchy.independent(problem.order.attributes), rows=(), uncertain=()
    )
    best = max(
        (relearn(free, rows, CONJUNCTIVE) for rows in _starts(free)),
        key=lambda learnt: learnt.value,
    )
    for _ in range(_REPAIRS):
        repaired = (relearn(free, rows, FREE) for rows in _repairs(free, best))
        better = next((learnt for learnt in repaired if learnt.value > best.value + _BETTER), None)
        if better is None:
            break
        best = better
    return best if problem.order == free.order else _under_hierarchy(problem, best)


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


def _repairs(problem: Problem, best: Learnt) -> Iterator[list[int]]:
    """Starts that give a weak attribute to the items that share most beyond the fit."""
    size, rows = problem.n_attributes, np.array(best.rows)
    shared = residuals(best.fit, range(len(rows)))
    if size == 1 or not (
        shared.z.max(initial=0) > shared.critical - 1 or _fewest_alone(rows, size) < 2
    ):
        return
    lead = shared.leading_factor[0]
    lead *= np.sign(lead[np.abs(lead).argmax()])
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

"""Q-matrices with entries between 0 and 1: their ideal responses, their cut and its fit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fca_q.latent.answers import Floats, Integers
from fca_q.latent.criteria import bic
from fca_q.models.em import Model
from fca_q.models.forms import Item
from fca_q.tagging.problem import Problem, Suggestion

CUT = 0.5
_DRAWN = 0.6  # how far a start moves towards a permitted row


@dataclass(frozen=True, eq=False)
class Summit:
    """Where one start ended: `entries` is (items, attributes), and a lower `loss` is better."""

    entries: Floats
    loss: float
    n_iter: int
    converged: bool


def lacking(states: Integers, n_attributes: int) -> Floats:
    """(attributes, states): 1 where the state lacks the attribute."""
    return 1.0 - (states >> np.arange(n_attributes)[:, None] & 1)


def ideal_responses(entries: Floats, lacks: Floats) -> Floats:
    """(items, states): the product of 1 - entry over the attributes that a state lacks.

    >>> ideal_responses(np.array([[0.5, 0.8]]), lacking(np.arange(4), 2)).round(2)
    array([[0.1, 0.2, 0.5, 1. ]])
    """
    return np.exp(np.log(np.maximum(1 - entries, 1e-300)) @ lacks)


def random_starts(problem: Problem, count: int, low: float = 0, high: float = 1) -> Floats:
    """Entries (count, items, attributes), uniform from `low` to `high`.

    Under a hierarchy, flat starts often put a prerequisite's items under a later attribute. So
    four starts in five are drawn towards random permitted rows, the larger for harder items.
    """
    rng, counts = np.random.default_rng(problem.seed), problem.answers.counts
    starts = rng.uniform(low, high, (count, len(counts), problem.n_attributes))
    if problem.order.edges:
        hardest_last = np.argsort(counts[:, 0] / counts.sum(axis=1), kind="stable")
        for start in starts[count // 5 :]:
            rows = rng.choice(problem.states[1:], len(counts))
            rows = rows[np.argsort(np.bitwise_count(rows), kind="stable")]
            start *= 1 - _DRAWN
            start[hardest_last] += _DRAWN * (1 - lacking(rows, problem.n_attributes).T)
    return starts


def search(
    problem: Problem, starts: Floats, climb: Callable[[list[Floats]], list[Summit]]
) -> list[Summit]:
    """The end of every climb, best first.

    Under a hierarchy the columns have names, and a climb cannot exchange two. So more climbs start
    from the best end with each pair of columns swapped, for as long as that helps.
    """
    summits = sorted(climb(list(starts)), key=lambda summit: summit.loss)
    size = problem.n_attributes
    for _ in range(size if problem.order.edges else 0):
        best, swapped = summits[0], []
        for first, second in combinations(range(size), 2):
            swapped.append(best.entries.clip(0.1, 0.9))
            swapped[-1][:, [first, second]] = swapped[-1][:, [second, first]]
        summits = sorted(summits + climb(swapped), key=lambda summit: summit.loss)
        if summits[0].loss >= best.loss * (1 - 1e-5):
            break
    return summits


def dina_bic(problem: Problem, rows: Sequence[int]) -> float:
    """The BIC of DINA with these rows: two parameters an item, and a share for each state."""
    items = [Item(column, row) for column, row in enumerate(rows)]
    fit = Model(problem.answers, items, problem.states).fit(tolerance=1e-2, max_iter=500)
    size = 2 * len(rows) + len(problem.states) - 1
    return bic(fit.loglik, size, problem.answers.people)


def cut(problem: Problem, entries: Floats, notes: list[str], details: dict) -> Suggestion:
    """Keep the entries (items, attributes) above a half, and each item's largest in any case.

    An item's measure is its least clear entry's distance from the cut, scaled from 0 to 1.
    """
    needed = entries > CUT
    empty = ~needed.any(axis=1)
    needed[np.arange(len(entries)), entries.argmax(axis=1)] = True
    rows = [problem.order.close(mask) for mask in needed @ (1 << np.arange(entries.shape[1]))]
    if problem.order.edges:
        notes = [
            *notes,
            "Under a hierarchy this method can put items under the wrong attribute. Compare the "
            "result with that of another seed or method.",
        ]
    if empty.any():
        notes = [
            *notes,
            f"{empty.sum()} of the items had no entry above {CUT}. Each was given the attribute "
            "with its largest entry, and a clarity of 0.",
        ]
    return Suggestion(
        rows,
        "clarity",
        np.where(empty, 0, 2 * np.abs(entries - CUT).min(axis=1)),
        criterion=dina_bic(problem, rows),
        notes=tuple(notes),
        details=details,
    )

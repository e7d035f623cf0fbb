"""The elbow of PVAF against parameters (Nájera, Sorrel, de la Torre and Abad 2021)."""

from itertools import pairwise

import numpy as np

from fca_q import progress
from fca_q.arguments import require_flag
from fca_q.latent.answers import Floats, Integers
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.tagging.validation.gdi import Expected

MOST_ROUNDS = 20
_NO_GAIN = 1e-12


def suggest(problem: Problem, *, iterate: bool = False) -> Suggestion:
    """Give each item the row at the sharpest bend of its convex hull.

    iterate: change each row's size by at most one, refit, and repeat until the rows settle.
    """
    require_flag("iterate", iterate)
    expected = Expected.of(problem)
    if not iterate:
        return expected.suggestion(_choose(expected))
    visited = [[int(row) for row in problem.rows]]
    while (rows := _choose(expected, np.array(visited[-1]))) != visited[-1]:
        if rows in visited or len(visited) == MOST_ROUNDS:
            note = f"The rows had not settled after {len(visited)} rounds; these are the last."
            return expected.suggestion(rows, (note,), rounds=len(visited))
        progress.report("Refitting with the suggested rows", len(visited))
        visited.append(rows)
        expected = Expected.of(problem, rows=rows)
    return expected.suggestion(rows, rounds=len(visited))


def _choose(expected: Expected, near: Integers | None = None) -> list[int]:
    """Each item's row at the elbow, or the nearest in size within one attribute of `near`."""
    rows, values = expected.best_by_size()
    states = expected.problem.states
    distinct, which = np.unique(rows, return_inverse=True)
    groups = np.array([np.count_nonzero(states & row == states) for row in distinct])
    parameters = groups[which].reshape(rows.shape)
    chosen = np.array([elbow(*curve) for curve in zip(parameters, values, strict=True)])
    if near is not None:
        now = np.bitwise_count(near).astype(np.int64) - 1
        chosen = chosen.clip(now - 1, now + 1)
    return rows[np.arange(len(rows)), chosen].tolist()


def elbow(parameters: Integers, values: Floats) -> int:
    """The point of the upper hull, from (0, 0), whose slope falls by the largest factor.

    Points that gain nothing are left out. With no interior point, it is the last.

    >>> elbow(np.array([2, 4, 8]), np.array([0.6, 0.99, 1.0]))
    1
    """
    x, y = [*parameters.tolist(), 0], [*values.tolist(), 0.0]

    def slope(left: int, right: int) -> float:
        return (y[right] - y[left]) / (x[right] - x[left])

    hull = [-1]
    for point in np.lexsort((-values, parameters)).tolist():
        if len(hull) == 1 or y[point] > y[hull[-1]] + _NO_GAIN:
            while len(hull) > 1 and slope(hull[-2], hull[-1]) <= slope(hull[-1], point):
                hull.pop()
            hull.append(point)
    slopes = [slope(*side) for side in pairwise(hull)]
    bends = [before / after for before, after in pairwise(slopes)]
    return hull[1 + int(np.argmax(bends))] if bends else hull[-1]

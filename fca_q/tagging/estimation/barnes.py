"""Hill-climbing on the distance from each person to the nearest ideal response (Barnes 2003)."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count
from threading import Event

import numpy as np
from _fca_q.barnes import climb_row
from numpy.typing import NDArray

from fca_q.arguments import require_number, require_whole
from fca_q.errors import LimitError
from fca_q.latent.answers import Floats, Integers
from fca_q.models.sampling import pattern_scores
from fca_q.progress import report
from fca_q.tagging.estimation.graded import (
    Summit,
    cut,
    ideal_responses,
    lacking,
    random_starts,
    search,
)
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.threads import in_parallel, one_blas_thread

MOST_CELLS = 1 << 23  # answer patterns x states


@dataclass(frozen=True, eq=False)
class Hill:
    """`signs` (items, patterns) is 1 for a wrong answer, -1 for a right one and 0 for none."""

    signs: NDArray[np.int8]
    weights: Floats
    states: Integers

    def climb(self, start: Floats, step: float, sweeps: int, bound: float, stop: Event) -> Summit:
        """Sweep over the entries until none moves, the error is within `bound`, or `stop`."""
        entries = start.copy()
        ideal = ideal_responses(entries, lacking(self.states, entries.shape[1]))
        errors = ideal.T @ self.signs + (self.signs < 0).sum(axis=0)
        error = np.inf
        for sweep in range(1, sweeps + 1):
            any_moved = False
            for row, signs in zip(entries, self.signs, strict=True):
                if stop.is_set():
                    return Summit(entries, error, sweep, False)
                moved, error = climb_row(row, errors, signs, self.weights, self.states, step)
                any_moved |= moved
            if not any_moved or error <= bound:
                return Summit(entries, error, sweep, True)
        return Summit(entries, error, sweeps, False)


def suggest(
    problem: Problem, *, starts: int = 10, sweeps: int = 50, step: float = 0.1, bound: float = 0.0
) -> Suggestion:
    """Climb from random entries and keep the start with the least error.

    A climb also ends once its error per answer is at most `bound`.
    """
    require_whole("starts", starts, 1)
    require_whole("sweeps", sweeps, 1)
    require_number("step", step, 0.001, 1)
    require_number("bound", bound, 0, 1)
    answers, states = problem.answers, problem.states
    if len(answers) * len(states) > MOST_CELLS:
        raise LimitError(
            f"barnes takes at most {MOST_CELLS:,} answer patterns times knowledge states, not "
            f"{len(answers):,} times {len(states):,}. Use fewer attributes, a sample of the "
            "people, or another method."
        )
    scores = pattern_scores(answers, 0, len(answers)).T
    signs = np.ascontiguousarray(np.where(scores < 0, 0, 1 - 2 * scores), np.int8)
    hill, given = Hill(signs, answers.weights, states), float(answers.counts.sum())
    stop = Event()

    def climb(batch: list[Floats]) -> list[Summit]:
        begun = count()

        def run(start: Floats) -> Summit:
            report("Climbing", next(begun), len(batch))
            return hill.climb(start, step, sweeps, bound * given, stop)

        return in_parallel(run, batch)

    try:
        with one_blas_thread():
            summits = search(problem, random_starts(problem, starts), climb)
    finally:
        stop.set()  # after Ctrl-C, the other threads give up too
    best = summits[0]
    reached = sum(summit.loss <= best.loss + 1e-6 * given for summit in summits)
    notes = []
    if not best.converged:
        notes.append(f"The best start was still improving after {sweeps} sweeps. Raise sweeps.")
    elif reached == 1 and best.loss > bound * given:
        notes.append("Only one start reached the least error, so more starts may find less.")
    details = {
        "error": best.loss,
        "error_per_answer": best.loss / given,
        "errors_of_starts": [summit.loss for summit in summits],
        "sweeps": best.n_iter,
        "converged": best.converged,
    }
    return cut(problem, best.entries, notes, details)

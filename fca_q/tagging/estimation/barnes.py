"""Hill-climbing on the distance from each person to the nearest ideal response (Barnes 2003)."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count
from threading import Event
from typing import Self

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
_SAMPLE_CELLS = 1 << 17  # answers to an item x states: a climb on so many takes about a second
_FEWEST_SAMPLED = 500  # answers to an item: its mean is then known to about 0.02
_BLOCK_CELLS = 1 << 16  # patterns x states whose errors stay in the cache
_LEVEL = 1e-9  # of the people: a smaller slope may be rounding


@dataclass(frozen=True, eq=False)
class Hill:
    """`signs` (items, patterns) is 1 for a wrong answer, -1 for a right one and 0 for none."""

    signs: NDArray[np.int8]
    weights: Floats
    states: Integers

    @classmethod
    def of(cls, problem: Problem) -> Self:
        answers = problem.answers
        scores = pattern_scores(answers, 0, len(answers)).T
        signs = np.ascontiguousarray(np.where(scores < 0, 0, 1 - 2 * scores), np.int8)
        return cls(signs, answers.weights, problem.states)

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

    def slide(self, start: Floats, step: float, sweeps: int, bound: float, stop: Event) -> Summit:
        """As `climb`, but people keep their nearest states until the end of each sweep.

        The error is then linear in each entry, and one tally gives every slope. Moving people
        can only lower it further, so each sweep lowers the same error as a sweep of `climb`.
        """
        entries, lacks = start.copy(), lacking(self.states, start.shape[1])
        right = float(self.weights @ (self.signs < 0).sum(axis=0))
        level = _LEVEL * self.weights.sum()
        for sweep in count(1):
            ideal = ideal_responses(entries, lacks)
            tally, before = self._tally(ideal), entries.copy()
            error = right + float((tally * ideal).sum())
            if error <= bound or sweep > sweeps or stop.is_set():
                return Summit(entries, error, sweep - 1, error <= bound)
            for k, lack in enumerate(lacks):
                entries[:, k] = 0
                fall = (tally * ideal_responses(entries, lacks)) @ lack
                entries[:, k] = (before[:, k] + step * np.sign(fall) * (abs(fall) > level)).clip(
                    0, 1
                )
            if np.allclose(entries, before, rtol=0, atol=1e-12):
                break
        return Summit(entries, error, sweep, True)

    def _tally(self, ideal: Floats) -> Floats:
        """(items, states): wrong less right answers of the people who are nearest to each state."""
        size = max(_BLOCK_CELLS // len(self.states), 1)
        blocks = (self.signs[:, at : at + size] for at in range(0, len(self.weights), size))
        nearest = np.concatenate([(b.T.astype(float) @ ideal).argmin(axis=1) for b in blocks])
        return np.array(
            [np.bincount(nearest, self.weights * signs, len(self.states)) for signs in self.signs]
        )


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
    hill, given = Hill.of(problem), float(answers.counts.sum())
    sample = problem.sample(max(_SAMPLE_CELLS // len(states), _FEWEST_SAMPLED))
    stages = [(hill.climb, bound * given)]
    if sample is not problem:
        small, within = Hill.of(sample), bound * float(sample.answers.counts.sum())
        stages = [(small.slide, within), (small.climb, within), (hill.slide, bound * given)]
    stop = Event()

    def climb(batch: list[Floats]) -> list[Summit]:
        begun = count()

        def run(start: Floats) -> Summit:
            report("Climbing", next(begun), len(batch))
            for stage, enough in stages:
                summit = stage(start, step, sweeps, enough, stop)
                start = summit.entries
            return summit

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

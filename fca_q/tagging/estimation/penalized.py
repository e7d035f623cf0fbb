"""Marginal likelihood over graded entries, penalised towards 0 or 1 (Xiang 2013)."""

from __future__ import annotations

import numpy as np

from fca_q.arguments import require_number, require_whole
from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Floats
from fca_q.latent.mixture import Mixture
from fca_q.progress import report
from fca_q.tagging.estimation.components import MOST_ITEMS, rotated_loadings
from fca_q.tagging.estimation.graded import (
    Summit,
    cut,
    ideal_responses,
    lacking,
    random_starts,
    search,
)
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.threads import one_blas_thread

MOST_STATES = 1 << 10
_EDGE = 1e-6  # no entry comes closer to 0 or 1
_LOGIT = 15.0  # bounds the logarithms of the states' shares
_SCALE = 4.0  # of those logarithms, to make their curvature like that of the entries


class Objective:
    """-2 ln L + penalty * sum q(1 - q), at a point of entries followed by the states' logits."""

    def __init__(self, problem: Problem, penalty: float, slip: float, guess: float) -> None:
        self.penalty, self.guess, self.rise = penalty, guess, 1 - slip - guess
        self.shape = (problem.answers.n_items, problem.n_attributes)
        self.lacks = lacking(problem.states, problem.n_attributes)
        self.mixture = Mixture(problem.answers, range(self.shape[0]), len(problem.states))

    def split(self, point: Floats) -> tuple[Floats, Floats]:
        """The entries (items, attributes) and the states' shares."""
        size = self.mixture.n_classes
        odds = np.exp(_SCALE * point[-size:])
        return point[:-size].reshape(self.shape), odds / odds.sum()

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        """The value and its gradient."""
        entries, shares = self.split(point)
        size, padded = len(shares), self.mixture.padded
        gain = self.rise * ideal_responses(entries, self.lacks)
        success = self.guess + gain
        chance, prior = np.full((2 * len(entries), padded), 0.5), np.zeros(padded)
        chance[0::2, :size], chance[1::2, :size], prior[:size] = 1 - success, success, shares
        loglik, counts, totals = self.mixture.expect(chance, prior)
        pull = counts[1::2, :size] / success - counts[0::2, :size] / (1 - success)
        by_entry = 2 * (pull * gain) @ self.lacks.T / (1 - entries)
        by_entry += self.penalty * (1 - 2 * entries)
        by_logit = 2 * _SCALE * (shares * totals[:size].sum() - totals[:size])
        value = -2 * loglik + self.penalty * float((entries * (1 - entries)).sum())
        return value, np.concatenate([by_entry.ravel(), by_logit])


def _starts(problem: Problem, count: int) -> Floats:
    """Random entries; the first follow the rotated loadings, where there are such."""
    shape = (problem.answers.n_items, problem.n_attributes)
    starts = random_starts(problem, count, 0.1, 0.6)
    if shape[1] <= shape[0] <= MOST_ITEMS:
        starts[0] = rotated_loadings(problem.answers, shape[1]).clip(0.05, 0.95)
    return starts


def suggest(
    problem: Problem,
    *,
    penalty: float = 9.0,
    slip: float = 0.1,
    guess: float = 0.1,
    starts: int = 10,
    max_iter: int = 500,
) -> Suggestion:
    """Minimise the penalised deviance from each start, and keep the lowest."""
    require_number("penalty", penalty, 0)
    require_number("slip", slip, 0.001, 1)
    require_number("guess", guess, 0.001, 1)
    if slip + guess >= 1:
        raise InputError(f"slip and guess must add up to less than 1, not {slip + guess:g}.")
    require_whole("starts", starts, 1)
    require_whole("max_iter", max_iter, 1)
    n_states = len(problem.states)
    if n_states > MOST_STATES:
        raise LimitError(
            f"penalized takes at most {MOST_STATES:,} knowledge states, not {n_states:,}. "
            "Use fewer attributes, or give a hierarchy."
        )
    from scipy.optimize import Bounds, minimize

    objective = Objective(problem, penalty, slip, guess)
    sizes = (problem.answers.n_items * problem.n_attributes, n_states)
    widest = _LOGIT / _SCALE
    bounds = Bounds(np.repeat([_EDGE, -widest], sizes), np.repeat([1 - _EDGE, widest], sizes))
    options = {"maxiter": max_iter, "ftol": 1e-7}

    def climb(batch: list[Floats]) -> list[Summit]:
        summits = []
        for done, start in enumerate(batch):
            report("Minimising", done, len(batch))
            point = np.append(start, np.zeros(n_states))
            end = minimize(
                objective, point, jac=True, method="L-BFGS-B", bounds=bounds, options=options
            )
            entries = objective.split(end.x)[0]
            summits.append(Summit(entries, float(end.fun), int(end.nit), bool(end.success)))
        return summits

    with one_blas_thread():
        summits = search(problem, _starts(problem, starts), climb)
    best = summits[0]
    notes = [f"Every item is taken as conjunctive, with slip {slip:g} and guess {guess:g}."]
    if not best.converged:
        notes.append("The best start had not converged. Raise max_iter.")
    details = {
        "objective": best.loss,
        "objectives_of_starts": [summit.loss for summit in summits],
        "n_iter": best.n_iter,
        "converged": best.converged,
    }
    return cut(problem, best.entries, notes, details)

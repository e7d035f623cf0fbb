"""What the published calibration methods share: counts by row, ties, and a row's parameters."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fca_q.errors import InputError
from fca_q.latent.answers import Floats, Integers
from fca_q.models.forms import CONJUNCTIVE, FORMS
from fca_q.tagging.calibration.problem import Calibrated, NewItems
from fca_q.tagging.diagnostic.scoring import Search, score_rows

TIE = 1e-3  # the precision of a maximised log-likelihood


def among_masters(problem: NewItems, values: Floats) -> Floats:
    """Sum (states, ...) over the states that hold each candidate: (candidates, ...)."""
    states, reach, sums = problem.states, problem.order.reach, np.array(values, float)
    # Prerequisites come last, so that every path from a row to a state stays among the states.
    for k in sorted(range(len(reach)), key=lambda k: -reach[k].bit_count()):
        ready = np.flatnonzero(states & reach[k] == reach[k] ^ 1 << k)
        sums[ready] += sums[np.searchsorted(states, states[ready] | 1 << k)]
    return sums[1:]


def state_counts(problem: NewItems) -> Floats:
    """(states, items, 2): wrong and right answers, by maximum-likelihood state."""
    counts = np.zeros((len(problem.states), len(problem.columns), 2))
    for item, link in enumerate(problem.linked):
        cells = 2 * problem.likeliest[link.patterns] + link.right
        counts[:, item] = np.bincount(cells, link.weights, 2 * len(counts)).reshape(-1, 2)
    return counts


def group_counts(problem: NewItems) -> tuple[Floats, Floats]:
    """The same counts for each candidate's masters, and for the rest: (candidates, items, 2)."""
    counts = state_counts(problem)
    masters = among_masters(problem, counts)
    return masters, counts.sum(axis=0) - masters


def best(problem: NewItems, values: Floats, tie: float = 1e-9) -> tuple[Integers, Floats]:
    """Each item's place and value of the largest in (candidates, items); ties to smaller rows."""
    tied = values >= values.max(axis=0) - tie
    places = np.where(tied, np.bitwise_count(problem.candidates)[:, None], 255).argmin(axis=0)
    return places, at(values, places)


def at(values: Floats, places: Integers) -> Floats:
    """Each item's entry of (candidates, items, ...)."""
    return values[places, np.arange(len(places))]


def maximised(problem: NewItems, rows: Integers) -> tuple[Floats, Floats, Floats]:
    """The greatest marginal log-likelihood under DINA, with its slip and guess: (rows, items)."""
    search = Search(problem.order, rows, forms=[CONJUNCTIVE], exhaustive=True)
    scores = score_rows(problem.fit, problem.columns, search)
    gain, top, guess = (
        fits[:, :, FORMS.index(CONJUNCTIVE)].T for fits in (scores.gain, scores.top, scores.guess)
    )
    totals = np.array([link.counts.sum(axis=1) for link in problem.linked])
    constant = (totals * np.log(totals / totals.sum(axis=1, keepdims=True))).sum(axis=1)
    return gain + constant, 1 - top, guess


def untied(problem: NewItems, places: Integers) -> Integers:
    """Likeliest states cannot tell a row from its widened self; let the posteriors choose."""
    rows = problem.candidates[places]
    wider = np.array([problem.widened(row) for row in rows.tolist()])
    if np.array_equal(rows, wider):
        return places
    both = np.union1d(rows, wider)
    logliks = maximised(problem, both)[0]
    narrow, wide = (at(logliks, np.searchsorted(both, each)) for each in (rows, wider))
    return np.searchsorted(problem.candidates, np.where(wide > narrow + TIE, wider, rows))


def with_parameters(
    problem: NewItems, places: Integers, measure: str, values: Floats, reasons: Sequence[str] = ()
) -> Calibrated:
    """The candidates at `places`, each with the slip and guess of greatest marginal likelihood."""
    rows = problem.candidates[places]
    distinct, which = np.unique(rows, return_inverse=True)
    _, slip, guess = maximised(problem, distinct)
    return Calibrated(rows.tolist(), at(slip, which), at(guess, which), measure, values, reasons)


def require_presets(slip: float, guess: float) -> None:
    if not (slip > 0 and guess > 0 and slip + guess < 1):
        raise InputError(
            f"slip and guess must be above 0 and add up to less than 1, not {slip} and {guess}."
        )

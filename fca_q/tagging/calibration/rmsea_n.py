"""The distance between normalised expected and observed success rates (Tan 2019)."""

import numpy as np

from fca_q.tagging.calibration.criteria import among_masters, at, best, maximised
from fca_q.tagging.calibration.problem import Calibrated, NewItems


def suggest(problem: NewItems) -> Calibrated:
    """The row of least root mean square difference over the states, weighted by their shares."""
    _, slip, guess = maximised(problem, problem.candidates)
    counts = np.array([link.counts @ problem.posteriors[link.patterns] for link in problem.linked])
    observed = (counts[:, 1] / np.maximum(counts.sum(axis=1), 1e-300)).T
    observed /= observed.sum(axis=0)
    shares = problem.fit.prior[:, None]
    holders, held = (among_masters(problem, each) for each in (np.ones_like(shares), shares))
    total = holders * (1 - slip) + (len(shares) - holders) * guess
    high, low = (1 - slip) / total, guess / total
    weighted = shares * observed
    product = low * weighted.sum(axis=0) + (high - low) * among_masters(problem, weighted)
    squares = held * high**2 + (1 - held) * low**2 - 2 * product + (weighted * observed).sum(axis=0)
    places, values = best(problem, -np.sqrt(np.maximum(squares, 0)))
    rows = problem.candidates[places].tolist()
    return Calibrated(rows, at(slip, places), at(guess, places), "RMSEA-N", -values)

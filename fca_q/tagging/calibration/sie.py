"""Single-item estimation: each row at its own best slip and guess (Chen, Liu and Ying 2015)."""

from fca_q.tagging.calibration.criteria import TIE, at, best, maximised
from fca_q.tagging.calibration.problem import Calibrated, NewItems


def suggest(problem: NewItems) -> Calibrated:
    """The row of greatest marginal likelihood."""
    logliks, slip, guess = maximised(problem, problem.candidates)
    places, values = best(problem, logliks, TIE)
    rows = problem.candidates[places].tolist()
    return Calibrated(rows, at(slip, places), at(guess, places), "log-likelihood", values)

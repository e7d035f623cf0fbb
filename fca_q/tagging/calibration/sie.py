"""Single-item estimation: each row at its own best slip and guess (Chen, Liu and Ying 2015)."""

from fca_q.tagging.calibration.criteria import at, best, maximised
from fca_q.tagging.calibration.problem import Calibrated, NewItems

_TIE = 1e-3  # the precision of a maximised log-likelihood


def suggest(problem: NewItems) -> Calibrated:
    """The row of greatest marginal likelihood."""
    logliks, slip, guess = maximised(problem, problem.candidates)
    places, values = best(problem, logliks, _TIE)
    rows = problem.candidates[places].tolist()
    return Calibrated(rows, at(slip, places), at(guess, places), "log-likelihood", values)

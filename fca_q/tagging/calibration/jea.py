"""Joint estimation of the row, slip and guess, from likeliest states (Chen and Xin 2011)."""

import numpy as np

from fca_q.latent.answers import Floats
from fca_q.tagging.calibration.criteria import at, best, group_counts, require_presets, untied
from fca_q.tagging.calibration.mle import logliks
from fca_q.tagging.calibration.problem import LEAST, START, Calibrated, NewItems

_MOST_ROUNDS = 100


def suggest(problem: NewItems, slip: float = START, guess: float = START) -> Calibrated:
    """From `slip` and `guess`, alternate the likeliest row with its error rates until stable."""
    require_presets(slip, guess)
    masters, others = group_counts(problem)
    rates = np.full((2, len(problem.columns)), [[slip], [guess]])
    for _ in range(_MOST_ROUNDS):
        places, values = best(problem, logliks(masters, others, *rates))
        before = rates
        rates = np.array(
            [_share(at(masters, places), 0, rates[0]), _share(at(others, places), 1, rates[1])]
        )
        if np.array_equal(rates, before):
            break
    rows = problem.candidates[untied(problem, places)].tolist()
    return Calibrated(rows, rates[0], rates[1], "log-likelihood", values)


def _share(counts: Floats, score: int, otherwise: Floats) -> Floats:
    total = counts.sum(axis=1)
    share = np.divide(counts[:, score], total, out=otherwise.copy(), where=total > 0)
    return share.clip(LEAST, 1 - LEAST)

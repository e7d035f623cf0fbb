"""Marginal maximum likelihood, over each person's posterior (Wang, Ding and You 2011)."""

import numpy as np

from fca_q.tagging.calibration.criteria import among_masters, best, require_presets, with_parameters
from fca_q.tagging.calibration.problem import START, Calibrated, NewItems


def suggest(problem: NewItems, slip: float = START, guess: float = START) -> Calibrated:
    """The likeliest row under a preset `slip` and `guess`."""
    require_presets(slip, guess)
    success = among_masters(problem, problem.posteriors.T) * (1 - slip - guess) + guess
    logliks = []
    for link in problem.linked:
        chance = success[:, link.patterns]
        logliks.append(np.log(np.where(link.right, chance, 1 - chance)) @ link.weights)
    places, values = best(problem, np.transpose(logliks))
    return with_parameters(problem, places, "log-likelihood", values)

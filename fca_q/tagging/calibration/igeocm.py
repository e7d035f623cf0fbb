"""The row that gains most information on the answers (Tan, Wang, Luo, Cai and Tu 2021)."""

import numpy as np

from fca_q.latent.answers import Floats
from fca_q.tagging.calibration.criteria import best, group_counts, untied, with_parameters
from fca_q.tagging.calibration.problem import Calibrated, NewItems


def suggest(problem: NewItems) -> Calibrated:
    """The row whose masters and others, by likeliest state, leave the least entropy."""
    places, values = best(problem, -entropies(problem), 1e-12)
    return with_parameters(problem, untied(problem, places), "entropy", np.abs(values))


def entropies(problem: NewItems) -> Floats:
    """(candidates, items): the entropy of an answer, given whether the person holds the row."""
    counts = np.array(group_counts(problem))
    sizes = counts.sum(axis=-1, keepdims=True)
    odds = np.divide(sizes, counts, out=np.ones_like(counts), where=counts > 0)
    return (counts * np.log(odds)).sum(axis=(0, -1)) / counts.sum(axis=(0, -1))

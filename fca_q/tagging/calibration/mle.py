"""Maximum likelihood, taking people's likeliest states as true (Wang, Ding and You 2011)."""

import numpy as np

from fca_q.latent.answers import Floats
from fca_q.tagging.calibration.criteria import (
    best,
    group_counts,
    require_presets,
    untied,
    with_parameters,
)
from fca_q.tagging.calibration.problem import START, Calibrated, NewItems


def suggest(problem: NewItems, slip: float = START, guess: float = START) -> Calibrated:
    """The likeliest row under a preset `slip` and `guess`."""
    require_presets(slip, guess)
    places, values = best(problem, logliks(*group_counts(problem), slip, guess))
    return with_parameters(problem, untied(problem, places), "log-likelihood", values)


def logliks(masters: Floats, others: Floats, slip: Floats | float, guess: Floats | float) -> Floats:
    """(candidates, items), from each group's counts of wrong and right answers."""
    return (
        masters[..., 0] * np.log(slip)
        + masters[..., 1] * np.log1p(-slip)
        + others[..., 0] * np.log1p(-guess)
        + others[..., 1] * np.log(guess)
    )

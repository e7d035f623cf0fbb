"""Item selection (Cheng 2009; Kaplan, de la Torre & Barrada 2015), as matrix products.

Each criterion turns posteriors (people, states) into scores (people, items); the highest wins.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from fca_q.latent.answers import Floats

_EDGE = 1e-9  # keeps the logarithms of noiseless items finite


@dataclass(frozen=True, eq=False)
class Chances:
    """The chance of success and its transforms, each (states, items)."""

    right: Floats
    log_right: Floats
    log_wrong: Floats
    logit: Floats
    right_logit: Floats
    squared: Floats
    negentropy: Floats

    @classmethod
    def of(cls, success: Floats) -> Self:
        right = np.ascontiguousarray(success).clip(_EDGE, 1 - _EDGE)
        log_right, log_wrong = np.log(right), np.log1p(-right)
        logit = log_right - log_wrong
        product = right * logit
        return cls(right, log_right, log_wrong, logit, product, right**2, product + log_wrong)


def pwkl(posterior: Floats, chances: Chances) -> Floats:
    """The expected Kullback-Leibler divergence from the likeliest state to the others."""
    best = posterior.argmax(axis=1)
    scores = chances.negentropy[best]
    scores -= chances.right[best] * (posterior @ chances.logit)
    scores -= posterior @ chances.log_wrong
    return scores


def mpwkl(posterior: Floats, chances: Chances) -> Floats:
    """The expected divergence between two states: the covariance of the chance and its logit."""
    scores = posterior @ chances.right_logit
    scores -= (posterior @ chances.right) * (posterior @ chances.logit)
    return scores


def she(posterior: Floats, chances: Chances) -> Floats:
    """The expected fall in Shannon entropy: the mutual information of answer and state."""
    scores, mean = posterior @ chances.negentropy, posterior @ chances.right
    scores -= mean * np.log(mean)
    np.subtract(1, mean, out=mean)
    scores -= mean * np.log(mean)
    return scores


def gdi(posterior: Floats, chances: Chances) -> Floats:
    """The posterior variance of the chance of success."""
    scores = posterior @ chances.squared
    scores -= (posterior @ chances.right) ** 2
    return scores


CRITERIA: dict[str, Callable[[Floats, Chances], Floats]] = {
    "pwkl": pwkl,
    "mpwkl": mpwkl,
    "she": she,
    "gdi": gdi,
}

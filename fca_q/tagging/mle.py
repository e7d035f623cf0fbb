"""Maximum-likelihood calibration of a new item's row (Wang, Ding and You 2011)."""

import numpy as np
from numpy.typing import NDArray

from fca_q.latent.answers import Integers


def mle_row(states: Integers, right: NDArray, wrong: NDArray, candidates: Integers) -> int:
    """The row that agrees most with the answers of people in known states.

    With slip and guess preset and equal, that maximises the likelihood. `right` and `wrong`
    count the answers in each of `states`. Ties go to fewer attributes.

    >>> mle_row(np.array([0, 1, 3]), np.array([1, 9, 8]), np.array([9, 1, 2]), np.array([1, 2, 3]))
    1
    """
    agreement = np.zeros(len(candidates))
    for state, lead in zip(states.tolist(), (right - wrong).tolist(), strict=True):
        if lead:
            agreement += lead * (candidates & state == candidates)
    best = candidates[agreement == agreement.max()]
    return int(best[np.bitwise_count(best).argmin()])

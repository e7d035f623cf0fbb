"""Which knowledge states hold which candidate rows, for the methods that assume DINA."""

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import LimitError
from fca_q.latent.answers import Integers
from fca_q.models.classes import WAYS_OUT
from fca_q.tagging.problem import Problem

MOST_STATES = 1 << 12


def limited_states(problem: Problem, method: str) -> Integers:
    """The permitted states, or a refusal where `method` cannot take so many."""
    states = problem.states
    if len(states) > MOST_STATES:
        raise LimitError(
            f"{method} takes at most {MOST_STATES:,} knowledge states, and these attributes "
            f"have {len(states):,}. {WAYS_OUT}"
        )
    return states


def covering(states: Integers) -> NDArray[np.bool_]:
    """Ideal answers: (candidate rows, states). Candidate i is the row `states[i + 1]`.

    >>> covering(np.array([0, 1, 3])).astype(int).tolist()
    [[0, 1, 1], [0, 0, 1]]
    """
    rows = states[1:, None]
    return rows & states == rows

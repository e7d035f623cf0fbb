"""How often a classification is right, and how often a parallel test would repeat it.

Both come from the posteriors (Johnson and Sinharay 2018).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fca_q.latent.answers import Answers, Floats
from fca_q.models.classification import assigned_states, each_posterior
from fca_q.models.estimates import Draws, Estimates
from fca_q.threads import using

if TYPE_CHECKING:
    import pandas as pd

PROFILE = "whole profile"
_MOST_CELLS = 1 << 25  # assigned states x classes: 256 MB


def reliability(estimates: Estimates, draws: Draws, answers: Answers, method: str) -> pd.DataFrame:
    """The table of `Fit.reliability`."""
    import pandas as pd

    classes, states = draws.classes, assigned_states(draws, answers, method)[:-1]
    given, call = np.unique(states, return_inverse=True)
    places = np.searchsorted(classes.states, states)
    own, part = classes.class_of[places], classes.within[places]
    weights, room = (
        answers.weights / answers.weights.sum(),
        len(given) * len(classes) <= _MOST_CELLS,
    )
    # The share of people who are in each class and get each call.
    joint, masters = (
        np.zeros((len(given) * room, len(classes))),
        np.zeros((len(estimates.bits), len(classes))),
    )
    shares, right = np.zeros(len(classes)), np.zeros(len(states))

    def add(block: slice, posterior: Floats) -> None:
        if block.start == len(answers):
            return
        mass = posterior * weights[block, None]
        right[block] = mass[np.arange(len(mass)), own[block]] * part[block]
        called = (states[block] >> estimates.bits[:, None] & 1) @ mass
        np.add(masters, called, out=masters)
        np.add(shares, mass.sum(axis=0), out=shares)
        if room:
            np.add.at(joint, call[block], mass)

    # The sums need one order. The blocks of several draws always come in one.
    with using(1 if len(draws.prior) == 1 else None):
        each_posterior(draws, answers, add)
    holds, others, per = (
        classes.mastery.T[estimates.bits],
        shares - masters,
        1 / shares.clip(1e-300),
    )
    columns = {
        "accuracy": [right.sum(), *(masters * holds + others * (1 - holds)).sum(axis=1)],
        "consistency": [
            (joint**2 @ per).sum() if room else np.nan,
            *(masters**2 + others**2) @ per,
        ],
    }
    frame = pd.DataFrame(columns, pd.Index([PROFILE, *estimates.q.attributes], name="of"))
    reason = "There are too many states to work out the whole profile's consistency."
    frame.attrs["reason"] = None if room else reason
    return frame

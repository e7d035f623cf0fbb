"""The quick, smoothed fit that rows are weighed under."""

from collections.abc import Sequence

import numpy as np

from fca_q.latent.answers import Answers, Integers
from fca_q.models.em import Model, Smoothing, Solution
from fca_q.models.forms import Item
from fca_q.models.population import carry_over, smooth

_CLOSE = 1e-6  # log-likelihood for each answer: a step that gains less moves no row
_BUDGET = 1e9  # of `Mixture.cost`, for one fit


def smoothed_fit(
    answers: Answers,
    items: Sequence[Item],
    states: Integers,
    after: Solution | None = None,
    evenly: bool = False,
    tolerance: float = 0.05,
    brief: bool = False,
) -> Solution:
    """Fit items, with the states' shares drawn towards a smooth version of those in `after`.

    The more states there are for each person, the harder they are drawn. With `evenly`, they are
    drawn towards an even split among the states that `after` does not tell apart. One more class
    holds people who answer at random. A `brief` fit takes one cycle, from a close start.
    """
    model = Model(answers, items, states, careless=True)
    start = base = np.full(len(states), 1 / len(states))
    if after is not None:
        start = carry_over(after.observed, after.model.states, states)
        base = start if evenly else smooth(start, states, int(states[-1]).bit_length())
    pull = len(states) / 2 * (1 + len(states) / answers.people)
    start = answers.people * start + pull * base
    # Items start at fitted chances, and later rounds go on, so a costly fit may stop early.
    most = int(np.clip(0 if brief else _BUDGET / model.mixture.cost, 4, 300))
    tolerance = max(tolerance, _CLOSE * len(answers.cells))
    return model.fit(start, smoothing=Smoothing(pull * base, 2), tolerance=tolerance, max_iter=most)

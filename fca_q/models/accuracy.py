"""How accurately a model's items classify each attribute."""

from collections.abc import Collection

import numpy as np

from fca_q.latent.answers import Floats
from fca_q.models.em import Solution


def attribute_accuracy(fit: Solution, holds: Floats, without: Collection[int] = ()) -> Floats:
    """The expected share of people classified rightly on each attribute, under the model.

    That is the mean posterior probability of the call made (Wang, Song, Chen, Meng and Ding
    2015), had the items in the columns `without` not been answered. `holds` is (classes,
    attributes): the chance that someone in each class has each attribute.
    """
    model = fit.model
    chance, prior = fit.parameters
    chance[np.isin(model.mixture.items, list(without)).repeat(2)] = 1
    prior[len(holds) :] = 0

    def right(block: slice, posterior: Floats, _: Floats) -> Floats:
        mastery = posterior[:, : len(holds)] @ holds
        return model.answers.weights[block] @ np.maximum(mastery, 1 - mastery)

    return np.sum(model.mixture.each_block(chance, prior, right), axis=0) / model.answers.people

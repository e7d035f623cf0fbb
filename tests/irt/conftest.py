import numpy as np
import pytest
from irt_reference import parameters

from fca_q import irt


@pytest.fixture
def bank():
    def make(model="grm", items=6, people=600, width=4, missing=0.0, seed=0, variance=1.0):
        truth = parameters(model, items, width, seed)
        scores = irt.simulate(truth, people, model, variance=variance, seed=seed)
        return scores.mask(np.random.default_rng(seed + 1).random(scores.shape) < missing)

    return make

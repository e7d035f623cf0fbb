"""People's knowledge states, as in Tan et al. (2021)."""

from statistics import NormalDist

import numpy as np

from fca_q.latent.answers import Integers
from fca_q.structure import Hierarchy

POPULATIONS = ("uniform", "higher-order", "normal")
SLOPE = 1.5  # of mastery on general ability, in the higher-order population
CORRELATION = 0.5  # between the attributes' traits, in the normal population


def draw_states(
    population: str, people: int, order: Hierarchy, states: Integers, rng: np.random.Generator
) -> Integers:
    """A mask per person, among the permitted `states`. Later attributes are the harder ones."""
    if population == "uniform":
        return rng.choice(states, people)
    size, ability = len(order.attributes), rng.standard_normal(people)
    drawn = np.zeros(people, np.int64)
    for k in range(size):
        if population == "higher-order":
            difficulty = (2 * k - size + 1) / max(size - 1, 1)
            held = SLOPE * (ability - difficulty) > rng.logistic(size=people)
        else:
            own = (1 - CORRELATION) ** 0.5 * rng.standard_normal(people)
            held = CORRELATION**0.5 * ability + own > NormalDist().inv_cdf((k + 1) / (size + 1))
        drawn |= held.astype(np.int64) << k
    kept = np.zeros_like(drawn)
    for k, reach in enumerate(order.reach):
        kept |= (drawn & reach == reach).astype(np.int64) << k
    return kept

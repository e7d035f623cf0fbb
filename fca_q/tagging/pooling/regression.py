"""A multinomial regression that chooses among each item's own candidates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fca_q.latent.answers import Floats, Integers
from fca_q.latent.similarity import Singles
from fca_q.tagging.sources.evidence import Weight

_MOST_STEPS = 50
_HALVINGS = 20
_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Choices:
    """`features` is (items, candidates, features), and `offset` is -inf for no candidate."""

    features: Singles
    offset: Floats

    def take(self, items: Integers) -> Self:
        return type(self)(self.features[items], self.offset[items])

    def scores(self, weights: Floats) -> Floats:
        """Log odds, under one set of weights, or under a set for each item."""
        return (self.features @ weights[..., None].astype(np.float32))[..., 0] + self.offset

    def chances(self, weights: Floats) -> Floats:
        score = self.scores(weights)
        odds = np.exp(score - score.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def fit_weights(
    choices: Choices, chosen: Integers, priors: Sequence[Weight]
) -> tuple[Floats, Floats]:
    """The weights of highest posterior, by Newton's method; and for each item, those without it.

    Those come from one Newton step away from the item (Rad and Maleki 2020).
    """
    mean, deviation, least = np.array(priors).T
    own = np.arange(len(chosen)), chosen

    def loss(weights: Floats) -> tuple[float, Floats]:
        chances = choices.chances(weights)
        penalty = (((weights - mean) / deviation) ** 2).sum() / 2
        return penalty - np.log(chances[own] + 1e-300).sum(), chances

    weights, (value, chances), gain = mean, loss(mean), np.inf
    spread = np.empty_like(choices.features)
    for _ in range(_MOST_STEPS):
        expected = (chances.astype(np.float32)[:, None] @ choices.features)[:, 0]
        np.subtract(choices.features, expected[:, None], out=spread)
        spread *= np.sqrt(chances, dtype=np.float32)[..., None]
        flat = spread.reshape(-1, len(mean))
        slopes = (expected - choices.features[own]).astype(float)
        gradient = slopes.sum(axis=0) + (weights - mean) / deviation**2
        free = (weights > least) | (gradient < 0)
        inverse = np.zeros((len(mean),) * 2)
        bend = flat.T @ flat + np.diag(deviation**-2.0)
        inverse[np.ix_(free, free)] = np.linalg.inv(bend[np.ix_(free, free)])
        if gain < _TOLERANCE * max(len(chosen) / 100, 1):
            break
        gain = 0
        for halvings in range(_HALVINGS):
            moved = np.maximum(weights - inverse @ gradient / 2**halvings, least)
            if (tried := loss(moved))[0] <= value:
                weights, gain, (value, chances) = moved, value - tried[0], tried
                break
    leverage = np.einsum("ij,ij->i", flat @ inverse.astype(np.float32), flat)
    leverage = leverage.reshape(chances.shape).sum(axis=1).clip(max=0.5)
    return weights, np.maximum(weights + slopes @ inverse / (1 - leverage[:, None]), least)

"""The one-factor logistic model for right-or-wrong items: the rival of the attribute models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fca_q.irt.designs import Design
from fca_q.irt.em import Engine, normal_weights
from fca_q.irt.links import Logit
from fca_q.latent.acceleration import climb
from fca_q.latent.answers import Answers, Floats
from fca_q.latent.mixture import Mixture

_NODES = np.linspace(-4.5, 4.5, 32)
_NORMAL = normal_weights(_NODES)
_FLOOR = 1 / (1 + np.exp(12))
_CLOSE = 2e-5  # log-likelihood for each answer: a step that gains less moves no residual
_RIDGE = 0.02  # keeps the curve of a perfectly separated item finite


@dataclass(frozen=True, eq=False)
class OneFactor:
    """Item curves over a standard normal trait; `chance` is (cells, nodes)."""

    mixture: Mixture
    chance: Floats
    loglik: float
    n_parameters: int

    @property
    def prior(self) -> Floats:
        """The share of people at each node."""
        return _NORMAL

    def fitted(self) -> Floats:
        """For each answer, the chance of a right one given all the person's answers."""
        return self.mixture.averages(self.chance, _NORMAL, self.chance[1::2].repeat(2, axis=0), 0.5)

    def predictions(self) -> Floats:
        """For each answer, the chance of a right one given the person's other answers.

        It is one half throughout for an item whose curve falls.
        """
        rising = (self.chance[1::2, -1] > self.chance[1::2, 0]).repeat(2)[:, None]
        given = 1 / self.mixture.averages(
            self.chance, _NORMAL, np.where(rising, 1 / self.chance, 2), 2
        )
        return np.where(self.mixture.answers.cells & 1, given, 1 - given)


def fit_one_factor(answers: Answers, items: Sequence[int], bends: bool = False) -> OneFactor:
    """Fit the two-parameter logistic model; with `bends`, curves that may level off."""
    mixture = Mixture(answers, items, len(_NODES))
    shapes = [np.ones_like(_NODES), _NODES]
    if bends:
        shapes += [np.tanh(_NODES - 1), np.tanh(_NODES), np.tanh(_NODES + 1)]
    start = np.zeros((len(items), len(shapes)))
    counts = answers.counts[list(items)] + 0.5
    start[:, 0], start[:, 1] = 1.2 * np.log(counts[:, 1] / counts[:, 0]), 1
    design = Design(
        Logit(),
        sizes=np.full(len(items), 2),
        loadings=np.array([[0.0, 1.0]] * len(shapes)),
        is_slope=np.arange(len(shapes)) > 0,
        own=np.ones(start.shape, bool),
    )
    engine = Engine(design, mixture, _NODES, _RIDGE, None, _FLOOR, np.array(shapes))
    end = climb(
        engine.step, start.ravel(), max(0.2, _CLOSE * answers.counts[list(items)].sum()), 200
    )
    table = end.point.reshape(start.shape)
    loglik = end.trace[-1] + float(engine.penalties(table).sum())
    return OneFactor(mixture, engine.curves(table)[1].reshape(-1, len(_NODES)), loglik, start.size)

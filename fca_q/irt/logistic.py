"""The one-factor logistic model for right-or-wrong items, by marginal maximum likelihood."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fca_q.latent.acceleration import climb
from fca_q.latent.answers import Answers, Floats
from fca_q.latent.mixture import Mixture

_NODES = np.linspace(-4.5, 4.5, 32)
_NORMAL = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()
_RIDGE = 0.02  # keeps the curve of a perfectly separated item finite


@dataclass(frozen=True, eq=False)
class OneFactor:
    """Item curves over a standard normal trait; `chance` is (cells, nodes)."""

    mixture: Mixture
    chance: Floats
    loglik: float
    n_parameters: int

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
    basis = np.array(shapes)
    products = (basis[:, None] * basis).reshape(-1, len(_NODES)).T
    ridge = _RIDGE * np.eye(len(basis))

    def curves(flat: Floats) -> Floats:
        right = 1 / (1 + np.exp(-np.clip(flat.reshape(len(items), -1) @ basis, -12, 12)))
        return np.stack([1 - right, right], axis=1).reshape(-1, len(_NODES))

    def step(flat: Floats) -> tuple[Floats, float]:
        chance = curves(flat)
        loglik, counts, _ = mixture.expect(chance, _NORMAL)
        seen, right = counts[0::2] + counts[1::2], chance[1::2]
        gradient = (counts[1::2] - seen * right) @ basis.T - _RIDGE * flat.reshape(len(items), -1)
        hessian = ((seen * right * chance[0::2]) @ products).reshape(-1, *ridge.shape) + ridge
        move = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        move /= np.maximum(np.abs(move).max(axis=1, keepdims=True), 1)
        return flat + move.ravel(), loglik - _RIDGE / 2 * float(flat @ flat)

    counts = answers.counts[list(items)] + 0.5
    start = np.zeros((len(items), len(basis)))
    start[:, 0], start[:, 1] = 1.2 * np.log(counts[:, 1] / counts[:, 0]), 1
    end = climb(step, start.ravel(), 0.2, 200)
    loglik = end.trace[-1] + _RIDGE / 2 * float(end.point @ end.point)
    return OneFactor(mixture, curves(end.point), loglik, start.size)

"""Marginal maximum likelihood for any design, by EM on a grid (Bock and Aitkin 1981)."""

from __future__ import annotations

from math import sqrt

import numpy as np

from fca_q.irt.designs import Design
from fca_q.latent.answers import Floats
from fca_q.latent.mixture import Mixture

_HALVINGS = 12


def normal_weights(nodes: Floats) -> Floats:
    density = np.exp(-(nodes**2) / 2)
    return density / density.sum()


class Engine:
    """One Fisher-scoring step per E-step. The `nodes` are the mixture's classes, unpadded.

    A coefficient pays `ridge` / 2 times the square of its excess over `free` (or of all of it),
    which keeps it finite.
    `shapes` (coefficients, nodes) replaces the constant and the trait as what the
    coefficients multiply. No chance is below `floor`.
    """

    def __init__(
        self,
        design: Design,
        mixture: Mixture,
        nodes: Floats,
        ridge: float,
        free: Floats | None,
        floor: float,
        shapes: Floats | None = None,
    ) -> None:
        self.design, self.mixture, self.nodes = design, mixture, nodes
        self.ridge, self.free, self.floor = ridge, free, floor
        self.prior = normal_weights(nodes)
        if shapes is None:
            shapes = np.where(design.is_slope[:, None], nodes, 1.0)
        self.moves = design.loadings[:, :, None] * shapes[:, None]
        lacks = np.arange(design.loadings.shape[1]) >= design.sizes[:, None]
        self._lacks = np.where(lacks, -np.inf, 0)[:, :, None] if lacks.any() else None
        self._identity = np.eye(len(shapes))
        used = np.hstack([design.own, np.ones((len(lacks), design.n_shared), bool)])
        self._used = None if used.all() else used

    def curves(self, table: Floats) -> tuple[Floats, Floats]:
        """The predictors and the chances, each (items, categories, nodes)."""
        predictors = (table @ self.moves.reshape(len(self.moves), -1)).reshape(
            len(table), -1, len(self.nodes)
        )
        if self._lacks is not None:
            predictors += self._lacks
        return predictors, np.maximum(self.design.link.chances(predictors), self.floor)

    def expect(self, chance: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood, the expected counts (shaped as `chance`) and the nodes' totals."""
        loglik, counts, totals = self.mixture.expect(
            chance.reshape(-1, len(self.nodes)), self.prior
        )
        return loglik, counts.reshape(chance.shape), totals

    def excess(self, table: Floats) -> Floats:
        return table if self.free is None else table - table.clip(-self.free, self.free)

    def penalties(self, table: Floats) -> Floats:
        """By item."""
        return self.ridge / 2 * (self.excess(table) ** 2).sum(axis=1)

    def step(self, flat: Floats) -> tuple[Floats, float]:
        """For `climb`, where whole scoring steps are safe, as they are under a ridge."""
        table = flat.reshape(len(self.design.own), -1)
        predictors, chance = self.curves(table)
        loglik, counts, _ = self.expect(chance)
        excess = self.excess(table)
        move = self._move(excess, predictors, chance, counts)
        return flat + move.ravel(), loglik - self.ridge / 2 * float(np.vdot(excess, excess))

    def careful_step(self, flat: Floats) -> tuple[Floats, float]:
        """For `climb`: halve a step until it gains, then standardise the trait.

        Plain EM finds the trait's mean and variance slowly on a long test. Estimating them and
        folding them into the items is parameter expansion (Liu, Rubin and Wu 1998).
        """
        design = self.design
        table = design.feasible(design.unpack(flat))
        predictors, chance = self.curves(table)
        loglik, counts, totals = self.expect(chance)
        move = self._move(self.excess(table), predictors, chance, counts)

        def worth(table: Floats, chance: Floats) -> Floats:
            each = (counts * np.log(chance)).sum(axis=(1, 2)) - self.penalties(table)
            return each.sum(keepdims=True) if design.n_shared else each

        before = worth(table, chance)
        for _ in range(_HALVINGS):
            moved = design.feasible(table + move)
            lost = worth(moved, self.curves(moved)[1]) < before - 1e-12 * np.abs(before)
            if not lost.any():
                break
            move *= np.where(lost, 0.5, 1)[:, None]
        mean = float(totals @ self.nodes / totals.sum())
        deviation = sqrt(totals @ (self.nodes - mean) ** 2 / totals.sum())
        expanded = design.rescaled(moved, mean, deviation)
        penalised = self.excess(moved).any() or self.excess(expanded).any()
        value = loglik - float(self.penalties(table).sum())
        return design.pack(moved if penalised else expanded), value

    def _move(self, excess: Floats, predictors: Floats, chance: Floats, counts: Floats) -> Floats:
        """The scoring step, shortened so that no coefficient moves by more than 1."""
        gradient, information = self.design.link.scoring(predictors, chance, self.moves, counts)
        gradient -= self.ridge * excess
        held = self.ridge if self.free is None else np.where(excess, self.ridge, 1e-8)[:, None]
        information += self._identity * held
        if self._used is not None:
            gradient *= self._used
            information = np.where(
                self._used[:, None] & self._used[:, :, None], information, self._identity
            )
        if self.design.n_shared:
            move = _solve_with_shared(information, gradient, self.design.n_own)
            return move / max(np.abs(move).max(), 1)
        each = np.linalg.solve(information, gradient[..., None])[..., 0]
        return each / np.abs(each).max(axis=1, keepdims=True, initial=1)


def _solve_with_shared(information: Floats, gradient: Floats, own: int) -> Floats:
    """Eliminate each item's own coefficients, solve for the shared ones, and substitute back."""
    cross = information[:, own:, :own]
    sides = np.concatenate([information[:, :, own:], gradient[..., None]], axis=2)
    solved = np.linalg.solve(information[:, :own, :own], sides[:, :own])
    reduced = (sides[:, own:] - cross @ solved).sum(axis=0)
    shared = np.linalg.solve(reduced[:, :-1], reduced[:, -1])
    return np.hstack(
        [solved[..., -1] - solved[..., :-1] @ shared, np.tile(shared, (len(cross), 1))]
    )

"""A model's free parameters, and how they move its chances of success."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from fca_q.latent.answers import Floats, Integers
from fca_q.models.em import Model, Solution
from fca_q.models.forms import LINKS, LLM, RRUM
from fca_q.structure.masks import bits


def used_chances(model: Model, place: int) -> Integers:
    """The chances of the item at `place` that some state has."""
    return np.unique(model.groups[place, : len(model.states)])


def additive_basis(patterns: Integers, row: int) -> Floats:
    """Orthonormal columns that span an intercept and an effect per attribute: (patterns, rank)."""
    design = np.column_stack([np.ones(len(patterns)), *(patterns >> k & 1 for k in bits(row))])
    basis, values, _ = np.linalg.svd(design, full_matrices=False)
    return basis[:, values > 1e-9 * values[0]]


def item_parameters(model: Model) -> Integers:
    """How many free parameters each item has."""
    counts = np.zeros(len(model.items), np.int64)
    for place, item in enumerate(model.items):
        if item.fixed is None:
            own = used_chances(model, place)
            linked = item.form in LINKS
            counts[place] = (
                additive_basis(model.patterns[own], item.row).shape[1] if linked else len(own)
            )
    return counts


def population_parameters(model: Model) -> int:
    """How many free parameters the shares of the classes have, over all groups of people."""
    each = len(model.population.start) if model.population else model.n_classes - 1
    return model.answers.n_groups * each


def n_parameters(solution: Solution) -> int:
    """The free item parameters, plus the population's: if saturated, the classes less one.

    Parameters
    ----------
    solution
        A fit's `training.solution`.

    Returns
    -------
    int
        Their number.
    """
    model = solution.model
    # No form of population is freer than a share for every class.
    shares = min(population_parameters(model), model.answers.n_groups * (model.n_classes - 1))
    return int(item_parameters(model).sum()) + model.careless + shares


@dataclass(frozen=True, eq=False)
class Directions:
    """The derivatives of `success[chances]` by the free item parameters.

    The chances at the places `plain` are parameters themselves, and come first. Each of `linked`
    has an additive item's places and its (places, rank) derivatives. Anchors are in neither.
    """

    chances: Integers
    plain: Integers
    linked: list[tuple[Integers, Floats]]

    @classmethod
    def of(cls, fit: Solution) -> Self:
        model = fit.model
        used = [used_chances(model, place) for place in range(len(model.items))]
        chances = np.concatenate([*used, model.offsets[-1:][: int(model.careless)]])
        plain, linked = np.ones(len(chances), bool), []
        for item, own in zip(model.items, used, strict=True):
            places, chance = np.searchsorted(chances, own), fit.success[own, None]
            plain[places] = item.fixed is None and item.form not in LINKS
            if item.fixed is None and item.form in LINKS:
                slope = {LLM: chance * (1 - chance), RRUM: chance}.get(item.form, 1.0)
                moves = slope * additive_basis(model.patterns[own], item.row)
                linked.append((places, np.linalg.qr(moves)[0]))
        return cls(chances, np.flatnonzero(plain), linked)

    @property
    def size(self) -> int:
        return len(self.plain) + sum(moves.shape[1] for _, moves in self.linked)

    def project(self, slopes: Floats) -> Floats:
        """Derivatives by the chances, (n, chances), as derivatives by the parameters."""
        if len(self.plain) == len(self.chances):
            return slopes
        linked = [slopes[:, places] @ moves for places, moves in self.linked]
        return np.hstack([slopes[:, self.plain], *linked])

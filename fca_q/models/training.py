"""The two things that a `Fit` can rest on: a solution with its answers, or a saved record."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fca_q.models.advice import fit_advice
from fca_q.models.classes import Classes
from fca_q.models.classification import attribute_accuracy
from fca_q.models.em import Solution
from fca_q.models.estimates import Draws, Estimates, Groups, curves_of
from fca_q.models.gibbs import posterior_draws
from fca_q.models.groups import GroupMastery, compare_groups
from fca_q.models.parameters import n_parameters
from fca_q.models.populations.fitted import structured
from fca_q.models.replicates import sampling_of
from fca_q.models.subscores import AttributeAdvice
from fca_q.structure import Hierarchy
from fca_q.tables import QMatrix


@dataclass(frozen=True, eq=False)
class Record:
    """What a saved fit holds. `accuracy` is by attribute."""

    estimates: Estimates
    loglik: float
    converged: bool
    n_iter: int
    n_people: int
    n_parameters: int
    monotone: bool
    accuracy: dict[str, float]
    draws: Draws | None
    repeated: bool
    advice: tuple[AttributeAdvice, ...] | None = field(default=None, kw_only=True)
    groups: GroupMastery | None = field(default=None, kw_only=True)
    sampling: dict[str, Any] | None = field(default=None, kw_only=True)


class Training:
    """The same fields, the costly ones on demand. `names` are the solution's items.

    `opened` has the places of those whose form is in doubt. Without a `seed`, nothing is drawn.
    """

    def __init__(
        self,
        q: QMatrix,
        named: bool,
        order: Hierarchy,
        names: tuple[str, ...],
        people: Sequence[str] | None,
        solution: Solution,
        classes: Classes,
        opened: frozenset[int],
        seed: int | None,
        group_names: tuple[str, ...] = (),
    ) -> None:
        self._q, self._order = replace(q, named=named, notes=()), order
        self.names, self.people, self.solution, self.classes = names, people, solution, classes
        self._opened, self._seed, self.repeated = opened, seed, bool(solution.repeated)
        self.loglik, self.converged = (
            float(solution.loglik),
            self.repeated and bool(solution.converged),
        )
        self._group_names = group_names
        self.n_iter, self.monotone = solution.n_iter, solution.model.monotone
        self.n_people = round(solution.model.answers.people)

    @cached_property
    def estimates(self) -> Estimates:
        curves = curves_of(self.solution, self.names)
        found = Estimates(
            self._q, self._order, curves, self.classes, self.solution.prior, self._groups()
        )
        return structured(found, self.solution.model.population, self.solution.coefficients)

    def _groups(self) -> Groups | None:
        answers, priors = self.solution.model.answers, self.solution.by_group
        if priors is None:
            return None
        people = answers.by_group(answers.heads).round().astype(int)
        return Groups(self._group_names, people, answers.by_group() / answers.people, priors)

    @cached_property
    def groups(self) -> GroupMastery | None:
        return compare_groups(self.estimates, self.solution) if self._group_names else None

    @property
    def sampling(self) -> dict[str, Any] | None:
        return sampling_of(self.solution.model.answers)

    @cached_property
    def draws(self) -> Draws | None:
        if self._seed is None:
            return None
        return posterior_draws(self.solution, self.classes, self._order, self._opened, self._seed)

    @cached_property
    def advice(self) -> tuple[AttributeAdvice, ...]:
        return fit_advice(self.estimates, self.solution.model.answers, self.accuracy)

    @cached_property
    def n_parameters(self) -> int:
        return int(n_parameters(self.solution))

    @cached_property
    def accuracy(self) -> dict[str, float]:
        shares = attribute_accuracy(self.draws or self.estimates.alone, self.solution.model.answers)
        return dict(zip(self._order.attributes, shares.tolist(), strict=True))

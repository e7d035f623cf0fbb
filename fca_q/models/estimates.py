"""A fitted model's numbers under their names, apart from the answers that gave them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fca_q.latent.answers import Floats, Integers
from fca_q.models.classes import Classes
from fca_q.models.em import Model, Solution
from fca_q.models.forms import CONJUNCTIVE, DISJUNCTIVE, MODELS, partition
from fca_q.models.populations.fitted import Structure
from fca_q.structure import Hierarchy, HierarchySource, identifiability, read_hierarchy
from fca_q.structure.identifiable import generic_identifiability
from fca_q.tables import QMatrix, Reading

TWO_CHANCES = (CONJUNCTIVE, DISJUNCTIVE)


def in_name_order(q: QMatrix) -> QMatrix:
    """The same Q-matrix with its items and attributes sorted, so that no order of input shows."""
    rows = sorted(range(len(q.items)), key=q.items.__getitem__)
    columns = sorted(range(len(q.attributes)), key=q.attributes.__getitem__)
    names = tuple(sorted(q.items)), tuple(sorted(q.attributes))
    return QMatrix(*names, q.entries[rows][:, columns], steps=q.steps)


def order_over(q: QMatrix, hierarchy: HierarchySource | None, reading: Reading | None) -> Hierarchy:
    """The given hierarchy, if any, over the sorted attributes."""
    if hierarchy is None:
        return Hierarchy.independent(sorted(q.attributes))
    return read_hierarchy(hierarchy, q.attributes, reading).over(sorted(q.attributes))


@dataclass(frozen=True, eq=False)
class Curve:
    """An item's chance of `success` for each of its sorted `patterns` of attributes.

    Under DINA and DINO the patterns are none and all of `row`, and stand for the others.
    """

    model: str
    row: int
    patterns: Integers
    success: Floats
    anchored: bool = False

    def places(self, states: Integers) -> Integers:
        """Which of the patterns each state has."""
        if self.row and MODELS[self.model] in TWO_CHANCES:
            return partition(self.row, MODELS[self.model], states)[0]
        return np.searchsorted(self.patterns, states & self.row)

    def __call__(self, states: Integers) -> Floats:
        return self.success[self.places(states)]


def patterns_of(model: str, row: int, states: Integers) -> Integers:
    """The patterns that an item's curve must have."""
    return np.unique([0, row] if MODELS[model] in TWO_CHANCES else states & row)


def curves_of(solution: Solution, names: Sequence[str]) -> dict[str, Curve]:
    """The curve of each item of a solution."""
    model_of, states = {form: model for model, form in MODELS.items()}, solution.model.states
    curves = {}
    for name, item, groups in zip(names, solution.model.items, solution.model.groups, strict=True):
        patterns = patterns_of(model_of[item.form], item.row, states)
        success = solution.success[np.unique(groups[: len(states)])]
        curves[name] = Curve(model_of[item.form], item.row, patterns, success, bool(item.fixed))
    return curves


@dataclass(frozen=True, eq=False)
class Draws:
    """Plausible parameters, a row each, over which people's probabilities are averaged.

    `groups` is (curves, classes): columns of `success`. `prior` has a column for each class. The
    curves at the places `opened` have a chance for every pattern, whatever their model. Where
    people are in groups, `by_group` is (draws, groups, classes) and `prior` is its mean.
    """

    classes: Classes
    groups: Integers
    success: Floats
    prior: Floats
    opened: frozenset[int] = frozenset()
    by_group: Floats | None = None

    @classmethod
    def of(
        cls,
        model: Model,
        classes: Classes,
        opened: frozenset[int],
        found: Sequence[tuple[Floats, Floats]],
    ) -> Self:
        """From pairs of chances and shares, in the single precision that a saved fit keeps."""
        success, prior = (
            np.array(part, np.float32).astype(float) for part in zip(*found, strict=True)
        )
        groups = model.groups[:, : len(classes)].astype(np.int64)
        if model.answers.group is None:
            return cls(classes, groups, success[:, :-1], prior, opened)
        people = model.answers.by_group()
        pooled = (people / people.sum() @ prior).astype(np.float32).astype(float)
        return cls(classes, groups, success[:, :-1], pooled, opened, prior)


@dataclass(frozen=True, eq=False)
class Groups:
    """Groups of people: how many each has, its (weighted) `shares` of all, and of each class."""

    names: tuple[str, ...]
    people: Integers
    shares: Floats
    priors: Floats


@dataclass(frozen=True, eq=False)
class Estimates:
    """`q` is as it was given. `curves` and the bits of all masks are in name order.

    An item that nobody answered has no curve. `prior` is each class's share of the people, pooled
    over any `groups`.
    """

    q: QMatrix
    order: Hierarchy
    curves: dict[str, Curve]
    classes: Classes
    prior: Floats
    groups: Groups | None = None
    structure: Structure | None = None  # unless the population is saturated

    @property
    def listed(self) -> bool:
        """Whether there are `classes` and a `prior`."""
        return True

    @cached_property
    def margins(self) -> tuple[Classes, Floats]:
        """Classes and shares that are right for any one item or attribute, listed or not."""
        return self.classes, self.prior

    @cached_property
    def bits(self) -> Integers:
        """The bit of each attribute of `q`."""
        return np.array([self.order.attributes.index(name) for name in self.q.attributes])

    @property
    def listed_curves(self) -> dict[str, Curve]:
        """The curves in the order of `q`."""
        return {item: self.curves[item] for item in self.q.items if item in self.curves}

    @cached_property
    def table(self) -> Floats:
        """The chance of success: (curves, classes)."""
        return np.array([curve(self.classes.least) for curve in self.curves.values()])

    @cached_property
    def alone(self) -> Draws:
        """The estimates as the only draw."""
        groups = np.arange(self.table.size).reshape(self.table.shape)
        found = Draws(self.classes, groups, self.table.reshape(1, -1), self.prior[None])
        return replace(found, by_group=self.groups.priors[None]) if self.groups else found

    @cached_property
    def unidentified(self) -> set[str]:
        """The attributes whose mastery the items that were answered may not settle."""
        holds, names = self.classes.mastery, self.order.attributes
        found = {name for k, name in enumerate(names) if not np.isin(holds[:, k], (0, 1)).all()}
        if any(curve.anchored for curve in self.curves.values()):
            return found  # the published conditions take every chance to be unknown
        rows = [curve.row for curve in self.curves.values()]
        q = replace(QMatrix.from_rows(list(self.curves), names, rows), steps=self.q.steps)
        models = {c.model for c in self.curves.values() if c.row.bit_count() > 1}
        if models <= {"dina"} or (models == {"dino"} and not self.order.edges):
            finding = identifiability(q, self.order)
            if finding.answer == "yes":
                return found
            gaps = finding.witness
            found |= {*gaps["missing"], *(entry["attribute"] for entry in gaps["too_few"])}
            return found.union(*gaps["twins"]) or set(names)
        if not self.order.edges and generic_identifiability(q)[0] == "no":
            scarce = {name for k, name in enumerate(names) if q.entries[:, k].sum() < 3}
            return found | scarce or set(names)
        return found

    def held_together(self) -> Floats:
        """The share of people who hold each two attributes of `q`; on the diagonal, each one."""
        classes = self.classes
        shares = self.prior[classes.class_of] * classes.within
        holds = np.array([(classes.states >> k & 1).astype(bool) for k in self.bits])
        return np.array([[shares[a & b].sum() for b in holds] for a in holds])

    def named(self, mask: int) -> list[str]:
        """The attributes in a mask, in the order of `q`."""
        return [name for name, k in zip(self.q.attributes, self.bits, strict=True) if mask >> k & 1]

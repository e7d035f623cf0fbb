"""The EM algorithm for diagnostic models."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Protocol

import numpy as np
from _fca_q import shapes
from _fca_q.mixture import look_up, pool

from fca_q import progress
from fca_q.latent.acceleration import Climb, Slope, climb, quasi_newton
from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.latent.mixture import Mixture, Support
from fca_q.memory import require_memory
from fca_q.models.constraints import Constraints
from fca_q.models.forms import Item, partition
from fca_q.models.rounds import RAREST, in_rounds, worth_rounds

FLOOR = 1e-6  # no chance of success comes closer to 0 or 1
_SOFT = 0.01
_LOOSE = 1e-3  # a warm start is this far from the bounds, which EM is slow to leave
_REPLICATED = 1e-3  # a replicate's tolerance; one standard error's move gains it about 0.5
_BYTES_PER_CHANCE = 36  # for an item in a class: its group, and both scores' chances and counts
_RANDOM_RATE = (0.2, 0.6)  # the chance of success of someone who answers at random


@dataclass(frozen=True, eq=False)
class Smoothing:
    """Pseudo-counts: `people` per state, and `answers` per chance at its starting value."""

    people: Floats | float = 0.0
    answers: float = 0.0


class Population(Protocol):
    """Shares of the classes that follow from a few coefficients. Any real ones can be given."""

    @property
    def name(self) -> str: ...

    @property
    def start(self) -> Floats:
        """The coefficients to begin from, one for each free parameter."""

    def shares(self, coefficients: Floats) -> Floats:
        """Each class's share."""

    def improve(self, coefficients: Floats, totals: Floats) -> Floats:
        """The M-step: coefficients that fit the people in each class at least as well."""

    def derivatives(self, coefficients: Floats) -> Floats:
        """Those of the shares: (classes, coefficients)."""


class Model:
    """Items over knowledge states, ready to be fitted.

    With `careless`, one more class holds people who answer every item at random. With
    `monotone`, no attribute lowers a chance of success. Item j's chances are those from
    `offsets[j]`, `groups[j]` gives the one for each class, and `patterns` has for each chance the
    item's attributes that some state with that chance holds. Without a `population`, every
    class's share is free. Where the answers come from groups of people, each has its own shares.
    """

    def __init__(
        self,
        answers: Answers,
        items: Sequence[Item],
        states: Integers,
        careless: bool = False,
        monotone: bool = False,
        population: Population | None = None,
    ) -> None:
        self.answers, self.items, self.states = answers, tuple(items), states
        self.careless, self.population = careless, population
        self.n_classes = len(states) + careless
        require_memory(
            _BYTES_PER_CHANCE * len(items) * self.n_classes,
            f"A model of {len(items):,} items and {len(states):,} knowledge states",
            "Give a hierarchy, merge attributes, or split the bank by topic.",
        )
        self.mixture = Mixture(answers, [item.column for item in items], self.n_classes)
        split = cache(lambda row, form: partition(row, form, states))
        parts = [split(item.row, item.form) for item in items]
        sizes = [len(levels) for _, levels in parts]
        self.offsets = np.cumsum([0, *sizes])
        guess, top = np.repeat([(item.guess, item.top) for item in items], sizes, axis=0).T
        levels = np.concatenate([levels for _, levels in parts])
        # The last chance is that of the careless class, and also pads the classes.
        self.start = np.append(guess + (top - guess) * levels, 0.5)
        self.groups = np.full((len(items), self.mixture.padded), self.offsets[-1], np.int32)
        for line, (groups, _), first in zip(self.groups, parts, self.offsets, strict=False):
            line[: len(states)] = groups + first
        self.patterns = np.zeros(len(self.start), np.int64)
        example = np.zeros(len(self.start), np.int64)
        example[self.groups[:, : len(states)]] = states
        self.patterns[:-1] = example[:-1] & np.repeat([item.row for item in items], sizes)
        self._low, self._high = np.full((2, len(self.start)), [[FLOOR], [1 - FLOOR]])
        self._low[-1], self._high[-1] = _RANDOM_RATE
        for item, first, last in zip(items, self.offsets, self.offsets[1:], strict=False):
            if item.fixed is not None:
                given = item.fixed(example[first:last]).clip(FLOOR, 1 - FLOOR)
                self.start[first:last] = self._low[first:last] = self._high[first:last] = given
        self._constrain = Constraints(items, self.offsets, self.patterns, monotone)
        self.monotone = monotone

    @property
    def n_chances(self) -> int:
        """How many chances of success some state uses."""
        return int(np.count_nonzero(np.bincount(self.groups[:, : len(self.states)].ravel())))

    def chance(self, success: Floats) -> Floats:
        """The chance of each cell in each class."""
        both = np.empty(2 * len(success))
        both[0::2], both[1::2] = 1 - success, success
        return look_up(both, self.groups)

    def nearest(self, success: Floats, answers: Floats) -> Floats:
        """The permitted chances that best fit these rates of success in so many answers."""
        counts = (answers[:, None] * np.column_stack([1 - success, success])).ravel()
        self._constrain(counts)
        return (counts[1::2] / (counts[0::2] + counts[1::2])).clip(self._low, self._high)

    def pad(self, prior: Floats) -> Floats:
        padded = np.zeros((*prior.shape[:-1], self.mixture.padded))
        padded[..., : self.n_classes] = prior
        return padded

    def among(self, classes: Integers) -> Model:
        """The model with only some of its classes, for `ascend`. Its chances keep their places."""
        part = copy(self)
        part.states, part.n_classes = self.states[classes[classes < len(self.states)]], len(classes)
        part.mixture = Mixture(self.answers, self.mixture.items, len(classes))
        part.groups = np.full((len(self.items), part.mixture.padded), self.offsets[-1], np.int32)
        part.groups[:, : len(classes)] = self.groups[:, classes]
        return part

    def fit(
        self,
        prior: Floats | None = None,
        success: Floats | None = None,
        *,
        coefficients: Floats | None = None,
        smoothing: Smoothing | None = None,
        weights: Floats | None = None,
        tolerance: float = 1e-5,
        max_iter: int = 10_000,
        enough: float = np.inf,
    ) -> Solution:
        """Maximise the likelihood from a start. A class that starts at zero stays there.

        `prior` may leave out the careless class. `weights` replaces the patterns' counts. A
        population starts from `coefficients`, not from `prior`. Either may have a row for each
        group of people. A costly fit may stop once its log-likelihood is above `enough`.
        """
        prior = np.ones(len(self.states)) if prior is None else prior
        prior = np.broadcast_to(prior, (self.answers.n_groups, prior.shape[-1]))
        if prior.shape[1] < self.n_classes:
            prior = np.column_stack([prior, 0.01 * prior.sum(axis=1)])
        prior = prior / prior.sum(axis=1, keepdims=True)
        success = self.start if success is None else success
        given = prior, success, coefficients, smoothing, weights, tolerance, max_iter
        if worth_rounds(self, max_iter):
            return in_rounds(self, *given, enough)
        return self.ascend(*given)

    def ascend(
        self,
        prior: Floats,
        success: Floats,
        coefficients: Floats | None,
        smoothing: Smoothing | None,
        weights: Floats | None,
        tolerance: float,
        max_iter: int,
        mixture: Mixture | None = None,
        crawling: bool = False,
    ) -> Solution:
        """One climb of `fit`, from a `prior` that is (groups, classes).

        `mixture` takes the E-steps in place of the model's own. Where EM is `crawling`, and no
        constraint or population binds the parameters, the steps are quasi-Newton.
        """
        n_groups, size = self.answers.n_groups, 2 * len(self.start)
        prior, expect = self.pad(prior).ravel(), (mixture or self.mixture).expect

        def rows(values: Floats) -> Floats:
            """A view of the part that follows the chances: (groups, padded classes)."""
            return values[size:].reshape(n_groups, -1)

        alive = prior > 0
        rarest = RAREST * alive
        pseudo = np.zeros(size + len(prior))
        if smoothing is not None:
            pseudo[0:size:2] = smoothing.answers * (1 - self.start)
            pseudo[1:size:2] = smoothing.answers * self.start
            rows(pseudo)[:, : len(self.states)] = smoothing.people
            pseudo[size:] *= alive

        def normalise(counts: Floats) -> Floats:
            shapes.normalise(counts, self._low, self._high, rarest)
            if n_groups > 1:
                rows(counts)[:] /= rows(counts).sum(axis=1, keepdims=True)
            return counts

        population, width = self.population, len(pseudo)
        shares = np.s_[:, : self.n_classes]
        if coefficients is None:
            coefficients = population.start if population else np.empty(0)
        if population and coefficients.size == len(population.start):
            coefficients = np.tile(coefficients, n_groups)

        def unpack(point: Floats) -> Floats:
            # Extrapolating square roots keeps every probability in range, and extrapolating a
            # population's coefficients keeps the shares in its family.
            now = normalise(point[:width] ** 2)
            if population:
                rows(now)[shares] = [*map(population.shares, np.split(point[width:], n_groups))]
            return now

        def expected(now: Floats) -> tuple[Floats, float]:
            value, counts, totals = expect(look_up(now, self.groups), rows(now), weights)
            pooled = pool(counts, self.groups, len(now))
            pooled[size:] = totals.ravel()
            pooled += 1e-12 * now  # a chance that nobody informs stays where it is
            if smoothing is not None:
                pooled += pseudo
                value += float(pseudo @ np.log(now + 1e-300))
            return pooled, value

        def slope(point: Floats) -> Slope:
            now = unpack(point)
            pooled, value = expected(now)
            # In square roots, the complete data's information is four times the count behind each.
            count = np.append(
                (pooled[0:size:2] + pooled[1:size:2]).repeat(2),
                rows(pooled).sum(axis=1).repeat(self.mixture.padded),
            )
            point = np.copysign(np.sqrt(now), point)
            gradient = 2 * count * (normalise(pooled) - now) * point / (now + 1e-300)
            return Slope(point, value, gradient, 4 * (count + 1))

        def step(point: Floats) -> tuple[Floats, float]:
            pooled, value = expected(unpack(point))
            self._constrain(pooled[:size])
            if not population:
                return np.sqrt(normalise(pooled)), value
            own = np.split(point[width:], n_groups)
            better = [*map(population.improve, own, rows(pooled)[shares])]
            pooled[size:] = prior
            return np.append(np.sqrt(normalise(pooled)), better), value

        start = np.concatenate([np.column_stack([1 - success, success]).ravel(), prior])
        start[:size] *= 100  # as counts, to be brought within the constraints
        self._constrain(start[:size])
        start = np.append(np.sqrt(normalise(start)), coefficients)
        if crawling and not population and not self._constrain:
            end = quasi_newton(slope, start, tolerance, max_iter)
        else:
            end = climb(step, start, tolerance, max_iter)
        found = unpack(end.point)
        loglik = end.trace[-1] - float(pseudo @ np.log(found + 1e-300))
        people = self.answers.by_group(weights)
        totals = (people + rows(pseudo).sum(axis=1)) @ rows(found) - rows(pseudo).sum(axis=0)
        priors, totals = rows(found)[shares], np.maximum(totals[: self.n_classes], 1e-12)
        prior = people / people.sum() @ priors if n_groups > 1 else priors[0]
        by_group = priors if n_groups > 1 else None
        return Solution(
            self, found[1:size:2], prior, totals, loglik, end, end.point[width:], by_group=by_group
        )


@dataclass(frozen=True, eq=False)
class Solution:
    """A fitted model: a chance of success per group of states, and a share per class."""

    model: Model
    success: Floats
    prior: Floats
    totals: Floats  # the people expected in each class, without pseudo-counts
    loglik: float
    climb: Climb
    coefficients: Floats  # of the model's population, if it has one; group after group
    repeated: bool = True  # no, if several starts were tried and too few found this maximum
    by_group: Floats | None = None  # each group's own shares, of which `prior` is the mean

    @property
    def shares(self) -> Floats:
        """`by_group` where people are in groups, or else `prior`."""
        return self.prior if self.by_group is None else self.by_group

    def refit(
        self,
        model: Model,
        success: Floats,
        weights: Floats | None = None,
        tolerance: float = 1e-5,
    ) -> Solution:
        """Fit a model over the same classes, from `success` and this population."""
        return model.fit(
            self.shares + _LOOSE / model.n_classes,
            success.clip(_LOOSE, 1 - _LOOSE),
            coefficients=self.coefficients,
            weights=weights,
            tolerance=tolerance,
        )

    def on(self, answers: Answers) -> Solution:
        """The same parameters with other people's answers; `loglik` stays that of the fit."""
        old = self.model
        new = Model(answers, old.items, old.states, old.careless, old.monotone, old.population)
        return replace(self, model=new, totals=self.totals * answers.people / old.answers.people)

    @cached_property
    def replicated(self) -> list[Solution]:
        """The fit under each of the answers' replicate weights."""
        replicates, found = self.model.answers.replicates, list[Solution]()
        rows = [] if replicates is None else list(replicates.weights)
        for weights in rows:
            progress.report("Fitting replicates", len(found), len(rows))
            found.append(self.refit(self.model, self.success, weights, _REPLICATED))
        return found

    @property
    def n_iter(self) -> int:
        return self.climb.n_iter

    @property
    def converged(self) -> bool:
        return self.climb.converged

    @cached_property
    def table(self) -> Floats:
        """The chance of success: (items, classes)."""
        return self.success[self.model.groups[:, : self.model.n_classes]]

    @cached_property
    def observed(self) -> Floats:
        """Each state's share of the people who answer with care."""
        shares = self.totals[: len(self.model.states)]
        return shares / shares.sum()

    @property
    def score(self) -> float:
        """The log-likelihood, less BIC's penalty per chance and AIC's per state in use."""
        model, people = self.model, self.model.answers.people
        in_use = np.minimum(self.totals, 1).sum() * min(people / model.n_classes / 2, 1)
        return float(self.loglik - model.n_chances * np.log(people) / 2 - in_use)

    @property
    def parameters(self) -> tuple[Floats, Floats]:
        """The `chance` and `prior` that the model's mixture takes."""
        return self.model.chance(self.success), self.model.pad(self.shares)

    @cached_property
    def softened(self) -> Floats:
        """`success` kept off 0 and 1, so that an answer can be divided out of `support`."""
        return self.success.clip(_SOFT, 1 - _SOFT)

    @cached_property
    def support(self) -> Support:
        """Each pattern's likeliest states."""
        return self.support_without(np.empty(0, np.int64))

    def support_without(self, places: Integers) -> Support:
        """The same, had the model's items at these places not been answered."""
        model = self.model
        chance = model.chance(self.softened)
        chance[2 * places] = chance[2 * places + 1] = 1
        return model.mixture.support(chance, model.pad(self.shares), len(model.states))

"""Haberman's (2008) mean squared errors, and correlations net of error, from sparse answers.

A true variance or covariance is the mean product of one person's centred answers to different
items, over the mean product of those items' standard deviations. So it needs no complete table.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fca_q import thresholds
from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.models.subscores.overlap import Overlap
from fca_q.models.subscores.products import Table, Values, units_of
from fca_q.structure.masks import bits, joined

_RESAMPLES = 48  # a standard error is then known to a tenth of itself
_PARTNERS = 4  # of each attribute, whose correlations get standard errors
_ALIKE = 0.3  # rough correlation below which no merge is in question
_FILLED = 0.2  # share of people by attributes from which dense products are the quicker
_UNMET = 5  # about as much as 20 people who met both attributes, with no covariance
_SHRINK = 1.5  # in items' standard deviations: a score from three items is half believed
_MOST_ANSWERS = 600_000  # unless it takes more to have `_ENOUGH` people for an attribute
_ENOUGH = 2000


class Estimate(NamedTuple):
    """A figure with its standard error. It is NaN where the data do not give it.

    `lasting` is the part of the error that more people would not remove.
    """

    value: float
    error: float
    lasting: float = 0.0

    def above(self, bar: float, z: float) -> bool:
        return self.value - z * self.error > bar

    def below(self, bar: float, z: float) -> bool:
        return self.value + z * self.error < bar


@dataclass(frozen=True)
class Subscore:
    """One attribute's figures.

    `units` counts its items whose answers vary, a set of related ones once. `people` answered any
    of them, `answers` each on average, and `repeated` answered two units or more. `own` and `total`
    are the shares of the attribute's variance that its items and the total score predict.
    `margin` is their difference, whose error is better behaved than their ratio's. `partners`
    holds its correlations with the attributes nearest to it.
    """

    items: int
    units: int
    people: int
    repeated: int
    answers: float
    own: Estimate
    total: Estimate
    margin: Estimate
    accuracy: Estimate
    partners: Mapping[int, Estimate]

    @property
    def added_value(self) -> float:
        """Haberman's ratio, with the total taken to predict at least a hundredth."""
        return self.own.value / max(self.total.value, 0.01)


@dataclass(frozen=True, eq=False)
class Subscores:
    """`columns` holds each attribute's items. `alike` is rough: it is for ranking pairs."""

    columns: tuple[frozenset[int], ...]
    each: tuple[Subscore, ...] = ()
    alike: Floats | None = None


def subscores(
    answers: Answers | None,
    rows: Mapping[int, int],
    n_attributes: int,
    once: Sequence[Sequence[int]] = (),
) -> Subscores:
    """The figures of each attribute, where there are answers.

    `rows` holds masks of attributes by column of `answers`. Each set in `once` shares errors, as
    clones and the steps of an item do.
    """
    held: list[list[int]] = [[] for _ in range(n_attributes)]
    for column, row in rows.items():
        for k in bits(row):
            held[k].append(column)
    columns = tuple(map(frozenset, held))
    if answers is None or not answers.people or not any(held):
        return Subscores(columns)
    units = units_of(answers.n_items, joined(once))
    varied, seen = (answers.counts > 0).sum(axis=1) > 1, answers.counts.sum(axis=1)
    usable = [[column for column in each if varied[column]] for each in held]
    sizes = [len(set(units[each].tolist())) for each in usable]
    if max(sizes) < 2:
        none = Estimate(np.nan, np.nan)
        each = (
            Subscore(len(own), n, int(seen[own].max(initial=0)), 0, 1, none, none, none, none, {})
            for own, n in zip(held, sizes, strict=True)
        )
        return Subscores(columns, tuple(each))
    with np.errstate(all="ignore"):
        return _Moments(answers, usable, units, np.array(sizes)).result(columns)


class _Moments:
    """Arrays of figures are (attributes or pairs, samples): the data first, then resamples."""

    def __init__(
        self, answers: Answers, held: list[list[int]], units: Integers, sizes: Integers
    ) -> None:
        self.units = sizes
        item = np.concatenate(held).astype(np.int64)
        attribute = np.repeat(np.arange(len(held)), [len(each) for each in held])
        shape = answers.n_items, len(held)
        self.shares = Table((1 / np.bincount(item)[item], (item, attribute)), shape)

        seen, scores = answers.counts.sum(axis=1), np.arange(answers.width)
        centred = scores - (answers.counts @ scores / seen.clip(1))[:, None]
        spread = np.sqrt((answers.counts * centred**2).sum(axis=1) / seen.clip(1))
        self.overlap = Overlap.of(self.shares, spread * seen / answers.people)
        self.given = np.bincount(attribute, seen[item], len(held))

        rarest = (self.given / self.units)[self.units > 1].min(initial=np.inf)
        wanted = max(_MOST_ANSWERS / len(answers.cells), _ENOUGH / rarest)
        sample = answers.first(int(np.ceil(min(wanted, 1) * len(answers))))
        self.scale = answers.people / sample.people
        self.x = Values.of(sample, centred, units)
        self.size = Values.of(sample, np.repeat(spread[:, None], answers.width, 1), units)
        drawn = np.random.default_rng(0).poisson(sample.weights, (_RESAMPLES, len(sample)))
        self.weights = np.ascontiguousarray(np.vstack([sample.weights, drawn]).T)

        self.lengths = Table(self.size.whole @ self.shares)
        self.lengths.sort_indices()
        self.scores = Table(self.x.whole @ self.shares)
        self.who, self.which = self.lengths.tocoo().coords
        self.filled = _FILLED * len(sample) * len(held) <= self.lengths.nnz
        self.shrink = self._table(1 / (self.lengths.data + _SHRINK))

    def _table(self, values: Floats) -> Table:
        return Table((values, self.lengths.indices, self.lengths.indptr), self.lengths.shape)

    def _entries(self, table: Table) -> Floats:
        """One value for each person and attribute that they met."""
        if self.filled:
            return table.toarray()[self.who, self.which]
        table.sort_indices()
        return table[self.who, self.which]

    def _sum(self, values: Floats) -> Floats:
        """Over the people, for each attribute and sample."""
        if not self.filled:
            return self._table(values).T @ self.weights
        return self._table(values).toarray().T @ self.weights

    def result(self, columns: tuple[frozenset[int], ...]) -> Subscores:
        variance, repeated, figures = self._predictions()
        alike = self._alike(variance[:, 0])
        partners = self._partners(alike, variance)
        people = self._sum(np.ones(len(self.who)))[:, 0] * self.scale
        each = tuple(
            Subscore(
                len(columns[k]),
                int(self.units[k]),
                round(people[k]),
                round(repeated[k] * self.scale),
                float(self.given[k] / max(people[k], 1)),
                own,
                total,
                margin,
                accuracy,
                partners[k],
            )
            for k, (own, total, margin, accuracy) in enumerate(zip(*figures, strict=True))
        )
        return Subscores(columns, each, alike)

    def _parts(self, values: Values, scores: Table) -> tuple[Floats, ...]:
        """The own score and the total; then products of different units, own and other."""
        ones = Table(self.shares.sum(axis=1)[:, None])
        own, total = self._entries(scores), (values.whole @ ones.toarray())[self.who, 0]
        squared = own**2 - self._entries(values.within(self.shares, self.shares))
        crossed = own * total - self._entries(values.with_total(self.shares, ones))
        whole = total**2 - values.within(ones, ones).toarray()[self.who, 0]
        return own, total, squared, crossed - squared, whole

    def _predictions(self) -> tuple[Floats, Floats, list[list[Estimate]]]:
        """True variances, people with two units, and the four estimates of a `Subscore`."""
        own, total, squared, crossed, whole = self._parts(self.x, self.scores)
        length, full, pairs, cross_pairs, all_pairs = self._parts(self.size, self.lengths)
        v, u, add = self.shrink.data, 1 / (full + _SHRINK), self._sum
        people, repeated = add(np.ones(len(v))), add((pairs > 1e-9).astype(float))

        variance = np.where(repeated > 0, add(v * v * squared) / add(v * v * pairs), np.nan)
        others = add(v * u * cross_pairs)
        covariance = np.where(others > 1e-9, add(v * u * crossed) / others, 0)
        positive = variance.clip(1e-6)
        with_own = add(v * length) / people * positive
        with_total = (add(u * length) * positive + add(u * (full - length)) * covariance) / people

        first, second = add(v * own) / people, add(u * total) / people
        own_spread = np.sqrt(add((v * own) ** 2) / people - first**2)
        total_spread = np.sqrt(add((u * total) ** 2) / people - second**2)
        both = (add(v * u * own * total) / people - first * second) / own_spread / total_spread

        true_total = add(u * u * whole) / add(u * u * all_pairs)
        true_both = add(v * u * (squared + crossed)) / add(v * u * (pairs + cross_pairs))
        pure_own, pure_total = self.overlap.purity(true_both / np.sqrt(positive * true_total))
        ceiling = (np.sqrt(true_total.clip(0)) * add(u * full) / people / total_spread).clip(0, 1)

        def figures(own_factor: Floats | int, total_factor: Floats | int) -> tuple[Floats, ...]:
            by_own = (own_factor * with_own / np.sqrt(positive) / own_spread).clip(0, 1)
            by_total = total_factor * with_total / np.sqrt(positive) / total_spread
            by_total = np.minimum(np.abs(by_total), np.maximum(ceiling, by_own))
            accuracy = _accuracy(by_own, by_total, np.abs(both))
            return by_own**2, by_total**2, by_own**2 - by_total**2, accuracy

        found = map(_estimates, figures(pure_own, pure_total), figures(1, 1))
        return variance, repeated[:, 0], list(found)

    def _squared(self, table: Table) -> Floats:
        """(attributes, attributes): the sums of products over the people."""
        if self.filled:
            return (dense := table.toarray()).T @ (dense * self.weights[:, :1])
        return (table.T @ (table * self.weights[:, :1])).toarray()

    def _alike(self, variance: Floats) -> Floats:
        """Correlations of true scores, shrunk where few people met both or they share items."""
        scores, lengths = self.scores * self.shrink, self.lengths * self.shrink
        together = self._squared(lengths)
        covariance = self._squared(scores) / (together + _UNMET)
        typical = np.median(variance[variance > 0]) if (variance > 0).any() else 1.0
        spread = np.sqrt(np.where(variance > 0, variance, typical).clip(typical / 4))
        shared = (self.shares.T @ self.shares).toarray()
        sizes = np.sqrt(shared.diagonal()).clip(1e-9)
        return covariance / np.outer(spread, spread) * (1 - shared / np.outer(sizes, sizes)) ** 2

    def _pairs(self, alike: Floats, known: NDArray[np.bool_]) -> Integers:
        """(2, pairs): each attribute with those most alike, and those most often on its items."""
        pairs = set()
        for nearness, least in ((alike, _ALIKE), (self.overlap.mixes[:-1], 0.02)):
            nearness = np.nan_to_num(nearness) * known * (1 - np.eye(len(known)))
            for a, near in enumerate(np.argsort(-nearness, kind="stable")[:, :_PARTNERS].tolist()):
                pairs |= {(min(a, b), max(a, b)) for b in near if nearness[a, b] > least}
        return np.array(sorted(pairs), np.int64).reshape(-1, 2).T

    def _products(self, values: Values, scores: Table, a: Integers, b: Integers) -> Table | Floats:
        """(patterns, pairs): the products of different units of two attributes, shrunk."""
        within, shrink = values.within(self.shares[:, a], self.shares[:, b]), self.shrink
        if self.filled:
            within, scores, shrink = within.toarray(), scores.toarray(), shrink.toarray()
        return (scores[:, a] * scores[:, b] - within) * shrink[:, a] * shrink[:, b]

    def _partners(self, alike: Floats, variance: Floats) -> list[dict[int, Estimate]]:
        """An attribute of one unit is taken to have the true variance of its partner."""
        found: list[dict[int, Estimate]] = [{} for _ in alike]
        known = np.isfinite(variance[:, 0])
        a, b = self._pairs(alike, known)
        if not len(a):
            return found
        products, sizes = (
            self._products(values, sums, a, b)
            for values, sums in ((self.x, self.scores), (self.size, self.lengths))
        )
        covariance = (products.T @ self.weights) / (sizes.T @ self.weights)
        met = (sizes > 1e-9).T @ self.weights[:, 0] >= thresholds.SUBSCORE_PEOPLE
        variance = _consistent(variance, covariance[met], a[met], b[met])
        first = np.where(known[a, None], variance[a], variance[b]).clip(1e-6)
        second = np.where(known[b, None], variance[b], variance[a]).clip(1e-6)
        gross = covariance / np.sqrt(first * second)
        estimates = _estimates(self.overlap.net(gross, a, b), gross)
        for k, other, estimate, enough in zip(a.tolist(), b.tolist(), estimates, met, strict=True):
            if enough and np.isfinite(estimate).all():
                found[k][other] = found[other][k] = estimate
        return found


def _consistent(variance: Floats, covariance: Floats, a: Integers, b: Integers) -> Floats:
    """Raise the lesser variance of a pair that would surely correlate above 1.

    Two or three items that happen to share little would else seem the same as everything.
    """
    lesser, greater = np.where(variance[a, 0] < variance[b, 0], [a, b], [b, a])
    sure = (covariance[:, 0] - covariance[:, 1:].std(axis=1)).clip(0)
    needed = np.nan_to_num(np.minimum(sure**2 / variance[greater, 0], variance[greater, 0]))
    least = np.zeros(len(variance))
    np.maximum.at(least, lesser, needed)
    return variance + (least - variance[:, 0]).clip(0)[:, None]


def _accuracy(own: Floats, total: Floats, both: Floats) -> Floats:
    """The share of people put on their true side of the median by two scores (Sheppard).

    The scores correlate with a normal trait at `own` and `total`, and with each other at `both`.
    """
    gain = (total - both * own).clip(0) ** 2 / (1 - both**2).clip(0.02)
    return 0.5 + np.arcsin(np.sqrt((own**2 + gain).clip(0, 1))) / np.pi


def _estimates(samples: Floats, gross: Floats) -> list[Estimate]:
    """`gross` makes no allowance for overlap. The allowance is itself uncertain."""
    allowance = thresholds.OVERLAP_DOUBT * (samples[:, 0] - gross[:, 0])
    errors = np.hypot(samples[:, 1:].std(axis=1, ddof=1), allowance)
    return list(map(Estimate, samples[:, 0].tolist(), errors.tolist(), np.abs(allowance).tolist()))

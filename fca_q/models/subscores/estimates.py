"""Haberman's (2008) mean squared errors, and correlations net of error, from sparse answers.

A true variance or covariance is the mean product of one person's centred answers to different
items, over the mean product of those items' standard deviations. So it needs no complete table.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.models.subscores.overlap import Overlap
from fca_q.models.subscores.products import Table, Values, units_of
from fca_q.structure.masks import bits, joined

_RESAMPLES = 48  # a standard error is then known to a tenth of itself
_PARTNERS = 4  # of each attribute, whose correlations get standard errors
_SHRINK = 1.5  # in items' standard deviations: a score from three items is half believed
_MOST_ANSWERS = 600_000  # unless it takes more to have `_ENOUGH` people for an attribute
_ENOUGH = 1000


class Estimate(NamedTuple):
    """A figure with its standard error. It is NaN where the data do not give it."""

    value: float
    error: float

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
    `partners` holds its correlations with the attributes nearest to it.
    """

    items: int
    units: int
    people: int
    repeated: int
    answers: float
    own: Estimate
    total: Estimate
    added_value: Estimate
    accuracy: Estimate
    partners: Mapping[int, Estimate]


@dataclass(frozen=True, eq=False)
class Subscores:
    """`columns` holds each attribute's items. `alike` is rough: it is for ranking pairs."""

    columns: tuple[frozenset[int], ...]
    people: int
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
        return Subscores(columns, 0)
    with np.errstate(all="ignore"):
        return _Moments(answers, held, units_of(answers.n_items, joined(once))).result(columns)


class _Moments:
    """Arrays of figures are (attributes or pairs, samples): the data first, then resamples."""

    def __init__(self, answers: Answers, held: list[list[int]], units: Integers) -> None:
        self.people = round(answers.people)
        item = np.concatenate(held).astype(np.int64)
        attribute = np.repeat(np.arange(len(held)), [len(each) for each in held])
        varied = (answers.counts > 0).sum(axis=1)[item] > 1
        item, attribute = item[varied], attribute[varied]
        shape = answers.n_items, len(held)
        self.shares = Table((1 / np.bincount(item)[item], (item, attribute)), shape)
        distinct = np.unique(units[item] * len(held) + attribute)
        self.units = np.bincount(distinct % len(held), minlength=len(held))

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
        self.shrink = self._table(1 / (self.lengths.data + _SHRINK))

    def _table(self, values: Floats) -> Table:
        return Table((values, self.lengths.indices, self.lengths.indptr), self.lengths.shape)

    def _entries(self, table: Table) -> Floats:
        """One value for each person and attribute that they met."""
        if not len(self.who):
            return np.zeros(0)
        table.sort_indices()
        return table[self.who, self.which]

    def _sum(self, values: Floats) -> Floats:
        return self._table(values).T @ self.weights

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
                ratio,
                accuracy,
                partners[k],
            )
            for k, (own, total, ratio, accuracy) in enumerate(
                zip(*map(_estimates, figures), strict=True)
            )
        )
        return Subscores(columns, self.people, each, alike)

    def _parts(self, values: Values, scores: Table) -> tuple[Floats, ...]:
        """The own score and the total; then products of different units, own and other."""
        ones = Table(self.shares.sum(axis=1)[:, None])
        own, total = self._entries(scores), (values.whole @ ones.toarray())[self.who, 0]
        squared = own**2 - self._entries(values.within(self.shares, self.shares))
        crossed = own * total - self._entries(values.with_total(self.shares, ones))
        whole = total**2 - values.within(ones, ones).toarray()[self.who, 0]
        return own, total, squared, crossed - squared, whole

    def _predictions(self) -> tuple[Floats, Floats, tuple[Floats, ...]]:
        """True variances, people with two units, and the four estimates of a `Subscore`."""
        own, total, squared, crossed, whole = self._parts(self.x, self.scores)
        length, full, pairs, cross_pairs, all_pairs = self._parts(self.size, self.lengths)
        v, u, add = self.shrink.data, 1 / (full + _SHRINK), self._sum
        people, repeated = add(np.ones(len(v))), add(1.0 * (pairs > 1e-9))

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
        by_own = (pure_own * with_own / np.sqrt(positive) / own_spread).clip(0, 1)
        by_total = (pure_total * with_total / np.sqrt(positive) / total_spread).clip(-1, 1)
        gain = (by_total - both * by_own) ** 2 / (1 - both**2).clip(0.02)
        accuracy = accuracy_of((by_own**2 + gain).clip(0, 1))
        ratio = by_own**2 / (by_total**2).clip(0.01)
        return variance, repeated[:, 0], (by_own**2, by_total**2, ratio, accuracy)

    def _alike(self, variance: Floats) -> Floats:
        """Correlations of true scores, shrunk where few people met both, less what overlap gives."""
        scores, lengths = self.scores * self.shrink, self.lengths * self.shrink
        weights = self.weights[:, :1]
        together = (lengths.T @ (lengths * weights)).toarray()
        covariance = (scores.T @ (scores * weights)).toarray() / (together + 5)
        typical = np.median(variance[variance > 0]) if (variance > 0).any() else 1.0
        spread = np.sqrt(np.where(variance > 0, variance, typical).clip(typical / 4))
        shared = (self.shares.T @ self.shares).toarray()
        sizes = np.sqrt(shared.diagonal()).clip(1e-9)
        return covariance / np.outer(spread, spread) * (1 - shared / np.outer(sizes, sizes)) ** 2

    def _partners(self, alike: Floats, variance: Floats) -> list[dict[int, Estimate]]:
        """An attribute of one unit is taken to have the true variance of its partner."""
        found: list[dict[int, Estimate]] = [{} for _ in alike]
        known = np.isfinite(variance[:, 0])
        nearest = np.argsort(-alike * known, axis=1, kind="stable")[:, :_PARTNERS].tolist()
        pairs = {
            (min(a, b), max(a, b))
            for a, near in enumerate(nearest)
            for b in near
            if a != b and known[b] and alike[a, b] > 0.3
        }
        if not pairs:
            return found
        a, b = np.array(sorted(pairs)).T
        shrink = self.shrink[:, a] * self.shrink[:, b]
        products, sizes = (
            (
                (sums[:, a] * sums[:, b] - values.within(self.shares[:, a], self.shares[:, b]))
                * shrink
            ).T
            @ self.weights
            for values, sums in ((self.x, self.scores), (self.size, self.lengths))
        )
        first = np.where(known[a, None], variance[a], variance[b]).clip(1e-6)
        second = np.where(known[b, None], variance[b], variance[a]).clip(1e-6)
        correlation = self.overlap.net(products / sizes / np.sqrt(first * second), a, b)
        for k, other, estimate in zip(a.tolist(), b.tolist(), _estimates(correlation), strict=True):
            if np.isfinite(estimate).all():
                found[k][other] = found[other][k] = estimate
        return found


def accuracy_of(reliability: Floats) -> Floats:
    """The share of people on their true side of the median, for a normal trait (Sheppard)."""
    return 0.5 + np.arcsin(np.sqrt(reliability)) / np.pi


def _estimates(samples: Floats) -> list[Estimate]:
    errors = samples[:, 1:].std(axis=1, ddof=1)
    return list(map(Estimate, samples[:, 0].tolist(), errors.tolist()))

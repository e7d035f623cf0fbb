"""Allowing for items that need several attributes, which make scores alike by themselves.

An item is taken to measure the mean of its attributes. Where all attributes correlate at `rho`,
the true scores of two scales then covary as rho + (1 - rho) * their overlap.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from fca_q.latent.answers import Floats, Integers
from fca_q.models.subscores.products import Table

_DISTINCT = 0.02  # overlap by which two scales must differ for the division to mean anything


@dataclass(frozen=True, eq=False)
class Overlap:
    """Of the attributes' scales and, last, the total's.

    `mixes` is (scales, attributes): what each scale measures. `sums` over `pairs` is the mean
    overlap of two different items of two scales.
    """

    mixes: Floats
    sums: Floats
    pairs: Floats

    @classmethod
    def of(cls, shares: Table, weights: Floats) -> Self:
        """`shares` is (items, attributes), and `weights` says how much each item counts."""
        total = Table(shares.sum(axis=1)[:, None])
        scales = Table(sparse.hstack([shares, total]) * weights[:, None])
        mixes, sizes = scales.T @ shares, scales.sum(axis=0)
        alone = scales.T @ (scales * shares.power(2).sum(axis=1)[:, None])
        pairs = np.outer(sizes, sizes) - (scales.T @ scales).toarray()
        sums = (mixes @ mixes.T - alone).toarray()
        return cls(mixes.toarray() / sizes.clip(1e-12)[:, None], sums, pairs)

    def between(self, first: Integers, second: Integers) -> Floats:
        """Of pairs of scales, as a column. One item overlaps with itself."""
        pairs = self.pairs[first, second]
        whole = (self.mixes[first] * self.mixes[second]).sum(axis=1)
        return np.where(pairs > 1e-9, self.sums[first, second] / pairs, whole)[:, None]

    def net(self, correlation: Floats, a: Integers, b: Integers) -> Floats:
        """What pairs of attributes correlate at, if their scales' true scores do at `correlation`.

        A first answer takes all attributes to correlate alike. The second gives the others on a
        pair's items what the first found for them.
        """
        own_a, own_b, shared = self.between(a, a), self.between(b, b), self.between(a, b)
        own = np.sqrt(own_a * own_b)
        gap = np.where(own - shared > _DISTINCT, own - shared, np.nan)
        first = 1 - (1 - correlation) / (gap + (1 - own) * (1 - correlation).clip(0))
        aa, ab, ba, bb = (self.mixes[x, y][:, None] for x in (a, b) for y in (a, b))
        rho = self._background(np.nan_to_num(first[:, 0], nan=1).clip(0, 1), a, b)[:, None]
        slope = aa * bb + ab * ba - 2 * np.sqrt(aa * ab * ba * bb) * correlation.clip(0, 1)
        found = first.clip(0, 1)
        for _ in range(6):
            more = found.clip(0, 1) - rho
            spread = np.sqrt(
                (_at(rho, own_a) + 2 * more * aa * ab) * (_at(rho, own_b) + 2 * more * ba * bb)
            )
            short = correlation * spread - _at(rho, shared) - more * (aa * bb + ab * ba)
            found = rho + more + short / slope.clip(_DISTINCT)
        return found

    def _background(self, found: Floats, a: Integers, b: Integers) -> Floats:
        """For each pair, its mean correlation with the other attributes that its items need."""
        size = len(self.mixes)
        ab, ba = self.mixes[a, b], self.mixes[b, a]

        def others(values: Floats) -> Floats:
            sums = np.bincount(a, ab * values, size) + np.bincount(b, ba * values, size)
            return sums[a] + sums[b] - (ab + ba) * values

        weight = others(np.ones(len(a)))
        return np.where(weight > 1e-9, others(found) / weight, found)

    def purity(self, with_total: Floats) -> tuple[Floats, Floats]:
        """What turns a correlation with a scale's true score into one with its attribute.

        The first factor is for the scale's own score and the second for the total. `with_total` is
        the correlation of each scale's true score with the total's.
        """
        each = np.arange(len(self.mixes) - 1)
        total = np.full_like(each, len(each))
        own, shared = self.between(each, each), self.between(each, total)
        whole = self.between(total, total)
        low, high = np.zeros_like(with_total), np.ones_like(with_total)
        for _ in range(10):
            rho = (low + high) / 2
            implied = _at(rho, shared) / np.sqrt(_at(rho, own) * _at(rho, whole))
            low, high = np.where(implied < with_total, [rho, high], [low, rho])
        own, shared = (self.mixes[:-1] ** 2).sum(axis=1), self.mixes[:-1] @ self.mixes[-1]
        spread = np.sqrt(_at(rho, own[:, None]))
        return (
            _at(rho, self.mixes.diagonal()[:, None]) / spread,
            _at(rho, self.mixes[-1][:, None]) * spread / _at(rho, shared[:, None]),
        )


def _at(rho: Floats, overlap: Floats) -> Floats:
    return rho + (1 - rho) * overlap

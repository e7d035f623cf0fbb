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
        return cls(mixes.toarray() / sizes[:, None], (mixes @ mixes.T - alone).toarray(), pairs)

    def between(self, first: Integers, second: Integers) -> Floats:
        """Of pairs of scales, as a column. One item overlaps with itself."""
        pairs = self.pairs[first, second]
        whole = (self.mixes[first] * self.mixes[second]).sum(axis=1)
        return np.where(pairs > 1e-9, self.sums[first, second] / pairs, whole)[:, None]

    def net(self, correlation: Floats, first: Integers, second: Integers) -> Floats:
        """What attributes correlate at, if the true scores of their scales do at `correlation`."""
        own = np.sqrt(self.between(first, first) * self.between(second, second))
        shared = self.between(first, second)
        gap = np.where(own - shared > _DISTINCT, own - shared, np.nan)
        return 1 - (1 - correlation) / (gap + (1 - own) * (1 - correlation).clip(0))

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

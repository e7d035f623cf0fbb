"""The probability of each of the expert's rows, from the pooled sources and the expert's word."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fca_q import thresholds
from fca_q.latent.answers import Floats, Integers
from fca_q.tagging.pooling.pool import Pool
from fca_q.tagging.pooling.tags import Kind, PooledTags
from fca_q.tagging.sources.evidence import RowTable

# Neither the share of the expert's rows that are wrong is known, nor the power that calibrates the
# pool's odds. Each has a grid, with a normal prior on its logarithm.
_SPREAD = np.linspace(-2.5, 2.5, 11)
_SLIPS, _POWERS = thresholds.WRONG_ROWS * np.exp(0.7 * _SPREAD), np.exp(0.3 * _SPREAD)
_PRIOR = -(_SPREAD[:, None] ** 2 + _SPREAD**2) / 2
_NEAR_MISSES = 0.3  # of an expert's errors are one attribute off, where rows have several
_MISLEADING = 0.8  # a row with a lower probability is no evidence for the others
_FEW = 0.01  # of the rows: leaving out fewer moves nothing
_SMALL = 1000  # items, up to which a second pass, for rows that the first ones hid, is cheap


@dataclass(frozen=True, eq=False)
class Written:
    """For the expert's items in `columns`: the `chance` that the row is right, and the likeliest
    `other` row of the `pool`'s table, with its `other_chance`. A share `wrong` of all are wrong."""

    pool: Pool
    columns: Integers
    chance: Floats
    other: Integers
    other_chance: Floats
    wrong: float

    @classmethod
    def of(cls, pooled: PooledTags) -> Self:
        """A wrong row misleads its neighbours, so the doubted ones are then left out as evidence.

        Near copies do count for one another here, as an expert should give them the same row.
        """
        sources = pooled.sources
        kind: Kind = tuple(pooled.names), bool(sources.near_copies)
        columns, left_out = pooled.pool(kind).known, set[int]()
        rows, labels = [sources.bank.rows[c] for c in columns.tolist()], sources.labels(False)
        found = cls._weighed(pooled.pool(kind), columns, rows)
        for _ in range(2 if len(columns) <= _SMALL else 1):
            worst_last = np.argsort(-found.chance, kind="stable")
            doubted = columns[worst_last[found.chance[worst_last] < _MISLEADING]].tolist()
            once = set({labels[column]: column for column in doubted}.values())
            if once == left_out or not _FEW < len(once) / len(columns) < 0.5:
                break
            left_out = once
            rest = replace(pooled, sources=sources.without(once), _pools={})
            found = cls._weighed(rest.pool(kind), columns, rows)
        return found

    @classmethod
    def _weighed(cls, pool: Pool, columns: Integers, rows: list[int]) -> Self:
        own, candidates = pool.table.numbers(rows), pool.rows[columns]
        written, rivals = _chances(pool, columns, own)
        slips = _slips(pool.table, own, candidates)
        powers = _POWERS * _sharpness(written, (rivals * slips).sum(axis=1))
        for_, against, total = np.empty((3, len(powers), len(own)))
        for at, power in enumerate(powers):
            powered = rivals**power
            for_[at], against[at] = written**power + 1e-300, (powered * slips).sum(axis=1)
            total[at] = for_[at] + powered.sum(axis=1)
        # A pool that often misses is not believed beyond what so many rows could have shown.
        odd = (~pool.came_back).sum() / max(len(pool.came_back), 1) / len(own)
        right = (1 - _SLIPS[:, None, None]) * (for_ + odd * against)
        either = right + _SLIPS[:, None, None] * against
        loglik = _PRIOR + np.log(either / total).sum(axis=2)
        shares = np.exp(loglik - loglik.max())
        shares /= shares.sum()
        chance = np.tensordot(shares, right / either)
        others = rivals ** (shares.sum(axis=0) @ powers) * slips
        best = np.arange(len(own)), others[:, :-1].argmax(axis=1)
        share = others[best] / (others.sum(axis=1) + 1e-300)
        other = np.where(share > 0, candidates[best], -1)
        return cls(pool, columns, chance, other, (1 - chance) * share, shares.sum(axis=1) @ _SLIPS)


def _chances(pool: Pool, columns: Integers, own: Integers) -> tuple[Floats, Floats]:
    """Without the expert's word: of each item's `own` row; and of its candidates, then the rest."""
    asked = np.full(len(pool.rows), -1)
    asked[columns] = own
    chances, same = pool.chances[columns], pool.rows[columns] == own[:, None]
    rest = (1 - chances.sum(axis=1)).clip(1e-12)
    apart = np.exp(pool.odds_against_best(asked)[columns].clip(max=0)) * chances[:, 0]
    apart = rest * apart / (rest + apart) * ~same.any(axis=1)
    return (chances * same).sum(axis=1) + apart, np.column_stack([chances * ~same, rest - apart])


def _slips(table: RowTable, own: Integers, candidates: Integers) -> Floats:
    """Were each candidate the true row (and last, another), that an expert who errs writes `own`.

    A wrong row is like the expert's other rows, or one attribute away from the true one.
    """
    uses, marks = np.bincount(own, minlength=len(table.masks) + 1), table.entries[own].toarray()
    needed = (marks.sum(axis=0) - marks + 0.5) / (len(own) + 1)
    fresh, novelty = np.where(marks, needed, 1 - needed).prod(axis=1), (uses == 1).sum() + 1
    common = (uses[own] - 1 + novelty * fresh) / (len(own) - 1 + novelty)
    swapped = common[:, None] / (1 - uses[candidates] / (len(own) + novelty))
    apart = (
        table.sizes(candidates) + table.sizes(own)[:, None] - 2 * table.totals(marks, candidates)
    )
    near = _NEAR_MISSES * min(2 * np.mean(table.sizes(own) > 1) + 0.1, 1)
    return np.column_stack([(1 - near) * swapped + near * (apart == 1) / marks.shape[1], common])


def _sharpness(for_: Floats, against: Floats) -> float:
    """The power that the odds need, judged by their spread as a linear discriminant would.

    Where every row comes back, a regression cannot tell how sure to be, and stays too modest.
    Calibrated log odds that are normal have a mean of half their variance.
    """
    margin = np.log(for_ + 1e-12) - np.log(against + 1e-12)
    sound = 1 / (1 + thresholds.WRONG_ROWS * np.exp(-margin))
    mean = np.average(margin, weights=sound)
    variance = 2 * np.average((margin - mean).clip(max=0) ** 2, weights=sound)
    return float(np.clip(2 * mean / (variance + 0.5), 1, 4))

"""The expert's items that share something across their rows, found with no diagnostic model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray

from fca_q import thresholds
from fca_q.latent.answers import Floats
from fca_q.tagging.groups.causes import Group, merged, with_cause
from fca_q.tagging.groups.pairs import Pairs, telling
from fca_q.tagging.sources.gathering import RESIDUALS, Sources
from fca_q.threads import scipy_linalg

Marks = NDArray[np.bool_]

_MOST = 400  # items compared, those with the most answers
_COMPONENTS, _CIRCLES, _ROUNDS = 3, 12, 4


def overlooked(sources: Sources) -> list[Group]:
    """Groups whose answers correlate beyond what their rows explain, the clearest first.

    Items of one attribute always have topics among them, so a group must cut across attributes.
    Where wording tells attributes apart, it must bear the group out.
    """
    if RESIDUALS not in sources.similarities:
        return []
    bank, table = sources.bank, sources.table
    seen = bank.answers.counts.sum(axis=1) * bank.varied
    expert = table.expert[seen[table.expert] >= thresholds.PAIR_PEOPLE]
    columns = np.sort(expert[np.argsort(-seen[expert], kind="stable")[:_MOST]])
    if len(columns) < thresholds.GROUP:
        return []
    entries = table.entries[table.of_item[columns]].toarray()
    answers, found = _Left(Pairs.of(sources, RESIDUALS, columns), entries), []
    if not answers.pairs.weights.any():
        return []
    for members in np.unique([answers.settled(start) for start in answers.starts()], axis=0):
        if (
            members.sum() >= thresholds.GROUP_ACROSS
            and entries[members].mean(axis=0).max() <= thresholds.ACROSS
            and (clear := answers.contrast(members)) >= thresholds.BEYOND_NOISE
            and answers.like_an_attribute(members)
            and all(
                _Left(Pairs.of(sources, name, columns), entries).like_an_attribute(members)
                for name in telling(sources)[1:]
            )
            and with_cause(columns[members].tolist(), sources).cause != "copies"
        ):
            found.append((clear, columns[members].tolist()))
    return merged([Group(members, "unclear") for _, members in sorted(found, reverse=True)])


@dataclass(frozen=True, eq=False)
class _Left:
    """What `pairs` share beyond the best fit from the `entries` of their two rows."""

    pairs: Pairs
    entries: Floats

    @cached_property
    def _basis(self) -> Floats:
        return scipy_linalg().orth(np.column_stack([self.entries, np.ones(len(self.entries))]))

    @cached_property
    def _values(self) -> Floats:
        return self.pairs.steadied()

    def _fitted(self, known: Marks) -> Floats:
        """From the `known` pairs; the others take the fitted value in turn."""
        fitted = np.zeros(known.shape)
        for _ in range(_ROUNDS):
            filled = np.where(known, self._values, fitted)
            fitted = self._basis @ (self._basis.T @ filled @ self._basis) @ self._basis.T
        return fitted

    @cached_property
    def _left(self) -> Floats:
        return (self._values - self._fitted(self.pairs.weights > 0)) * (self.pairs.weights > 0)

    def starts(self) -> list[Marks]:
        """The items at either end of the leading components, and the closest circles of three."""
        size = len(self._left)
        vectors = scipy_linalg().eigh(
            self._left, subset_by_index=[max(size - _COMPONENTS, 0), size - 1]
        )[1]
        ends = [end > end.max() / 2 for vector in vectors.T for end in (vector, -vector)]
        nearest = np.argsort(-self._left, kind="stable")[:, : thresholds.GROUP - 1]
        closeness = np.take_along_axis(self._left, nearest, 1).min(axis=1)
        centres = np.argsort(-closeness, kind="stable")[:_CIRCLES]
        return [*ends, *(np.isin(np.arange(size), [c, *nearest[c]]) for c in centres)]

    def settled(self, members: Marks) -> Marks:
        """The items that share half as much with a group as its members do, or more."""
        known = self.pairs.weights > 0
        for _ in range(_ROUNDS):
            if members.sum() < 2:
                break
            closeness = self._left @ members / np.maximum(known[:, members].sum(axis=1), 1)
            members = closeness > max(closeness[members].mean() / 2, 0)
        return members

    def contrast(self, members: Marks) -> float:
        """How far a group stands out, over what noise gives the best group of its size."""
        size, count, inside = len(members), members.sum(), np.ix_(members, members)
        weights = self.pairs.weights[inside]
        z = (self._left[inside] * weights).sum() / np.sqrt(2 * weights.sum() + 1e-9)
        groups = (
            scipy.special.gammaln(size + 1)
            - scipy.special.gammaln(count + 1)
            - scipy.special.gammaln(size - count + 1)
        )
        return float(z / np.sqrt(2 * groups + 1))

    def like_an_attribute(self, members: Marks) -> bool:
        """Whether a group shares a fair part of what it shares with its attributes' other items."""
        compared, inside = self.pairs.weights > 0, np.outer(members, members)
        akin = self.entries @ self.entries.T > 0
        listed, across = compared & akin & ~inside & members, compared & ~akin & inside
        if not (listed.any() and across.any()):
            return False
        left = (self._values - self._fitted(compared & ~inside))[across].mean()
        # Two attributes' own items are left with something too, but do not go together as it is.
        return bool(
            left > thresholds.LIKE_LISTED * max(self._values[listed].mean(), 0)
            and self._values[across].mean() > left / 2
        )

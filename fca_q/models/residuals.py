"""What pairs of items share beyond a fitted model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from _fca_q import patterns
from numpy.typing import NDArray

from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.models.em import Solution

_SHARED = 0.2
_ALIKE = 0.75
_FEWEST = 30  # people who answered both items of a pair


@dataclass(frozen=True, eq=False)
class Residuals:
    """Residual correlations and their z-scores, (items, items); 0 for a pair that few saw."""

    columns: Integers
    correlation: Floats
    z: Floats
    people: Floats  # who answered both items of each pair tested

    @property
    def critical(self) -> float:
        """The z-score that is significant at 0.05, with Bonferroni's correction."""
        return -NormalDist().inv_cdf(0.05 / max(len(self.people), 1))

    @property
    def significant(self) -> NDArray[np.bool_]:
        """The pairs that correlate positively."""
        return self.z > self.critical

    @property
    def strong(self) -> NDArray[np.bool_]:
        """The significant pairs that correlate enough to share a cause."""
        return self.significant & (self.correlation > _SHARED)

    def groups(self, links: NDArray[np.bool_], fewest: int) -> list[list[int]]:
        """The columns in each connected set of at least `fewest` linked items."""
        left, found = set(np.flatnonzero(links.any(axis=1)).tolist()), []
        while left:
            group = [min(left)]
            left.remove(group[0])
            for member in group:
                joined = left.intersection(np.flatnonzero(links[member]).tolist())
                left -= joined
                group.extend(joined)
            if len(group) >= fewest:
                found.append(sorted(self.columns[group].tolist()))
        return found


def correlate(
    answers: Answers,
    predicted: Floats,
    columns: Sequence[int] | Integers,
    excused: Sequence[Sequence[int]] = (),
) -> Residuals:
    """Correlate answers minus their predictions, except within each `excused` set of columns."""
    columns = np.asarray(columns, np.int64)
    place = np.full(answers.n_items, -1, np.int32)
    place[columns] = np.arange(len(columns))
    residual = ((answers.cells & 1) - predicted).astype(np.float32)
    cross, squares, spread, both = patterns.pair_sums(
        answers.starts, place[answers.cells >> 1], residual, answers.weights, len(columns)
    )
    tested = both >= _FEWEST
    np.fill_diagonal(tested, False)
    tested &= ~_in_sequence(answers, columns, place, both)
    for group in excused:
        inside = place[list(group)]
        tested[np.ix_(inside[inside >= 0], inside[inside >= 0])] = False
    correlation = tested * cross / np.sqrt(spread * spread.T + 1e-12)
    return Residuals(
        columns, correlation, tested * cross / np.sqrt(squares + 1e-12), both[np.triu(tested)]
    )


def _in_sequence(
    answers: Answers, columns: Integers, place: NDArray[np.int32], both: Floats
) -> NDArray[np.bool_]:
    """The pairs in which one item was answered only after a success on the other.

    Two steps of an item are such a pair. The earlier does not vary, so they have no correlation.
    """
    counts = answers.counts[columns]
    found = (both >= _FEWEST) & (both == counts.sum(axis=1)) & (both <= counts[:, 1:])
    np.fill_diagonal(found, False)
    if found.any():
        items, scores = place[answers.cells >> 1], (answers.cells & 1).astype(np.float32)
        sums = patterns.pair_sums(answers.starts, items, scores, answers.weights, len(columns))
        found &= sums[2] == both
    return found | found.T


def residuals(
    fit: Solution, columns: Sequence[int], excused: Sequence[Sequence[int]] = ()
) -> Residuals:
    """Residual correlations under a diagnostic model; items outside it are taken as constant."""
    answers = fit.model.answers
    predicted = fit.model.mixture.averages(
        *fit.parameters, fit.table.repeat(2, axis=0), _means(answers)
    )
    return correlate(answers, predicted, columns, excused)


def lookalikes(answers: Answers, columns: Integers) -> list[list[int]]:
    """Groups of three or more items whose answers agree nearly throughout."""
    plain = correlate(answers, _means(answers)[answers.cells >> 1], columns)
    return plain.groups(plain.correlation > _ALIKE, 3)


def _means(answers: Answers) -> Floats:
    return answers.counts[:, 1] / np.maximum(answers.counts.sum(axis=1), 1)

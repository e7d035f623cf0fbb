"""What pairs of items share beyond a fitted model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

import numpy as np
from _fca_q import neighbours as kernel
from numpy.typing import NDArray

from fca_q import thresholds
from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.latent.similarity import Similarity, by_item
from fca_q.models.em import Solution
from fca_q.structure.masks import joined

_POWER_STEPS = 40
_PARTNERS = 16  # for each item: enough to connect any group, while the pairs grow as the items do


@dataclass(frozen=True, eq=False)
class Residuals:
    """The `pairs` (2, n) of `columns` in which each item's residuals go most with another's.

    `people` answered both items. `tests` counts all the pairs that these were picked from.
    Each column has so many `answers`.
    """

    columns: Integers
    pairs: Integers
    correlation: Floats
    z: Floats
    people: Floats
    tests: float
    similarity: Similarity
    answers: Floats

    @property
    def leading_factor(self) -> tuple[Floats, float]:
        """Each item's loading on the residuals' first component; its variance over noise's."""
        rows = self.similarity.features[self.columns]
        vector = np.random.default_rng(0).random(len(self.columns), np.float32)
        table = self.similarity.within(self.columns[None])[0] if self.similarity.small else None
        for _ in range(_POWER_STEPS):
            vector /= np.linalg.norm(vector) + 1e-20
            vector = (rows @ (rows.T @ vector) if table is None else table @ vector) - 0.5 * vector
        loadings = np.zeros(len(self.similarity))
        loadings[self.columns] = vector
        edge = (1 + np.sqrt(np.sum(1 / self.answers))) ** 2  # Marchenko and Pastur
        return loadings, float((np.linalg.norm(vector) + 0.5) / edge)

    @property
    def critical(self) -> float:
        """The z-score that is significant at 0.05, with Bonferroni's correction."""
        return -NormalDist().inv_cdf(0.05 / max(self.tests, 1))

    @property
    def significant(self) -> NDArray[np.bool_]:
        """The pairs that correlate positively."""
        return self.z > self.critical

    @property
    def strong(self) -> NDArray[np.bool_]:
        """The significant pairs that correlate enough to share a cause."""
        return self.significant & (self.correlation > thresholds.SHARED_CAUSE)

    def groups(
        self, links: NDArray[np.bool_] | None = None, fewest: int = thresholds.GROUP
    ) -> list[list[int]]:
        """The columns in each large enough set that some pairs connect, by default the strong."""
        found = joined(self.pairs[:, self.strong if links is None else links].T.tolist())
        return [group for group in found if len(group) >= fewest]


def correlate(
    answers: Answers,
    predicted: Floats,
    columns: Sequence[int] | Integers,
    excused: Sequence[Sequence[int]] = (),
) -> Residuals:
    """Correlate answers minus their predictions, except within each `excused` set of columns."""
    columns, labels = np.asarray(columns, np.int64), np.arange(answers.n_items)
    for group in excused:
        labels[list(group)] = group[0]
    predicted = predicted + answers.group_effects((answers.cells & 1) - predicted)
    residual = (answers.cells & 1) - predicted.clip(1e-6, 1 - 1e-6)
    weighted = by_item(answers, residual * np.sqrt(answers.spread(answers.weights)))
    similarity = Similarity.cosine(weighted)
    partners = similarity.nearest(columns, labels, _PARTNERS).items[columns]
    pairs = np.sort([columns.repeat(partners.shape[1]), partners.ravel()], axis=0)
    keys = np.unique((pairs[0] * answers.n_items + pairs[1])[pairs[0] >= 0])
    first, second = np.divmod(keys, answers.n_items)
    both, cross, squares, xx, yy, *right = kernel.moments(
        by_item(answers, residual), answers.weights, first, second
    )
    # Of two steps of an item, the later is answered only by those who passed the earlier.
    seen, same = answers.counts.sum(axis=1), partial(np.isclose, both, rtol=1e-9)
    in_sequence = same(seen[second]) & same(right[0])
    in_sequence |= same(seen[first]) & same(right[1])
    kept = (both >= thresholds.PAIR_PEOPLE) & ~in_sequence
    together = answers.weights @ np.diff(answers.starts) ** 2 / thresholds.PAIR_PEOPLE
    return Residuals(
        columns,
        np.array([first, second])[:, kept],
        (cross / np.sqrt(xx * yy + 1e-12))[kept],
        (cross / np.sqrt(squares + 1e-12))[kept],
        both[kept],
        min(len(columns) * (len(columns) - 1), together) / 2,
        similarity,
        np.maximum(seen[columns], 1),
    )


def residuals(
    fit: Solution, columns: Sequence[int], excused: Sequence[Sequence[int]] = ()
) -> Residuals:
    """Residual correlations under a diagnostic model; items outside it are taken as constant."""
    answers = fit.model.answers
    predicted = fit.model.mixture.averages(
        *fit.parameters, fit.table.repeat(2, axis=0), _means(answers)
    )
    return correlate(answers, predicted, columns, excused)


def lookalikes(answers: Answers, columns: Sequence[int] | Integers, fewest: int) -> list[list[int]]:
    """Groups of items whose answers agree nearly throughout."""
    plain = correlate(answers, _means(answers)[answers.cells >> 1], columns)
    return plain.groups(plain.correlation > thresholds.SAME_ANSWERS, fewest)


def _means(answers: Answers) -> Floats:
    return answers.counts[:, 1] / np.maximum(answers.counts.sum(axis=1), 1)

"""What pairs of items share, on a scale that does not depend on who answered them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from fca_q import thresholds
from fca_q.latent.answers import Floats, Integers
from fca_q.latent.similarity import by_item
from fca_q.tagging.bank import PreparedBank
from fca_q.tagging.sources.gathering import AUDIENCE, FROM_TEXT, RESIDUALS, Sources


@dataclass(frozen=True, eq=False)
class Pairs:
    """(items, items) `values`, each with a weight: 0 for items that are no evidence for each other.

    For answers, the values are correlations beyond general ability, and the weights count people.
    """

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, sources: Sources, name: str, columns: Integers) -> Self:
        similarity, labels = sources.similarities[name], sources.labels(False)[columns]
        values, present = similarity.within(columns[None])[0], similarity.present[columns]
        weights = (labels[:, None] != labels) * np.outer(present, present).astype(float)
        if name != RESIDUALS:
            return cls(values.astype(float), weights)
        seen = sources.bank.answers.counts[columns].sum(axis=1)
        people = most = np.sqrt(np.outer(seen, seen))
        if AUDIENCE in sources.similarities or sources.bank.differing:
            audiences = sources.bank.audiences[columns]
            people = (audiences @ audiences.sign().T).toarray()
        return cls(values * most / np.maximum(people, 1), weights * people)

    @classmethod
    def plain(cls, bank: PreparedBank, columns: Integers) -> Self:
        """Correlations of the answers as they are."""
        answers, item = bank.answers, bank.answers.cells >> 1
        share = answers.counts[:, 1] / np.maximum(answers.counts.sum(axis=1), 1)
        root = np.sqrt(answers.spread(answers.weights))
        residual = ((answers.cells & 1) - share[item]) / np.sqrt(share * (1 - share) + 1e-9)[item]
        residual -= answers.group_effects(residual)
        seen, z = (by_item(answers, v)[columns].toarray().T for v in (root, root * residual))
        people = seen.T @ seen
        labels = bank.labels()[columns]
        return cls(z.T @ z / np.maximum(people, 1), people * (labels[:, None] != labels))

    def mean(self, first: Floats, second: Floats) -> float:
        """Over the pairs of an item marked in `first` and one marked in `second`; NaN if none."""
        total = first @ self.weights @ second
        return float(first @ (self.values * self.weights) @ second / total) if total else np.nan

    def steadied(self) -> Floats:
        """The values less their mean, and nearer to 0 the fewer people are behind them."""
        every, most = np.ones(len(self.values)), self.weights.max()
        trust = self.weights / (self.weights + (thresholds.PAIR_PEOPLE if most > 1 else 1e-9))
        return (self.values - np.nan_to_num(self.mean(every, every))) * trust

    def contrast(self, marks: Floats) -> float:
        """How far the marked items differ from the rest, over what noise gives the best marks.

        The edge for noise is Wigner's. Only for answers.
        """
        every, centred = np.ones(len(marks)), marks - marks.mean()
        z = (self.values - self.mean(every, every)) * np.sqrt(self.weights)
        partners = np.count_nonzero(self.weights) / len(marks)
        return float(centred @ z @ centred / (centred @ centred) / (2 * np.sqrt(partners)))


def telling(sources: Sources) -> list[str]:
    """The answers, and the wording if it tells the expert's attributes apart about as well.

    Such wording would show an unlisted attribute too.
    """
    worded = [name for name in FROM_TEXT if name in sources.similarities]
    least = thresholds.AS_TELLING * sources.resemblance([RESIDUALS]).worth if worded else 0
    return [RESIDUALS, *(name for name in worded if sources.resemblance([name]).worth > least)]

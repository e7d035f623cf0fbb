"""From the scores of rows to their probabilities."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fca_q import thresholds
from fca_q.latent.answers import Floats, Integers
from fca_q.models.forms import FORMS, FREE, Item
from fca_q.models.population import mastery_table
from fca_q.tagging.diagnostic.scoring import Scores

_MOST_REPEATS = 4  # or the commonest tag would draw ever more items to itself


@dataclass(frozen=True, eq=False)
class RowPrior:
    """A new row repeats a known one, or resembles them in size and in its attributes.

    `weights` is per candidate, and includes one for each row in `known` (column -> mask), up
    to a cap. The rows in `favoured` are an expert's, and are right with probability `trust` to
    begin with.
    """

    candidates: Integers
    weights: Floats
    known: Mapping[int, int]
    favoured: Mapping[int, int]
    trust: float = 0.9

    @classmethod
    def learn(
        cls,
        known: Mapping[int, int],
        candidates: Integers,
        n_attributes: int,
        favoured: Mapping[int, int],
    ) -> Self:
        """`known` rows must be among the `candidates`."""
        rows = np.array(list(known.values()), np.int64)
        sizes = np.bitwise_count(candidates)
        uses = mastery_table(rows, n_attributes).sum(axis=0)
        fresh = np.exp(mastery_table(candidates, n_attributes) @ np.log(uses + 2))
        by_size = (
            np.bincount(np.bitwise_count(rows), minlength=n_attributes + 1)
            + 2 / np.arange(1, n_attributes + 2) ** 1.5 * 2
        )
        fresh *= by_size[sizes] / np.bincount(sizes, fresh)[sizes]
        repeats = np.bincount(np.searchsorted(candidates, rows), minlength=len(candidates))
        written = np.bincount(
            np.searchsorted(candidates, list(favoured.values())), minlength=len(candidates)
        )
        novelty = np.count_nonzero(repeats) + 2
        return cls(
            candidates,
            np.minimum(repeats, np.maximum(written, _MOST_REPEATS)) + novelty * fresh / fresh.sum(),
            known,
            favoured,
        )

    @property
    def log(self) -> Floats:
        return np.log(self.weights / self.weights.sum())

    def of(self, scores: Scores) -> Floats:
        """The prior of each row tried, to which the item's own known row adds nothing."""
        rows, columns = self.candidates[scores.found], scores.columns.tolist()
        own, favoured = (
            rows == np.array([among.get(column, 0) for column in columns])[:, None]
            for among in (self.known, self.favoured)
        )
        shares = np.maximum(self.weights[scores.found] - own, 1e-12) / self.weights.sum()
        return (1 - self.trust) * shares + self.trust * favoured


@dataclass(frozen=True, eq=False)
class Weighing:
    """Row probabilities for some items, with each log-likelihood divided by `temperature`."""

    scores: Scores
    prior: RowPrior
    n_attributes: int
    temperature: float = 1.0

    def blind(self) -> Self:
        """The same, as if no item had an expert's row."""
        return replace(self, prior=replace(self.prior, favoured={}))

    @cached_property
    def place(self) -> dict[int, int]:
        """Where each column is in the arrays."""
        return {column: at for at, column in enumerate(self.scores.columns.tolist())}

    @cached_property
    def rows(self) -> Integers:
        """(items, tried): the rows as masks, padded with 0."""
        return np.where(self.scores.found >= 0, self.prior.candidates[self.scores.found], 0)

    @cached_property
    def _by_form(self) -> Floats:
        evidence = self.scores.gain / self.temperature - self.scores.penalty
        highest = np.nan_to_num(evidence.max(axis=(1, 2), keepdims=True), neginf=0)
        joint = np.exp(evidence - highest) * self.prior.of(self.scores)[..., None]
        return joint / (joint.sum(axis=(1, 2), keepdims=True) + 1e-300)

    @cached_property
    def probability(self) -> Floats:
        """(items, tried), summed over forms; all 0 for an item that no row helps to predict."""
        return self._by_form.sum(axis=2)

    @cached_property
    def _best(self) -> tuple[Integers, Integers, Integers]:
        items, row = np.arange(len(self.rows)), self.probability.argmax(axis=1)
        return items, row, self._by_form[items, row].argmax(axis=1)

    @cached_property
    def confidence(self) -> Floats:
        """The probability of each item's best row."""
        return self.probability[self._best[:2]]

    @cached_property
    def gain(self) -> Floats:
        """What each item's best row adds to the log-likelihood, beyond ability where it counts."""
        return (self.scores.gain[self._best] - self.scores.baseline) * (self.confidence > 0)

    @property
    def evidences(self) -> Floats:
        """How well its best row predicts each item, from the others."""
        return np.maximum(self.scores.gain[self._best] - self.scores.penalty[self._best], 0)

    @property
    def evidence(self) -> float:
        return float(self.evidences.sum())

    @cached_property
    def needed_gain(self) -> Floats:
        """More than the best of the candidates would gain on noise."""
        return np.log(self.scores.people + 1) + 2 + self.n_attributes / 2

    @cached_property
    def signal(self) -> NDArray[np.bool_]:
        """Which items clearly depend on the attributes."""
        return (self.gain >= self.needed_gain) & ~self.backwards

    @cached_property
    def backwards(self) -> NDArray[np.bool_]:
        """Which items are clearly answered worse by those who know more."""
        lean = self.scores.lean
        return (lean < -thresholds.BACKWARDS) & (lean**2 / 2 > self.gain)

    @property
    def ability_share(self) -> float:
        """What general ability adds to the items' best rows, beside what the rows explain."""
        return float(self.scores.ability_help[self.signal].sum() / (self.evidence + 1e-9))

    @property
    def misfits(self) -> bool:
        """Whether general ability adds to the items' best rows, significantly and by enough."""
        added = self.scores.ability_help[self.signal]
        excess = added.sum() - len(added) / 4
        significant = 2 * excess / np.sqrt(1.25 * len(added) + 1) > thresholds.MISFIT
        return bool(significant and excess > thresholds.MISFIT_SHARE * self.evidence)

    @cached_property
    def slight(self) -> NDArray[np.bool_]:
        """Which items have an attribute in their best row that hardly moves their chance."""
        several = self._best[2] == FORMS.index(FREE)
        return several & (self.scores.effect[self._best] < thresholds.SLIGHT_EFFECT)

    def contenders(self, widely: bool = False) -> dict[int, list[int]]:
        """The rows that more answers could still bear out, for each item with a clear signal.

        `widely` adds those that trail by no more than a model's misfit could explain.
        """
        near = self.probability >= thresholds.CONTENDS
        gains = (self.scores.gain - self.scores.penalty).max(axis=2)
        if widely:
            near |= gains >= (1 - thresholds.TRAILS_BY_MISFIT) * gains.max(axis=1, keepdims=True)
        ranks, counts = np.lexsort((-gains, ~near)), near.sum(axis=1)
        return {
            column: self.rows[at, ranks[at, : counts[at]]].tolist()
            for column, at in self.place.items()
            if self.signal[at]
        }

    def best(self, column: int) -> Item:
        """The item in its likeliest row and form."""
        at = self.place[column]
        return self.fitted(at, self._best[1][at], self._best[2][at])

    def in_row(self, column: int, row: int) -> Item:
        """The item in a row that was seeded, in the form that suits that row best."""
        at = self.place[column]
        tried = int((self.rows[at] == row).argmax())
        evidence = self.scores.gain[at, tried] / self.temperature - self.scores.penalty[at, tried]
        if self.rows[at, tried] != row or not np.isfinite(evidence).any():
            return Item(column, row)
        return self.fitted(at, tried, int(evidence.argmax()))

    def fitted(self, at: int, tried: int, form: int) -> Item:
        """The item at a place, in one of the rows tried and one of the forms."""
        scores, fit = self.scores, (at, tried, form)
        row, guess, top = int(self.rows[at, tried]), scores.guess[fit], scores.top[fit]
        return Item(int(scores.columns[at]), row, FORMS[form], float(guess), float(top))

    def chance_of(self, rows: Mapping[int, int]) -> Floats:
        """The probability of a given row for each of some columns."""
        places = [self.place[column] for column in rows]
        wanted = np.array(list(rows.values()), np.int64)[:, None]
        return (self.probability[places] * (self.rows[places] == wanted)).sum(axis=1)

    def chance_of_needing(self, attribute: int, effect: float) -> Floats:
        """For each item, that its row holds an attribute (a mask) and has no smaller `effect`."""
        strong = (self.scores.effect >= effect) | (np.array(FORMS) != FREE)
        return (self._by_form * strong * (self.rows & attribute > 0)[..., None]).sum(axis=(1, 2))

    def in_form(self, form: str) -> Floats:
        """(items, tried): the probability of each row in one form."""
        return self._by_form[..., FORMS.index(form)]

"""What a validation or estimation method is given, and what it hands back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.models.classes import MOST_CLASSES, permitted_states
from fca_q.models.sequential import Chains, chains_of
from fca_q.structure import Hierarchy
from fca_q.tables import Sample
from fca_q.tagging.bank import PreparedBank


@dataclass(frozen=True, eq=False)
class Problem:
    """Scores (people, items), and the attributes with their hierarchy, all in a canonical order.

    Every item has answers that vary. For validation, `rows` has each item's provisional row as
    a nonzero mask, closed under `order`, and `uncertain` masks the entries marked as unknown.
    Each step of a partial-credit item is an item here, and `chains` lists them. The items
    are the `columns` of `bank`, which the default methods give the tagger. People may have
    sampling `weights`, which `answers` allows for.
    """

    scores: NDArray[np.int8]
    order: Hierarchy
    rows: Sequence[int] = ()
    uncertain: Sequence[int] = ()
    seed: int = 0
    chains: Chains = ()
    bank: PreparedBank | None = None
    columns: Sequence[int] = ()
    weights: Floats | None = None

    @classmethod
    def of(cls, bank: PreparedBank, columns: Sequence[int], order: Hierarchy, seed: int) -> Self:
        """On some of a bank's items."""
        chains = chains_of(bank.responses.steps, [bank.items[column] for column in columns])
        scores, weights = bank.scores(columns)
        return cls(scores, order, (), (), seed, chains, bank, columns, weights)

    @property
    def n_people(self) -> int:
        return len(self.scores)

    def require_equal_weights(self, method: str) -> None:
        """For a method that counts people one by one."""
        if self.weights is not None:
            raise InputError(
                f"The {method} method takes no sampling weights. Use the default method, or leave "
                "out the weights."
            )

    @property
    def n_attributes(self) -> int:
        return len(self.order.attributes)

    @cached_property
    def answers(self) -> Answers:
        return Answers.from_scores(self.scores).weighted(Sample(self.weights)).effective

    @cached_property
    def states(self) -> Integers:
        """The permitted states. All but the first, which is empty, are the candidate rows."""
        return permitted_states(self.order, MOST_CLASSES)

    def sample(self, per_item: int) -> Self:
        """Enough people for nine items in ten to have so many answers; all, if that is over half.

        They are drawn at even steps of weight through the patterns, whose order is random.
        """
        answers = self.answers
        share = per_item / np.quantile(answers.counts.sum(axis=1), 0.1)
        if 2 * share * answers.people > min(answers.people, len(answers)):
            return self
        drawn = np.diff(np.floor(answers.weights.cumsum() * share + 0.5), prepend=0)
        person = np.empty(len(answers) + 1, np.int64)  # one for each pattern, the last for none
        person[answers.pattern_of] = np.arange(self.n_people)
        scores = self.scores[person[:-1].repeat(drawn.astype(np.int64))]
        return replace(self, scores=scores, weights=None, bank=None, columns=())


@dataclass(frozen=True, eq=False)
class Suggestion:
    """A row for each item, with the method's own `measure` of it and of the provisional row.

    `criterion` is lower for a better number of attributes. `details` is ready for JSON.
    """

    rows: Sequence[int]
    measure: str
    suggested: Floats
    original: Floats | None = None
    criterion: float | None = None
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)


def spread(values: Floats | None, places: Sequence[int], size: int) -> Floats:
    """A value for each item of a problem as one for each of `size` items, with NaN for the rest."""
    result = np.full(size, np.nan)
    if values is not None:
        result[list(places)] = values
    return result

"""What a calibration method is given, and what it hands back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import LimitError
from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.memory import require_memory
from fca_q.models.classes import NEURAL, Classes
from fca_q.models.em import Model, Solution
from fca_q.structure import Hierarchy
from fca_q.tagging.bank import PreparedBank

LEAST = 0.001  # no slip or guess comes closer to 0 or 1
START = 0.15  # the slip and guess that are assumed before any are known
_MOST_CELLS = 1 << 26


@dataclass(frozen=True, eq=False)
class Linked:
    """A new item's answers from those who also answered the bank: an entry for each pattern."""

    patterns: Integers
    right: NDArray[np.bool_]
    weights: Floats

    @property
    def people(self) -> int:
        return round(self.weights.sum())

    @property
    def varies(self) -> bool:
        return bool(self.right.any() and not self.right.all())

    @cached_property
    def counts(self) -> Floats:
        """(2, patterns): the people who were wrong, and those who were right."""
        return self.weights * np.array([~self.right, self.right])


@dataclass(frozen=True, eq=False)
class NewItems:
    """The bank's `model`, `fitted` once on demand, and the `columns` that hold the new items.

    The model's states are all that `order` permits, sorted. A method gets only items whose
    linked answers vary. `bank` is what the default method gives the tagger.
    """

    model: Model
    fitted: Callable[[], Solution]
    order: Hierarchy
    columns: Sequence[int]
    bank: PreparedBank | None = None

    @property
    def fit(self) -> Solution:
        return self.fitted()

    @property
    def answers(self) -> Answers:
        return self.model.answers

    @property
    def states(self) -> Integers:
        return self.model.states

    @property
    def candidates(self) -> Integers:
        """The rows to choose among: every state but the empty one."""
        return self.states[1:]

    @cached_property
    def bank_rows(self) -> Integers:
        """The row of each of the bank's items, closed under `order`."""
        return np.array([self.order.close(item.row) for item in self.model.items])

    @property
    def bank_guess(self) -> Floats:
        return self.fit.table[:, 0]

    @cached_property
    def _least(self) -> Integers:
        answered = self.answers.counts.sum(axis=1) > 0
        return Classes.of([i for i in self.model.items if answered[i.column]], self.order).least

    def widened(self, row: int) -> int:
        """The row with the attributes that the bank never shows it without."""
        holding = self._least[self._least & row == row]
        return int(np.bitwise_and.reduce(holding)) if len(holding) else row

    @cached_property
    def linked(self) -> list[Linked]:
        """The linked answers to each new item."""
        answers = self.answers
        who, item = answers.spread(np.arange(len(answers))), answers.cells >> 1
        kept = np.flatnonzero(np.isin(item, self.columns) & self.model.mixture.answered[who])
        kept = kept[
            np.argsort(item[kept].astype(np.min_scalar_type(answers.n_items)), kind="stable")
        ]
        bounds = np.searchsorted(item[kept], np.arange(answers.n_items + 1))
        each = (kept[bounds[column] : bounds[column + 1]] for column in self.columns)
        return [
            Linked(who[at], answers.cells[at] & 1 == 1, answers.weights[who[at]]) for at in each
        ]

    @cached_property
    def posteriors(self) -> Floats:
        """(patterns, states): each pattern's posterior, from the bank's items alone."""
        mixture = self.model.mixture
        if len(self.answers) * len(self.states) > _MOST_CELLS:
            raise LimitError(
                f"This method holds at most {_MOST_CELLS:,} posterior probabilities, too few for "
                f"{len(self.answers):,} people in {len(self.states):,} states. Use the default "
                f"method, or give a hierarchy. {NEURAL}"
            )
        size = 16 * len(self.answers) * len(self.states)  # in blocks, and joined
        require_memory(size, "This method", "Use the default method.")
        return np.concatenate(mixture.each_block(*self.fit.parameters, lambda _, post, __: post))

    @cached_property
    def likeliest(self) -> Integers:
        """Each pattern's maximum-likelihood state, as a place in `states`. Ties go to the first."""
        model = self.model

        def first_best(_: slice, likelihood: Floats, __: Floats) -> Integers:
            return (likelihood >= likelihood.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1)

        chance, flat = model.chance(self.fit.success), model.pad(np.ones(len(self.states)))
        return np.concatenate(model.mixture.each_block(chance, flat, first_best))


@dataclass(frozen=True, eq=False)
class Calibrated:
    """For each new item: a row closed under the order, slip, guess and the method's `measure`.

    A row of 0 means that the method gives the item none. `reasons` is empty, or has a remark
    for each item ("" for none).
    """

    rows: Sequence[int]
    slip: Floats
    guess: Floats
    measure: str
    values: Floats
    reasons: Sequence[str] = ()
    notes: tuple[str, ...] = ()

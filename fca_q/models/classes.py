"""Response classes: the sets of knowledge states that no item tells apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fca_q.errors import LimitError
from fca_q.latent.answers import Floats, Integers
from fca_q.models.forms import Item, partition
from fca_q.structure import Hierarchy

MOST_STATES = 1 << 20
MOST_CLASSES = 1 << 16
MOST_ATTRIBUTES = 32
NEURAL = "To diagnose learners on any number of attributes, use fca_q.neural (fca-q neural)."
WAYS_OUT = (
    "Give a hierarchy, merge attributes, or split the bank by topic. Where each item needs one "
    'attribute, fit with population="higher-order" (--population higher-order), which lists no '
    f"states unless given a hierarchy, groups or replicates. {NEURAL}"
)


def permitted_states(order: Hierarchy, limit: int = MOST_STATES) -> Integers:
    """The states that a hierarchy permits, or a refusal before anything large is made."""
    size = len(order.attributes)
    try:
        if size <= MOST_ATTRIBUTES:
            return order.states(limit)
    except LimitError:
        pass
    raise LimitError(
        f"{size} attributes are too many: responses can be modelled for at most {limit:,} "
        f"knowledge states and {MOST_ATTRIBUTES} attributes. {WAYS_OUT}"
    )


@dataclass(frozen=True, eq=False)
class Classes:
    """`states[i]` is in class `class_of[i]`; `least` has each class's first state, sorted.

    EM needs only the classes. How a class's people divide among its states is not identified,
    so they are split evenly, unless a structured population gives each state's part as `split`.
    """

    n_attributes: int
    states: Integers
    class_of: Integers
    least: Integers
    split: Floats | None = None

    @classmethod
    def of(cls, items: Sequence[Item], order: Hierarchy) -> Self:
        states = permitted_states(order)
        label, count = np.zeros(len(states), np.int64), 1
        for row, form in sorted({(item.row, item.form) for item in items}):
            groups, levels = partition(row, form, states)
            if count * len(levels) >= 1 << 62:
                label, count = np.unique(label, return_inverse=True)[1], len(states)
            label, count = label * len(levels) + groups, count * len(levels)
        _, first, class_of = np.unique(label, return_index=True, return_inverse=True)
        if len(first) > MOST_CLASSES:
            raise LimitError(
                f"The items tell {len(first):,} knowledge states apart, and a model can hold "
                f"{MOST_CLASSES:,}. {WAYS_OUT}"
            )
        rank = np.argsort(np.argsort(first))
        return cls(len(order.attributes), states, rank[class_of], states[np.sort(first)])

    def __len__(self) -> int:
        return len(self.least)

    @cached_property
    def sizes(self) -> Integers:
        """How many states each class has."""
        return np.bincount(self.class_of)

    @cached_property
    def within(self) -> Floats:
        """Each state's part of its class."""
        return 1 / self.sizes[self.class_of] if self.split is None else self.split

    @cached_property
    def likeliest(self) -> Integers:
        """The place of the state with the largest part of each class; the first, if several."""
        return np.lexsort((-self.within, self.class_of))[self.sizes.cumsum() - self.sizes]

    @cached_property
    def mastery(self) -> Floats:
        """(classes, attributes): the share of each class's states that hold each attribute."""
        parts = np.ones(len(self.states)) if self.split is None else self.split
        held = [
            np.bincount(self.class_of, parts * (self.states >> k & 1))
            for k in range(self.n_attributes)
        ]
        return np.array(held).T / np.bincount(self.class_of, parts)[:, None]

"""A proposed hierarchy as a restriction on the classes that the items can tell apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import LimitError
from fca_q.latent.answers import Answers, Integers
from fca_q.models.em import Model
from fca_q.models.forms import Item, partition
from fca_q.structure import Hierarchy
from fca_q.structure.hierarchies import Pair

STATE_LIMIT = 1 << 16
CLASS_LIMIT = 1 << 10


@dataclass(frozen=True, eq=False)
class Proposal:
    """The classes of the full model, and which of them the hierarchy permits.

    A class is a set of states that answer alike. All of them hold the attributes in `least`,
    which stands for the class, and none holds any outside `most`.
    """

    order: Hierarchy
    items: tuple[Item, ...]
    least: Integers
    most: Integers
    permitted: NDArray[np.bool_]

    @classmethod
    def of(cls, order: Hierarchy, rows: Sequence[int], form: str) -> Proposal:
        """Edges that the rows imply are kept in the full model too: no item could break them."""
        names = order.attributes
        implied = [(names[a], names[b]) for a, b in order.pairs if not _breaks(rows, (a, b))]
        states = Hierarchy.from_edges(names, implied).states(STATE_LIMIT)
        classes = np.zeros(len(states), np.int64)
        for row in sorted(set(rows)):
            groups, levels = partition(row, form, states)
            classes = np.unique(classes * len(levels) + groups, return_inverse=True)[1]
        size = int(classes.max()) + 1
        least, most = np.full(size, -1), np.zeros(size, np.int64)
        np.bitwise_and.at(least, classes, states)
        np.bitwise_or.at(most, classes, states)
        permitted = np.bincount(classes, np.isin(states, order.states(STATE_LIMIT))) > 0
        if size > CLASS_LIMIT and not permitted.all():
            raise LimitError(
                f"The items tell {size:,} knowledge states apart, and the test of a hierarchy is "
                f"limited to {CLASS_LIMIT:,}. Test the items of fewer attributes at a time."
            )
        items = tuple(Item(column, row, form) for column, row in enumerate(rows))
        by = np.argsort(least)
        return cls(order, items, least[by], most[by], permitted[by])

    def can_see(self, pair: Pair) -> bool:
        """Whether the items could show people who are against the edge."""
        against = (self.least >> pair[1] & 1) > (self.most >> pair[0] & 1)
        return bool(against.any()) and _breaks([item.row for item in self.items], pair)

    def models(self, answers: Answers) -> tuple[Model, Model]:
        """The restricted model and the full one."""
        restricted = Model(answers, self.items, self.least[self.permitted])
        return restricted, Model(answers, self.items, self.least)


def _breaks(rows: Sequence[int], pair: Pair) -> bool:
    return any(row >> pair[1] & 1 > row >> pair[0] & 1 for row in rows)

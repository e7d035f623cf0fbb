"""Whether mastery of an attribute means the same at two occasions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from fca_q.models.forms import Item


def linked(asked: NDArray[np.bool_], items: Sequence[Item], n_attributes: int) -> NDArray[np.bool_]:
    """(intervals, attributes): whether items that need the attribute tie the interval's two ends.

    `asked` is (occasions, items). Occasions are tied by an item in common, by each having an
    anchor, or through other occasions. Without a tie, easier items look like learning.

    >>> asked = np.array([[1, 1, 0], [1, 0, 1]], bool)
    >>> linked(asked, [Item(0, 0b01), Item(1, 0b10), Item(2, 0b10)], 2).tolist()
    [[True, False]]
    """
    rows, anchors = np.array([i.row for i in items]), np.array([bool(i.fixed) for i in items])
    found = np.empty((len(asked) - 1, n_attributes), bool)
    for k in range(n_attributes):
        own = asked & (rows >> k & 1 == 1)
        ties = np.column_stack([own, own[:, anchors].any(axis=1)])
        _, part = connected_components(ties @ ties.T, directed=False)
        found[:, k] = part[1:] == part[:-1]
    return found

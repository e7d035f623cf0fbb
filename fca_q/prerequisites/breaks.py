"""Edges that an item breaks, by needing the later attribute without the earlier."""

from collections.abc import Iterator

import numpy as np

from fca_q.structure import Hierarchy
from fca_q.structure.masks import bits
from fca_q.tagging.weighing import Weighing

Pair = tuple[int, int]  # (before, after)

_CLEARLY = 0.999
_DOUBT = np.exp(-3.0)  # prior odds on a row that breaks the edge


def pairs(order: Hierarchy) -> Iterator[Pair]:
    """Every prerequisite, direct or not."""
    return ((a, b) for b, earlier in enumerate(order.prerequisites) for a in bits(earlier))


def breakers(order: Hierarchy, weighing: Weighing) -> dict[Pair, list[int]]:
    """For each broken pair of `order`, the items that break it.

    The weighing must have allowed every state and row.
    """
    found, needing = {}, weighing.needing
    for before, after in pairs(order):
        breaking = (weighing.rows >> after & 1) > (weighing.rows >> before & 1)
        chance = (needing * breaking).sum(axis=1)
        clear = weighing.signal & (_DOUBT * chance * (1 - _CLEARLY) > (1 - chance) * _CLEARLY)
        if clear.any():
            found[before, after] = weighing.scores.columns[clear].tolist()
    return found

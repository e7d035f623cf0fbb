"""Edges that an item breaks, by needing the later attribute without the earlier."""

import numpy as np
from numpy.typing import NDArray

from fca_q import thresholds
from fca_q.models.forms import CONJUNCTIVE, DISJUNCTIVE, FORMS, Item
from fca_q.structure import Hierarchy
from fca_q.structure.hierarchies import Pair
from fca_q.tagging.weighing import Weighing

_DOUBT = np.exp(-3.0)  # prior odds on a row that breaks the edge


def _breaking(weighing: Weighing, pair: Pair) -> NDArray[np.bool_]:
    return (weighing.rows >> pair[1] & 1) > (weighing.rows >> pair[0] & 1)


def challengers(order: Hierarchy, weighing: Weighing) -> dict[int, Item]:
    """The items that, if conjunctive, most likely break an edge; each in that row.

    One such item looks much like an item that gives partial credit for a prerequisite. Fitted
    together, several can prove the point, since they then agree on who is against the edge.
    """
    chances = weighing.in_form(CONJUNCTIVE)
    best = chances.argmax(axis=1)
    possible = weighing.signal & (chances.max(axis=1) >= thresholds.CHALLENGES)
    items = (
        weighing.fitted(at, best[at], FORMS.index(CONJUNCTIVE))
        for at in np.flatnonzero(possible).tolist()
    )
    return {item.column: item for item in items if order.close(item.row) != item.row}


def breakers(
    order: Hierarchy, weighing: Weighing, certainty: float = thresholds.BREAKS
) -> dict[Pair, list[int]]:
    """For each pair of `order`, the items that break it with at least this probability.

    The weighing must have allowed the states and rows that break the pair. A disjunctive item
    needs no one attribute, so it breaks nothing.
    """
    found, needing = {}, weighing.probability - weighing.in_form(DISJUNCTIVE)
    for pair in order.pairs:
        chance = (needing * _breaking(weighing, pair)).sum(axis=1)
        clear = weighing.signal & (_DOUBT * chance * (1 - certainty) > (1 - chance) * certainty)
        if clear.any():
            found[pair] = weighing.scores.columns[clear].tolist()
    return found

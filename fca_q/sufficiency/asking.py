"""The order in which an expert's time is best spent."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from heapq import heapify, heappop, heappush

import numpy as np

from fca_q import thresholds
from fca_q.latent.answers import Floats
from fca_q.latent.similarity import Neighbours
from fca_q.sufficiency.diagnose import Diagnosis
from fca_q.tagging.results import Tag
from fca_q.tagging.tagger import Tagging

_PLANNED = 300  # items, more than a round holds; the rest go by their own doubt
_NEIGHBOURS = 12


def ask_next(
    tagging: Tagging, tags: Sequence[Tag], found: Diagnosis, decided: Collection[str]
) -> tuple[str, ...]:
    """Raw items and doubted rows, by the errors that the expert's word on each would mend."""
    bank = tagging.bank
    right = {tag.report.item: tag.report.probability or 0 for tag in tags}
    doubted = (row for row in found.expert_rows if row.probability < thresholds.DOUBTED)
    right |= {row.item: row.probability for row in doubted}
    columns = [bank.column[item] for item in right if item not in decided]
    doubt = np.zeros(len(bank.items) + 1)
    doubt[columns] = [1 - right[bank.items[column]] for column in columns]
    first: list[int] = []
    sources = tagging.sources
    if (names := list(sources.similarities)) and len(bank.raw) > 1:
        joint = sources.resemblance(names)
        near = joint.similarity.nearest(np.array(bank.raw), sources.labels(True), _NEIGHBOURS)
        first = _planned(columns, doubt, near, np.append(joint.neighbours.similarity[:, 0], 1))
    rest = sorted(set(columns).difference(first), key=lambda column: (-doubt[column], column))
    return tuple(bank.items[column] for column in (*first, *rest))


def _planned(columns: Sequence[int], doubt: Floats, near: Neighbours, known: Floats) -> list[int]:
    """Greedily. An item's row also settles the raw items that it is closer to than any `known` one.

    `doubt` and `known` are updated. A gain only ever falls, so a stale one is an upper bound.
    """

    def spill(column: int) -> Floats:
        alike = near.similarity[column]
        return (1 - known[near.items[column]].clip(0) / alike.clip(1e-9)).clip(0)

    def gain(column: int) -> float:
        return float(doubt[column] * (1 + spill(column) @ doubt[near.items[column]]))

    heap = [(-gain(column), column) for column in columns]
    heapify(heap)
    chosen: list[int] = []
    while heap and len(chosen) < _PLANNED:
        _, column = heappop(heap)
        if heap and (now := (-gain(column), column)) > heap[0]:
            heappush(heap, now)
            continue
        others = near.items[column]
        doubt[others] *= 1 - spill(column)
        known[others] = np.maximum(known[others], near.similarity[column])
        doubt[column] = 0
        chosen.append(column)
    return chosen

"""The listed attributes that the raw items of a group need beside the unlisted one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fca_q import thresholds
from fca_q.tagging.sources.gathering import AUDIENCE, Sources


def listed_needs(sources: Sources, columns: Sequence[int]) -> dict[int, int]:
    """A row for each, which may be empty. Its tag cannot say, as that always has an attribute.

    An item needs an attribute if it leans to that attribute's items about as much as they do, and
    clearly more than the expert's other items.
    """
    names, table = [name for name in sources.similarities if name != AUDIENCE], sources.table
    if not (names and columns):
        return dict.fromkeys(columns, 0)
    similarity, labels = sources.resemblance(names).similarity, sources.labels(False)
    marks = table.entries[np.where(similarity.present, table.of_item, -1)]
    entries = marks[table.expert].toarray()
    sums = similarity.sums(marks, labels)
    own = sums[table.expert] / np.maximum(entries.sum(axis=0) - entries, 1)
    inside, outside = (
        (own * each).sum(axis=0) / np.maximum(each.sum(axis=0), 1)
        for each in (entries, 1 - entries)
    )
    spread = np.sqrt(((own - outside) ** 2 * (1 - entries)).mean(axis=0))
    least = outside + np.maximum(thresholds.LIKE_LISTED * (inside - outside), 2 * spread)
    needed = (sums[list(columns)] > least * entries.sum(axis=0)) & (inside > outside)
    return {
        column: sum(1 << table.attributes[k] for k in np.flatnonzero(row))
        for column, row in zip(columns, needed, strict=True)
    }

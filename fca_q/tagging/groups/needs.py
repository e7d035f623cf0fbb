"""The listed attributes that the raw items of a group need beside the unlisted one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fca_q import thresholds
from fca_q.tagging.sources.gathering import RESIDUALS, Sources


def listed_needs(sources: Sources, columns: Sequence[int]) -> dict[int, int]:
    """A row for each, which may be empty. Its tag cannot say, as that always has an attribute.

    An item needs an attribute if its answers go with that attribute's items about as much as theirs
    do, and clearly more than other items' do. Like wording shows only a neighbouring topic.
    An expert who gives every item one attribute is followed in that.
    """
    table = sources.table
    combined = any(row.bit_count() > 1 for row in sources.bank.rows.values())
    if not (columns and combined and RESIDUALS in sources.similarities):
        return dict.fromkeys(columns, 0)
    similarity, labels = sources.similarities[RESIDUALS], sources.labels(False)
    marks = table.entries[np.where(similarity.present, table.of_item, -1)]
    entries = marks[table.expert].toarray()
    sums = similarity.sums(marks, labels)
    own = sums[table.expert] / np.maximum(entries.sum(axis=0) - entries, 1)
    inside, outside = (
        (own * each).sum(axis=0) / np.maximum(each.sum(axis=0), 1)
        for each in (entries, 1 - entries)
    )
    spread = np.sqrt(((own - outside) ** 2 * (1 - entries)).mean(axis=0))
    least = outside + np.maximum(thresholds.APART * (inside - outside), 2 * spread)
    needed = (sums[list(columns)] > least * entries.sum(axis=0)) & (inside > outside)
    return {
        column: sum(1 << table.attributes[k] for k in np.flatnonzero(row))
        for column, row in zip(columns, needed, strict=True)
    }

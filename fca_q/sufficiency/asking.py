"""The order in which an expert's time is best spent."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from fca_q import thresholds
from fca_q.sentences import name_order
from fca_q.sufficiency.diagnose import Diagnosis
from fca_q.tagging.results import Tag


def ask_next(tags: Sequence[Tag], found: Diagnosis, decided: Collection[str]) -> tuple[str, ...]:
    """Raw items and doubted rows, those likeliest to be wrong as they stand first."""
    right = {tag.report.item: tag.report.probability or 0 for tag in tags}
    doubted = (row for row in found.expert_rows if row.probability < thresholds.DOUBTED)
    right |= {row.item: row.probability for row in doubted}
    open_ = (item for item in right if item not in decided)
    return tuple(sorted(open_, key=lambda item: (right[item], name_order(item))))

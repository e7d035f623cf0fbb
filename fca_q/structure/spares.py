"""Items that a Q-matrix can do without."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fca_q.structure.conditions import Design, hierarchy_for
from fca_q.structure.hierarchies import Hierarchy
from fca_q.structure.masks import bits, transpose
from fca_q.tables.named import QMatrix


@dataclass(frozen=True)
class Droppable:
    """`items` can all go at once, which leaves `kept`. Both are sorted by name."""

    items: tuple[str, ...]
    kept: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON-ready data."""
        return {"items": list(self.items), "kept": list(self.kept)}


def droppable(q: QMatrix, given: Hierarchy | None = None) -> Droppable:
    """Items that can go together and leave the answers, the gaps and the concept lattice alone.

    No further item can go as well, though another choice may be larger. This is about structure
    only: a shorter test classifies people less reliably.

    >>> droppable(QMatrix.from_rows("12345", "a", [1] * 5)).items
    ('4', '5')
    """
    design = Design(hierarchy_for(q, given), q.rows)
    written = transpose(q.rows, len(q.attributes))
    before = design.gaps(), design.confounded()
    kept = design.everything
    by_size = sorted(range(len(q.items)), key=lambda j: (q.rows[j].bit_count(), q.items[j]))
    for item in reversed(by_size):
        rest = kept & ~(1 << item)
        if (
            _is_intent(q.rows[item], written, rest)
            and _is_intent(design.closed[item], design.needing, rest)
            and (design.gaps(rest), design.confounded(rest)) == before
        ):
            kept = rest
    gone = design.everything & ~kept
    return Droppable(*(tuple(sorted(q.items[j] for j in bits(mask))) for mask in (gone, kept)))


def _is_intent(row: int, columns: Sequence[int], items: int) -> bool:
    """Whether `row` is what some of `items` have in common, and they still use its attributes."""
    if not all(columns[k] & items for k in bits(row)):
        return False
    for k in bits(row):
        items &= columns[k]
    return all(items & ~column for k, column in enumerate(columns) if not row >> k & 1)

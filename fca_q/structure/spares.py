"""Items that a Q-matrix can do without."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fca_q.structure.conditions import Design, hierarchy_for
from fca_q.structure.hierarchies import Hierarchy
from fca_q.structure.masks import bits, transpose
from fca_q.structure.stepwise import cumulative_rows, first_rows, whole_items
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
    only: a shorter test classifies people less reliably. An item goes with all of its steps.

    >>> droppable(QMatrix.from_rows("12345", "a", [1] * 5)).items
    ('4', '5')
    """
    design = Design(hierarchy_for(q, given), q.rows)
    written = transpose(q.rows, len(q.attributes))
    designs = [design]
    if q.steps:
        designs += [Design(design.hierarchy, rows) for rows in (first_rows(q), cumulative_rows(q))]

    def lacks(items: int) -> list[object]:
        return [(each.gaps(items), each.confounded(items)) for each in designs]

    items, kept = whole_items(q), design.everything
    before, gone = lacks(kept), set()
    by_size = sorted(
        items, key=lambda name: (max(q.rows[j].bit_count() for j in items[name]), name)
    )
    for name in reversed(by_size):
        rest = kept & ~sum(1 << j for j in items[name])
        if (
            all(
                _is_intent(q.rows[j], written, rest)
                and _is_intent(design.closed[j], design.needing, rest)
                for j in items[name]
            )
            and lacks(rest) == before
        ):
            kept = rest
            gone.add(name)
    return Droppable(tuple(sorted(gone)), tuple(sorted(items.keys() - gone)))


def _is_intent(row: int, columns: Sequence[int], items: int) -> bool:
    """Whether `row` is what some of `items` have in common, and they still use its attributes."""
    if not all(columns[k] & items for k in bits(row)):
        return False
    for k in bits(row):
        items &= columns[k]
    return all(items & ~column for k, column in enumerate(columns) if not row >> k & 1)

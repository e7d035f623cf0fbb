"""The rows of a Q-matrix with partial-credit items, as the structural conditions see them.

Each step is a row, but only those who pass the earlier steps try it. So a condition that fails
with every step taken as an item of its own fails for certain, and one that holds on the first
steps holds for certain (Lin & Xu 2024).
"""

from __future__ import annotations

from functools import reduce
from operator import or_

from fca_q.tables.values import QMatrix


def first_rows(q: QMatrix) -> list[int]:
    """Each row that everybody tries, and 0 in place of a later step's."""
    if not q.steps:
        return list(q.rows)
    return [0 if q.steps.before(name) else row for name, row in zip(q.items, q.rows, strict=True)]


def cumulative_rows(q: QMatrix) -> list[int]:
    """What it takes to pass each step and those before it; 0 if one of those has no row."""
    rows = dict(zip(q.items, q.rows, strict=True))
    needs = ([rows.get(step) for step in (*q.steps.before(name), name)] for name in q.items)
    return [0 if None in own else reduce(or_, filter(None, own), 0) for own in needs]


def whole_items(q: QMatrix) -> dict[str, list[int]]:
    """The positions of each item's rows."""
    items: dict[str, list[int]] = {}
    for at, name in enumerate(q.items):
        items.setdefault(q.steps.item_of(name), []).append(at)
    return items

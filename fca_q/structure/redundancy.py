"""Items that a Q-matrix can do without."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from fca_q.arguments import hierarchy_or_given
from fca_q.structure.conditions import Design, first_copies, hierarchy_for
from fca_q.structure.hierarchies import Hierarchy
from fca_q.structure.masks import bits, is_intent, transpose
from fca_q.structure.partial_credit import cumulative_rows, first_rows, whole_items
from fca_q.tables.values import QMatrix


@dataclass(frozen=True)
class Droppable:
    """`items` can all go at once, which leaves `kept`. Both are sorted by name."""

    items: tuple[str, ...]
    kept: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON-ready data."""
        return {"items": list(self.items), "kept": list(self.kept)}


def droppable(
    q: QMatrix, given: Hierarchy | None = None, *, hierarchy: Hierarchy | None = None
) -> Droppable:
    """Items that can go together and leave the answers, the gaps and the concept lattice alone.

    No further item can go as well, though another choice may be larger. This is about structure
    only: a shorter test classifies people less reliably. An item goes with all of its steps.

    Parameters
    ----------
    q
        The Q-matrix, as from `read_q`.
    hierarchy
        The hierarchy to assume; by default the one that `q` implies.
    given
        Another name for `hierarchy`.

    Returns
    -------
    Droppable
        The `items` that can go.

    Examples
    --------
    >>> droppable(QMatrix.from_rows("12345", "a", [1] * 5)).items
    ('4', '5')
    """
    given = hierarchy_or_given(hierarchy, given)
    hierarchy = hierarchy_for(q, given)
    views = [q.rows, first_rows(q), cumulative_rows(q)] if q.steps else [q.rows]
    rows = list(zip(*views, strict=True))
    items = {name: tuple([rows[j] for j in own]) for name, own in whole_items(q).items()}
    size = {own: max(row[0].bit_count() for row in own) for own in set(items.values())}
    by_size = sorted(sorted(items), key=lambda name: size[items[name]])
    # The last items go first, and an item surely goes while enough copies stand before it.
    names = [by_size[i] for i in first_copies(items[name] for name in by_size)]
    steps = [row for name in names for row in items[name]]
    starts = [0, *accumulate(len(items[name]) for name in names)]
    layers = [[row[view] for row in steps] for view in range(len(views))]
    kept = {names[i] for i in _needed(hierarchy, layers, starts)}
    return Droppable(tuple(sorted(items.keys() - kept)), tuple(sorted(kept)))


def _needed(
    hierarchy: Hierarchy, views: Sequence[Sequence[int]], starts: Sequence[int]
) -> Iterator[int]:
    """The items that stay when each one that can go does, last first.

    Item i has the rows from `starts[i]` to `starts[i + 1]` of each view; the first is as written.
    """
    designs = [Design(hierarchy, rows) for rows in views]
    contexts = [
        (views[0], transpose(views[0], len(hierarchy.attributes))),
        (designs[0].closed, designs[0].needing),
    ]

    def lacks(items: int) -> list[object]:
        return [(each.gaps(items), each.confounded(items)) for each in designs]

    def without(first: int, last: int) -> int:
        return kept ^ (1 << starts[last + 1]) - (1 << starts[first])

    kept = designs[0].everything
    before = lacks(kept)
    # Fewer items never lack less. So where the gaps can do without a whole run of items, they can
    # do without any part of it, and one look clears the run.
    cleared, run = len(starts), 1
    for item in reversed(range(len(starts) - 1)):
        rest = without(item, item)
        redundant = all(
            is_intent(rows[j], rows, columns, rest)
            and all(columns[k] & rest for k in bits(rows[j]))
            for rows, columns in contexts
            for j in range(starts[item], starts[item + 1])
        )
        while redundant and item < cleared:
            first = max(item + 1 - run, 0)
            if lacks(without(first, item)) == before:
                cleared, run = first, 2 * run
            else:
                redundant, run = first < item, 1
        if redundant:
            kept = rest
        else:
            yield item

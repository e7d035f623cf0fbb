"""The fewest merges of attributes that make a Q-matrix complete.

A merged attribute is needed wherever one of its parts is, and must have an item that needs it
alone. So the most attributes that can remain is the most rows that share no attribute: a set
packing. Every attribute outside those rows joins one of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.sentences import name_order
from fca_q.structure.complete import completeness
from fca_q.structure.hierarchies import Hierarchy, unused
from fca_q.structure.masks import bits, joined, union
from fca_q.tables.values import QMatrix

_WORK = 200_000  # rows looked at in the search for a packing, after which it is greedy
_DEEPEST = 200  # attributes in one search, which recurses once for each

Packing = tuple[int, float, tuple[int, ...]]  # how many rows, their cohesion, and the rows


@dataclass(frozen=True, eq=False)
class Merges:
    """Each of `groups` becomes one attribute of the complete `q`.

    `fewest` says whether it is proven that fewer merges give no attribute an item of its own.
    """

    groups: tuple[tuple[str, ...], ...]
    q: QMatrix
    fewest: bool

    @property
    def count(self) -> int:
        """How many attributes fewer there are."""
        return sum(len(group) - 1 for group in self.groups)

    def to_dict(self) -> dict[str, Any]:
        """The merges as JSON-ready data."""
        return {
            "groups": [list(group) for group in self.groups],
            "attributes": list(self.q.attributes),
            "fewest": self.fewest,
        }


def fewest_merges(
    q: QMatrix, hierarchy: Hierarchy | None = None, alike: NDArray[np.float64] | None = None
) -> Merges | None:
    """None if `q` is complete, has an unused attribute, or no merges are found to complete it.

    Without a `hierarchy` the attributes are independent. Among equals, those most `alike` are
    merged: by default, those most often needed together.
    """
    order = (hierarchy or Hierarchy.independent(q.attributes)).over(q.attributes)
    if unused(q) or completeness(q, order).answer != "no":
        return None
    names = sorted(q.attributes, key=name_order)
    places = list(map({name: k for k, name in enumerate(q.attributes)}.__getitem__, names))
    q = replace(q, attributes=tuple(names), entries=q.entries[:, places], unknown=None)
    order = order.over(names)
    near = _together(q) if alike is None else alike[np.ix_(places, places)] + _together(q) / 100
    rows = {order.own(order.close(row)) for row in set(q.rows) if row}
    cores, proven = _packing(rows, near)
    blocks = [list(bits(core)) for core in cores]
    closeness = np.column_stack([near[:, block].mean(axis=1) for block in blocks])
    for k in bits((1 << len(names)) - 1 - sum(cores)):
        kin = [bool(core & order.reach[k] or union(order.reach, core) >> k & 1) for core in cores]
        blocks[int(np.argmax(closeness[k] + 10 * np.array(kin)))].append(k)
    return _verified(q, order, sorted(map(sorted, blocks)), proven and not order.edges)


def _together(q: QMatrix) -> NDArray[np.float64]:
    """The cosines between the columns, over the distinct rows."""
    shared = np.zeros((len(q.attributes),) * 2)
    for row in set(q.rows):
        shared[np.ix_(held := list(bits(row)), held)] += 1
    return shared / np.sqrt(np.outer(shared.diagonal(), shared.diagonal()))


def _packing(rows: set[int], near: NDArray[np.float64]) -> tuple[list[int], bool]:
    """The most rows that share no attribute, and whether that is proven."""
    chosen = sorted(row for row in rows if row.bit_count() == 1)
    taken, proven = sum(chosen), True
    cohesion = {
        row: float(np.mean([near[pair] for pair in combinations(bits(row), 2)]))
        for row in rows
        if not row & taken
    }
    ranked = sorted(cohesion, key=lambda row: (row.bit_count(), -cohesion[row], row))
    search = _Search(cohesion)
    for part in sorted(joined(list(bits(row)) for row in ranked), key=len):
        free = sum(1 << k for k in part)
        within = [row for row in ranked if row & free]
        if len(part) <= _DEEPEST and (best := search.best(within)):
            chosen += best[2]
            continue
        proven = False
        for row in within:
            if row & free == row:
                chosen.append(row)
                free ^= row
    return chosen, proven


class _Search:
    def __init__(self, cohesion: dict[int, float]) -> None:
        self._cohesion, self._work = cohesion, _WORK
        self._known: dict[int, Packing] = {0: (0, 0.0, ())}

    def best(self, rows: Sequence[int]) -> Packing | None:
        """The first attribute is in one of its rows or in none. None once the work is spent."""
        self._work -= len(rows)
        free = 0
        for row in rows:
            free |= row
        if free not in self._known:
            first, options = free & -free, []
            for row in [0, *(row for row in rows if row & first)]:
                self._work -= len(rows)
                left = [other for other in rows if not other & (row | first)]
                if self._work < 0 or not (rest := self.best(left)):
                    return None
                options.append(
                    (rest[0] + 1, rest[1] + self._cohesion[row], (row, *rest[2])) if row else rest
                )
            self._known[free] = max(options)
        return self._known[free]


def _verified(q: QMatrix, order: Hierarchy, blocks: list[list[int]], fewest: bool) -> Merges | None:
    groups = [tuple(q.attributes[k] for k in block) for block in blocks]
    names = [" + ".join(group) for group in groups]
    home = {part: name for group, name in zip(groups, names, strict=True) for part in group}
    entries = np.column_stack([q.entries[:, block].max(axis=1) for block in blocks])
    merged = replace(q, attributes=tuple(names), entries=entries)
    edges = [(home[a], home[b]) for a, b in order.edges if home[a] != home[b]]
    try:
        complete = completeness(merged, Hierarchy.from_edges(names, edges)).answer == "yes"
    except InputError:  # the merges close a cycle of prerequisites
        return None
    return Merges(tuple(g for g in groups if len(g) > 1), merged, fewest) if complete else None

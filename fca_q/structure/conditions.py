"""The conditions on a Q-matrix under DINA and a hierarchy, and which of them fail.

Completeness follows Köhn & Chiu (2021); identifiability follows Gu & Xu (2019, 2022).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from typing import Self

from fca_q.errors import InputError
from fca_q.structure.hierarchies import Hierarchy
from fca_q.structure.masks import bits, transpose, union
from fca_q.tables.values import QMatrix

MOST_COPIES = (
    3  # no condition asks more items of an attribute, so further equal rows change nothing
)


def hierarchy_for(q: QMatrix, given: Hierarchy | None) -> Hierarchy:
    """The hierarchy to judge `q` under, with its attributes in the order of `q`."""
    if not q.attributes:
        raise InputError(f"There is no attribute in {q.source}. Give it a column for each.")
    return Hierarchy.implied_by(q) if given is None else given.over(q.attributes)


def first_copies(rows: Iterable[Hashable]) -> list[int]:
    """The positions of the first `MOST_COPIES` of each row.

    >>> first_copies("aaaaba")
    [0, 1, 2, 4]
    """
    seen: dict[Hashable, int] = {}
    places = []
    for place, row in enumerate(rows):
        if (copies := seen.get(row, 0)) < MOST_COPIES:
            seen[row] = copies + 1
            places.append(place)
    return places


@dataclass(frozen=True)
class Gaps:
    """What a set of items lacks. Attributes are positions, in the order of their names.

    `missing` have no basic item: one that needs just the attribute and its prerequisites.
    Once those are written, `short` maps attributes to the number of further items that must
    measure them directly, and `twins` groups the attributes without prerequisites that the items
    beyond one basic item each need only together.
    """

    missing: tuple[int, ...]
    short: dict[int, int]
    twins: tuple[tuple[int, ...], ...]

    @property
    def size(self) -> int:
        """Zero when every condition holds. An item that helps makes it smaller."""
        return len(self.missing) + sum(self.short.values()) + sum(len(g) - 1 for g in self.twins)


class Design:
    """Rows under a hierarchy, indexed so that any subset of them is judged in O(K) steps.

    Sets of items are bit masks too. An item measures an attribute *directly* when the attribute
    is in its row and is no prerequisite of another attribute there.
    """

    def __init__(self, hierarchy: Hierarchy, rows: Sequence[int]) -> None:
        size = len(hierarchy.attributes)
        self.hierarchy = hierarchy
        self.order = sorted(range(size), key=hierarchy.attributes.__getitem__)
        self.roots = [k for k in self.order if not hierarchy.prerequisites[k]]
        self.everything = (1 << len(rows)) - 1
        self.closed = [hierarchy.close(row) for row in rows]

        written = transpose(rows, size)
        later = transpose(hierarchy.prerequisites, size)
        inherited = [union(written, mask) for mask in later]
        self.needing = [a | b for a, b in zip(written, inherited, strict=True)]
        self.direct = [a & ~b for a, b in zip(written, inherited, strict=True)]
        self.wanted = [1 + (not later[k]) + (not hierarchy.prerequisites[k]) for k in range(size)]

        attribute_of = {row: k for k, row in enumerate(hierarchy.reach)}
        self.basic = [0] * size
        for item, row in enumerate(self.closed):
            if row in attribute_of:
                self.basic[attribute_of[row]] |= 1 << item

    @classmethod
    def thinned(cls, hierarchy: Hierarchy, rows: Sequence[int]) -> Self:
        """The design of `rows` less the copies that no condition counts. Positions are lost."""
        return cls(hierarchy, [rows[i] for i in first_copies(rows)])

    def gaps(self, items: int = -1) -> Gaps:
        """What the items in the mask lack; by default, all of them."""
        missing, short, first_basics = [], {}, 0
        for k in self.order:
            basic = self.basic[k] & items
            first_basics |= basic & -basic
            if not basic:
                missing.append(k)
            lack = self.wanted[k] - (self.direct[k] & items).bit_count() - (not basic)
            if lack > 0:
                short[k] = lack
        others = items & ~first_basics
        twins = _groups((self.needing[k] & others, k) for k in self.roots)
        return Gaps(tuple(missing), short, twins)

    def helpers(self, gaps: Gaps) -> Iterator[int]:
        """Sets of items: adding an item takes one off `gaps.size` for each set that holds it."""
        basics = reduce(or_, (self.basic[k] for k in gaps.missing), 0)
        yield basics
        others = self.everything ^ basics
        for k in gaps.short:
            yield self.direct[k] & others
        for group in gaps.twins:
            columns = [self.needing[k] for k in group]
            yield (reduce(or_, columns) ^ reduce(and_, columns)) & others

    def confounded(self, items: int = -1) -> tuple[tuple[int, ...], ...]:
        """The twins that no other attribute's basic item tells apart either.

        The other items then see only whether a person holds the whole group, so the guessing
        rates of its basic items trade off exactly against the shares of the states.
        """
        basics = ((self.basic[k] & items, k) for k in self.roots)
        rest = ((self.needing[k] & items & ~(basic & -basic), k) for basic, k in basics)
        return _groups((others, k) for others, k in rest if others)

    def implied_extra(self) -> tuple[int, int] | None:
        """The first (a, b) where every item that needs b needs a, which is not its prerequisite."""
        for b in self.order:
            items = self.needing[b]
            suspects = (
                self.closed[items.bit_length() - 1] if items else -1
            ) & ~self.hierarchy.reach[b]
            for a in self.order if suspects else ():
                if suspects >> a & 1 and items & self.needing[a] == items:
                    return a, b
        return None

    def by_name(self, row: int) -> tuple[int, list[str]]:
        """A key that sorts rows by size and then by name, whatever the order of columns."""
        return row.bit_count(), sorted(self.hierarchy.attributes[k] for k in bits(row))


def _groups(keyed: Iterable[tuple[int, int]]) -> tuple[tuple[int, ...], ...]:
    groups = defaultdict(list)
    for key, attribute in keyed:
        groups[key].append(attribute)
    return tuple(tuple(group) for group in groups.values() if len(group) > 1)

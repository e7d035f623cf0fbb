"""The fewest rows that close the gaps of a design.

A missing basic item can be replaced by nothing else. What remains concerns only roots (no
prerequisite) and leaves (prerequisite of nothing). With m further rows, give each root a *code*:
the set of those rows that need it. Twins must get different codes, and a root that is short of
items must be in enough rows that do not inherit it from a leaf. Once the leaves are placed this is
a bipartite matching, so m is found by trying their placements, upwards from a counting bound.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, islice, product
from math import comb

from fca_q.structure.conditions import Design, Gaps
from fca_q.structure.masks import bits, matching

PLACEMENT_LIMIT = 256


def fewest_rows(design: Design, gaps: Gaps) -> tuple[list[int], bool]:
    """Rows to add, closed under the hierarchy, and whether fewer are proved not to do."""
    hierarchy = design.hierarchy
    roots = sum(1 << k for k in design.roots)
    # Leaves with the same roots go in one row: spreading them only restricts the roots more.
    leaves: dict[int, int] = defaultdict(int)
    for k in gaps.short:
        if hierarchy.prerequisites[k]:
            leaves[hierarchy.reach[k] & roots] |= hierarchy.reach[k]
    groups = list(leaves.values())

    proved = True
    for size in count(_lower_bound(gaps, roots, groups)):
        for placement in _placements(len(groups), size):
            rows = [0] * size
            for group, row in zip(groups, placement, strict=True):
                rows[row] |= group
            if _add_roots(rows, gaps, roots):
                rows += [hierarchy.reach[k] for k in gaps.missing]
                return sorted(rows, key=design.by_name), proved
        proved = size ** max(len(groups) - 1, 0) <= PLACEMENT_LIMIT
    raise AssertionError("enough rows always close the gaps")


def simplest_rows(design: Design, gaps: Gaps) -> list[int]:
    """Rows that close the gaps with basic items alone. There may be more of them."""
    copies = dict(gaps.short)
    for group in gaps.twins:
        for k in [k for k in group if k not in gaps.short][1:]:
            copies[k] = 1
    attributes = [*gaps.missing, *(k for k, number in copies.items() for _ in range(number))]
    return sorted((design.hierarchy.reach[k] for k in attributes), key=design.by_name)


def _lower_bound(gaps: Gaps, roots: int, leaves: Sequence[int]) -> int:
    size = max(gaps.short.values(), default=0)
    if any(k in gaps.short for leaf in leaves for k in bits(leaf & roots)):
        size = 2
    for group, least in product(gaps.twins, range(3)):
        claimants = sum(gaps.short.get(k, 0) >= least for k in group)
        while sum(comb(size, ones) for ones in range(least, size + 1)) < claimants:
            size += 1
    return size


def _placements(groups: int, size: int) -> Iterator[Sequence[int]]:
    """Rows for the groups of leaves: spread evenly, then every way with the first in row 0."""
    yield [group % size for group in range(groups)]
    if groups > 1:
        for rest in islice(product(range(size), repeat=groups - 1), PLACEMENT_LIMIT):
            yield (0, *rest)


def _add_roots(rows: list[int], gaps: Gaps, roots: int) -> bool:
    """Put the roots into `rows`, which hold the leaves. False if they cannot all be served."""
    size = len(rows)
    for group in gaps.twins:
        inherited = [sum(1 << i for i in range(size) if rows[i] >> k & 1) for k in group]
        needs = zip(inherited, (gaps.short.get(k, 0) for k in group), strict=True)
        holder = matching([_suitable(size, forced, least) for forced, least in needs])
        if holder is None:
            return False
        for place, claimant in holder.items():
            for row in bits(_codes(size)[place]):
                rows[row] |= 1 << group[claimant]

    served = {k for group in gaps.twins for k in group}
    for k, lack in gaps.short.items():
        if roots >> k & 1 and k not in served:
            free = [row for row in range(size) if not rows[row] >> k & 1]
            if len(free) < lack:
                return False
            for row in sorted(free, key=lambda row: rows[row].bit_count())[:lack]:
                rows[row] |= 1 << k
    return True


@cache
def _codes(size: int) -> list[int]:
    return sorted(range(1 << size), key=int.bit_count)


@cache
def _suitable(size: int, forced: int, least: int) -> int:
    """The places in `_codes(size)` of those that hold `forced` and `least` rows besides."""
    return sum(
        1 << place
        for place, code in enumerate(_codes(size))
        if code & forced == forced and (code & ~forced).bit_count() >= least
    )

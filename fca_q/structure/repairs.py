"""What to add to a Q-matrix to make it complete and identifiable.

A missing basic item can be replaced by nothing else. What remains concerns only roots (no
prerequisite) and leaves (prerequisite of nothing). With m further rows, give each root a *code*:
the set of those rows that need it. Twins must get different codes, and a root that is short of
items must be in enough rows that do not inherit it from a leaf. Once the leaves are placed this is
a bipartite matching, so m is found by trying their placements, upwards from a counting bound.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count, islice, product
from math import comb
from typing import Any

from fca_q.arguments import hierarchy_or_given
from fca_q.errors import InputError
from fca_q.sentences import conjoined
from fca_q.structure.conditions import Design, Gaps, first_copies, hierarchy_for
from fca_q.structure.hierarchies import Hierarchy
from fca_q.structure.masks import bits, matching, most_held, union
from fca_q.structure.partial_credit import first_rows
from fca_q.tables.values import QMatrix

PLACEMENT_LIMIT = 256
WIDEST_ITEM = 6  # attributes, prerequisites apart: about the most that items of real tests need


@dataclass(frozen=True)
class Repair:
    """Items whose addition makes a Q-matrix complete and identifiable under `hierarchy`.

    `use` names the candidates to take, none of them spare. `write` holds the attributes of each
    item to write, prerequisites included. `minimal` is True when writing fewer is proved not to
    pass, and `verified` when the repaired Q-matrix `q` passed on being checked afresh.
    """

    use: tuple[str, ...]
    write: tuple[tuple[str, ...], ...]
    minimal: bool
    verified: bool
    hierarchy: Hierarchy
    q: QMatrix

    def to_dict(self) -> dict[str, Any]:
        """The repair as JSON-ready data."""
        return {
            "use": list(self.use),
            "write": [list(row) for row in self.write],
            "minimal": self.minimal,
            "verified": self.verified,
            "hierarchy": [list(edge) for edge in self.hierarchy.edges],
        }


def repair(
    q: QMatrix,
    given: Hierarchy | None = None,
    candidates: QMatrix | None = None,
    *,
    hierarchy: Hierarchy | None = None,
) -> Repair:
    """The fewest items to write, once the `candidates` that help have been taken.

    With no `given` hierarchy, it keeps the edges that `q` implies and no candidate breaks. Of
    partial-credit items, only the first steps count. Where the fewest items would be too wide to
    write, it gives basic items instead.

    Parameters
    ----------
    q
        The Q-matrix, as from `read_q`.
    hierarchy
        The hierarchy to assume; by default the one that `q` implies.
    given
        Another name for `hierarchy`.
    candidates
        Calibrated raw items, which are taken in preference to writing new ones.

    Returns
    -------
    Repair
        The candidates to `use`, the rows to `write`, and the repaired `q`.

    Examples
    --------
    >>> q = QMatrix.from_rows("123456", "ab", [1, 1, 1, 2, 2, 0])
    >>> repair(q).write
    (('b',),)
    """
    given = hierarchy_or_given(hierarchy, given)
    hierarchy = hierarchy_for(q, given)
    names, offered = _offered(q, candidates)
    if given is None and offered:
        hierarchy = _unbroken(hierarchy, offered)

    rows = first_rows(q)
    design = Design.thinned(hierarchy, [*rows, *offered])
    gaps = design.gaps()
    written, minimal = fewest_rows(design, gaps)
    widest = max([WIDEST_ITEM, *(hierarchy.own(row).bit_count() for row in set(rows))])
    if any(hierarchy.own(row).bit_count() > widest for row in written):
        written, minimal = simplest_rows(design, gaps), False
    taken = _take(hierarchy, [*rows, *written], offered) if offered else []

    use = tuple(names[i] for i in taken)
    in_use = {*q.items, *names}
    labels = (label for n in count(1) if (label := f"new {n}") not in in_use)
    repaired = QMatrix.from_rows(
        [*q.items, *use, *islice(labels, len(written))],
        q.attributes,
        [*q.rows, *(offered[i] for i in taken), *written],
    )
    repaired = replace(repaired, steps=q.steps)
    verified = not Design.thinned(hierarchy_for(repaired, given), first_rows(repaired)).gaps().size
    write = tuple(tuple(hierarchy.named(row)) for row in written)
    return Repair(use, write, minimal and not q.steps, verified, hierarchy, repaired)


def _offered(q: QMatrix, candidates: QMatrix | None) -> tuple[list[str], list[int]]:
    """The candidates' names and rows, sorted by name, over the attributes of `q`."""
    if candidates is None:
        return [], []
    if strangers := sorted(set(candidates.attributes) - set(q.attributes)):
        raise InputError(
            f"The candidates have attributes that {q.source} lacks: {conjoined(strangers)}. "
            "Give both the same attribute names."
        )
    if repeated := sorted(set(candidates.items) & set(q.items)):
        raise InputError(
            f"These candidates are in {q.source} already: {conjoined(repeated)}. Leave them out."
        )
    masks = [1 << q.attributes.index(name) for name in candidates.attributes]
    pairs = sorted(zip(candidates.items, candidates.rows, strict=True))
    pairs = [pair for pair in pairs if not candidates.steps.before(pair[0])]
    return [name for name, _ in pairs], [union(masks, row) for _, row in pairs]


def _unbroken(hierarchy: Hierarchy, rows: Sequence[int]) -> Hierarchy:
    reach = list(hierarchy.reach)
    for row in set(rows):
        for k in bits(row):
            reach[k] &= row
    return Hierarchy(hierarchy.attributes, tuple(reach))


def _take(hierarchy: Hierarchy, fixed: Sequence[int], offered: Sequence[int]) -> list[int]:
    """Positions in `offered` that close the gaps of `fixed`: the most helpful first, none spare."""
    waiting = sorted(first_copies(offered), key=lambda i: offered[i].bit_count())
    design = Design(
        hierarchy, [*(offered[i] for i in waiting), *(fixed[i] for i in first_copies(fixed))]
    )
    items = design.everything >> len(waiting) << len(waiting)
    taken = []
    while (left := design.everything ^ items) and (gaps := design.gaps(items)).size:
        taken.append(next(bits(most_held(design.helpers(gaps), left))))
        items |= 1 << taken[-1]
    for i in reversed(taken):
        if not design.gaps(items & ~(1 << i)).size:
            items &= ~(1 << i)
    return sorted(waiting[i] for i in taken if items >> i & 1)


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

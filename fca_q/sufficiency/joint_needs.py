"""The part of a Q-matrix's Duquenne-Guigues basis that its hierarchy does not already state."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fca_q.errors import LimitError
from fca_q.lattices import Lattice
from fca_q.structure import Hierarchy
from fca_q.structure.masks import union
from fca_q.tables import QMatrix, names_in

# The basis takes time in proportion to concepts x implications x attributes squared.
MAX_IMPLICATIONS = 20_000
MAX_CONCEPTS_BY_WIDTH_SQUARED = 50_000_000


class JointNeed(NamedTuple):
    """All of the `items` items that need `premise` need `conclusion` too."""

    premise: tuple[str, ...]
    conclusion: tuple[str, ...]
    items: int


def joint_needs(rows: Sequence[int], order: Hierarchy) -> tuple[JointNeed, ...] | None:
    """The implications among `rows` that some row bears out, those with most rows first.

    Prerequisites under `order` go without saying. None if the basis is too large to list quickly.

    >>> joint_needs([0b111, 0b001, 0b010, 0b101, 0b110], Hierarchy.independent("abc"))
    (JointNeed(premise=('a', 'b'), conclusion=('c',), items=1),)
    """
    names = order.attributes
    cap = min(MAX_IMPLICATIONS, max(MAX_CONCEPTS_BY_WIDTH_SQUARED // len(names) ** 2, 1))
    copies = Counter(rows)
    if len(copies) > cap:
        return None  # each distinct row is a concept
    try:
        table = QMatrix.from_rows(map(str, range(len(copies))), names, copies)
        lattice = Lattice(table, max_concepts=cap)
        lattice.max_concepts = MAX_IMPLICATIONS
        basis = lattice.implications()
    except LimitError:
        return None

    def inherited(mask: int) -> int:
        return union(order.prerequisites, mask)

    found, everything = [], (1 << len(names)) - 1
    for premise, conclusion in basis.masks():
        if conclusion | premise == everything and everything not in copies:
            continue  # no item needs the premise
        # What every item needs is in the hierarchy already, as a prerequisite of the rest.
        news = conclusion & ~inherited(premise | conclusion if premise else everything)
        if news:
            own = premise & ~inherited(premise)
            items = sum(n for row, n in copies.items() if row & premise == premise)
            found.append(JointNeed(names_in(own, names), names_in(news, names), items))
    return tuple(sorted(found, key=lambda need: (-need.items, len(need.premise), need)))

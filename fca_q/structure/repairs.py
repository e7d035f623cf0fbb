"""What to add to a Q-matrix to make it complete and identifiable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any

from fca_q.errors import InputError
from fca_q.sentences import conjoined
from fca_q.structure.conditions import Design, first_copies, hierarchy_for
from fca_q.structure.hierarchies import Hierarchy
from fca_q.structure.masks import bits, most_held, union
from fca_q.structure.new_rows import fewest_rows
from fca_q.structure.stepwise import first_rows
from fca_q.tables.values import QMatrix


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


def repair(q: QMatrix, given: Hierarchy | None = None, candidates: QMatrix | None = None) -> Repair:
    """The fewest items to write, once the `candidates` that help have been taken.

    With no `given` hierarchy, it keeps the edges that `q` implies and no candidate breaks. Of
    partial-credit items, only the first steps count.

    >>> q = QMatrix.from_rows("123456", "ab", [1, 1, 1, 2, 2, 0])
    >>> repair(q).write
    (('b',),)
    """
    hierarchy = hierarchy_for(q, given)
    names, offered = _offered(q, candidates)
    if given is None and offered:
        hierarchy = _unbroken(hierarchy, offered)

    rows = first_rows(q)
    design = Design.thinned(hierarchy, [*rows, *offered])
    written, minimal = fewest_rows(design, design.gaps())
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

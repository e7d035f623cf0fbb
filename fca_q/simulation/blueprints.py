"""The design of a simulated bank: its hierarchy, its rows, and an expert's mistakes in them."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from fca_q.arguments import one_of, require_whole
from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Integers
from fca_q.models.classes import MOST_ATTRIBUTES
from fca_q.structure import Hierarchy, read_hierarchy
from fca_q.tables import QMatrix
from fca_q.tables.names import numbered, refuse_repeats


class Blueprint(TypedDict, total=False):
    """How rows are generated. `sizes` and `even` govern the raw items too."""

    items: int  # 30
    attributes: int | Sequence[str]  # 5
    singles: int  # items that each attribute has to itself, which come first: 2 if there is room
    sizes: int | Sequence[int]  # how many attributes a row needs, prerequisites aside: 1, 2 or 3
    even: bool  # equal numbers of each size, and of each row within a size


def attribute_names(attributes: Any) -> tuple[str, ...]:
    """The given names, or A1, A2 and so on."""
    if isinstance(attributes, str) or not np.iterable(attributes):
        size = require_whole("attributes", attributes, 1)
        if size > MOST_ATTRIBUTES:
            raise LimitError(f"At most {MOST_ATTRIBUTES} attributes are simulated. Ask for fewer.")
        return numbered("A", size)
    names = tuple(map(str, attributes))
    require_whole("attributes", len(names), 1)
    refuse_repeats(names, "attribute names", "`attributes`")
    return names


def draw_rows(
    total: int,
    singles: int,
    plan: Blueprint,
    order: Hierarchy,
    states: Integers,
    rng: np.random.Generator,
) -> list[int]:
    """`total` rows that hold their prerequisites, starting with `singles` for each attribute."""
    rows = list(order.reach) * singles
    if len(rows) > total:
        raise InputError(
            f"{singles} single-attribute items for each of {len(order.reach)} attributes make "
            f"{len(rows)}, and there are {total} items. Raise `items` or lower `singles`."
        )
    if len(rows) == total:
        return rows
    pools = _pools(plan.get("sizes", (1, 2, 3)), order, states)
    if not plan.get("even"):
        sizes = rng.choice(list(pools), total - len(rows))
        return rows + [int(rng.choice(pools[size])) for size in sizes]
    made = {size: len(rows) if size == 1 else 0 for size in pools}
    turns = {size: rng.permutation(pool).tolist() for size, pool in pools.items()}
    while len(rows) < total:
        size = min(made, key=made.__getitem__)
        rows.append(turns[size][made[size] % len(turns[size])])
        made[size] += 1
    return rows


def _pools(sizes: Any, order: Hierarchy, states: Integers) -> dict[int, Integers]:
    """The permitted rows of each size that has any."""
    wanted = sorted(
        {require_whole("sizes", size, 1) for size in (sizes if np.iterable(sizes) else [sizes])}
    )
    own = states.copy()
    for k, before in enumerate(order.prerequisites):
        if before:
            own &= ~((states >> k & 1) * before)
    found = np.bitwise_count(own)
    pools = {size: states[found == size] for size in wanted if size <= found.max()}
    if not pools:
        raise InputError(
            f"No row has a size in {wanted}: prerequisites aside, a row needs at most "
            f"{found.max()} of these attributes. Lower `sizes`."
        )
    return pools


def with_mistakes(q: QMatrix, wrong: float, rng: np.random.Generator) -> QMatrix:
    """`q` with a share of its entries flipped, and no row left empty."""
    entries, left = q.entries.copy(), round(wrong * q.entries.size)
    waiting = rng.permutation(entries.size).tolist() if left else []
    for _ in range(2):  # a row's only 1 can go in the second pass, once the row has another
        for place in waiting:
            item, k = divmod(place, entries.shape[1])
            fresh = entries[item, k] == q.entries[item, k]
            if left and fresh and entries[item].sum() > entries[item, k]:
                entries[item, k] ^= 1
                left -= 1
    if left:
        raise InputError(f"With {wrong:.0%} of its entries wrong, Q has empty rows. Lower `wrong`.")
    return replace(q, entries=entries)


def _convergent(k: int, size: int) -> list[int]:
    """A chain that forks once and joins again."""
    fork = max(size - 4, 0) // 2
    return {fork + 2: [fork], fork + 3: [fork + 1, fork + 2]}.get(k, [k - 1])


# The usual hierarchies (Leighton, Gierl & Hunka 2004).
# The direct prerequisites of attribute k > 0 among `size` attributes.
SHAPES: dict[str, Callable[[int, int], list[int]]] = {
    "independent": lambda k, size: [],
    "linear": lambda k, size: [k - 1],
    "convergent": _convergent,
    "divergent": lambda k, size: [(k - 1) // 2],
    "unstructured": lambda k, size: [0],
}


def hierarchy_over(attributes: Sequence[str], source: Any) -> Hierarchy:
    """One of `SHAPES`, or whatever `read_hierarchy` takes.

    >>> hierarchy_over("abcd", "convergent").edges
    [('a', 'b'), ('a', 'c'), ('b', 'd'), ('c', 'd')]
    """
    source = "independent" if source is None else source
    word = source.strip() if isinstance(source, str) else ""
    named = word.isalpha() and (word.casefold() in SHAPES or not os.path.isfile(word))
    if not named:
        return read_hierarchy(source, attributes)
    parents = SHAPES[one_of("hierarchy", word, SHAPES)]
    size = len(attributes)
    edges = [(attributes[j], attributes[k]) for k in range(1, size) for j in parents(k, size)]
    return Hierarchy.from_edges(attributes, edges)

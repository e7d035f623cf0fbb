"""The usual hierarchies, by name (Leighton, Gierl & Hunka 2004), at any size."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from fca_q.arguments import one_of
from fca_q.structure import Hierarchy, read_hierarchy


def _convergent(k: int, size: int) -> list[int]:
    """A chain that forks once and joins again."""
    fork = max(size - 4, 0) // 2
    return {fork + 2: [fork], fork + 3: [fork + 1, fork + 2]}.get(k, [k - 1])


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

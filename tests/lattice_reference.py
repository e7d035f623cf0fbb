"""Concept lattices straight from the definitions, on rows given as bit masks."""

from functools import reduce
from operator import and_

import numpy as np

from fca_q.tables import Context, QMatrix


def context_of(rows, width):
    q = QMatrix.from_rows(names("g", len(rows)), names("m", width), rows)
    return Context(q.items, q.attributes, q.entries)


def names(prefix, count):
    return tuple(f"{prefix}{k}" for k in range(count))


def contranominal(size):
    return Context(names("g", size), names("m", size), 1 - np.eye(size, dtype=np.uint8))


def closure(mask, rows, width):
    return reduce(and_, (row for row in rows if row & mask == mask), (1 << width) - 1)


def intents(rows, width):
    found = {(1 << width) - 1}
    for row in rows:
        found |= {row & intent for intent in found}
    return found


def covers(family):
    """(upper, lower) intents with none between."""
    pairs = set()
    for upper in family:
        below = [other for other in family if other != upper and other & upper == upper]
        least = []
        for other in sorted(below, key=int.bit_count):
            if not any(other & smaller == smaller for smaller in least):
                least.append(other)
        pairs |= {(upper, lower) for lower in least}
    return pairs


def pseudo_intents(rows, width):
    """Each pseudo-intent with its closure, by trying all subsets from the smallest."""
    found = {}
    for mask in sorted(range(1 << width), key=int.bit_count):
        closed = closure(mask, rows, width)
        if closed != mask and all(c & mask == c for p, c in found.items() if p & mask == p):
            found[mask] = closed
    return found


def state(lattice):
    """Everything that a lattice shows, with its concept numbers."""
    concepts = [(concept.index, concept.extent, concept.intent) for concept in lattice]
    return lattice.objects, lattice.attributes, concepts, sorted(lattice.edges), len(lattice.edges)


def assert_is_lattice_of(lattice, rows, width):
    family = intents(rows, width)
    masks = [concept.intent_mask for concept in lattice]
    assert sorted(masks) == sorted(family)
    edges = [(masks[upper], masks[lower]) for upper, lower in lattice.edges]
    assert sorted(edges) == sorted(covers(family))
    assert len(lattice.edges) == len(edges)
    for concept, mask in zip(lattice, masks, strict=True):
        having = [row & mask == mask for row in rows]
        assert concept.extent == tuple(np.compress(having, lattice.objects))

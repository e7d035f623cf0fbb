"""How far apart two lattices are."""

import numpy as np
from _fca_q.godin import ConceptStore

from fca_q.lattices.bitsets import rearranged


def jaccard_distance(first: ConceptStore, second: ConceptStore) -> float:
    """The share of the intents in either lattice that are not in both, by attribute name."""
    if len(first) < len(second):
        first, second = second, first
    intents = second.intents(0, len(second))
    if first.attributes != second.attributes:
        renamed = rearranged(intents, [second.attributes.get(key, -1) for key in first.attributes])
        # An intent with an attribute that the other side lacks has lost a bit, and is not shared.
        whole = np.bitwise_count(renamed).sum(axis=1) == np.bitwise_count(intents).sum(axis=1)
        intents = renamed[whole]
    shared = int(np.count_nonzero(first.find(intents) >= 0))
    either = len(first) + len(second) - shared
    return (either - shared) / either

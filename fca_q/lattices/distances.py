"""How far apart two lattices are."""

import numpy as np
from _fca_q.godin import ConceptStore
from numpy.typing import NDArray

from fca_q.lattices.bitsets import rearranged


def is_shared(store: ConceptStore, other: ConceptStore) -> NDArray[np.bool_]:
    """For each concept of `store`, whether `other` has its intent, by attribute name."""
    intents = store.intents(0, len(store))
    if store.attributes == other.attributes:
        return other.find(intents) >= 0
    renamed = rearranged(intents, [store.attributes.get(key, -1) for key in other.attributes])
    # An intent with an attribute that the other side lacks has lost a bit, and is not shared.
    whole = np.bitwise_count(renamed).sum(axis=1) == np.bitwise_count(intents).sum(axis=1)
    return whole & (other.find(renamed) >= 0)


def jaccard_distance(first: ConceptStore, second: ConceptStore) -> float:
    """The share of the intents in either lattice that are not in both, by attribute name."""
    shared = int(np.count_nonzero(is_shared(*sorted((first, second), key=len))))
    either = len(first) + len(second) - shared
    return (either - shared) / either

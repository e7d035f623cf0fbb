"""How many objects have each of many sets of attributes."""

import numpy as np
from _fca_q.closed_sets import derived, transposed
from numpy.typing import NDArray

from fca_q.lattices.bitsets import Sets
from fca_q.lattices.concepts import Incidence
from fca_q.threads import in_parallel

Counts = NDArray[np.int64]

_WORDS_PER_TASK = 1 << 18


def object_counts(sets: Sets, incidence: Incidence) -> Counts:
    """(sets,): the number of objects that have all of each set."""
    columns = transposed(incidence.rows, len(incidence.attributes))
    step = max(_WORDS_PER_TASK // columns.shape[1], 1)

    def count(start: int) -> Counts:
        extents = derived(sets[start : start + step], columns, len(incidence.objects))
        return np.bitwise_count(extents).sum(axis=1, dtype=np.int64)

    return np.concatenate(in_parallel(count, range(0, max(len(sets), 1), step)))


def shares(counts: Counts, objects: int) -> NDArray[np.float64]:
    """Counts as shares of all objects. With no objects, every set is held by all of them."""
    return counts / objects if objects else np.ones(len(counts))

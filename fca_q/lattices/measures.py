"""Support and stability, which is the share of the subsets of an extent that give its intent."""

from __future__ import annotations

import numpy as np
from _fca_q.closed_sets import derived, transposed
from numpy.typing import NDArray

from fca_q.errors import LimitError
from fca_q.lattices.bitsets import Sets
from fca_q.lattices.concepts import Incidence
from fca_q.lattices.edges import Edges
from fca_q.threads import in_parallel

Counts = NDArray[np.int64]

_WORDS_PER_TASK = 1 << 18
MAX_EXACT = 50_000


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


def exact_stability(intents: Sets, sizes: Counts) -> NDArray[np.float64]:
    """(concepts,). Each subset of an extent generates its concept or exactly one below it."""
    if len(intents) > MAX_EXACT:
        raise LimitError(
            f"Exact stability is worked out for up to {MAX_EXACT:,} concepts, and this lattice "
            f"has {len(intents):,}. Use stability_bounds()."
        )
    order = np.argsort(sizes, kind="stable")
    lacking = np.ascontiguousarray(~intents[order].T)
    generators = np.zeros(len(order), object)  # Python integers: floats would cancel
    stability = np.empty(len(order))
    for place, concept in enumerate(order.tolist()):
        below = ~(lacking[:, :place] & intents[concept, :, None]).any(axis=0)
        subsets = 1 << int(sizes[concept])
        generators[place] = subsets - generators[:place][below].sum()
        stability[concept] = generators[place] / subsets
    return stability


def bounded_stability(edges: Edges, sizes: Counts) -> NDArray[np.float64]:
    """(concepts, 2): lower and upper bounds (Buzmakov, Kuznetsov and Napoli, 2014).

    A subset fails when it lies in a lower neighbour's extent. That is at least as likely as for
    any one neighbour, and at most as likely as the sum over them. The whole extent never fails.
    """
    upper, lower = edges.to_numpy().T
    with np.errstate(under="ignore"):
        inside = np.exp2(sizes[lower] - sizes[upper])
        whole = np.exp2(-sizes)
    likeliest = np.zeros(len(sizes))
    np.maximum.at(likeliest, upper, inside)
    least = np.maximum(1 - np.bincount(upper, inside, len(sizes)), whole)
    return np.column_stack([least, 1 - likeliest])

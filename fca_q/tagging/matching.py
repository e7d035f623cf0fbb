"""Match the columns of an estimated Q-matrix with those of a reference."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fca_q.sentences import quoted
from fca_q.structure import Hierarchy
from fca_q.structure.masks import transpose, union
from fca_q.tables import QMatrix
from fca_q.tables.names import numbered


def named_after(
    found: QMatrix, reference: QMatrix, order: Hierarchy, judged: Sequence[int], notes: list[str]
) -> tuple[str, ...]:
    """A name for each column of `found`, such that the fewest entries differ in `judged` rows.

    The reference's items are the first of `found`. A column without a partner is set against an
    empty one, and named in `notes`. No renaming alters `order`.
    """
    from scipy.optimize import linear_sum_assignment

    names = sorted(reference.attributes)
    rows = [j for j in judged if j < len(reference.items)]
    theirs = reference.entries[rows][:, [*map(reference.attributes.index, names)]]
    if order.edges:
        closed = [order.close(row) for row in QMatrix((), (), theirs).rows]
        theirs = QMatrix.from_rows((), names, closed).entries
    # A pair saves two differences for each 1 that its columns share.
    shared = found.entries[rows].T.astype(float) @ theirs
    ours, partners = linear_sum_assignment(shared, maximize=True)
    if order.edges and not _keeps(order, partners.tolist()):
        before = order.prerequisites
        places = list(zip(before, transpose(before, len(names)), strict=True))
        alike = np.array([[a == b for b in places] for a in places])
        ours, partners = linear_sum_assignment(np.where(alike, shared, -np.inf), maximize=True)
    partner = {k: names[other] for k, other in zip(ours.tolist(), partners.tolist(), strict=True)}
    size = len(found.attributes)
    spare = (name for name in numbered("new", size) if name not in names)
    result = tuple(partner[k] if k in partner else next(spare) for k in range(size))
    if extra := [name for name in result if name not in names]:
        notes.append(f"Found, with no partner in the reference: {quoted(extra)}.")
    if lacking := [name for name in reference.attributes if name not in result]:
        notes.append(f"In the reference, with no partner among those found: {quoted(lacking)}.")
    return result


def _keeps(order: Hierarchy, partners: Sequence[int]) -> bool:
    """Whether moving each attribute to its partner's place leaves the hierarchy as it is."""
    moved = [1 << k for k in partners]
    return all(union(moved, mask) == order.reach[partners[k]] for k, mask in enumerate(order.reach))

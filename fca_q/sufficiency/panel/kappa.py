"""Agreement among raters beyond chance."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class AttributeAgreement(NamedTuple):
    """Of the items that several experts tagged, how many were `ticked` by any, and `disputed`."""

    attribute: str
    kappa: float | None
    ticked: int
    disputed: int


def fleiss_kappa(counts: ArrayLike) -> float | None:
    """Fleiss' kappa from (subjects, categories) counts of raters; None if they use one category.

    A subject counts by its raters less one, as in Fleiss and Cuzick's form for unequal numbers.

    >>> fleiss_kappa([[2, 0], [0, 3]]), fleiss_kappa([[1, 1], [1, 1]])
    (1.0, -1.0)
    """
    table = np.asarray(counts, float)
    table = table[table.sum(axis=1) > 1]
    raters = table.sum(axis=1, keepdims=True)
    if np.count_nonzero(table.sum(axis=0)) < 2:
        return None
    shares = table.sum(axis=0) / raters.sum()
    observed = (table * (raters - table) / raters).sum() / (raters - 1).sum()
    return float(1 - observed / (shares @ (1 - shares)))


def by_attribute(
    items: Iterable[Sequence[Sequence[str]]], attributes: Sequence[str]
) -> tuple[AttributeAgreement, ...]:
    """From the experts' rows for each item. Empty unless some item has several."""
    shared = [(len(rows), Counter(chain(*rows))) for rows in items if len(rows) > 1]
    found = []
    for name in attributes if shared else ():
        counts = [(ticks[name], raters - ticks[name]) for raters, ticks in shared]
        ticked, disputed = sum(yes > 0 for yes, _ in counts), sum(map(all, counts))
        found.append(AttributeAgreement(name, fleiss_kappa(counts), ticked, disputed))
    return tuple(found)

"""Which other attribute, if any, an attribute is better merged with."""

from __future__ import annotations

from collections.abc import Sequence
from math import hypot, log2
from statistics import NormalDist
from typing import NamedTuple

from fca_q import thresholds
from fca_q.models.subscores.estimates import Estimate, Subscore
from fca_q.sentences import name_order

_LENGTH = 0.08  # correlation that is given up for a merge of half as many items


class Partner(NamedTuple):
    """It is `sure` if `errors` standard errors leave no doubt. `single` has one item."""

    name: str
    correlation: Estimate
    errors: float
    sure: bool
    single: bool


def partners(scores: Sequence[Subscore], names: Sequence[str]) -> dict[int, Partner]:
    """Each attribute's nearest: the one whose correlation with it is most surely near 1.

    Where the data cannot rank its nearest and another that has no partner yet, it takes that one.
    """
    normal = NormalDist()
    z = -normal.inv_cdf(normal.cdf(-thresholds.ADVICE_ERRORS) / max(len(scores) - 1, 1) ** 0.5)
    close = [
        (
            not _sure(found, own, scores[b], z),
            _cost(found, own, scores[b]),
            name_order(names[b]),
            a,
            b,
        )
        for a, own in enumerate(scores)
        for b, found in own.partners.items()
        if found.above(0, z) and _better_merged(found.value, own, scores[b])
    ]
    nearest: dict[int, tuple[bool, float]] = {}
    chosen: dict[int, Partner] = {}
    paired: set[int] = set()
    for unsure, cost, _, a, b in sorted(close):
        found = scores[a].partners[b]
        for k in (a, b):
            nearest.setdefault(k, (unsure, cost))
        free = paired.isdisjoint((a, b)) and all(
            nearest[k] >= (unsure, cost - found.error - _LENGTH) for k in (a, b)
        )
        for k, other in ((a, b), (b, a)):
            if free or k not in chosen:
                chosen[k] = Partner(names[other], found, z, not unsure, scores[other].units < 2)
        if free:
            paired |= {a, b}
    return chosen


def _cost(correlation: Estimate, first: Subscore, second: Subscore) -> float:
    """How far a correlation may be below 1. Of two pairs alike in that, the shorter gains more."""
    short = max(1 - correlation.value, 0) + correlation.error / 2
    return round(short + _LENGTH * log2(first.units + second.units), 9)


def _facets(first: Subscore, second: Subscore) -> float:
    """Only where each has two units or more is the correlation open to their facets."""
    if min(first.units, second.units) < 2:
        return 0
    return thresholds.FACETS * hypot(1 / first.units, 1 / second.units)


def _sure(correlation: Estimate, first: Subscore, second: Subscore, z: float) -> bool:
    bar = thresholds.RELATED - _facets(first, second) / 2
    return correlation._replace(value=min(correlation.value, 1 + correlation.error)).above(bar, z)


def _better_merged(correlation: float, one: Subscore, other: Subscore) -> bool:
    """Whether two are as good as one, or their joint score predicts both as well as their own.

    In the joint score each counts as its signal stands to its noise.
    """
    first, second = one.own.value, other.own.value
    short = max(one.units, other.units) < 2 * thresholds.FEWEST_ITEMS
    if correlation >= thresholds.SAME_ATTRIBUTE - short * _facets(one, other):
        return True
    if correlation < thresholds.RELATED or not (0 < first < 1 and 0 < second < 1):
        return False
    a, b = first / (1 - first), second / (1 - second)
    variance = a * a + a + b * b + b + 2 * a * b * correlation
    joint = (a + b * correlation) ** 2 / variance, (b + a * correlation) ** 2 / variance
    return joint[0] >= first and joint[1] >= second

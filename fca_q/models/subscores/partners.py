"""Which other attribute, if any, an attribute is better merged with."""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite
from statistics import NormalDist
from typing import NamedTuple

from fca_q import thresholds
from fca_q.models.subscores.estimates import Estimate, Subscore
from fca_q.sentences import name_order


class Partner(NamedTuple):
    """It is `sure` if `errors` standard errors leave no doubt. `single` has one item."""

    name: str
    correlation: Estimate
    errors: float
    sure: bool
    single: bool


def partner_of(k: int, scores: Sequence[Subscore], names: Sequence[str]) -> Partner | None:
    """Of those that the data cannot rank, the least reliable, which gains most from a merge."""
    own, normal = scores[k], NormalDist()
    z = -normal.inv_cdf(normal.cdf(-thresholds.ADVICE_ERRORS) / max(len(scores) - 1, 1) ** 0.5)
    close = {
        other: found
        for other, found in own.partners.items()
        if found.above(0, z)
        and min(own.people, scores[other].people) >= thresholds.SUBSCORE_PEOPLE
        and _better_merged(found.value, own.own.value, scores[other].own.value)
    }
    sure = {other: found for other, found in close.items() if found.above(thresholds.RELATED, z)}
    if not (among := sure or close):
        return None
    best = max(among.values(), key=lambda found: (min(found.value, 1), -found.error))
    tied = [
        other
        for other, found in among.items()
        if not found.below(min(best.value, 1) - best.error, thresholds.ADVICE_ERRORS)
    ]
    chosen = min(tied, key=lambda at: (_weakness(scores[at]), name_order(names[at])))
    return Partner(names[chosen], among[chosen], z, bool(sure), scores[chosen].units < 2)


def _weakness(score: Subscore) -> float:
    return round(score.own.value, 9) if isfinite(score.own.value) else 1.0


def _better_merged(correlation: float, first: float, second: float) -> bool:
    """Whether two are as good as one, or their joint score predicts both as well as their own.

    `first` and `second` are reliabilities. Each score counts as its signal stands to its noise.
    """
    if correlation >= thresholds.SAME_ATTRIBUTE:
        return True
    if correlation < thresholds.RELATED or not (0 < first < 1 and 0 < second < 1):
        return False
    a, b = first / (1 - first), second / (1 - second)
    variance = a * a + a + b * b + b + 2 * a * b * correlation
    return (a + b * correlation) ** 2 >= first * variance and (
        b + a * correlation
    ) ** 2 >= second * variance

"""The populations by name."""

from __future__ import annotations

from fca_q.arguments import one_of
from fca_q.models.classes import Classes
from fca_q.models.populations.curves import COMMON_SLOPE, FORMS, HIGHER_ORDER, RASCH
from fca_q.models.populations.higher_order import HigherOrder
from fca_q.models.populations.loglinear import LOGLINEAR, LogLinear
from fca_q.structure import Hierarchy

SATURATED = "saturated"
TITLES = {
    SATURATED: "saturated",
    HIGHER_ORDER: "higher-order (2PL)",
    COMMON_SLOPE: "higher-order (one common slope)",
    RASCH: "higher-order (Rasch)",
    LOGLINEAR: "log-linear",
}


def population_name(given: object) -> str:
    """The name that a user's spelling stands for."""
    return one_of("population", given, TITLES, {"higherorder2pl": HIGHER_ORDER})


def population_over(
    name: str, classes: Classes, order: Hierarchy
) -> HigherOrder | LogLinear | None:
    """What the EM takes for that name."""
    if name in FORMS:
        return HigherOrder(name, classes, order)
    return LogLinear(classes, order) if name == LOGLINEAR else None

"""Items' chances of success in the parameters of G-DINA, the LCDM and the reduced RUM."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fca_q.arguments import one_of
from fca_q.errors import InputError
from fca_q.latent.answers import Floats, Integers
from fca_q.models.estimates import Curve, Estimates
from fca_q.models.forms import ACDM, LLM, RRUM
from fca_q.models.statistics.delta import Delta

if TYPE_CHECKING:
    import pandas as pd

ADDITIVE_ON = {"identity": ACDM, "logit": LLM, "log": RRUM}  # each link's model of main effects


def linked(link: str, success: Floats) -> tuple[Floats, Floats]:
    """Chances on the scale of a link, and the link's derivatives there."""
    if link == "identity":
        return success, np.ones(len(success))
    if link == "log":
        return np.log(success), 1 / success
    return np.log(success / (1 - success)), 1 / (success * (1 - success))


def effects(patterns: Integers) -> tuple[Floats, Integers]:
    """The contrasts that give each sorted pattern's effect, and the places of the interactions.

    A pattern's value is the sum of the effects of the patterns within it. An interaction is a
    union of smaller patterns: under a hierarchy, an attribute with its prerequisites is not one.

    >>> contrasts, interactions = effects(np.array([0, 1, 2, 3]))
    >>> contrasts[interactions].tolist()
    [[1.0, -1.0, -1.0, 1.0]]
    """
    within = patterns[:, None] & patterns == patterns
    smaller = within & (patterns[:, None] != patterns)
    unions = np.bitwise_or.reduce(patterns * smaller, axis=1)
    return np.linalg.inv(within).round(), np.flatnonzero((unions == patterns) & (patterns > 0))


def coefficients(estimates: Estimates, delta: Delta, link: str) -> pd.DataFrame:
    """The table of `Fit.coefficients`."""
    link, rows = one_of("link", link, tuple(ADDITIVE_ON)), []
    for item, curve in estimates.listed_curves.items():
        contrasts, interactions = effects(curve.patterns)
        kept = np.arange(len(contrasts))
        if curve.model == ADDITIVE_ON[link]:
            kept = np.delete(kept, interactions)
        places = {name: at for at, name in enumerate(estimates.q.attributes)}
        names = {at: estimates.named(curve.patterns[at]) for at in kept}
        kept = np.array(sorted(kept, key=lambda t: (len(names[t]), [*map(places.get, names[t])])))
        values, slopes = linked(link, curve.success)
        errors = delta.errors(item, contrasts[kept] * slopes, curve.success)
        joint = " or " if curve.model == "dino" else ":"
        terms = [joint.join(names[at]) or "intercept" for at in kept]
        rows += [(item, *row) for row in zip(terms, contrasts[kept] @ values, errors, strict=True)]
    return _frame(rows, "term", delta)


def rrum_parameters(estimates: Estimates, delta: Delta) -> pd.DataFrame:
    """The table of `Fit.rrum_parameters`."""
    curves = estimates.listed_curves
    # With one attribute, every model is the reduced RUM.
    fitting = {n: c for n, c in curves.items() if c.model == RRUM or c.row.bit_count() <= 1}
    if len(fitting) < len(curves) and all(curve.model != RRUM for curve in curves.values()):
        raise InputError('No item was fitted as a reduced RUM. Fit with model="rrum".')
    rows = []
    for item, curve in fitting.items():
        names = estimates.named(curve.row)
        bits = [estimates.order.attributes.index(name) for name in names]
        contrasts = np.array([np.eye(len(curve.success))[-1], *(_loss(curve, k) for k in bits)])
        values = np.exp(contrasts @ np.log(curve.success))
        errors = delta.errors(item, values[:, None] * contrasts / curve.success, curve.success)
        terms = ["pi_star", *(f"r_star:{name}" for name in names)]
        rows += [(item, *row) for row in zip(terms, values, errors, strict=True)]
    return _frame(rows, "parameter", delta)


def _loss(curve: Curve, bit: int) -> Floats:
    """The contrast of a pattern that lacks only one attribute with the pattern that has it."""
    patterns = curve.patterns
    held = (patterns >> bit & 1 == 1) & np.isin(patterns ^ 1 << bit, patterns)
    if not held.any():  # the hierarchy ties it to another attribute
        return np.full(len(patterns), np.nan)
    top = patterns[held][-1]
    return (patterns == top ^ 1 << bit).astype(float) - (patterns == top)


def _frame(rows: list[tuple[str, str, float, float]], name: str, delta: Delta) -> pd.DataFrame:
    import pandas as pd

    frame = pd.DataFrame(rows, columns=["item", name, "estimate", "se"]).set_index(["item", name])
    frame.attrs["reason"] = delta.reason(frame["se"].to_numpy())
    return frame

"""Figures of the fitted population: errors of mastery rates, and attributes' correlations."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING, cast

import numpy as np

from fca_q.latent.answers import Floats
from fca_q.models.estimates import Estimates
from fca_q.models.populations.fitted import structure_of
from fca_q.models.statistics.delta import Delta

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.models.populations.higher_order import HigherOrder
    from fca_q.models.populations.loglinear import LogLinear

_STEP = 1e-5  # of a central difference
_NOBODY = 1e-9  # a share that is zero but for rounding and the EM's floor


def mastery_errors(estimates: Estimates, delta: Delta) -> pd.DataFrame:
    """The table of `Fit.mastery_errors`."""
    import pandas as pd
    from scipy.special import expit, logit, ndtri

    classes, shares = estimates.margins
    names, holds = list(estimates.q.attributes), classes.mastery[:, estimates.bits]
    rate = (shares @ holds).clip(_NOBODY, 1 - _NOBODY)
    if estimates.structure and delta.information:
        errors = delta.information.coefficient_errors(_rate_slopes(estimates))
    else:
        errors = delta.share_errors(holds.T)
    errors[np.isinf(errors) | np.isin(names, list(_unsettled(estimates)))] = np.nan
    reach = ndtri(0.975) * errors / (rate * (1 - rate))
    columns = {"rate": rate, "se": errors}
    columns |= {"ci_low": expit(logit(rate) - reach), "ci_high": expit(logit(rate) + reach)}
    frame = pd.DataFrame(columns, pd.Index(names, name="attribute"))
    frame.attrs["reason"] = delta.reason(errors)
    return frame


def _unsettled(estimates: Estimates) -> set[str]:
    """A structured population's form settles what the items leave open; the fit's notes say so."""
    return set() if estimates.structure else estimates.unidentified


def _rate_slopes(estimates: Estimates) -> Floats:
    """The (attributes, coefficients) derivatives of the rates in a structured population.

    They are taken over states, as the coefficients also decide how a class is split.
    """
    structure = structure_of(estimates)
    holds = (estimates.classes.states >> estimates.bits[:, None] & 1).astype(float)
    shares_at = cast("HigherOrder | LogLinear", structure.form).state_shares
    people = estimates.groups.shares if estimates.groups else np.ones(1)
    return np.column_stack(
        [
            part * holds @ (shares_at(own + step) - shares_at(own - step)) / (2 * _STEP)
            for part, own in zip(people, structure.coefficients, strict=True)
            for step in _STEP * np.eye(len(own))
        ]
    )


def attribute_correlations(estimates: Estimates) -> pd.DataFrame:
    """The table of `Fit.attribute_correlations`."""
    import pandas as pd

    names, both = list(estimates.q.attributes), estimates.held_together()
    table = np.eye(len(names))
    for a, b in combinations(range(len(names)), 2):
        known = not {names[a], names[b]} & _unsettled(estimates)
        found = tetrachoric(both[a, a], both[b, b], both[a, b]) if known else np.nan
        table[a, b] = table[b, a] = found
    frame = pd.DataFrame(table, pd.Index(names, name="attribute"), names)
    reason = "An attribute that is not identified, or that all or none hold, has no correlation."
    frame.attrs["reason"] = reason if np.isnan(table).any() else None
    return frame


def tetrachoric(first: float, second: float, both: float) -> float:
    """The correlation of two normal variables whose cuts give these shares.

    >>> round(tetrachoric(0.5, 0.5, 1 / 3), 6)
    0.5
    """
    from scipy.integrate import quad
    from scipy.optimize import brentq
    from scipy.special import ndtri

    if min(first, second, 1 - first, 1 - second) < _NOBODY:
        return np.nan
    if min(first, second) - both < _NOBODY:
        return 1.0
    if both - max(first + second - 1, 0) < _NOBODY:
        return -1.0
    h, k = ndtri(first), ndtri(second)

    def density(angle: float) -> float:
        return float(np.exp((h * k * np.sin(angle) - (h * h + k * k) / 2) / np.cos(angle) ** 2))

    def excess(angle: float) -> float:  # Sheppard's integral, over the correlation's arcsine
        return float(first * second + quad(density, 0, angle)[0] / (2 * np.pi) - both)

    end = np.copysign(np.pi / 2, both - first * second)
    return float(np.sin(brentq(excess, 0, end) if excess(0) * excess(end) <= 0 else end))

"""Standard errors of a fit's chances of success and class shares."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import LimitError
from fca_q.latent.answers import Floats
from fca_q.models.em import Solution
from fca_q.models.information import information, require_room
from fca_q.models.parameters import n_parameters

MOST_WORK = 2e12  # patterns x parameters squared
_EDGE = 1e-4  # a chance this near 0 or 1 is on the boundary
_EMPTY = 0.01  # a class with fewer people is on the boundary


@dataclass(frozen=True, eq=False)
class StandardErrors:
    """`success` and `prior` match the solution's; `guess` and `slip` have an entry per item.

    An anchor's errors are 0. Where there is none the entry is NaN, and `reason` says why.
    """

    success: Floats
    guess: Floats
    slip: Floats
    prior: Floats
    reason: str | None = None


def standard_errors(solution: Solution) -> StandardErrors:
    """Errors from the cross-product information of item parameters and class shares together.

    Parameters
    ----------
    solution
        A fit's `training.solution`.

    Returns
    -------
    StandardErrors
        Arrays `success`, `guess`, `slip` and `prior`, and the `reason` for any NaN.
    """
    model = solution.model
    success, prior = np.full(len(solution.success), np.nan), np.full(len(solution.prior), np.nan)
    try:
        require_feasible(solution)
    except LimitError as error:
        reasons = [str(error)]
    else:
        found, reasons = information(solution), []
        success, prior = found.success_errors.copy(), found.prior_errors.copy()
        used = np.isin(np.arange(len(success)), found.chances)
        if lost := np.isinf(success[used]).sum() + np.isinf(prior).sum():
            reasons.append(
                f"The answers do not identify {lost:,} estimates, so these have no standard error."
            )
        edge = at_edge(solution.success) & np.isfinite(success) & (success > 0)
        empty = (solution.totals < _EMPTY) & np.isfinite(prior)
        if bound := edge.sum() + empty.sum():
            reasons.append(f"Estimates at 0 or 1 have no standard error ({bound:,} here).")
        success[edge | np.isinf(success)] = prior[empty | np.isinf(prior)] = np.nan
    anchors = np.repeat([item.fixed is not None for item in model.items], np.diff(model.offsets))
    success[:-1][anchors] = 0
    groups = model.groups[:, : len(model.states)]
    guess, slip = success[groups.min(axis=1)], success[groups.max(axis=1)]
    return StandardErrors(success, guess, slip, prior, " ".join(reasons) or None)


def at_edge(success: Floats) -> NDArray[np.bool_]:
    """Which chances are on the boundary."""
    return np.abs(success - 0.5) > 0.5 - _EDGE


def require_feasible(solution: Solution) -> None:
    """Raise LimitError if the fit cannot have standard errors."""
    require_room(solution.model)
    patterns, size = len(solution.model.answers), n_parameters(solution)
    if size >= (people := solution.model.answers.people):
        raise LimitError(
            f"Standard errors need more people ({people:,.0f}) than parameters ({size:,}). "
            "Give a hierarchy, or use fewer attributes."
        )
    if patterns * size**2 > MOST_WORK:
        raise LimitError(
            f"Standard errors of {size:,} parameters are limited to {int(MOST_WORK / size**2):,} "
            f"distinct answer patterns, and there are {patterns:,}. Fit a sample of the people."
        )

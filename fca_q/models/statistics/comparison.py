"""Fits of the same answers, side by side."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fca_q.errors import InputError
from fca_q.latent.criteria import aic, bic
from fca_q.models.em import Solution
from fca_q.models.forms import LINKS
from fca_q.models.parameters import item_parameters, n_parameters, used_chances

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.models.results import Fit

_SHORTFALL = 0.1  # of log-likelihood, that stopping EM may explain


def compare(*fits: Fit) -> pd.DataFrame:
    """A row per fit, numbered from 1, with AIC, BIC and a likelihood-ratio test.

    Each fit is tested `against` the smallest of the others that it is nested in; a small `p`
    rejects it. `note` says why there is no test, or how to read it.

    Parameters
    ----------
    *fits
        Fits of the same answers.

    Returns
    -------
    pd.DataFrame
        A row per fit, with AIC, BIC and the test.
    """
    import pandas as pd

    from fca_q.models.results import Fit

    if len(fits) < 2 or not all(isinstance(fit, Fit) for fit in fits):
        raise InputError("Give two or more results of `fit`, as in compare(dina, gdina).")
    solutions = [fit.training.solution for fit in fits]
    for number, solution in enumerate(solutions[1:], 2):
        same_items = fits[0].training.names == fits[number - 1].training.names
        if not (same_items and _same_data(solutions[0], solution)):
            raise InputError(
                f"Fits 1 and {number} are of different data, so their likelihoods cannot be "
                "compared. Fit the same people and the same items."
            )
    sizes = [n_parameters(solution) for solution in solutions]
    people, rows = solutions[0].model.answers.people, []
    for solution, size in zip(solutions, sizes, strict=True):
        loglik = solution.loglik
        row = {"loglik": loglik, "n_parameters": size}
        row |= {"aic": aic(loglik, size), "bic": bic(loglik, size, people)}
        rows.append(row | _test(solution, size, solutions, sizes))
    columns = ["loglik", "n_parameters", "aic", "bic", "against", "lr", "df", "p", "note"]
    frame = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="fit"), columns)
    return frame.astype({"against": "Int64", "df": "Int64"})


def _test(small: Solution, size: int, fits: list[Solution], sizes: list[int]) -> dict[str, Any]:
    from scipy.special import chdtrc

    larger = sorted((other, at) for at, other in enumerate(sizes) if other > size)
    at = next((at for _, at in larger if _nested(small, fits[at])), None)
    if at is None:
        return {"note": "not nested in a larger fit with the same classes" if larger else ""}
    large, df = fits[at], sizes[at] - size
    gain = large.loglik - small.loglik
    if gain < -_SHORTFALL or not (small.converged and large.converged):
        return {"against": at + 1, "note": "a fit is short of its maximum: refit with more starts"}
    ratio = max(2 * gain, 0)
    note = "conservative under monotonicity" if large.model.monotone else ""
    return {"against": at + 1, "lr": ratio, "df": df, "p": chdtrc(df, ratio), "note": note}


def _same_data(one: Solution, other: Solution) -> bool:
    a, b = one.model.answers, other.model.answers
    columns = np.sort(one.model.mixture.items), np.sort(other.model.mixture.items)
    parts = columns, (a.starts, b.starts), (a.cells, b.cells), (a.weights, b.weights)
    return all(np.array_equal(*part) for part in parts)


def _nested(small: Solution, large: Solution) -> bool:
    """Whether `large` can reproduce `small` over the same classes.

    With other classes, shares are on the boundary or unidentified, and the ratio not chi-square.
    """
    inner, outer = small.model, large.model
    if not np.array_equal(inner.states, outer.states) or outer.monotone > inner.monotone:
        return False
    places = {item.column: place for place, item in enumerate(inner.items)}
    for place, (item, size) in enumerate(zip(outer.items, item_parameters(outer), strict=True)):
        at, groups = places[item.column], len(used_chances(outer, place))
        own = inner.items[at]
        if item.fixed is not None:
            within = own.fixed is not None and np.allclose(small.table[at], large.table[place])
        elif item.form in LINKS and size < groups:
            plain = own.form == item.form or own.row.bit_count() <= 1
            within = plain and not own.row & ~item.row
        else:
            both = np.array([outer.groups[place], inner.groups[at]])[:, : len(inner.states)]
            within = np.unique(both, axis=1).shape[1] == groups
        if not within:
            return False
    return True

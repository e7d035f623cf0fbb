"""Criteria and corrections that the statistics of every model share."""

from math import log

import numpy as np

from fca_q.latent.answers import Floats


def aic(loglik: float, n_parameters: int) -> float:
    return 2 * n_parameters - 2 * loglik


def bic(loglik: float, n_parameters: int, people: float) -> float:
    return log(people) * n_parameters - 2 * loglik


def holm(p: Floats) -> Floats:
    """Holm's adjustment over the p-values that are not NaN.

    >>> holm(np.array([0.04, np.nan, 0.01])).tolist()
    [0.04, nan, 0.02]
    """
    count = np.count_nonzero(~np.isnan(p))
    order, adjusted = np.argsort(p)[:count], np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(count, 0, -1)).clip(max=1)
    return adjusted


def sandwiched(information: Floats, meat: Floats) -> Floats:
    """The information whose inverse is the sandwich covariance of weighted estimates.

    `meat` sums the products of the people's gradients, each times the square of their weight.

    >>> sandwiched(np.array([[4.0]]), np.array([[8.0]])).round(6).tolist()
    [[2.0]]
    """
    scale = np.sqrt(np.diag(meat).clip(1e-100))
    left = information / scale
    return left @ np.linalg.pinv(meat / scale / scale[:, None], 1e-12, hermitian=True) @ left.T

"""Q-matrices with entries between 0 and 1: their ideal responses, their cut and its fit."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, log
from numbers import Integral, Real

import numpy as np

from fca_q.errors import InputError
from fca_q.latent.answers import Floats, Integers
from fca_q.models.em import Model
from fca_q.models.forms import Item
from fca_q.tagging.problem import Problem, Suggestion

CUT = 0.5


def require_count(name: str, value: int) -> None:
    """Refuse an option that is not a whole number from 1."""
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")


def require_between(name: str, value: float, low: float, high: float = inf) -> None:
    """Refuse an option that is not a finite number from `low` to `high`."""
    if not isinstance(value, Real) or not low <= value <= high or value == inf:
        span = f"of at least {low}" if high == inf else f"from {low} to {high}"
        raise InputError(f"{name} must be a number {span}, not {value!r}.")


def lacking(states: Integers, n_attributes: int) -> Floats:
    """(attributes, states): 1 where the state lacks the attribute."""
    return 1.0 - (states >> np.arange(n_attributes)[:, None] & 1)


def ideal_responses(entries: Floats, lacks: Floats) -> Floats:
    """(items, states): the product of 1 - entry over the attributes that a state lacks.

    >>> ideal_responses(np.array([[0.5, 0.8]]), lacking(np.arange(4), 2)).round(2)
    array([[0.1, 0.2, 0.5, 1. ]])
    """
    return np.exp(np.log(np.maximum(1 - entries, 1e-300)) @ lacks)


def dina_bic(problem: Problem, rows: Sequence[int]) -> float:
    """The BIC of DINA with these rows: two parameters an item, and a share for each state."""
    items = [Item(column, row) for column, row in enumerate(rows)]
    fit = Model(problem.answers, items, problem.states).fit(tolerance=1e-2, max_iter=500)
    size = 2 * len(rows) + len(problem.states) - 1
    return -2 * fit.loglik + size * log(problem.answers.people)


def cut(problem: Problem, entries: Floats, notes: list[str], details: dict) -> Suggestion:
    """Keep the entries (items, attributes) above a half, and each item's largest in any case.

    An item's measure is its least clear entry's distance from the cut, scaled from 0 to 1.
    """
    needed = entries > CUT
    empty = ~needed.any(axis=1)
    needed[np.arange(len(entries)), entries.argmax(axis=1)] = True
    rows = [problem.order.close(mask) for mask in needed @ (1 << np.arange(entries.shape[1]))]
    if empty.any():
        notes = [
            *notes,
            f"{empty.sum()} of the items had no entry above {CUT}. Each was given the attribute "
            "with its largest entry, and a clarity of 0.",
        ]
    return Suggestion(
        rows,
        "clarity",
        np.where(empty, 0, 2 * np.abs(entries - CUT).min(axis=1)),
        criterion=dina_bic(problem, rows),
        notes=tuple(notes),
        details=details,
    )

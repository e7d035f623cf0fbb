"""What a study can compare: each family of methods, how to run one, and how to score it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from fca_q.simulation.studies.trials import ADAPTIVE, BANK, Trial
from fca_q.sufficiency import check
from fca_q.tagging import calibration, estimation, validation
from fca_q.tagging.calibration.calibrate import calibrate
from fca_q.tagging.estimation.estimate import estimate
from fca_q.tagging.methods import method_named, options_of
from fca_q.tagging.validation.validate import validate

Scores = dict[str, float]


@dataclass(frozen=True)
class Task:
    """`options(method)` names a method's options, and `measures` has the label of each score."""

    methods: Collection[str]
    options: Callable[[str], list[str]]
    run: Callable[..., Any]
    score: Callable[[Trial, Any], Scores]
    measures: dict[str, str]
    settings: tuple[str, ...] = (*BANK, *ADAPTIVE, "hierarchy_given")


def _options(family: ModuleType, *shared: str) -> Callable[[str], list[str]]:
    return lambda name: [*shared, *options_of(method_named(family, name)[1].suggest)]


def _recovery(found: pd.DataFrame, true: pd.DataFrame) -> Scores:
    """An item that got no row is wrong in every entry."""
    same = found.reindex_like(true).to_numpy() == true.to_numpy()
    return {"rows_right": same.all(axis=1).mean(), "entries_right": same.mean()}


def _calibrate(trial: Trial, method: str, **options: Any) -> Any:
    given: dict[str, Any] = {"parameters": trial.parameters, "hierarchy": trial.hierarchy}
    return calibrate(trial.q, trial.responses, method, **given, **options)


def _score_calibration(trial: Trial, result: Any) -> Scores:
    raw, columns = trial.truth.raw_items, ["guess", "slip"]
    squares = ((result.items[columns] - trial.truth.items.loc[raw, columns]) ** 2).mean(axis=1)
    errors = {"rmse": squares.mean() ** 0.5, "item_rmse": (squares**0.5).mean()}
    return {**_recovery(result.q, trial.truth.true_q.loc[raw]), **errors}


def _validate(trial: Trial, method: str, **options: Any) -> Any:
    return validate(trial.q, trial.responses, method, hierarchy=trial.hierarchy, **options)


def _score_validation(trial: Trial, result: Any) -> Scores:
    return _recovery(result.q, trial.truth.true_q.loc[trial.q.index])


def _estimate(trial: Trial, method: str, **options: Any) -> Any:
    given = {"reference": trial.truth.true_q, "hierarchy": trial.hierarchy}
    return estimate(trial.responses, trial.q.shape[1], method, **given, **options)


def _score_estimation(trial: Trial, result: Any) -> Scores:
    return _recovery(result.q, trial.truth.true_q)


def _check(trial: Trial, method: str, **options: Any) -> Any:
    return check(trial.q, trial.responses, method=method, hierarchy=trial.hierarchy, **options)


def _score_check(trial: Trial, result: Any) -> Scores:
    """Rows are compared with their true prerequisites added."""
    truth, order = trial.truth, trial.truth.order
    rows = {item: order.close(curve.row) for item, curve in truth.curves.items()}
    bits = {name: 1 << k for k, name in enumerate(order.attributes)}
    right = [
        order.close(sum(bits[name] for name in tag.attributes)) == rows[tag.item]
        for tag in result.raw_items
        if tag.status == "accepted"
    ]
    return {
        "accepted": len(right) / len(truth.raw_items) if truth.raw_items else np.nan,
        "accepted_right": sum(right) / len(right) if right else np.nan,
        "converged": float(result.converged),
        "sufficient": float(result.verdict == "sufficient"),
        "hierarchy_right": float(set(result.hierarchy.edges) == set(truth.hierarchy)),
    }


_RECOVERY = {"rows_right": "Share of rows right", "entries_right": "Share of entries right"}

TASKS = {
    "calibration": Task(
        calibration.METHODS,
        _options(calibration),
        _calibrate,
        _score_calibration,
        {**_RECOVERY, "rmse": "RMSE of slip and guess", "item_rmse": "Mean RMSE of an item"},
        (*Task.settings, "parameters_given"),
    ),
    "validation": Task(
        validation.METHODS, _options(validation, "seed"), _validate, _score_validation, _RECOVERY
    ),
    "estimation": Task(
        estimation.METHODS, _options(estimation, "seed"), _estimate, _score_estimation, _RECOVERY
    ),
    "sufficiency": Task(
        calibration.METHODS,
        lambda _: ["stop", "max_steps", "tolerance", "risk"],
        _check,
        _score_check,
        {
            "accepted": "Share of raw items accepted",
            "accepted_right": "Share of accepted rows right",
            "converged": "Share of loops that converged",
            "sufficient": "Share of verdicts that are 'sufficient'",
            "hierarchy_right": "Share of hierarchies exactly right",
        },
    ),
}

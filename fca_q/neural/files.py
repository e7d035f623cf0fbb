"""The folder that `fca-q neural --out` writes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fca_q.neural.storage import model_bytes
from fca_q.tables import Log, csv_bytes
from fca_q.writing import Files

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.neural import NeuralFit


def neural_names(trained: bool, evaluated: bool, profiled: bool) -> list[str]:
    """The files that `neural_files` gives, as far as is known before the work."""
    names = ["diagnoses.csv", "map.svg", *["model.safetensors", "history.csv"] * trained]
    return names + ["evaluation.csv"] * evaluated + ["profile.svg"] * profiled


def people_table(fit: NeuralFit, log: Log) -> pd.DataFrame:
    """The diagnoses, then the number of answers behind each."""
    table, name = fit.diagnose(log), "answered"
    while name in table.columns:
        name += "_"
    table.insert(table.shape[1], name, np.bincount(log.person, minlength=log.n_people))
    return table


def neural_files(
    fit: NeuralFit, log: Log, trained: bool, scores: pd.DataFrame | None, learner: str | None
) -> Files:
    """The model if it was just `trained`, and what it says of the learners of `log`."""
    model = (
        {"model.safetensors": model_bytes(fit), "history.csv": csv_bytes(fit.history)}
        if trained
        else {}
    )
    mapped = np.count_nonzero(np.bincount(log.person)) > 2
    return {
        **model,
        "diagnoses.csv": csv_bytes(people_table(fit, log).round(6)),
        "evaluation.csv": None if scores is None else csv_bytes(scores),
        "map.svg": fit.plot_map(log).pipe("svg") if mapped else None,
        "profile.svg": None if learner is None else fit.plot_profile(learner, log).pipe("svg"),
    }

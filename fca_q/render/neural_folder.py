"""The folder that `fca-q neural --out` writes."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fca_q.tables import FilePath, Log, write_csv

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.neural import NeuralFit

_OF_LEARNERS = ("diagnoses.csv", "map.svg", "profile.svg", "evaluation.csv")
_OF_TRAINING = ("model.safetensors", "history.csv")


def neural_files(folder: FilePath, trained: bool) -> list[Path]:
    """The files that `save_neural` may write."""
    return [Path(folder, name) for name in _OF_LEARNERS + _OF_TRAINING * trained]


def people_table(fit: NeuralFit, log: Log) -> pd.DataFrame:
    """The diagnoses, then the number of answers behind each."""
    table, name = fit.diagnose(log), "answered"
    while name in table.columns:
        name += "_"
    table.insert(table.shape[1], name, np.bincount(log.person, minlength=log.n_people))
    return table


def save_neural(
    fit: NeuralFit,
    log: Log,
    folder: FilePath,
    trained: bool,
    scores: pd.DataFrame | None,
    learner: str | None,
) -> list[Path]:
    """Write the model if it was just `trained`, and what it says of the learners of `log`."""
    diagnoses, chart, profile, evaluation, model, history = neural_files(folder, trained=True)
    written = [fit.save(model), write_csv(history, fit.history)] if trained else []
    written.append(write_csv(diagnoses, people_table(fit, log).round(6)))
    if scores is not None:
        written.append(write_csv(evaluation, scores))
    if np.count_nonzero(np.bincount(log.person)) > 2:
        written.append(fit.plot_map(log).write(chart))
    if learner is not None:
        written.append(fit.plot_profile(learner, log).write(profile))
    return written

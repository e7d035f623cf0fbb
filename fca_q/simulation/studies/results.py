"""A study's tidy table, and its means with their standard errors."""

from __future__ import annotations

import json
from collections.abc import Iterable
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fca_q.arguments import one_of
from fca_q.errors import InputError
from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.saving import SavedAsFolder, knows_inputs
from fca_q.simulation.studies.design import Design
from fca_q.simulation.studies.replication import Job, Outcome
from fca_q.simulation.studies.tasks import TASKS
from fca_q.tables import csv_bytes
from fca_q.writing import Files

if TYPE_CHECKING:
    from fca_q.render.plots import Plot


def file_names(design: Design) -> list[str]:
    """Both tables, and a plot per measure."""
    plots = (f"{name}.svg" for name in (*TASKS[design.task].measures, "seconds"))
    return ["results.csv", "summary.csv", *plots]


class StudyResult(Result, SavedAsFolder):
    """`table` has a row per condition, replication and method, and a column per measure.

    A method that failed has an `error` there and no measures. `resumed` counts the replications
    that were found finished, and `files` lists what `study` wrote.
    """

    KIND = "study"

    def __init__(self, design: Design, runs: Iterable[tuple[Job, Outcome]], resumed: int) -> None:
        self.design, self.resumed, self.files = design, resumed, list[Path]()
        self.factors = list(design.grid)
        self.measures = {**TASKS[design.task].measures, "seconds": "Seconds per run"}
        rows = [
            {key: _level(job.condition[key], values) for key, values in design.grid.items()}
            | {"replication": job.replication, "seed": job.seed, "method": label, "error": ""}
            | outcome[label]
            for job, outcome in runs
            for label, *_ in design.methods
        ]
        columns = [*self.factors, "replication", "seed", "method", *self.measures, "error"]
        self.table = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(self.measures, float))

    @property
    def summary(self) -> pd.DataFrame:
        """Per condition and method: `runs`, `failed`, and each measure's mean and `_se`."""
        return self.means(*self.factors)

    def means(self, *factors: str) -> pd.DataFrame:
        """The summary by these factors alone, giving the conditions that it pools equal weight.

        Conditions are fixed, not sampled, so only the spread within each counts in the errors.

        Parameters
        ----------
        *factors
            The settings to keep apart; the rest are pooled.

        Returns
        -------
        pd.DataFrame
            The means of the measures, by method and factor.
        """
        if not set(factors) <= set(self.factors):
            raise InputError(f"Choose among the grid's factors, {self.factors}, not {factors}.")
        table = self.table.assign(runs=1, failed=self.table["error"] != "")
        cells = table.groupby([*self.factors, "method"], sort=False)

        def pooled(frame: pd.DataFrame) -> Any:
            return frame.groupby(level=[*factors, "method"], sort=False)

        mean, error = cells[list(self.measures)].mean(), cells[list(self.measures)].sem()
        errors = pooled(error**2).sum() ** 0.5 / pooled(mean).count()
        errors = errors.where(pooled(error).count() == pooled(mean).count())
        found = pooled(cells[["runs", "failed"]].sum()).sum()
        for name, values in pooled(mean).mean().items():
            found[name], found[f"{name}_se"] = values, errors[name]
        return found.reset_index()

    @knows_inputs
    def plot(self, measure: str | None = None) -> Plot:
        """A measure's means, with bars of one standard error, for every condition and method.

        Parameters
        ----------
        measure
            The name of a measure, such as "rows_right".

        Returns
        -------
        Plot
            A figure, which `write(path)` saves.
        """
        from fca_q.simulation.studies.plots import study_plot

        name = one_of("measure", measure or next(iter(self.measures)), self.measures)
        return study_plot(self.summary, self.factors, name, self.measures[name])

    def _files(self) -> Files:
        plots = (self.plot(name).pipe("svg") for name in self.measures)
        contents = csv_bytes(self.table), csv_bytes(self.summary), *plots
        return dict(zip(file_names(self.design), contents, strict=True))

    def _data(self) -> dict[str, Any]:
        return {
            "task": self.design.task,
            "replications": self.design.replications,
            "resumed": self.resumed,
            "summary": self.summary.to_dict("records"),
        }

    def _page(self) -> Page:
        return study_page(self)


def _level(value: Any, levels: list[Any]) -> Any:
    """A factor's value as a cell: a number if all its levels are, and else text."""
    if isinstance(value, str) or all(isinstance(level, int | float) for level in levels):
        return value
    return json.dumps(value, ensure_ascii=False)


def study_page(result: StudyResult) -> Page:
    design, table = result.design, result.table
    headlines = [
        f"Simulated {design.task} study: {len(design.conditions())} x {design.replications} "
        "banks (conditions x replications)."
    ]
    if result.resumed:
        headlines.append(f"Already finished when this run began: {result.resumed}.")
    rows = [
        [row["method"], *(_mean(row[name], row[f"{name}_se"]) for name in result.measures)]
        for row in result.means().to_dict("records")
    ]
    notes = [
        f"{method} failed in {len(errors)} of {len(table) // len(design.methods)} runs, which its "
        f"means leave out. The first: {errors.iloc[0]}"
        for method, errors in table[table["error"] != ""].groupby("method", sort=False)["error"]
    ]
    title = "Means over the conditions (standard errors)"
    return Page.of(headlines, {title: (["method", *result.measures], rows)}, notes)


def _mean(mean: float, error: float) -> str:
    if isnan(mean):
        return "-"
    return f"{mean:.3f}" if isnan(error) else f"{mean:.3f} ({error:.3f})"

"""A study's results in words."""

from __future__ import annotations

from math import isnan
from typing import TYPE_CHECKING

from fca_q.render.page import Page

if TYPE_CHECKING:
    from fca_q.simulation.studies.results import StudyResult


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
    return Page(headlines, {title: (["method", *result.measures], rows)}, notes)


def _mean(mean: float, error: float) -> str:
    if isnan(mean):
        return "-"
    return f"{mean:.3f}" if isnan(error) else f"{mean:.3f} ({error:.3f})"

"""The files that `fca-q fit --out` saves."""

from __future__ import annotations

from fca_q.models.dif_results import Dif
from fca_q.models.reports.technical import technical_report
from fca_q.models.results import Fit
from fca_q.tables import csv_bytes, json_bytes
from fca_q.writing import Files

GROUP_FILES = ("groups.csv", "differences.csv")
DIF_FILES = ("dif.csv", "dif.svg")
FILES = (
    "fit.json",
    "items.csv",
    "probabilities.csv",
    "people.csv",
    "items.svg",
    "mastery.svg",
    "report.html",
)


def fit_files(fit: Fit, dif: Dif | None = None) -> Files:
    """All of `FILES`, and the chances of the scores of any items with steps."""
    import pandas as pd

    errors, misfit = fit.standard_errors.add_suffix("_se"), fit.statistics.items.add_prefix("fit_")
    curves = fit.estimates.curves
    scored = {item: fit.categories(item) for item, own in fit.steps.items() if own[0] in curves}
    chances = pd.concat(scored, names=["item"]).add_prefix("score_") if scored else None
    return {
        "fit.json": json_bytes(fit.to_dict(statistics=True)),
        "items.csv": csv_bytes(fit.items.join(errors).join(misfit)),
        "probabilities.csv": csv_bytes(fit.probabilities),
        "people.csv": csv_bytes(fit.classify()),
        "items.svg": fit.plot_items().pipe("svg"),
        "mastery.svg": fit.plot_mastery().pipe("svg"),
        "groups.csv": csv_bytes(fit.groups.mastery) if fit.groups else None,
        "differences.csv": csv_bytes(fit.groups.differences) if fit.groups else None,
        "dif.csv": csv_bytes(dif.items) if dif else None,
        "dif.svg": dif.plot().pipe("svg") if dif else None,
        "report.html": technical_report(fit, dif).encode(),
        "categories.csv": None if chances is None else csv_bytes(chances),
    }

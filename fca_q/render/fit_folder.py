"""The files that `fca-q fit --out` saves."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from fca_q.tables import FilePath, write_csv, write_json

if TYPE_CHECKING:
    from fca_q.models.results import Fit

FILES = ("fit.json", "items.csv", "probabilities.csv", "people.csv", "items.svg", "mastery.svg")
CATEGORIES = "categories.csv"  # where there are steps


def fit_files(folder: FilePath) -> list[Path]:
    return [Path(folder, name) for name in (*FILES, CATEGORIES)]


def save_fit(fit: Fit, folder: FilePath) -> list[Path]:
    """Write all of `FILES`, and the chances of the scores of items with steps."""
    saved, items, probabilities, people, profiles, mastery, categories = fit_files(folder)
    errors, misfit = fit.standard_errors.add_suffix("_se"), fit.statistics.items.add_prefix("fit_")
    written = [
        write_json(saved, fit.to_dict(statistics=True)),
        write_csv(items, fit.items.join(errors).join(misfit)),
        write_csv(probabilities, fit.probabilities),
        write_csv(people, fit.classify()),
        fit.plot_items().write(profiles),
        fit.plot_mastery().write(mastery),
    ]
    curves = fit.estimates.curves
    if scored := {
        item: fit.categories(item) for item, own in fit.steps.items() if own[0] in curves
    }:
        import pandas as pd

        chances = pd.concat(scored, names=["item"]).add_prefix("score_")
        written.append(write_csv(categories, chances))
    return written

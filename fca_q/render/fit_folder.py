"""The files that `fca-q fit --out` saves."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from fca_q.tables import FilePath, write_csv, write_json

if TYPE_CHECKING:
    from fca_q.models.results import Fit

FILES = ("fit.json", "items.csv", "probabilities.csv", "people.csv", "items.svg", "mastery.svg")


def fit_files(folder: FilePath) -> list[Path]:
    return [Path(folder, name) for name in FILES]


def save_fit(fit: Fit, folder: FilePath) -> list[Path]:
    """Write all of `FILES`."""
    saved, items, probabilities, people, profiles, mastery = fit_files(folder)
    errors, misfit = fit.standard_errors.add_suffix("_se"), fit.statistics.items.add_prefix("fit_")
    return [
        write_json(saved, fit.to_dict(statistics=True)),
        write_csv(items, fit.items.join(errors).join(misfit)),
        write_csv(probabilities, fit.probabilities),
        write_csv(people, fit.classify()),
        fit.plot_items().write(profiles),
        fit.plot_mastery().write(mastery),
    ]

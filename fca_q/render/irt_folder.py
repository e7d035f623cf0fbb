"""The files that `fca-q irt --out` saves."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from fca_q.tables import FilePath, write_csv, write_json

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.irt import IrtFit

FILES = (
    "fit.json",
    "items.csv",
    "people.csv",
    "categories.svg",
    "operating.svg",
    "information.svg",
)
PEOPLE, MODELS = FILES[2], "models.csv"


def irt_files(folder: FilePath) -> list[Path]:
    return [Path(folder, name) for name in FILES]


def save_irt(fit: IrtFit, people: pd.DataFrame, folder: FilePath, errors: bool) -> list[Path]:
    """Write all of `FILES`."""
    saved, items, scores, categories, operating, information = irt_files(folder)
    table = fit.items.join(fit.standard_errors.add_suffix("_se")) if errors else fit.items
    table.insert(0, "scores", [" ".join(map(str, own)) for own in fit.curves.scores])
    return [
        write_json(saved, fit.to_dict(errors, item_fit=True)),
        write_csv(items, table.join(fit.item_fit.add_prefix("fit_"))),
        write_csv(scores, people),
        fit.plot_categories().write(categories),
        fit.plot_operating().write(operating),
        fit.plot_information().write(information),
    ]

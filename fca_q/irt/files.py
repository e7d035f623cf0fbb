"""The files that `fca-q irt --out` saves."""

from __future__ import annotations

from fca_q.irt.comparison import IrtComparison
from fca_q.tables import csv_bytes, json_bytes
from fca_q.writing import Files

PEOPLE, MODELS = "people.csv", "models.csv"
FILES = ("fit.json", "items.csv", PEOPLE, "categories.svg", "operating.svg", "information.svg")


def irt_files(ranking: IrtComparison, method: str, errors: bool, several: bool) -> Files:
    """All of `FILES` for the best fit, and the ranking if `several` models were asked for."""
    fit = ranking.best
    table = fit.items.join(fit.standard_errors.add_suffix("_se")) if errors else fit.items
    table.insert(0, "scores", [" ".join(map(str, own)) for own in fit.curves.scores])
    return {
        "fit.json": json_bytes(fit.to_dict(errors, item_fit=True)),
        "items.csv": csv_bytes(table.join(fit.item_fit.add_prefix("fit_"))),
        PEOPLE: csv_bytes(fit.scores(method=method)),
        "categories.svg": fit.plot_categories().pipe("svg"),
        "operating.svg": fit.plot_operating().pipe("svg"),
        "information.svg": fit.plot_information().pipe("svg"),
        MODELS: csv_bytes(ranking.table) if several else None,
    }

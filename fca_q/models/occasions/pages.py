"""Mastery over occasions in words and tables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fca_q.models.choices import TITLES
from fca_q.render.page import Page
from fca_q.sentences import counted, ending, likelihood

if TYPE_CHECKING:
    from fca_q.models.occasions.results import OccasionsFit

_OPEN = "not identified"


def _cell(row: dict[str, Any], name: str, sign: str = "") -> str:
    error = row[f"{name}_se"]
    return _OPEN if error is None else f"{row[name]:{sign}.1%} ({100 * error:.1f})"


def occasions_page(fit: OccasionsFit) -> Page:
    data = fit.to_dict()
    headlines = [
        f"{TITLES.get(fit.model, 'Mixed')} model over {len(fit.occasions)} occasions: "
        f"{counted(fit.n_items, 'item')}, {counted(len(fit.attributes), 'attribute')}, "
        f"{counted(fit.n_people, 'person', 'people')}. {ending(fit.converged, fit.n_iter)}",
        likelihood(fit.loglik, fit.n_parameters, fit.aic, fit.bic),
        "Gain is among those who lacked an attribute"
        + (", and loss among those who had it." if fit.loss else "; none can be lost.")
        + " The chances are the same in every interval." * fit.steady
        + " People are weighted." * fit.weighted,
    ]
    mastery = [
        [name, *(_cell(row, "mastery") for row in data["mastery"] if row["attribute"] == name)]
        for name in fit.attributes
    ]
    moves = ["gain", "loss"][: 1 + fit.loss]
    transitions = [
        [row["attribute"], row["from"], row["to"]]
        + (
            [*(_cell(row, move) for move in moves), _cell(row, "change", "+")]
            if row["identified"]
            else [*"-" * len(moves), _OPEN]
        )
        for row in data["transitions"]
    ]
    tables = {
        "Mastered by (SE)": (["attribute", *fit.occasions], mastery),
        "Transitions (SE)": (["attribute", "from", "to", *moves, "net change"], transitions),
    }
    return Page.of(headlines, tables, fit.notes)

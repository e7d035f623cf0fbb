"""Several diagnostic and IRT models, fitted to the items of one Q-matrix and compared."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fca_q import irt
from fca_q.errors import InputError
from fca_q.irt import designs
from fca_q.irt.fitting import MAX_ITER, fit_scores
from fca_q.models import choices
from fca_q.models.fitting import fit
from fca_q.models.populations.choice import SATURATED, population_name
from fca_q.models.results import Fit
from fca_q.models.statistics.comparison import compare
from fca_q.render.frames import frame_records, frame_table
from fca_q.render.page import Page, bullets, titled
from fca_q.results import Result
from fca_q.structure import HierarchySource
from fca_q.tables import Design, Reading, Source
from fca_q.tables.responses import scores_and_sample

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Rivals(Result):
    """The `table` of `compare`, and the fits' `notes`."""

    table: pd.DataFrame
    notes: list[str]

    @property
    def best(self) -> dict[str, str]:
        """The fit that each criterion prefers."""
        return {name: str(self.table[name].round(2).idxmin()) for name in ("aic", "bic")}

    def _data(self) -> dict[str, Any]:
        return {"best": self.best, "fits": frame_records(self.table), "notes": self.notes}

    def _page(self) -> Page:
        remarks = [f"{name}: {note}." for name, note in self.table["note"].items() if note]
        shown = self.table.drop(columns=["model", "note"])
        return Page(
            ["AIC prefers {aic}, and BIC {bic}.".format(**self.best)],
            [frame_table(shown, dict.fromkeys(("loglik", "aic", "bic", "lr"), 1))],
            ["A small p rejects a fit in favour of the one that it is tested against."],
            titled("Notes", *bullets([*remarks, *self.notes])),
        )


def compare_models(
    q: Source,
    responses: Source,
    models: Sequence[str],
    hierarchy: HierarchySource | None = None,
    reading: Reading | None = None,
    **sample: Any,
) -> Rivals:
    """The IRT models get the items that the diagnostic ones get: those with a row in `q`.

    A diagnostic model may name its population, as in "dina:higher-order".
    `sample` has the `people`, `groups`, `weights` and `counts` of `fit`.
    """
    is_irt = dict(map(_named, models))
    if len(is_irt) < 2 or all(is_irt.values()):
        raise InputError(
            "Name two or more models, at least one of them diagnostic, as in dina,gdina,gpcm. "
            "For IRT models alone, use fca-q irt --model all."
        )
    options = {"hierarchy": hierarchy, "plug_in": True, "reading": reading, **sample}
    diagnostic = {
        name: fit(
            q,
            responses,
            name.partition(":")[0],
            population=name.partition(":")[2] or SATURATED,
            **options,
        )
        for name in is_irt
        if not is_irt[name]
    }
    fits: dict[str, Fit | irt.IrtFit] = dict(diagnostic)
    if any(is_irt.values()):
        given, weighted = scores_and_sample(responses, reading, Design(**sample))
        raw = next(iter(diagnostic.values())).left_out
        given = given.take(np.flatnonzero(~np.isin(given.items, raw)))
        fits |= {
            name: fit_scores(given, weighted, name, MAX_ITER) for name in is_irt if is_irt[name]
        }
    owners: dict[str, list[str]] = {}
    for name, found in fits.items():
        for note in found.notes:
            owners.setdefault(note, []).append(name)
    notes = [
        note if set(own) >= set(diagnostic) else f"{', '.join(own)}: {note}"
        for note, own in owners.items()
    ]
    if sample.get("groups") is not None and any(is_irt.values()):
        notes.append("The IRT models have one population for all groups.")
    return Rivals(compare({name: fits[name] for name in is_irt}), notes)


def _named(spelt: str) -> tuple[str, bool]:
    """A model's own name, and whether it is an IRT model."""
    model, colon, population = spelt.partition(":")
    if colon:
        return f"{choices.model_name(model)}:{population_name(population)}", False
    try:
        return choices.model_name(spelt), False
    except InputError:
        try:
            return designs.model_name(spelt), True
        except InputError:
            known = ", ".join([*choices.TITLES, choices.AUTO, *designs.TITLES])
            raise InputError(f"There is no model {spelt!r}. Choose among {known}.") from None

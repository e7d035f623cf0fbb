"""Several models on the same responses, by AIC and BIC."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fca_q.errors import InputError
from fca_q.irt.designs import TITLES, model_name
from fca_q.irt.fitting import MAX_ITER, fit_scores
from fca_q.irt.pages import comparison_page
from fca_q.irt.results import IrtFit
from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.saving import with_inputs
from fca_q.tables import Design, PerPerson, Reading, Source
from fca_q.tables.responses import scores_and_sample
from fca_q.threads import threaded
from fca_q.writing import input_files

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("loglik", "n_parameters", "aic", "bic", "converged")


@dataclass(frozen=True, eq=False, repr=False)
class IrtComparison(Result):
    """`fits` by model, from the lowest BIC up. `notes` names the models that were not fitted."""

    fits: dict[str, IrtFit]
    notes: tuple[str, ...]

    @property
    def best(self) -> IrtFit:
        """The fit with the lowest BIC."""
        return next(iter(self.fits.values()))

    @property
    def table(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.to_dict()["models"]).set_index("model")

    def _data(self) -> dict[str, Any]:
        rows = [
            {name: getattr(found, name) for name in ("model", *_COLUMNS)}
            for found in self.fits.values()
        ]
        return {"best": self.best.model, "models": rows, "notes": list(self.notes)}

    def _page(self) -> Page:
        return comparison_page(self)


@threaded
def compare(
    responses: Source,
    models: Sequence[str] = tuple(TITLES),
    *,
    max_iter: int = MAX_ITER,
    people: Source | None = None,
    weights: PerPerson | None = None,
    counts: PerPerson | None = None,
    reading: Reading | None = None,
    threads: int | None = None,
) -> IrtComparison:
    """Fit each of the `models`, by default all five, and rank them by BIC.

    Parameters
    ----------
    responses
        Whole-number scores, a table with a row per person.
    models
        The models to fit; by default all five.
    max_iter
        The most EM steps.
    people
        A table of people that holds the columns named below: matched by ID, or row for row.
    weights
        Sampling weights: a column's name, or a value per row. They are rescaled to the people.
    counts
        How many people each row stands for, in the same forms.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    IrtComparison
        The `table` of criteria, the `fits`, and the `best` by BIC.
    """
    names = dict.fromkeys(map(model_name, [models] if isinstance(models, str) else models))
    design, fits, refusals = Design(people, weights=weights, counts=counts), [], []
    given, sample = scores_and_sample(responses, reading, design)
    inputs = input_files(given, people, reading)
    for name in names:
        try:
            fits.append(with_inputs(fit_scores(given, sample, name, max_iter), inputs))
        except InputError as error:
            refusals.append(str(error))
    if not fits:
        raise InputError(refusals[0] if refusals else "Name at least one model to compare.")
    # Models that coincide, as some do on two categories, keep the order in which they were named.
    fits.sort(key=lambda found: round(found.bic, 2))
    return IrtComparison({found.model: found for found in fits}, tuple(refusals))

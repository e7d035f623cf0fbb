"""A fitted item response model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fca_q.arguments import Seed
from fca_q.errors import InputError
from fca_q.irt import item_statistics, precision, sampling, scoring
from fca_q.irt.coding import code_for_scoring
from fca_q.irt.curves import Curves
from fca_q.irt.pages import fit_page
from fca_q.irt.parameters import column_names, textbook_table
from fca_q.irt.solution import Solution
from fca_q.latent.answers import Floats
from fca_q.latent.criteria import aic, bic
from fca_q.render.page import Page
from fca_q.results import Result, plain
from fca_q.saving import SavedAsFile, knows_inputs
from fca_q.tables import FilePath, Reading, Source, json_bytes, read_scores
from fca_q.tables.people import person_index
from fca_q.threads import KeepsThreads

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.render.plots import Plot


@dataclass(frozen=True, eq=False, repr=False)
class IrtFit(Result, SavedAsFile, KeepsThreads):
    """What `fit` returns. `columns` names all the items that it was given, even those left out.

    `reliability` is that of the EAP scores of the people fitted.
    """

    KIND = "irt"

    FORMAT = "fca-q irt fit"

    curves: Curves
    loglik: float
    converged: bool
    n_iter: int
    n_people: int
    n_parameters: int
    reliability: float
    columns: tuple[str, ...]
    named: bool
    notes: tuple[str, ...]
    _solution: Solution | None = None

    @property
    def model(self) -> str:
        return self.curves.model

    @property
    def variance(self) -> float:
        """Of the trait: estimated under pcm and rsm, and otherwise 1."""
        return self.curves.variance

    @property
    def aic(self) -> float:
        return aic(self.loglik, self.n_parameters)

    @property
    def bic(self) -> float:
        return bic(self.loglik, self.n_parameters, self.n_people)

    @property
    def marginal_reliability(self) -> float:
        """What the test's information implies for a population that answers every item."""
        return scoring.marginal_reliability(self.curves)

    @property
    def categories(self) -> dict[str, tuple[int, ...]]:
        """The scores that each item's categories stand for."""
        return dict(zip(self.curves.items, self.curves.scores, strict=True))

    @property
    def left_out(self) -> tuple[str, ...]:
        """The items whose scores do not vary."""
        fitted = set(self.curves.items)
        return tuple(item for item in self.columns if item not in fitted)

    @property
    def parameter_names(self) -> list[str]:
        return column_names(self.model, self.curves.width)

    @property
    def items(self) -> pd.DataFrame:
        """The parameters in their textbook form."""
        return self._by_item(textbook_table(self.curves), self.parameter_names)

    @cached_property
    def standard_errors(self) -> pd.DataFrame:
        """Laid out as `items`. `attrs` has that of the "variance", and the "reason" for none."""
        found = precision.standard_errors(self._fitted("Standard errors"))
        frame = self._by_item(found.table, self.parameter_names)
        frame.attrs.update(variance=found.variance, reason=found.reason)
        return frame

    @cached_property
    def item_fit(self) -> pd.DataFrame:
        """A test for each item: S-X2, or rest-X2 where answers are missing."""
        return self._by_item(item_statistics.item_fit(self._fitted("Tests of item fit")))

    def scores(
        self, responses: Source | None = None, method: str = "eap", reading: Reading | None = None
    ) -> pd.DataFrame:
        """A row per row of `responses` (by default, those fitted): theta, se and answered.

        `method` is "eap" (the posterior mean) or "map" (its mode).

        Parameters
        ----------
        responses
            New scores; by default those of the people fitted.
        method
            eap or map.
        reading
            How to read the tables, where they are ambiguous.

        Returns
        -------
        pd.DataFrame
            A row per person, with `theta`, `se` and `answered`.
        """
        import pandas as pd

        if responses is None:
            coded = replace(self._fitted("Scores").coded, notes=())
        else:
            given = read_scores(responses, self._reading(reading or Reading()))
            coded = code_for_scoring(
                given, self.curves, self.columns, self.named, reading or Reading()
            )
        found = scoring.person_scores(self.curves, coded, method)
        frame = pd.DataFrame(found, person_index(coded.people, len(found)), ["theta", "se"])
        frame["answered"] = (coded.categories >= 0).sum(axis=1)
        frame.attrs["notes"] = list(coded.notes)
        return frame

    def probabilities(self, theta: ArrayLike) -> pd.DataFrame:
        """A row per trait value, and a column per item and score.

        Parameters
        ----------
        theta
            Values of the trait.

        Returns
        -------
        pd.DataFrame
            Each category's chance at each value.
        """
        import pandas as pd

        values = sampling.trait_values(theta)
        pairs = [(item, score) for item, scores in self.categories.items() for score in scores]
        columns = pd.MultiIndex.from_tuples(pairs, names=["item", "score"])
        return self._by_trait(self.curves.chances(values)[self.curves.has], values, columns)

    def information(self, theta: ArrayLike) -> pd.DataFrame:
        """A row per trait value and a column per item. A row's sum is the test's information.

        Parameters
        ----------
        theta
            Values of the trait.

        Returns
        -------
        pd.DataFrame
            The information at each value.
        """
        values = sampling.trait_values(theta)
        return self._by_trait(self.curves.information(values), values, list(self.curves.items))

    def simulate(self, people: int | ArrayLike, seed: Seed = None) -> pd.DataFrame:
        """The scores of so many new people, or of people with these trait values.

        Parameters
        ----------
        people
            How many to draw from a normal trait, or their trait values.
        seed
            Fixes the random draws.
            A whole number, a NumPy Generator, or None to draw afresh.

        Returns
        -------
        pd.DataFrame
            People by items.
        """
        return sampling.draw(self.curves, people, seed)

    def to_dict(self, standard_errors: bool = False, item_fit: bool = False) -> dict[str, Any]:
        """The fit in JSON's types. It holds nobody's answers or ID.

        Parameters
        ----------
        standard_errors
            Add the standard errors.
        item_fit
            Add each item's test of fit.

        Returns
        -------
        dict[str, Any]
            JSON types only.
        """
        data = super().to_dict()
        if standard_errors:
            errors = self.standard_errors
            data["standard_errors"] = {"items": errors.to_dict("index"), **errors.attrs}
        if item_fit:
            data["item_fit"] = self.item_fit.to_dict("index")
        return plain(data)

    def _data(self) -> dict[str, Any]:
        curves, rows = self.curves, []
        for at, values in enumerate(textbook_table(curves)):
            pairs = zip(self.parameter_names, values, strict=True)
            rows.append(
                {
                    "item": curves.items[at],
                    "scores": curves.scores[at],
                    "parameters": {name: value for name, value in pairs if not np.isnan(value)},
                    "slopes": curves.slopes[at, : curves.sizes[at]],
                    "intercepts": curves.intercepts[at, : curves.sizes[at]],
                }
            )
        return {name: getattr(self, name) for name in _PLAIN_FIELDS} | {"items": rows}

    def _file(self, path: FilePath) -> bytes:
        return json_bytes(self.to_dict())

    @knows_inputs
    def plot_categories(self, items: Sequence[str] | None = None) -> Plot:
        """Category response curves: the chance of each score.

        Parameters
        ----------
        items
            The names of the items to show.

        Returns
        -------
        Plot
            A figure, which `write(path)` saves.
        """
        from fca_q.irt.plots import category_curves

        return category_curves(self.curves, items, cumulative=False)

    @knows_inputs
    def plot_operating(self, items: Sequence[str] | None = None) -> Plot:
        """Operating characteristic curves: the chance of each score or a higher one.

        Parameters
        ----------
        items
            The names of the items to show.

        Returns
        -------
        Plot
            A figure, which `write(path)` saves.
        """
        from fca_q.irt.plots import category_curves

        return category_curves(self.curves, items, cumulative=True)

    @knows_inputs
    def plot_information(self, items: Sequence[str] | None = None) -> Plot:
        """The items' information, and the whole test's with its standard error.

        Parameters
        ----------
        items
            The names of the items to show.

        Returns
        -------
        Plot
            A figure, which `write(path)` saves.
        """
        from fca_q.irt.plots import information_curves

        return information_curves(self.curves, items)

    def _fitted(self, what: str) -> Solution:
        if self._solution is None:
            raise InputError(f"{what} need the responses, which a saved fit does not hold.")
        return self._solution

    def _reading(self, reading: Reading) -> Reading:
        """The fit knows the scale, which a few new people may not show."""
        if reading.max_score is not None:
            return reading
        return replace(reading, max_score=max(scores[-1] for scores in self.curves.scores))

    def _by_item(self, data: Any, columns: list[str] | None = None) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(data, pd.Index(self.curves.items, name="item"), columns)

    @staticmethod
    def _by_trait(data: Floats, theta: Floats, columns: Any) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(data.T, pd.Index(theta, name="theta"), columns)

    def _page(self) -> Page:
        return fit_page(self)


_PLAIN_FIELDS = (
    "model",
    "loglik",
    "converged",
    "n_iter",
    "n_people",
    "n_parameters",
    "aic",
    "bic",
    "variance",
    "reliability",
    "marginal_reliability",
    "columns",
    "named",
    "left_out",
    "notes",
)

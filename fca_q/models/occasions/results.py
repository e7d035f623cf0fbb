"""The result of following people over occasions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fca_q.latent import criteria
from fca_q.models.estimates import curves_of
from fca_q.models.occasions.em import ChainSolution
from fca_q.models.occasions.errors import estimates, n_free_moves
from fca_q.models.occasions.pages import occasions_page
from fca_q.models.parameters import n_parameters
from fca_q.models.population import mastery_table
from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.saving import SavedAsFolder
from fca_q.sentences import quoted
from fca_q.tables import csv_bytes, json_bytes
from fca_q.tables.occasions import Sittings
from fca_q.tables.people import person_index
from fca_q.writing import Files

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.render.plots import Plot

_MOVES = ("gain", "loss", "change")


class OccasionsFit(Result, SavedAsFolder):
    """Mastery over occasions, from `fit_occasions`.

    It has `occasions`, `attributes`, `model`, `n_people`, `loglik`, `n_parameters`, `aic`, `bic`,
    `converged` and `notes`. A standard error is infinite where the answers do not settle a figure.
    """

    FORMAT = "fca-q occasions"
    KIND = "occasions"
    FILES = (
        "occasions.json",
        "mastery.csv",
        "transitions.csv",
        "people.csv",
        "items.csv",
        "mastery.svg",
    )

    def __init__(
        self,
        sittings: Sittings,
        items: Sequence[str],
        solution: ChainSolution,
        linked: NDArray[np.bool_],
        notes: Sequence[str],
    ) -> None:
        self._sittings, self._solution, self._linked = sittings, solution, linked
        fit, chain = solution.items, solution.chain
        self._curves = curves_of(fit, items)
        self.occasions, self.attributes = sittings.names, sittings.bank.q.attributes
        self._bits = {name: sorted(self.attributes).index(name) for name in self.attributes}
        kinds = {curve.model for curve in self._curves.values()}
        self.model = kinds.pop() if len(kinds) == 1 else "mixed"
        self.loss, self.steady, self.n_items = chain.loss, chain.steady, len(items)
        self.weighted = sittings.sample.weights is not None
        self.n_people = int(np.count_nonzero(chain.histories.max(axis=1)[chain.history_of] >= 0))
        self.loglik, self.n_iter, self.converged = fit.loglik, fit.n_iter, fit.converged
        self.n_parameters = n_parameters(fit) + n_free_moves(solution)
        self.aic = criteria.aic(self.loglik, self.n_parameters)
        self.bic = criteria.bic(self.loglik, self.n_parameters, self.n_people)
        self._estimates = estimates(solution)
        self.notes = [*self._cautions(), *notes]

    def _cautions(self) -> list[str]:
        found, change = [], self._estimates["change"]
        for t, (before, after) in enumerate(pairwise(self.occasions)):
            lead = f"Change from {before!r} to {after!r} is not identified for"
            tied = {name: k for name, k in self._bits.items() if self._linked[t, k]}
            if loose := [name for name in self._bits if name not in tied]:
                found.append(
                    f"{lead} {quoted(loose)}: no item that needs them links the two occasions, so "
                    "easier items would look like learning. Repeat some items, give parallel "
                    "items one name, or give anchors."
                )
            if flat := [name for name, k in tied.items() if np.isinf(change.error[t, k])]:
                found.append(
                    f"{lead} {quoted(flat)}: other rates fit these answers as well. Add people, "
                    "or items that need one attribute alone."
                )
        if not self._solution.items.repeated:
            found.append("Only one start reached the best maximum. Try more starts.")
        return found

    def _figure(self, name: str, t: int, k: int) -> dict[str, float]:
        value, error = self._estimates[name]
        return {name: float(value[t, k]), f"{name}_se": float(error[t, k])}

    def _mastery_rows(self) -> list[dict[str, Any]]:
        return [
            {"attribute": name, "occasion": occasion, **self._figure("mastery", t, k)}
            for name, k in self._bits.items()
            for t, occasion in enumerate(self.occasions)
        ]

    def _transition_rows(self) -> list[dict[str, Any]]:
        identified = self._linked & np.isfinite(self._estimates["change"].error)
        return [
            {"attribute": name, "from": before, "to": after}
            | {key: value for move in _MOVES for key, value in self._figure(move, t, k).items()}
            | {"identified": bool(identified[t, k])}
            for name, k in self._bits.items()
            for t, (before, after) in enumerate(pairwise(self.occasions))
        ]

    def _item_rows(self) -> list[dict[str, Any]]:
        return [
            {"item": item, "model": c.model, "guess": c.success[0], "slip": 1 - c.success[-1]}
            for item in self._sittings.bank.q.items
            if (c := self._curves.get(item))
        ]

    @property
    def mastery(self) -> pd.DataFrame:
        """By attribute and occasion: the share who have mastered it, and its standard error."""
        return _frame(self._mastery_rows(), "attribute", "occasion")

    @property
    def transitions(self) -> pd.DataFrame:
        """By attribute and interval: `gain`, `loss` and the net `change`, with standard errors.

        `gain` is among those who lacked the attribute, and `loss` among those who had it. Where
        `identified` is false, the figures are no evidence of change.
        """
        return _frame(self._transition_rows(), "attribute", "from", "to")

    @property
    def items(self) -> pd.DataFrame:
        """Each item's model, guess and slip, which hold at every occasion."""
        return _frame(self._item_rows(), "item")

    @property
    def people(self) -> pd.DataFrame:
        """By person and occasion: how many `answers` there were, and each probability of mastery.

        A probability rests on all of the person's occasions, later ones too.
        """
        import pandas as pd

        chain, fit = self._solution.chain, self._solution.items
        holds = mastery_table(fit.model.states, len(self._bits))[:, list(self._bits.values())]
        passes = chain.passes(fit.success, fit.prior, self._solution.moves)
        chances = np.concatenate(
            [found.posterior.transpose(2, 0, 1) @ holds for _, found in passes]
        )
        counts = np.diff(chain.cells.indptr)[chain.histories]
        chances[~counts.any(axis=1)] = np.nan
        who = person_index(self._sittings.people, self._sittings.n_people)
        index = pd.MultiIndex.from_product([who, self.occasions], names=["person", "occasion"])
        values = chances[chain.history_of].reshape(len(index), -1).clip(0, 1)
        frame = pd.DataFrame(values, index, list(self.attributes))
        frame.insert(0, "answers", counts[chain.history_of].ravel(), allow_duplicates=True)
        return frame

    def plot(self) -> Plot:
        """Each attribute's mastery over the occasions, with 95% intervals."""
        from fca_q.models.occasions.plots import growth

        return growth(self)

    def _page(self) -> Page:
        return occasions_page(self)

    def _data(self) -> dict[str, Any]:
        fields = "model occasions attributes loss steady n_people loglik n_parameters aic bic"
        names = (*fields.split(), "weighted", "converged", "notes")
        return {name: getattr(self, name) for name in names} | {
            "mastery": self._mastery_rows(),
            "transitions": self._transition_rows(),
            "items": self._item_rows(),
        }

    def _files(self) -> Files:
        tables = (self.mastery, self.transitions, self.people, self.items)
        contents = (json_bytes(self.to_dict()), *map(csv_bytes, tables), self.plot().pipe("svg"))
        return dict(zip(self.FILES, contents, strict=True))


def _frame(rows: list[dict[str, Any]], *index: str) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows).set_index(list(index))

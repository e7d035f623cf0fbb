"""A simulated bank with the truth behind it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fca_q.latent.answers import Integers
from fca_q.models.estimates import Curve
from fca_q.saving import SavedAsFolder
from fca_q.simulation.frames import mastery_of, score_csv, score_frame
from fca_q.simulation.generating_model import item_scores
from fca_q.structure import Hierarchy
from fca_q.tables import QMatrix, Steps, csv_bytes, names_in
from fca_q.writing import Files

if TYPE_CHECKING:
    import pandas as pd

_TRUTH = ("q", "states", "items", "chances", "hierarchy")


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(SavedAsFolder):
    """What `simulate` returns. `curves` and the columns of `scores` end with the raw items.

    `masks` has each person's true state; bit k stands for column k of the Q-matrix. An item with
    `steps` has a curve and a 0/1 column of `scores` for each, and one column of `responses`.
    """

    KIND = "simulation"
    FILES = ("q.csv", "responses.csv", *(f"true_{name}.csv" for name in _TRUTH))

    expert: QMatrix
    order: Hierarchy
    curves: dict[str, Curve]
    masks: Integers
    scores: NDArray[np.int8]
    steps: Steps

    @property
    def raw_items(self) -> list[str]:
        """The items or steps that have answers, and no row in `q`."""
        return list(self.curves)[len(self.expert.items) :]

    @property
    def hierarchy(self) -> list[tuple[str, str]]:
        """The true (before, after) pairs."""
        return self.order.edges

    @cached_property
    def q(self) -> pd.DataFrame:
        """The expert's Q-matrix, mistakes included."""
        return self.expert.to_frame()

    @cached_property
    def true_q(self) -> pd.DataFrame:
        """The rows behind the answers, the raw items' included."""
        rows = [curve.row for curve in self.curves.values()]
        return QMatrix.from_rows(self.curves, self.order.attributes, rows).to_frame()

    @cached_property
    def responses(self) -> pd.DataFrame:
        """A row per person and a column per item, with NaN for no answer."""
        return score_frame(*item_scores(self.scores, self.steps, list(self.curves)))

    @cached_property
    def states(self) -> pd.DataFrame:
        """A row per person and a 0/1 column per attribute."""
        names = self.order.attributes
        return score_frame(mastery_of(self.masks, len(names)), names)

    @cached_property
    def items(self) -> pd.DataFrame:
        """By item: its true model, guess and slip."""
        import pandas as pd

        rows = [(item, c.model, c.success[0], 1 - c.success[-1]) for item, c in self.curves.items()]
        return pd.DataFrame(rows, columns=["item", "model", "guess", "slip"]).set_index("item")

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """By item and pattern of its attributes: the true chance of success."""
        import pandas as pd

        rows = [
            (item, "; ".join(names_in(pattern, self.order.attributes)), success)
            for item, curve in self.curves.items()
            for pattern, success in zip(curve.patterns.tolist(), curve.success, strict=True)
        ]
        frame = pd.DataFrame(rows, columns=["item", "mastered", "success"])
        return frame.set_index(["item", "mastered"])

    def _files(self) -> Files:
        names = self.order.attributes
        contents = (
            csv_bytes(self.q),
            score_csv(*item_scores(self.scores, self.steps, list(self.curves))),
            csv_bytes(self.true_q),
            score_csv(mastery_of(self.masks, len(names)), names),
            *map(csv_bytes, (self.items, self.probabilities, self.order.adjacency())),
        )
        return dict(zip(self.FILES, contents, strict=True))

    def __repr__(self) -> str:
        models = ", ".join(sorted({curve.model for curve in self.curves.values()}))
        models = "sequential " * bool(self.steps) + models
        tagged, raw = (len(self.steps.items_behind(n)) for n in (self.expert.items, self.raw_items))
        return (
            f"Simulated bank ({models}). People: {len(self.masks):,}; attributes: "
            f"{len(self.order.attributes)}; tagged items: {tagged:,}; "
            f"raw items: {raw:,}."
        )

"""A simulated bank with the truth behind it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fca_q.latent.answers import Integers
from fca_q.models.estimates import Curve
from fca_q.simulation.frames import mastery_of, score_csv, score_frame
from fca_q.simulation.scales import item_scores
from fca_q.structure import Hierarchy
from fca_q.tables import FilePath, QMatrix, Steps, names_in, write_bytes, write_csv

if TYPE_CHECKING:
    import pandas as pd

_FILES = ("q", "responses", "true_q", "true_states", "true_items", "true_chances", "true_hierarchy")


def simulation_files(folder: FilePath) -> list[Path]:
    """The files that `Simulation.save` writes."""
    return [Path(folder, f"{name}.csv") for name in _FILES]


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """What `simulate` returns. `curves` and the columns of `scores` end with the raw items.

    `masks` has each person's true state; bit k stands for column k of the Q-matrix. An item with
    `steps` has a curve and a 0/1 column of `scores` for each, and one column of `responses`.
    """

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

    def save(self, folder: FilePath) -> list[Path]:
        """Write q.csv and responses.csv, and the truth in files named true_*.csv."""
        q, responses, true_q, states, items, chances, hierarchy = simulation_files(folder)
        names = self.order.attributes
        return [
            write_csv(q, self.q),
            write_bytes(
                responses, score_csv(*item_scores(self.scores, self.steps, list(self.curves)))
            ),
            write_csv(true_q, self.true_q),
            write_bytes(states, score_csv(mastery_of(self.masks, len(names)), names)),
            write_csv(items, self.items),
            write_csv(chances, self.probabilities),
            write_csv(hierarchy, self.order.adjacency()),
        ]

    def __repr__(self) -> str:
        models = ", ".join(sorted({curve.model for curve in self.curves.values()}))
        models = "sequential " * bool(self.steps) + models
        tagged, raw = (len(self.steps.items_behind(n)) for n in (self.expert.items, self.raw_items))
        return (
            f"Simulated bank ({models}). People: {len(self.masks):,}; attributes: "
            f"{len(self.order.attributes)}; tagged items: {tagged:,}; "
            f"raw items: {raw:,}."
        )

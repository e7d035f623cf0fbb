"""A hierarchy's matrices as text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fca_q.render.words import table

if TYPE_CHECKING:
    import pandas as pd

_TITLES = {
    "adjacency": "Adjacency: 1 where the row is a direct prerequisite of the column",
    "reachability": "Reachability: 1 where the row is the column or comes before it",
    "reduced_q": "Reduced Q-matrix: the rows that the hierarchy permits",
    "permitted_states": "Permitted knowledge states",
}


def describe_matrix(name: str, frame: pd.DataFrame) -> str:
    """The matrix that the hierarchy's method `name` returned, under its title."""
    rows = [[str(cell) for cell in row] for row in frame.itertuples(name=None)]
    return "\n".join([_TITLES[name], *table(["", *frame.columns], rows)])

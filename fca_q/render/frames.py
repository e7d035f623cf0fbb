"""A DataFrame as a page's table, and as rows for JSON."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from fca_q.render.page import Table

if TYPE_CHECKING:
    import pandas as pd


def frame_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows with their index, and None for what is missing."""
    rows = frame.reset_index(allow_duplicates=True).astype(object)
    return list(rows.where(rows.notna(), None).to_dict("records"))


def frame_table(frame: pd.DataFrame, decimals: Mapping[str, int] | None = None) -> Table:
    """Numbers have three decimals, unless `decimals` gives their column's."""

    def cell(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return "yes" * value
        if isinstance(value, float):
            return f"{value:z.{(decimals or {}).get(name, 3)}f}"
        return "-" if value is None else str(value)

    rows = [[cell(*entry) for entry in row.items()] for row in frame_records(frame)]
    return [str(name) for name in (*frame.index.names, *frame.columns)], rows

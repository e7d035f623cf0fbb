"""The index of tables with a row per person."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def person_index(people: Sequence[str] | None, count: int) -> pd.Index:
    """The IDs, or the rows' numbers from 0."""
    import pandas as pd

    if people is None:
        return pd.RangeIndex(count, name="person")
    return pd.Index(list(people), name="person")

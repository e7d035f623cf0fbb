"""The index of tables with a row per person, and the same people in two logs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.tables.names import refuse_repeats
from fca_q.tables.values import Log

if TYPE_CHECKING:
    import pandas as pd


def person_index(people: Sequence[str] | None, count: int) -> pd.Index:
    """The IDs, or the rows' numbers from 0."""
    import pandas as pd

    if people is None:
        return pd.RangeIndex(count, name="person")
    return pd.Index(list(people), name="person")


def places_among(known: Log, asked: Log) -> NDArray[np.int64]:
    """Where each person of `asked` stands in `known`, or -1. Without IDs, the rows must agree."""
    if known.people is asked.people and known.n_people == asked.n_people:
        return np.arange(known.n_people)
    if known.people is None and asked.people is None:
        raise InputError(
            f"People with no IDs are matched by row, but there are {known.n_people:,} in "
            f"{known.source} and {asked.n_people:,} in {asked.source}. Give both a column of IDs."
        )
    if known.people is None or asked.people is None:
        raise InputError(
            "Only one of the two sets of answers has people's IDs, so they cannot be matched. "
            "Give both a column of IDs."
        )
    people = list(known.people)
    refuse_repeats(people, "IDs", known.source)
    place = {person: at for at, person in enumerate(people)}
    return np.array([place.get(person, -1) for person in asked.people], np.int64)

"""What the classifiers share: people's scores on known items, and the table of their states."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fca_q.latent.answers import Integers
from fca_q.tables import MISSING, QMatrix, Reading, Responses, Source, read_bank
from fca_q.tables.names import listed, places_of
from fca_q.tables.responses import responses_to

if TYPE_CHECKING:
    import pandas as pd


def scores_on(
    q: QMatrix, wanted: Sequence[str], unused: Collection[str], source: Source, reading: Reading
) -> Responses:
    """The responses to the `wanted` items of `q`, in that order.

    An item with no column is unanswered, unless an unknown column may be a misspelling of it.
    Columns named in `unused` are known to be other items.
    """
    given, log = responses_to(q.items if q.named else (), source, reading)
    notes = []
    if given.named and q.named:
        places = places_of(q.items, given.items)
        here = [row for row, place in enumerate(places) if place is not None]
        others = {name for at, name in enumerate(given.items) if at not in places}
        if 0 < len(here) < len(places) and others.issubset(unused):
            absent = [item for item, place in zip(q.items, places, strict=True) if place is None]
            notes.append(f"Not in {given.source}, so taken as unanswered: {listed(absent)}.")
            q = replace(q, items=tuple(q.items[row] for row in here), entries=q.entries[here])
    bank = read_bank(q, source if log and not q.named else given, reading)
    if bank.raw_items:
        notes.append(left_out_note(bank.raw_items))
    column_of = {item: column for column, item in enumerate(q.items)}
    columns = np.array([column_of.get(item, -1) for item in wanted])
    scores = bank.responses.scores.take(columns, axis=1)
    scores[:, columns < 0] = MISSING
    return Responses(tuple(wanted), scores, given.people, notes=(*bank.notes, *notes))


def left_out_note(columns: Sequence[str]) -> str:
    return f"Response columns with no row in the Q-matrix were left out: {listed(columns)}."


def person_index(people: Sequence[str] | None, count: int) -> pd.Index:
    """The IDs, or the rows' numbers from 0."""
    import pandas as pd

    if people is None:
        return pd.RangeIndex(count, name="person")
    return pd.Index(list(people), name="person")


def state_table(
    attributes: Sequence[str],
    people: Sequence[str] | None,
    states: Integers,
    measured: Integers,
    answered: NDArray[np.integer],
    more: Mapping[str, Any],
) -> pd.DataFrame:
    """A row per person: a 0/1 column per attribute, "state", `more`, and the evidence.

    Masks are over the sorted `attributes`; `measured` has those that a person's answered items
    need. People with no answers get no state.
    """
    import pandas as pd

    bit_of = {name: sorted(attributes).index(name) for name in attributes}
    silent = answered == 0

    def spelt(masks: Integers, spell: Any) -> NDArray[np.object_]:
        distinct, places = np.unique(masks, return_inverse=True)
        return np.array([spell(mask) for mask in distinct.tolist()], object)[places]

    words = spelt(states, lambda mask: "".join(str(mask >> k & 1) for k in bit_of.values()))
    words[silent] = None
    lacking = spelt(measured, lambda m: "; ".join(n for n, k in bit_of.items() if not m >> k & 1))
    columns: dict[str, Any] = {
        name: pd.arrays.IntegerArray((states >> k & 1).astype(np.int8), silent.copy())
        for name, k in bit_of.items()
    }
    own = {"state": words, **more, "answered": answered, "no_evidence": lacking}
    for name, values in own.items():
        columns[free_name(name, columns)] = values
    index = person_index(people, len(states)).rename(free_name("person", columns))
    return pd.DataFrame(columns, index)


def free_name(name: str, taken: Collection[str]) -> str:
    """A column's name that gives way to an attribute's.

    >>> free_name("state", ["state", "city"])
    'state_'
    """
    return free_name(name + "_", taken) if name in taken else name

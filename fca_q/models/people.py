"""What the classifiers share: people's scores on known items, and the table of their states."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.latent.answers import Integers
from fca_q.sentences import quoted
from fca_q.tables import MISSING, Bank, Log, QMatrix, Reading, Responses, Source
from fca_q.tables.guessing.partial_credit import in_steps
from fca_q.tables.guessing.responses import scores_to
from fca_q.tables.items import match_fitted
from fca_q.tables.people import person_index
from fca_q.tables.person_columns import named_columns, read_sample
from fca_q.tables.samples import Design, PerPerson
from fca_q.tables.values import Scored

if TYPE_CHECKING:
    import pandas as pd


def scored_for(
    q: QMatrix, source: Source, reading: Reading, design: Design | None = None
) -> Scored:
    wholes = q.steps.items_behind(q.items) if q.named else ()
    return scores_to(wholes, source, reading, named_columns(design))


def in_groups(
    q: QMatrix, names: Sequence[str], source: Source, groups: PerPerson, reading: Reading
) -> tuple[Scored, Integers]:
    """New people's scores, and where each one's group stands among a fit's `names`."""
    design = Design(labels={"groups": groups})
    scored = scored_for(q, source, reading, design)
    given = read_sample(design, scored, source, reading)[0].labels["groups"]
    places = columns_of(given.levels, names)[given.codes]
    if (strangers := np.flatnonzero(places < 0)).size:
        raise InputError(
            f"{scored.responses.source}, row {strangers[0] + 1}: the fit has no group "
            f"{given.levels[given.codes[strangers[0]]]!r}, only {quoted(names)}. Correct the "
            "label, or leave out groups to use everybody's population."
        )
    return scored, places


def scores_on(
    q: QMatrix,
    wanted: Sequence[str],
    unused: Collection[str],
    source: Source,
    reading: Reading,
) -> Responses:
    """The responses to the `wanted` items or steps of `q`, in that order."""
    wholes = q.steps.items_behind(q.items)
    scored = scored_for(q, source, reading)
    given, where = scored.responses, scored.where
    items = [name for item in wholes for name in given.steps.of.get(item, (item,))]
    match = match_fitted(items, q.named, scored, reading, unused)
    notes = (*given.notes, *match.notes, *([left_out_note(match.spare)] if match.spare else []))
    found = {item: at for item, at in zip(items, match.places, strict=True) if at is not None}
    kept = list(found.values())
    own = replace(given.take(kept), items=tuple(found))
    reading = replace(reading, max_score=None)  # the fit, not these people, says what scores mean
    tops = {at: len(q.steps.of[item]) for at, item in enumerate(found) if item in q.steps.of}
    scored = Scored(own, lambda person, item: where(person, kept[item]))
    coded, _ = in_steps(scored, reading, wholes, tops, known=q.steps)

    columns = columns_of(wanted, coded.items)
    scores = coded.scores.take(columns, axis=1)
    scores[:, columns < 0] = MISSING
    return Responses(tuple(wanted), scores, given.people, notes=notes)


def logged_scores(log: Log, wanted: Sequence[str]) -> Responses:
    """The responses to the `wanted` items of a log, in that order."""
    scores = Responses.of_log(log).scores.take(columns_of(wanted, log.items), axis=1)
    return Responses(tuple(wanted), scores, log.people, notes=log.notes)


def columns_of(wanted: Iterable[str], items: Iterable[str]) -> Integers:
    """Where each `wanted` name stands among `items`, or -1."""
    column_of = {item: column for column, item in enumerate(items)}
    return np.array([column_of.get(item, -1) for item in wanted])


def untagged(bank: Bank) -> tuple[str, ...]:
    """The items that have no row in the Q-matrix, and the steps that lack one in the others."""
    steps = bank.responses.steps
    tagged = set(steps.items_behind(bank.q.items))
    names = (
        name if steps.item_of(name) in tagged else steps.item_of(name) for name in bank.raw_items
    )
    return tuple(dict.fromkeys(names))


def left_out_note(columns: Sequence[str]) -> str:
    return f"Response columns with no row in the Q-matrix were left out: {quoted(columns)}."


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

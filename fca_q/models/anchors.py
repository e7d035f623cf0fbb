"""Anchor items, whose chances come from an earlier fit or from a table of guesses and slips."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from fca_q.errors import InputError
from fca_q.models.choices import AUTO, TITLES, entries_for, model_name
from fca_q.models.classes import permitted_states
from fca_q.models.estimates import Curve, Estimates, patterns_of
from fca_q.models.results import Fit
from fca_q.models.storage import load_fit
from fca_q.sentences import quoted
from fca_q.structure import Hierarchy
from fca_q.tables import QMatrix, Reading, Source
from fca_q.tables.guessing.headings import ITEM, heading
from fca_q.tables.guessing.loading import load
from fca_q.tables.names import places_of, refuse_repeats

Anchors: TypeAlias = (
    "Fit | Source | Mapping[str, Sequence[float | str] | Mapping[str, float | str]]"
)


def read_anchors(
    source: Anchors,
    q: QMatrix,
    order: Hierarchy,
    models: Mapping[str, str],
    reading: Reading | None,
) -> tuple[dict[str, Curve], list[str]]:
    """The curves of the anchors among the items of `q`, and the names of the other anchors."""
    if isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".json"):
        source = load_fit(source)
    given = source.estimates.curves if isinstance(source, Fit) else _table(source, reading)
    names, curves, used = list(given), {}, set()
    # An item that was fitted as right or wrong says nothing of the chances of its steps.
    fitted = isinstance(source, Fit)
    places = places_of(q.items, names) if fitted else entries_for(q.items, names, q.steps)
    for item, row, at in zip(q.items, q.rows, places, strict=True):
        if at is None:
            continue
        used.add(names[at])
        if isinstance(source, Fit):
            curves[item] = _carried(source.estimates, names[at], row, order)
        else:
            curves[item] = _two_chances(item, row, given[names[at]], models[item])
    if not curves:
        raise InputError(
            f"No item with given parameters ({quoted(names)}) is in the Q-matrix. Spell each "
            "name alike in both."
        )
    return curves, [name for name in names if name not in used]


def _carried(earlier: Estimates, item: str, row: int, order: Hierarchy) -> Curve:
    """An earlier fit's curve, over this fit's attributes."""
    curve = earlier.curves[item]
    if earlier.order.named(curve.row) != order.named(row):
        raise InputError(
            f"The item {item!r} was fitted as needing {quoted(earlier.order.named(curve.row))}, "
            f"and now needs {quoted(order.named(row))}. Give it the same row in both."
        )
    chances = dict(
        zip((tuple(earlier.order.named(p)) for p in curve.patterns), curve.success, strict=True)
    )
    states = permitted_states(order) if row.bit_count() > 1 else np.array([0, row])
    patterns = patterns_of(curve.model, row, states)
    try:
        success = np.array([chances[tuple(order.named(pattern))] for pattern in patterns])
    except KeyError as error:
        raise InputError(
            f"The item {item!r} has no chance for people with just {quoted(error.args[0])}, "
            "whom its hierarchy ruled out. Give the same hierarchy."
        ) from None
    return Curve(curve.model, row, patterns, success, True)


def _table(source: Any, reading: Reading | None) -> dict[str, Any]:
    """Each anchor's guess, slip and, if there is such a column, model."""
    if isinstance(source, Mapping):
        return {str(item): entry for item, entry in source.items()}
    table = load(source, Reading(encoding=(reading or Reading()).encoding), "q", "the parameters")
    names = [heading(name) for name in table.names]
    own = next((at for at, name in enumerate(names) if name in ITEM), None)
    if own is None and table.labels is None and names and names[0] not in ("guess", "slip"):
        own = 0
    items = table.labels if own is None else table.column(own).cells()
    if items is None or "guess" not in names or "slip" not in names:
        raise InputError(f"Give {table.source} three columns: item, guess and slip.")
    items = list(items)
    refuse_repeats(items, "item names", table.source)
    wanted = [names.index(name) for name in ("guess", "slip", "model") if name in names]
    columns = [table.column(at).cells() for at in wanted]
    rows = zip(items, zip(*columns, strict=True), strict=True)
    return {item: entry for item, entry in rows if any(entry[:2])}


def _two_chances(item: str, row: int, entry: Any, asked: str) -> Curve:
    try:
        if isinstance(entry, Mapping):
            entry = entry["guess"], entry["slip"], entry.get("model")
        guess, slip = (float(str(value).replace(",", ".")) for value in entry[:2])
    except (TypeError, ValueError, LookupError):
        guess = slip = np.nan
    if not (0 <= guess <= 1 and 0 <= slip <= 1):
        raise InputError(f"The item {item!r} needs a guess and a slip from 0 to 1, not {entry}.")
    model = model_name(entry[2]) if len(entry) > 2 and entry[2] else asked
    if model not in ("dina", "dino") and row.bit_count() > 1:
        raise InputError(
            f"A guess and a slip do not settle the item {item!r} under "
            f"{TITLES.get(model, AUTO)}. Give a fit, or give the table a model column with "
            "dina or dino."
        )
    patterns = np.array([0, row] if row else [0])
    success = np.array([guess, 1 - slip])[-len(patterns) :]
    return Curve("dina" if model == AUTO else model, row, patterns, success, True)

"""Reading a Q-matrix."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.guessing.columns import Table, load
from fca_q.tables.guessing.incidence import Incidence, read_incidence
from fca_q.tables.guessing.step_rows import named_steps, spelt_steps, step_column
from fca_q.tables.names import ATTRIBUTE, ITEM, SERIAL, counts_up, heading, numbered, refuse_repeats
from fca_q.tables.options import DEFAULT, Reading, Source, option
from fca_q.tables.values import Context, QMatrix


def read_q(
    source: Source, reading: Reading | None = None, *, unknown: bool = False, worded: bool = False
) -> QMatrix:
    """Read a Q-matrix from a file, a DataFrame, an array or nested lists.

    Parameters
    ----------
    source
        A path, DataFrame, array or nested lists.
    reading
        How to read the tables, where they are ambiguous.
    unknown
        Allow "?" in the Q-matrix, for an entry that is not known.
    worded
        Keep a column of prose as the wording.

    Returns
    -------
    QMatrix
        The named rows, with `notes` on how they were read.

    Examples
    --------
    >>> q = read_q([["item", "add", "carry"], ["1.1", "x", ""], ["1.10", "x", "x"]])
    >>> q.items, q.attributes, q.rows
    (('1.1', '1.10'), ('add', 'carry'), (1, 3))
    """
    if isinstance(source, QMatrix):
        return source
    reading = reading or DEFAULT
    if isinstance(source, Context):
        found = Incidence(source.objects, source.attributes, source.entries, "item")
        called, notes = source.source, []
    else:
        table = load(source, reading, "q", "the Q-matrix")
        if column := step_column(table, reading):
            return _read_steps(table, *column, reading, unknown, worded)
        found = read_incidence(table, reading, unknown, worded=worded)
        called, notes = table.source, table.notes
    q = _matrix(found, called, notes, reading)
    return replace(q, steps=spelt_steps(q.items))


def _read_steps(
    table: Table, at: int, steps: list[int], reading: Reading, unknown: bool, worded: bool
) -> QMatrix:
    """A Q-matrix in which column `at` holds the `steps` of the rows."""
    name, called = table.names[at], table.source
    reading = replace(reading, q_ignore=(*reading.q_ignore, name))
    found = read_incidence(table, reading, unknown, steps, worded)
    if found.rows is None:
        raise InputError(
            f"{called} numbers steps in column {name!r}, but names no items. Add a column headed "
            f"item, or use {option('q_ignore', [name])}."
        )
    items, steps = list(found.rows), list(found.steps)
    order, names, named = named_steps(items, steps, called, name)
    place = {row: at for at, row in enumerate(order)}
    found = found._replace(
        rows=names,
        entries=found.entries[order],
        corner="item",
        untagged=tuple(sorted(place[row] for row in found.untagged)),
        blank=tuple(place[row] for row in found.blank),
        unknown=None if found.unknown is None else found.unknown[order],
    )
    if not named:
        table.notes.append(f"Read {table.title(at)} of {called} as steps, not as an attribute.")
    q = _matrix(found, called, table.notes, reading)
    whole = [named.item_of(name) for name in names]
    return replace(
        q,
        named=not counts_up(list(dict.fromkeys(whole))),
        steps=named.among(q.items),
        counted=frozenset(item for item, row in zip(whole, order, strict=True) if steps[row]),
    )


def _matrix(found: Incidence, called: str, notes: list[str], reading: Reading) -> QMatrix:
    items, attributes, entries, corner, untagged, asked, *_ = found
    blank, wording = [items[row] for row in found.blank] if items else [], found.wording
    numbers = items is not None and heading(corner) in SERIAL and counts_up(items)

    if reading.q_layout == "attributes-in-rows" or (not reading.q_layout and _sideways(found)):
        items, attributes, entries = attributes, items, np.ascontiguousarray(entries.T)
        numbers, asked = False, None if asked is None else asked.T
        if wording:
            notes.append(f"Left out the column of prose in {called}: it describes attributes.")
        blank, wording = [], None
        if not reading.q_layout:
            notes.append(
                f"Read the rows of {called} as attributes. If they are items, use "
                f"{option('q_layout', 'items-in-rows')}."
            )
    elif items and untagged:
        names = quoted([items[row] for row in untagged])
        notes.append(f"Blank in {called}, so taken to be untagged: {names}.")
        items = tuple(np.delete(np.array(items, object), untagged))
        entries, untagged = np.delete(entries, untagged, axis=0), ()
        numbers = numbers and counts_up(items)
        asked = None if asked is None else np.delete(asked, found.untagged, axis=0)
    if untagged:
        raise InputError(f"Row {untagged[0] + 1} of the entries of {called} is blank. Fill it in.")
    if not entries.size:
        lacking = "attributes" if len(entries) else "items"
        raise InputError(f"There are no {lacking} in {called}: it needs rows of 0 and 1.")
    refuse_repeats(items or (), "item names", called)
    refuse_repeats(attributes or (), "attribute names", called)
    return QMatrix(
        items or numbered("Item", entries.shape[0]),
        attributes or numbered("A", entries.shape[1]),
        entries,
        called,
        named=items is not None and not numbers,
        notes=tuple(notes),
        unknown=asked,
        blank=frozenset(blank),
        wording=wording,
    )


def _sideways(found: Incidence) -> bool:
    """Whether the names say that the attributes are in the rows."""

    def are(words: frozenset[str], names: Sequence[str] | None) -> bool:
        return bool(names) and all(
            re.sub(r"(?<=\D)\d+[a-z]?$", "", heading(name)) in words for name in names or ()
        )

    corner = heading(found.corner)
    if corner in ITEM or corner in ATTRIBUTE:
        return corner in ATTRIBUTE
    return are(ITEM, found.columns) and not are(ITEM, found.rows)

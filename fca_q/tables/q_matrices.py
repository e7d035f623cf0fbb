"""Reading a Q-matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fca_q.errors import InputError, LimitError
from fca_q.tables.columns import Table
from fca_q.tables.guessing.incidence import Incidence, read_incidence
from fca_q.tables.guessing.loading import load
from fca_q.tables.guessing.logs import q_in_log
from fca_q.tables.guessing.panel_marks import mark_column, marks_in
from fca_q.tables.guessing.q_matrices import oriented, step_column
from fca_q.tables.names import counts_up, folded
from fca_q.tables.options import DEFAULT, MAX_SCORE, Reading, Source, option
from fca_q.tables.steps import Steps, spelt_steps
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
    marks = {}
    if isinstance(source, Context):
        found = Incidence(source.objects, source.attributes, source.entries, "item")
        called, notes = source.source, []
    else:
        table = q_in_log(load(source, reading, "q", "the Q-matrix"))
        if column := step_column(table, reading):
            return _read_steps(table, *column, reading, unknown, worded)
        if (marked := mark_column(table)) is not None:
            reading = replace(reading, q_ignore=(*reading.q_ignore, table.names[marked]))
        found = read_incidence(table, reading, unknown, worded=worded)
        if marked is not None:
            marks = marks_in(table, marked, found.rows)
        called, notes = table.source, table.notes
    q = oriented(found, called, notes, reading)
    return replace(q, steps=spelt_steps(q.items), marks=marks)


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
    order, names, named = _named_steps(found.rows, found.steps, called, name)
    found = found._replace(
        rows=names,
        entries=found.entries[order],
        corner="item",
        blank=np.flatnonzero(np.isin(order, found.blank)).tolist(),
        unknown=None if found.unknown is None else found.unknown[order],
    )
    if not named:
        table.notes.append(f"Read {table.title(at)} of {called} as steps, not as an attribute.")
    q = oriented(found, called, table.notes, reading)
    whole = [named.item_of(name) for name in names]
    return replace(
        q,
        named=not counts_up(list(dict.fromkeys(whole))),
        steps=named.among(q.items),
        counted=frozenset(item for item, row in zip(whole, order, strict=True) if found.steps[row]),
    )


def _named_steps(
    items: Sequence[str], steps: Sequence[int], source: str, column: str
) -> tuple[list[int], tuple[str, ...], Steps]:
    """The rows in order of item and step, their names in that order, and the steps."""
    spelt: dict[str, str] = {}
    rows: dict[str, list[int]] = {}
    for row, item in enumerate(items):
        rows.setdefault(spelt.setdefault(folded(item), item), []).append(row)
    if all(item.isdecimal() for item in rows):
        rows = {item: rows[item] for item in sorted(rows, key=int)}
    for item, own in rows.items():
        own.sort(key=steps.__getitem__)
        given = [steps[row] for row in own]
        if given not in ([0], list(range(1, len(own) + 1))):
            raise InputError(
                f"In {source}, the rows of {item!r} have {column!r} "
                f"{', '.join(str(step or 'blank') for step in given[:MAX_SCORE])}. Give each "
                "step one row, numbered from 1 with no gap. If the column does not number steps, "
                f"use {option('q_ignore', [column])}."
            )
        if len(own) > MAX_SCORE:
            raise LimitError(
                f"{item!r} has {len(own)} steps in {source}; the limit is {MAX_SCORE}."
            )
    found = Steps.up_to({item: len(own) for item, own in rows.items()})
    names = tuple(name for item in rows for name in found.of.get(item, (item,)))
    return [row for own in rows.values() for row in own], names, found

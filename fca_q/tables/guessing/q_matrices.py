"""Reading a Q-matrix."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fca_q.errors import InputError, LimitError
from fca_q.sentences import quoted
from fca_q.tables.columns import Table
from fca_q.tables.formats.cell_values import mark_of, number
from fca_q.tables.guessing import headings as known
from fca_q.tables.guessing.headings import ATTRIBUTE, ITEM, SERIAL, STEP, heading, words_of
from fca_q.tables.guessing.incidence import Incidence, read_incidence, rivals
from fca_q.tables.guessing.loading import load
from fca_q.tables.guessing.logs import q_in_log
from fca_q.tables.names import counts_up, folded, numbered, places_of, refuse_repeats
from fca_q.tables.options import DEFAULT, MAX_SCORE, Reading, Source, option
from fca_q.tables.steps import Steps, spelt_steps
from fca_q.tables.values import MISSING, Context, QMatrix, Responses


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
        table = q_in_log(load(source, reading, "q", "the Q-matrix"))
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
    order, names, named = named_steps(found.rows, found.steps, called, name)
    found = found._replace(
        rows=names,
        entries=found.entries[order],
        corner="item",
        blank=np.flatnonzero(np.isin(order, found.blank)).tolist(),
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
        counted=frozenset(item for item, row in zip(whole, order, strict=True) if found.steps[row]),
    )


def _matrix(found: Incidence, called: str, notes: list[str], reading: Reading) -> QMatrix:
    items, attributes, entries, corner, rows, untagged, asked, _, wording = found
    blank = [items[row] for row in rows] if items else []
    numbers = items is not None and heading(corner) in SERIAL and counts_up(items)
    layout = reading.q_layout
    turned = layout == "attributes-in-rows" or (not layout and _sideways(found, called))
    if rows and untagged and (turned or not items):
        raise InputError(f"Row {rows[0] + 1} of the entries of {called} is blank. Fill it in.")
    if turned:
        items, attributes, entries = attributes, items, np.ascontiguousarray(entries.T)
        numbers, asked = False, None if asked is None else asked.T
        if wording:
            notes.append(f"Left out the column of prose in {called}: it describes attributes.")
        blank, wording = [], None
        for name, column in zip(attributes or (), entries.T, strict=False):
            if heading(name) in known.POINTS and len(column) > 1 and column.all():
                raise InputError(f"Row {name!r} of {called} seems to hold points. Remove it.")
        if not layout:
            other = option("q_layout", "items-in-rows")
            notes.append(
                f"Read the rows of {called} as attributes. If they are items, use {other}."
            )
    elif items and rows and untagged:
        notes.append(f"Blank in {called}, so taken to be untagged: {quoted(blank)}.")
        items = tuple(np.delete(np.array(items, object), rows))
        entries, blank = np.delete(entries, rows, axis=0), []
        numbers = numbers and counts_up(items)
        asked = None if asked is None else np.delete(asked, rows, axis=0)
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


def _sideways(found: Incidence, called: str) -> bool:
    """Whether the names say that the attributes are in the rows."""
    corner, (height, width) = heading(found.corner), found.entries.shape
    if corner in ITEM or corner in ATTRIBUTE:
        return corner in ATTRIBUTE

    def stems(names: Sequence[str] | None) -> set[str]:
        return {re.sub(r"\d+[a-z]?$", "#", heading(name)) for name in names or ()}

    columns = stems(found.columns)
    titled = {stem.rstrip("#") for stem in columns} <= ITEM
    if not columns or not (titled or columns in ({"#"}, {"q#"})):
        return False
    rows = stems(found.rows)
    if titled and not (rows and {stem.rstrip("#") for stem in rows} <= ITEM):
        if rows <= {"#"} and height > width:
            raise _either_way(f"The columns of {called} are named like items, but it has more rows")
        return True
    skills = words_of(found.corner) & known.TOPIC or (width > height and "#" not in "".join(rows))
    return bool(rows and skills) and not titled


def _either_way(doubt: str) -> InputError:
    return InputError(
        f"{doubt}. If the file's rows are items, use {option('q_layout', 'items-in-rows')}; if "
        f"its columns are, {option('q_layout', 'attributes-in-rows')}."
    )


def step_column(table: Table, reading: Reading) -> tuple[int, list[int]] | None:
    """The column that numbers the steps, and each row's step: 0 where it is blank."""
    if reading.q_layout == "attributes-in-rows":
        return None
    ignored = places_of(reading.q_ignore, table.names)
    found = []
    for at, name in enumerate(table.names):
        if heading(name) not in STEP or at in ignored:
            continue
        values = [_step_in(text) for text in table.column(at).texts if mark_of(text) != MISSING]
        sure = heading(name).startswith(("step", "categor"))
        if any(value > 1 for value in values) or (sure and values == [1]):
            found.append(at)
    if not found:
        return None
    if len(found) > 1:
        raise rivals(table, found, "number the steps")
    at, steps = found[0], []
    for row, text in enumerate(table.column(at).cells()):
        step = _step_in(text)
        if mark_of(text) != MISSING and (step < 1 or not step.is_integer()):
            leave_out = option("q_ignore", [table.names[at]])
            raise InputError(
                f"{table.where(row, at)}: {text[:60]!r} is not a step. Number each item's steps "
                f"from 1, with no row for a score of 0, or use {leave_out}."
            )
        steps.append(int(step))
    return at, steps


def _step_in(text: str) -> float:
    """The number in "2", "Cat 2" or "step2"; 0 if there is none."""
    word = text.rstrip("0123456789")
    return number(text[len(word) :] if heading(word) in STEP else text) or 0.0


def named_steps(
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


def facing(q: QMatrix, given: Responses, reading: Reading) -> QMatrix:
    """`q`, turned if it is its columns that name the items answered."""
    if not given.named:
        return q
    numbers = not q.named or "".join(q.attributes).isdecimal()  # these match by chance
    free = reading.q_layout is None and (len(q.attributes) > len(q.items) or not numbers)
    answered = free and None not in places_of(q.attributes, given.items)
    if answered and set(places_of(q.items, given.items)) == {None}:
        note = f"Read the rows of {q.source} as attributes, since its columns name the items."
        entries = np.ascontiguousarray(q.entries.T)
        asked = None if q.unknown is None else q.unknown.T
        q = QMatrix(q.attributes, q.items, entries, q.source, notes=(*q.notes, note), unknown=asked)
    elif answered and len(q.items) < len(q.attributes) == len(given.items):
        raise _either_way(f"Both the rows and the columns of {q.source} name items answered")
    people = given.people or ()
    few = len(people) <= len(q.attributes) and {*q.items, *q.attributes}.isdisjoint(given.items)
    if few and any(person in q.attributes for person in people if not person.isdecimal()):
        raise InputError(
            f"The columns of {q.source} are the rows of {given.source}: the two seem to be the "
            "wrong way round. Give the Q-matrix first."
        )
    return q

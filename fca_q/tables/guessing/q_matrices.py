"""Tell which way round a Q-matrix is, and which column numbers its steps."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.columns import Table
from fca_q.tables.formats.cell_values import mark_of, number
from fca_q.tables.guessing import headings as known
from fca_q.tables.guessing.headings import ATTRIBUTE, ITEM, SERIAL, STEP, heading, words_of
from fca_q.tables.guessing.incidence import Incidence, rivals
from fca_q.tables.names import counts_up, numbered, places_of, refuse_repeats
from fca_q.tables.options import Reading, option
from fca_q.tables.values import MISSING, QMatrix, Responses


def oriented(found: Incidence, called: str, notes: list[str], reading: Reading) -> QMatrix:
    """The Q-matrix with its items in rows, less those that are untagged."""
    layout, items, attributes = reading.q_layout, found.rows, found.columns
    turned = layout == "attributes-in-rows" or (not layout and _sideways(found, called))
    untagged = found.blank if found.untagged else ()
    if untagged and (turned or not items):
        raise InputError(f"Row {untagged[0] + 1} of the entries of {called} is blank. Fill it in.")
    (height, width), stems = found.entries.shape, ("A", "Item") if turned else ("Item", "A")
    names = items or numbered(stems[0], height), attributes or numbered(stems[1], width)
    q = QMatrix(*names, found.entries, called, unknown=found.unknown, wording=found.wording)
    blank = [items[row] for row in found.blank] if items else []
    if turned:
        q = replace(q.transposed(), named=attributes is not None)
        if found.wording:
            notes.append(f"Left out the column of prose in {called}: it describes attributes.")
        for name, column in zip(q.attributes, q.entries.T, strict=True):
            if heading(name) in known.POINTS and len(column) > 1 and column.all():
                raise InputError(f"Row {name!r} of {called} seems to hold points. Remove it.")
        if not layout:
            other = option("q_layout", "items-in-rows")
            notes.append(
                f"Read the rows of {called} as attributes. If they are items, use {other}."
            )
    else:
        if untagged:
            notes.append(f"Blank in {called}, so taken to be untagged: {quoted(blank)}.")
            q, blank = q.take(np.delete(np.arange(height), untagged)), []
        numbers = heading(found.corner) in SERIAL and counts_up(items or ()) and counts_up(q.items)
        q = replace(q, named=items is not None and not numbers, blank=frozenset(blank))
    if not q.entries.size:
        lacking = "attributes" if q.items else "items"
        raise InputError(f"There are no {lacking} in {called}: it needs rows of 0 and 1.")
    refuse_repeats(q.items, "item names", called)
    refuse_repeats(q.attributes, "attribute names", called)
    return replace(q, notes=tuple(notes))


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


def _refuse_second_q(q: QMatrix, given: Responses) -> None:
    """Raise if the "responses" run over the attributes one way and over the items the other."""

    def alike(own: Sequence[str], others: Sequence[str] | None) -> bool:
        if others is None or len(others) > 2 * len(own):
            return False
        return 2 * sum(at is not None for at in places_of(own, others)) > len(own)

    if "".join(q.attributes).isdecimal():  # these match by chance
        return
    unnamed = given.people is None and given.n_people == len(q.items) > len(q.attributes)
    upright = alike(q.attributes, given.items) and (unnamed or alike(q.items, given.people))
    if upright or (alike(q.attributes, given.people) and alike(q.items, given.items)):
        raise second_q(given.source)


def second_q(source: str) -> InputError:
    """The error for a Q-matrix in the place of the responses."""
    return InputError(
        f"A second Q-matrix stands where people's answers belong ({source}). To compare experts, "
        "use check(q, panel=[q1, q2]), or fca-q check with --panel for each file."
    )


def facing(q: QMatrix, given: Responses, reading: Reading) -> QMatrix:
    """`q`, turned if it is its columns that name the items answered."""
    if not given.named:
        return q
    _refuse_second_q(q, given)
    numbers = not q.named or "".join(q.attributes).isdecimal()  # these match by chance
    free = reading.q_layout is None and (len(q.attributes) > len(q.items) or not numbers)
    answered = free and None not in places_of(q.attributes, given.items)
    if answered and set(places_of(q.items, given.items)) == {None}:
        note = f"Read the rows of {q.source} as attributes, since its columns name the items."
        q = replace(q.transposed(), notes=(*q.notes, note))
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

"""Match a Q-matrix with answers that stay a list, however many people and items there are."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.banks import (
    by_name,
    facing,
    names_by_position,
    position_note,
    refuse_twins,
    unanswered,
)
from fca_q.tables.guessing.logs import Entries, log_columns
from fca_q.tables.guessing.q_matrices import read_q
from fca_q.tables.guessing.responses import binary, load_responses, not_binary, read_table
from fca_q.tables.guessing.score_ranges import Scored
from fca_q.tables.names import nearest, numbers_of, places_of
from fca_q.tables.options import DEFAULT, Reading, Source, option
from fca_q.tables.values import Log, QMatrix, Responses

_COMPARED = 200_000  # pairs of names searched for slips, which takes about a second


def read_answers(
    q: Source, responses: Source, reading: Reading | None = None
) -> tuple[QMatrix, Log]:
    """Read a Q-matrix and 0/1 answers to its items, from a table or a log.

    Items may be unanswered. Answers to items that have no row are left out, with a note.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        The answers, a table with a column per item or a log.
    reading
        How to read the tables, where they are ambiguous.

    Returns
    -------
    tuple[QMatrix, Log]
        The Q-matrix, and an entry for each answer.

    Examples
    --------
    >>> q = [["item", "add"], ["Q1", 1], ["Q2", 1]]
    >>> q, log = read_answers(q, [["user", "item", "score"], ["ann", "q2", 1]])
    >>> log.people, log.items, log.item.tolist(), log.score.tolist()
    (['ann'], ('Q1', 'Q2'), [1], [1])
    """
    reading = reading or DEFAULT
    q = read_q(q, reading)
    if isinstance(responses, Log) and responses.items == q.items:
        return q, responses
    log, named, was_log = _read(q, responses, reading)
    given = Responses(
        log.items, np.empty((0, len(log.items)), np.int8), log.people, log.source, named
    )
    q = facing(q, given, reading)
    notes = [*q.notes, *log.notes]
    if by_name(q, given):
        places = places_of(q.items, given.items)
    else:
        places = list(range(len(q.items)))
        items = names_by_position(q, given, was_log, reading)
        if q.named or named or len(items) > len(places):
            notes.append(position_note(q, given))
        q = replace(q, items=items[: len(places)], named=q.named or named)

    rows = np.full(len(given.items), -1, np.int32)
    for row, place in enumerate(places):
        if place is not None:
            rows[place] = row
    log = replace(log, items=q.items, item=rows[log.item])
    if spare := [given.items[at] for at in np.flatnonzero(rows < 0)]:
        if named:
            absent = [item for item, at in zip(q.items, places, strict=True) if at is None]
            _refuse_slips(spare, absent, q, given, reading)
        notes.append(
            f"No row in {q.source}, so their answers ({(log.item < 0).sum():,}) were left out: "
            f"{quoted(spare, 12)}."
        )
        log = log.take(log.item >= 0)
    return q, replace(log, notes=tuple(dict.fromkeys(notes)))


def _read(q: QMatrix, source: Source, reading: Reading) -> tuple[Log, bool, bool]:
    """The answers under the source's own items; whether those have names; whether it is a log."""
    if isinstance(source, Log):
        return source, True, True
    if isinstance(source, Responses):
        return binary(Scored(source, source.where)).log, source.named, False
    table, tagged = load_responses(source, reading), q.items if q.named else ()
    if not (columns := log_columns(table, reading)):
        scored = read_table(table, tagged, reading)
        return binary(scored).log, scored.responses.named, False
    entries = Entries(table, columns, reading, tagged)
    if entries.marks.max() > 1:
        row = int(entries.marks.argmax())
        raise not_binary(entries.where(row), entries.marks[row])
    return entries.log(), True, True


def _refuse_slips(
    spare: list[str], absent: list[str], q: QMatrix, given: Responses, reading: Reading
) -> None:
    """Raise if a name with no row looks like an `absent` item. Another number is another item."""
    if stepped := [name for name in spare if name in q.steps.of]:
        raise InputError(
            f"{q.source} has a row for each step of {quoted(stepped)}, but this job takes no "
            "partial credit. Give each step its own 0/1 answers, under a name such as "
            f"{q.steps.of[stepped[0]][0]!r}, or give the item one row."
        )
    if len(absent) == len(q.items):
        raise unanswered(absent, spare, q, given)
    refuse_twins(spare, q, given, reading)
    alike: dict[tuple[str, ...], list[str]] = {}
    for item in absent:
        alike.setdefault(numbers_of(item), []).append(item)
    compared = 0
    for name in spare:
        rivals = [] if name in reading.raw else alike.get(numbers_of(name), [])
        if near := nearest(name, rivals):
            raise InputError(
                f"{given.source} has answers to {name!r}, which has no row in {q.source} (nearest: "
                f"{quoted(near)}). Spell the name alike in both, or if it is another item, leave "
                f"it out with {option('raw', [name])}."
            )
        compared += len(rivals)
        if compared > _COMPARED:
            return

"""Reading the scores of a table, with its people in rows or in columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.columns import Origin, Table, table_of_array
from fca_q.tables.exports import read_export
from fca_q.tables.formats.cell_values import UNREAD, canonical
from fca_q.tables.guessing.answer_keys import column_scores, read_key, scorers
from fca_q.tables.guessing.headings import ITEM, SERIAL, heading
from fca_q.tables.guessing.item_columns import no_items, people_in, unlike_items
from fca_q.tables.guessing.loading import load
from fca_q.tables.guessing.logs import log_columns, read_log
from fca_q.tables.guessing.person_rows import people_only
from fca_q.tables.guessing.q_matrices import second_q
from fca_q.tables.names import (
    folded,
    numbered,
    refuse_repeats,
)
from fca_q.tables.options import MAX_SCORE, Reading, Source, option
from fca_q.tables.values import MISSING, Log, QMatrix, Responses, Scored


def scores_to(
    tagged: Sequence[str],
    source: Source | Table,
    reading: Reading,
    about_people: Sequence[str] = (),
) -> Scored:
    """Whole scores, not yet checked for strays, in which the `tagged` names are items.

    No column is an item that a name or a pattern of `about_people` matches.
    """
    if isinstance(source, Scored):
        return source
    if isinstance(source, Log):
        found = Responses.of_log(source)
        return Scored(found, found.where, log=True)
    if isinstance(source, QMatrix):
        raise second_q(source.source)
    if isinstance(source, Responses):
        return Scored(source, source.where)
    table = (
        source if isinstance(source, Table) else load(source, reading, "responses", "the responses")
    )
    if not table.marks.size:
        raise InputError(f"There are no answers in {table.source}: it needs rows of 0 and 1.")
    if about_people:
        called, named = table.called(), set(map(folded, about_people))
        theirs = [
            name
            for name in called
            if folded(name) in named or any(fnmatchcase(name, p) for p in about_people)
        ]
        reading = replace(reading, ignore=tuple(dict.fromkeys((*reading.ignore, *theirs))))
    if exported := read_export(table, tagged, reading):
        return exported
    if columns := log_columns(table, reading, tagged):
        return read_log(table, columns, reading, tagged)
    return _read_table(table, tagged, reading)


def _read_table(table: Table, tagged: Sequence[str], reading: Reading) -> Scored:
    """Scores from a table that is no log, with its people in rows or in columns."""
    names = table.names
    row_numbers = table.labels is None and heading(names[0]) in SERIAL and len(names) > 2
    first = names[1 if row_numbers else 0]
    corner = heading(first if table.labels is None else table.corner)
    sideways = corner in ITEM and folded(first) not in map(folded, tagged)
    if reading.layout == "items-in-rows" or (reading.layout is None and sideways):
        return _read_sideways(table, first, tagged, reading)
    table, key = people_only(table, reading)
    return _with_blank_people(_read_wide(table, tagged, replace(reading, key=key)), table)


def _with_blank_people(scored: Scored, table: Table) -> Scored:
    """Without IDs a person is known by place alone, so a row of empty cells must keep its own."""
    found = scored.responses
    if found.people is not None or not table.blank_rows or table.row_numbers is None:
        return scored
    places = np.searchsorted(table.row_numbers, table.blank_rows)
    row_of = np.insert(np.arange(len(found.scores)), places, 0)
    scores = np.insert(found.scores, places, MISSING, axis=0)
    found = Responses(found.items, scores, None, found.source, found.named, found.notes)
    rows = np.arange(len(table.marks))
    moved = rows + np.searchsorted(places, rows, side="right")
    origin = scored.origin and scored.origin._replace(person=moved)
    return Scored(
        found, lambda person, item: scored.where(int(row_of[person]), item), False, origin
    )


def _read_sideways(table: Table, first: str, tagged: Sequence[str], reading: Reading) -> Scored:
    """Score the table as it stands, turn it, and then pick out the items."""
    if reading.key is not None:
        raise InputError(f"{option('key')} needs people in rows. Transpose {table.source}.")
    plain = Reading(missing=reading.missing, id_column=first if heading(first) in ITEM else None)
    as_given, where, *_ = _read_wide(table, (), plain, False)
    turned = table_of_array(np.ma.masked_equal(as_given.scores.T, MISSING), table.source)
    if as_given.people is not None:
        turned.names, turned.headed = list(as_given.people), True
    turned.labels = as_given.items if as_given.named else None
    turned.notes = [*as_given.notes, f"Read the rows of {table.source} as items."]
    turned.locate = lambda row, column: where(column, row)
    scored = _read_wide(turned, tagged, replace(reading, missing=(), id_column=None))
    return scored._replace(origin=None)  # its cells were read as scores


def _read_wide(
    table: Table, tagged: Sequence[str], reading: Reading, remark: bool = True
) -> Scored:
    names, source, key = table.names, table.source, read_key(reading)
    if not table.headed:
        _refuse_gaps(table)
    ignored = set(table.places(reading.ignore, "ignore"))
    table.places(reading.raw, "raw")
    by_item = [given for given in (key, reading.max_score) if isinstance(given, dict)]
    known = {folded(name) for given in (tagged, reading.raw, *by_item) for name in given}
    sure = {at for at, name in enumerate(names) if folded(name) in known}
    unclear = set(table.unclear())
    columns = [at for at in range(len(names)) if at not in ignored]

    doubtful = [at for at in columns if at not in sure]
    people, used = people_in(table, doubtful, unclear, reading)
    others = no_items(table, columns, [at for at in doubtful if at not in used], sure, reading)
    if others:
        table.notes.append(
            f"Not items, so left out of {source}: "
            f"{quoted([names[at] or table.title(at) for at in others], 12)}. "
            f"To keep one as a raw item, use {option('raw')}."
        )
    dropped = {*used, *others}
    columns = [at for at in columns if at not in dropped]
    if not columns:
        raise InputError(f"No column of {source} holds scores: {quoted(table.called())}.")
    items = tuple(names[at] for at in columns) if table.headed else numbered("Item", len(columns))
    if "" in items:
        raise InputError(
            f"{source}: {table.title(columns[items.index('')])} has entries but no name. "
            "Name it, or remove the entries."
        )
    refuse_repeats(items, "item names", source)

    plain, keyed = scorers(items, key, reading, source)
    recode_all = not {0, 1}.isdisjoint(map(canonical, reading.missing))
    if table.scores and not keyed and not unclear.isdisjoint(columns):
        table.marks = table.scores()
        coded = [score for score in range(2, MAX_SCORE + 1) if plain(str(score)) == MISSING]
        unclear = set(np.flatnonzero(table.marks.max(axis=0) >= min(coded, default=UNREAD)))
    for place, at in enumerate(columns):
        if at in unclear or place in keyed or recode_all:
            scorer = keyed.get(place, plain)
            table.marks[:, at] = column_scores(table, at, scorer, place in keyed, at not in sure)
    if remark and table.headed and (unlike := unlike_items(items, known)):
        table.notes.append(
            f"Read as items of {source}, though named unlike the rest: {quoted(unlike, 12)}. "
            f"If they describe the people, use {option('ignore', unlike[:6])}."
        )
    scores = table.marks if len(columns) == len(names) else table.marks.take(columns, axis=1)
    found = Responses(items, scores, people, source, table.headed, tuple(table.notes))
    origin = Origin(table, np.arange(len(scores)), sorted({*ignored, *dropped} - {*used[:1]}))
    return Scored(found, lambda person, item: table.where(person, columns[item]), origin=origin)


def _refuse_gaps(table: Table) -> None:
    """With no names, an empty column may be a spacer or an item, and that moves all after it."""
    numbers = table.column_numbers
    if numbers is not None and (gaps := np.flatnonzero(np.diff(numbers) > 1)).size:
        raise InputError(
            f"{table.source} has no header, and column {numbers[gaps[0]] + 1} is empty. Remove "
            "the column, or write NA in it if it is an item that nobody answered."
        )

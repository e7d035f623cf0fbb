"""Which row has which attribute, from a matrix of marks or from pairs and lists."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.formats.cell_values import OTHER, UNKNOWN, is_cross, mark_of, number, tick_of
from fca_q.tables.guessing.columns import Table
from fca_q.tables.guessing.headings import ATTRIBUTE, ITEM, NAME, REMARK, SERIAL, TOTAL, heading
from fca_q.tables.guessing.wording import prose_beside_ids, wording_column, wording_in
from fca_q.tables.names import counts_up, folded, numbered, require
from fca_q.tables.options import Reading, option
from fca_q.tables.values import MISSING, Wording, check_shape


class Incidence(NamedTuple):
    """`entries` is (rows, columns). Names are None where the source has none.

    `corner` is the heading over the rows' names. `untagged` are the rows left wholly blank in a
    table that writes its zeros out. `unknown` marks the "?" cells, which are 0 in `entries`.
    `steps` holds each row's step, where the table numbers them. `blank` are the other rows
    with nothing written in them, which are zeros in `entries`.
    """

    rows: tuple[str, ...] | None
    columns: tuple[str, ...] | None
    entries: NDArray[np.uint8]
    corner: str = ""
    untagged: tuple[int, ...] = ()
    unknown: NDArray[np.bool_] | None = None
    steps: Sequence[int] = ()
    blank: tuple[int, ...] = ()
    wording: Wording | None = None


def read_incidence(
    table: Table,
    reading: Reading,
    unknown: bool = False,
    steps: Sequence[int] = (),
    worded: bool = False,
) -> Incidence:
    """The incidence that a table of any layout gives, as it stands: nothing is transposed.

    If `worded`, the column of prose that words the rows is kept.
    """
    ignored = require(reading.q_ignore, table.names, table.source, option("q_ignore"))
    columns = [at for at in range(len(table.names)) if at not in ignored]
    usable, questions = columns, prose_beside_ids(table, columns) if worded else []
    columns = [at for at in usable if at not in questions]
    rows, corner = _take_names(table, columns, reading, bool(steps))
    wording = None
    if worded:
        names = rows or numbered("Item", len(table.marks))
        # Under q_layout, columns with any heading may name the attributes.
        listing = reading.q_layout in ("pairs", "lists")
        others = [at for at in usable if at in columns or table.names[at] != corner]
        at = wording_column(table, others, names, headed_only=listing)
        if at is None and corner and corner in table.names:  # items named by their wording
            at = wording_column(table, [table.names.index(corner)], names, sentences_only=True)
        if at is not None:
            wording = wording_in(table, at, names, steps)
            columns = [other for other in columns if other != at]
    found = _read_entries(table, columns, rows, corner, reading, unknown, steps)
    return found._replace(wording=wording)


def _read_entries(
    table: Table,
    columns: list[int],
    rows: tuple[str, ...] | None,
    corner: str,
    reading: Reading,
    unknown: bool,
    steps: Sequence[int],
) -> Incidence:
    if rows is not None:
        keys = tuple(f"{s}:{row}" for row, s in zip(rows, steps, strict=True)) if steps else rows
        if found := _list_columns(table, columns, keys, reading):
            lists = _from_lists(table, keys, found, columns, reading)
            if not steps:
                return lists
            numbers, items = zip(*(key.split(":", 1) for key in lists.rows or ()), strict=True)
            return lists._replace(rows=items, steps=tuple(map(int, numbers)))
    if reading.q_layout in ("pairs", "lists"):
        raise InputError(f"{table.source} needs a column of items, then a column of attributes.")
    unclear = set(table.unclear())
    entries, untagged = _from_matrix(table, columns)
    asked = np.zeros(entries.shape, bool) if unclear.intersection(columns) else None
    if asked is not None:
        for place, at in enumerate(columns):
            if at in unclear:
                asked[:, place] = table.column(at).marks(UNKNOWN.__contains__)
        if asked.any() and not unknown:
            row, place = np.argwhere(asked)[0]
            raise InputError(
                f"{table.where(row, columns[place])}: '?' is not 0 or 1. Only validate takes "
                "unknown entries: let it fill them in, or write 0 or 1 there."
            )
        entries[asked] = 0
    names = tuple(table.names[at] for at in columns) if table.headed else None
    if names and "" in names:
        raise InputError(f"{table.source}: {table.title(columns[names.index('')])} has no name.")
    blank: list[int] = []
    if not untagged and columns and not entries.any(axis=1).all():
        blank = np.flatnonzero((table.marks[:, columns] == MISSING).all(axis=1)).tolist()
    return Incidence(rows, names, entries, corner, untagged, asked, steps, tuple(blank))


def _take_names(
    table: Table, columns: list[int], reading: Reading, stepped: bool
) -> tuple[tuple[str, ...] | None, str]:
    """The rows' names and their heading. Their column, and row numbers, leave `columns`.

    Where the rows are `stepped`, an item's name stands once for each step.
    """

    def holds_names(at: int) -> bool:
        texts = table.column(at).texts
        odd = sum(tick_of(text) == OTHER for text in texts)
        if table.headed and heading(table.names[at]) in SERIAL | NAME:
            serial = len(texts) == len(table.marks) and counts_up(texts)
            worded = (stepped or len(texts) == len(table.marks)) and all(map(str.isalpha, texts))
            return odd > 0 or serial or worded or not texts or reading.q_layout == "pairs"
        if all(number(text) is not None for text in texts):  # names, or entries with a slip?
            distinct = len(texts) == len(table.marks)
            return (
                distinct
                and odd > 1
                and (counts_up(texts) or (table.headed and odd >= min(len(texts), 3)))
            )
        marks = table.column(at).marks(tick_of)
        return odd > 0 and 2 * int((marks == OTHER).sum()) > int((marks != MISSING).sum())

    unclear = table.unclear()
    telling = [at for at in columns if heading(table.names[at]) in ITEM and holds_names(at)]
    leading = None
    if columns and table.labels is None:
        first = columns[0]
        suspect = first in unclear or (table.headed and heading(table.names[first]) in SERIAL)
        if (suspect or heading(table.names[first]) in NAME) and holds_names(first):
            leading = first
    chosen = telling[0] if telling and heading(table.corner) not in ITEM else leading
    if chosen == leading == 0 and _numbers_then_names(table, columns):
        chosen = columns[1]
    if chosen is None:
        return (None if table.labels is None else tuple(table.labels)), table.corner
    if leading is not None and heading(table.names[leading]) in ATTRIBUTE:
        leading = None
    columns[:] = [at for at in columns if at not in (chosen, leading)]
    return tuple(table.filled(chosen, "name").cells()), table.names[chosen]


def _numbers_then_names(table: Table, columns: list[int]) -> bool:
    """Whether R or pandas put row numbers before the column that names a matrix's rows."""
    if len(columns) < 3 or not table.headed or heading(table.names[0]) not in ("", "unnamed0"):
        return False
    word, names = heading(table.names[columns[1]]), table.column(columns[1]).texts
    return (
        word in ATTRIBUTE | SERIAL | NAME | {"x"}
        and counts_up(table.column(0).texts)
        and len(names) == len(table.marks)
        and all(tick_of(name) == OTHER and name[0] != "[" for name in names)
        and all(tick_of(text) != OTHER for text in table.column(columns[2]).texts)
    )


def _list_columns(
    table: Table, columns: list[int], rows: tuple[str, ...], reading: Reading
) -> list[int]:
    """The columns whose cells name attributes; none in a matrix."""
    if not columns or reading.q_layout in ("items-in-rows", "attributes-in-rows"):
        return []
    telling = [at for at in columns if heading(table.names[at]) in ATTRIBUTE]
    if reading.q_layout and not telling:
        if table.headed and not any(heading(name) in ITEM for name in table.names):
            _refuse_unheaded(table, columns, rows)
        return columns[:1] if reading.q_layout == "pairs" else columns
    if not telling:
        several = all(heading(table.names[at]).rstrip("0123456789") in ATTRIBUTE for at in columns)
        texts = [text for at in columns for text in table.column(at).texts] if several else []
        if any(texts) and all(tick_of(text) == OTHER for text in texts if text):
            return columns
        if len(columns) == 1 and any(text[:1] == "[" for text in table.column(columns[0]).texts):
            if table.names[columns[0]].startswith("["):
                _refuse_unheaded(table, columns, rows)
            return columns
        return []
    plain = (table.column(telling[0]).marks(tick_of) != OTHER).all()
    if plain and len(set(rows)) == len(rows) and not reading.q_layout:
        return []
    others = [at for at in columns if at not in telling and table.names[at]]
    if len(others) > 1 and len(set(rows)) == len(rows) and set(others).isdisjoint(table.unclear()):
        return []  # a matrix, with a column that describes each item's skill in words
    if len(telling) > 1:  # skill_id beside skill_name
        left = [table.names[at] for at in telling[1:]]
        if not reading.q_layout and len({len(table.column(at).texts) for at in telling}) > 1:
            raise InputError(
                f"{table.source}: both {table.title(telling[0])} and {quoted(left)} name "
                f"attributes. Leave one out with {option('q_ignore', left)}."
            )
    return [telling[0], *(at for at in columns if at > telling[0] and not table.names[at])]


def _refuse_unheaded(table: Table, columns: list[int], rows: tuple[str, ...]) -> None:
    """Raise if the row that was taken for a header looks like the rest."""
    first = table.names[columns[0]]
    alike = first in table.column(columns[0]).texts or re.search(r"^\[|^\d|[,;|]", first)
    if alike or table.names[0] in rows or re.search(r"\d", table.names[0]):
        raise InputError(f'{table.source} needs a header. Put "item,attribute" on its first line.')


def _from_lists(
    table: Table, rows: tuple[str, ...], found: list[int], columns: list[int], reading: Reading
) -> Incidence:
    items = {item: place for place, item in enumerate(dict.fromkeys(rows))}
    pairs = reading.q_layout == "pairs" or (not reading.q_layout and len(items) < len(rows))
    held = np.ones(len(rows), bool)
    rest = [at for at in columns if at not in found]
    flags = [at for at in rest if set(table.column(at).marks(mark_of).tolist()) <= {0, 1}]
    if flags and pairs:
        if len(flags) > 1:
            names = [table.names[at] for at in flags]
            raise InputError(
                f"{table.source}: {quoted(names)} could each say whether a pair holds. "
                f"Leave out all but one with {option('q_ignore')}."
            )
        held = table.column(flags[0]).marks(mark_of) == 1
        rest.remove(flags[0])
        table.notes.append(f"Kept the pairs of {table.source} with 1 in {table.title(flags[0])}.")
    if rest:
        table.notes.append(
            f"Left out {quoted([table.names[at] for at in rest])} of {table.source}."
        )

    lines = zip(*(table.column(at).cells() for at in found), strict=True)
    # Without quotes round it, a list such as [1, 4] is split over several cells.
    joined = [[",".join(filter(None, line))] if line[0][:1] == "[" else line for line in lines]
    spelt: dict[str, str] = {}
    links = [
        (row, spelt.setdefault(folded(name), name))
        for row, line in enumerate(joined)
        for cell in line
        for name in _split(cell, pairs)
    ]
    names = list(spelt.values())
    if all(name.isdecimal() for name in names):
        names.sort(key=int)
    check_shape(len(items), len(names), table.source)
    place = {name: at for at, name in enumerate(names)}
    entries = np.zeros((len(items), len(names)), np.uint8)
    for row, name in links:
        entries[items[rows[row]], place[name]] |= held[row]
    linked = {rows[row] for row, _ in links}
    blank = tuple(at for item, at in items.items() if item not in linked)
    return Incidence(tuple(items), tuple(names), entries, "item", blank=blank)


def _split(text: str, whole: bool) -> list[str]:
    """The attributes in a cell.

    >>> _split("[1, 4]", False), _split("add; carry, then add", False), _split("1 4", False)
    (['1', '4'], ['add', 'carry, then add'], ['1', '4'])
    """
    bracketed = text[:1] + text[-1:] in ("[]", "{}", "()")
    if bracketed:
        text = text[1:-1]
        if re.match("['\"]", text):
            return [name.strip() for _, name in re.findall(r"""(['"])(.*?)\1""", text)]
    if re.fullmatch(r"[\d\s,;]*", text):
        return re.findall(r"\d+", text)
    if mark_of(text) == MISSING:
        return []
    if whole and not bracketed:
        return [text]
    separator = next((s for s in ("~~", "\n", ";", "\uff1b", "|") if s in text), None)
    names = text.split(separator) if separator else re.split("[,\uff0c、]", text)
    return [name.strip() for name in names if name.strip()]


def _from_matrix(table: Table, columns: list[int]) -> tuple[NDArray[np.uint8], tuple[int, ...]]:
    """The entries, and the rows left blank. Columns of prose and totals leave `columns`."""
    marks, ticks, unclear = table.marks, set[str](), set(table.unclear())
    for at in list(columns):
        name, texts = table.names[at], []
        if at in unclear:
            marks[:, at] = table.column(at).marks(tick_of)
            texts = [text for text in table.column(at).texts if tick_of(text) != MISSING]
            ticks.update(text for text in texts if tick_of(text) == 1 and text not in UNKNOWN)
        prose = all(tick_of(text) == OTHER and number(text) is None for text in texts)
        wordy = len(texts) > 1 and max(map(len, texts)) > 3
        prose = prose and (wordy or (bool(texts) and heading(name) in REMARK))
        if prose or (heading(name) in TOTAL and OTHER in marks[:, at]):
            columns.remove(at)
            table.notes.append(f"Left out {table.title(at)} of {table.source}: not an attribute.")
        elif texts and OTHER in marks[:, at]:
            row = int(marks[:, at].argmax())
            raise InputError(
                f"{table.where(row, at)}: {table.cell(row, at)[:60]!r} is not 0 or 1. Correct it, "
                f"or leave the column out with {option('q_ignore', [name] if name else None)}."
            )
    if any(map(is_cross, ticks)) and not all(is_cross(t) or mark_of(t) == 1 for t in ticks):
        raise InputError(f"{table.source} has both {quoted(sorted(ticks))} as marks. Use 1 and 0.")
    if not columns and len(table.names) > 1:
        raise InputError(
            f"No column of {table.source} holds 0 and 1. If its cells name attributes, put "
            f'"item,attribute" on its first line, or use {option("q_layout", "lists")}.'
        )
    marks = marks.take(columns, axis=1)
    untagged: list[int] = []
    if marks.min(initial=0) == MISSING and (marks == 0).any():
        blank = marks == MISSING
        untagged = np.flatnonzero(blank.all(axis=1)).tolist()
        blank[untagged] = False
        if blank.any():
            row, at = np.argwhere(blank)[0]
            raise InputError(
                f"{table.where(row, columns[at])} has no entry, where other cells say 0. "
                "Write 0 or 1 there."
            )
    return (marks == 1).view(np.uint8), tuple(untagged)

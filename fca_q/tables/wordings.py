"""Read the items' wording, and match it with a bank."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fca_q.errors import InputError
from fca_q.sentences import counted, quoted
from fca_q.tables.formats.cell_values import text_of
from fca_q.tables.guessing.columns import Table, load
from fca_q.tables.guessing.wording import (
    holds_sentences,
    is_sentence,
    texts_by_name,
    wording_column,
    wording_in,
)
from fca_q.tables.items import slips
from fca_q.tables.names import DIGIT, ITEM, NAME, WORDING, folded, heading, places_of
from fca_q.tables.options import DEFAULT, Reading, Text, option
from fca_q.tables.values import Bank, Wording

_CALLED = "the wording"
_LACKING = "There is no wording for"


def read_wording(source: Text, reading: Reading | None = None) -> Wording:
    """Read wording from a file or DataFrame with a column of items, a Series or a mapping.

    >>> read_wording({"Q1": " Add 2 and 3. ", "Q2": None}).texts
    {'Q1': 'Add 2 and 3.'}
    """
    if isinstance(source, Mapping) or (hasattr(source, "iloc") and source.ndim == 1):  # type: ignore[union-attr]
        pairs = ((text_of(name), text_of(text)) for name, text in source.items())  # type: ignore[union-attr]
        return Wording(texts_by_name(pairs, _CALLED))
    if isinstance(source, list | tuple) and all(isinstance(text, str) for text in source):
        raise InputError("The wording needs item names. Give a mapping from item to wording.")
    table = load(source, reading or DEFAULT, "wording", _CALLED)
    if not table.marks.size:
        raise InputError(f"There is no wording in {table.source}: it needs a row for each item.")
    named = _name_column(table)
    rows = list(table.labels or ()) if named is None else table.column(named).cells()
    columns = [at for at in range(len(table.names)) if at != named]
    headed = [at for at in columns if heading(table.names[at]) in WORDING]
    at = wording_column(table, columns, rows)
    if at is None and len(headed or columns) == 1:
        at = (headed or columns)[0]
    if at is None:
        raise InputError(
            f"Cannot tell which column of {table.source} holds the wording, among "
            f"{quoted(table.names, 12)}. It needs a column headed item, and one headed text."
        )
    _refuse_misshapen(table, named, at)
    found = wording_in(table, at, rows)
    return replace(found, notes=(*table.notes, *(found.notes if len(columns) > 1 else ())))


def _name_column(table: Table) -> int | None:
    """The column that names the items, or None if a DataFrame's index does."""
    if table.labels is not None and heading(table.corner) in NAME:
        return None
    for words in (ITEM, NAME):
        for at, name in enumerate(table.names):
            if heading(name) in words and not (
                heading(name) in WORDING and holds_sentences(table, at)
            ):
                return at
    if table.labels is not None:
        return None
    return 1 if heading(table.names[0]) in WORDING and len(table.names) > 1 else 0


def _refuse_misshapen(table: Table, named: int | None, at: int) -> None:
    """Raise at a file whose header is an item, or whose wording runs over into other columns."""
    if table.row_numbers is None or named is None or not table.headed:
        return
    name = table.names[named]
    telling = heading(name) in NAME or heading(table.names[at]) in WORDING
    if not telling and (DIGIT.search(name) or is_sentence(table.names[at])):
        raise InputError(f'{table.source} needs a header. Put "item,text" on its first line.')
    if not table.names[-1] and at < len(table.names) - 1:
        row = int(table.column(len(table.names) - 1).marks(bool).argmax())
        raise InputError(
            f"{table.where(row, len(table.names) - 1)} has text but no heading. Put quotes round "
            "wording that holds the delimiter, or give the column a heading."
        )


def with_wording(bank: Bank, wording: Wording, reading: Reading) -> Bank:
    """The bank with this wording in place of any that those items had.

    A name that the bank lacks becomes a raw item that nobody answered. A step has the wording of
    its item, unless it has its own.
    """
    given, ignored = bank.responses, set(map(folded, reading.ignore))
    known = (*given.items, *given.steps.of)
    names = [name for name in wording.texts if not ignored or folded(name) not in ignored]
    spelt = _spelt_as(names, known)
    texts = texts_by_name(
        zip(spelt, map(wording.texts.__getitem__, names), strict=True), wording.source
    )
    there = set(known)
    added = [name for name in texts if name not in there]
    if added and len(added) == len(texts) and not bank.wording:
        raise InputError(
            f"No name in {wording.source} ({quoted(added)}) is an item of {bank.q.source} "
            f"({quoted(bank.q.items)}). Name the items alike in both."
        )
    given = given.with_unanswered(added)
    worded = dict(bank.wording)
    for item in given.items:
        if text := texts.get(item) or texts.get(given.steps.item_of(item)):
            worded[item] = text
    lacking = given.steps.items_behind(item for item in given.items if item not in worded)
    _refuse_slips(added, lacking, wording, reading)
    notes = [*(note for note in bank.notes if not note.startswith(_LACKING)), *wording.notes]
    if added and given.n_people:
        notes.append(f"Raw, with wording in {wording.source} and no answers: {quoted(added)}.")
    if lacking:
        many = counted(len(lacking), "item")
        notes.append(f"{_LACKING} {many}: {quoted(lacking)}.")
    return Bank(bank.q, given, tuple(dict.fromkeys(notes)), worded)


def _spelt_as(names: Sequence[str], known: Sequence[str]) -> list[str]:
    """Each name as it stands among the `known`, or else as it is first spelt."""
    places = places_of(names, known)
    spelt = {folded(name): name for name in known} if None in places else {}
    return [
        spelt.setdefault(folded(name), name) if at is None else known[at]
        for name, at in zip(names, places, strict=True)
    ]


def _refuse_slips(
    added: Sequence[str], lacking: Sequence[str], wording: Wording, reading: Reading
) -> None:
    """Raise if an item known only by its wording is named much like one that lacks wording."""
    raw = set(reading.raw)
    for name, item in slips(added, (i for i in lacking if i not in raw), added) if added else ():
        if name not in raw:
            raise InputError(
                f"{wording.source} has wording for {name!r}, which is no item, and none for "
                f"{item!r}. If they are one item, spell it alike throughout; if not, use "
                f"{option('raw', [item])}."
            )

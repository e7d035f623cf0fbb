"""Read the items' wording, from a table of its own or a column of the Q-matrix."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.columns import Table
from fca_q.tables.formats.cell_values import OTHER, mark_of, number, text_of, tick_of
from fca_q.tables.guessing.headings import ITEM, NAME, NO_WORDING, WORDING, heading, words_of
from fca_q.tables.guessing.loading import load
from fca_q.tables.names import DIGIT, counts_up
from fca_q.tables.options import DEFAULT, Reading, Text
from fca_q.tables.steps import step_name
from fca_q.tables.values import MISSING, Wording

_SAMPLE = 200  # distinct texts from which a column is judged
_SHARING = 4  # items to a text, under a heading of wording, past which the texts are labels
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|[^\s\u0e00-\u0e7f\u3040-\u9fff]+")
_CALLED = "the wording"


def is_sentence(text: str) -> bool:
    """Whether a text has three words or more. Two characters are a word in unspaced scripts.

    >>> is_sentence("Add 2 and 3"), is_sentence("计算下面各题"), is_sentence("Item 12")
    (True, True, False)
    """
    return len(_WORD.findall(text[:200])) > 2 and not text.startswith("[")


def holds_sentences(table: Table, at: int) -> bool:
    """Whether most of a column's texts are sentences."""
    texts = _sample(table, at)
    return 2 * sum(map(is_sentence, texts)) > len(texts)


def _sample(table: Table, at: int) -> list[str]:
    return [text for text in table.column(at).texts[:_SAMPLE] if mark_of(text) != MISSING]


def _asks(table: Table, at: int) -> bool:
    return heading(table.names[at]) in WORDING and holds_sentences(table, at)


def prose_beside_ids(table: Table, columns: Sequence[int]) -> list[int]:
    """The columns headed like "question" that hold sentences, where others name the items."""
    prose = [at for at in columns if _asks(table, at)]
    naming = [at for at in columns if heading(table.names[at]) in NAME and at not in prose]
    ids = [at for at in naming if not counts_up(table.column(at).texts)]
    return prose if table.labels is not None or not set(ids).isdisjoint(table.unclear()) else []


def wording_column(
    table: Table, columns: Iterable[int], rows: Sequence[str], *, sentences_only: bool = False
) -> int | None:
    """The column that words the items named in `rows`, if any does.

    One with a heading such as "text" comes first. Any other needs different sentences for most
    items, and a heading that does not say that they are remarks, answers or skills.
    """
    ranks: dict[int, tuple[bool, bool, int]] = {}
    for at in sorted(set(table.unclear()).intersection(columns)):
        word, texts = heading(table.names[at]), _sample(table, at)
        if 2 * sum(tick_of(text) == OTHER and number(text) is None for text in texts) <= len(texts):
            continue
        column = table.column(at)
        filled = (column.marks(mark_of) != MISSING).tolist()
        worded = len({row for row, has in zip(rows, filled, strict=True) if has})
        distinct = sum(mark_of(text) != MISSING for text in column.texts)
        sentences = holds_sentences(table, at)
        if word in WORDING:
            fits = _SHARING * distinct >= worded and (sentences or not sentences_only)
        else:
            other = word in NO_WORDING or words_of(table.names[at]) & NO_WORDING
            fits = sentences and 2 * distinct > len(set(rows)) and not other
        if fits:
            ranks[at] = (word in WORDING, sentences, sum(map(len, column.texts)))
    return max(ranks, key=ranks.__getitem__, default=None)


def wording_in(table: Table, at: int, rows: Sequence[str], steps: Sequence[int] = ()) -> Wording:
    """A column as the wording of the items in `rows`. Steps may each have their own."""
    cells = table.column(at).cells()
    if steps:
        first: dict[str, str] = {}
        rows = [
            step_name(row, step)
            if mark_of(text) != MISSING and first.setdefault(row, text) != text and step
            else row
            for row, step, text in zip(rows, steps, cells, strict=True)
        ]
    note = f"Took {table.title(at)} of {table.source} for the items' wording."
    return Wording(
        texts_by_name(zip(rows, cells, strict=True), table.source), table.source, (note,)
    )


def texts_by_name(pairs: Iterable[tuple[str, str]], source: str) -> dict[str, str]:
    """The texts that are not blank. A name may repeat, but not with other wording."""
    texts: dict[str, str] = {}
    for name, text in pairs:
        if mark_of(text) == MISSING:
            continue
        if not name:
            raise InputError(f"In {source}, {text[:60]!r} has no item name. Give it one.")
        text = text.replace("\xa0", " ")
        if texts.setdefault(name, text) != text and texts[name].split() != text.split():
            raise InputError(
                f"In {source}, {name!r} has two wordings: {texts[name][:60]!r} and {text[:60]!r}. "
                "Keep one, or give each item its own name."
            )
    return texts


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
    free = [at for at in range(len(table.names)) if not _asks(table, at)]
    titled = [at for words in (ITEM, NAME) for at in free if heading(table.names[at]) in words]
    if titled or table.labels is not None:
        return next(iter(titled), None)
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

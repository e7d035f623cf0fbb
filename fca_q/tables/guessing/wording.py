"""Find the column of a table that holds the items' wording."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from fca_q.errors import InputError
from fca_q.tables.formats.cell_values import OTHER, mark_of, number, tick_of
from fca_q.tables.guessing.columns import Table
from fca_q.tables.names import (
    ATTRIBUTE,
    NAME,
    REMARK,
    SCORE,
    WORDING,
    counts_up,
    heading,
    words_of,
)
from fca_q.tables.steps import step_name
from fca_q.tables.values import MISSING, Wording

_SAMPLE = 200  # distinct texts from which a column is judged
_SHARING = 4  # items to a text, under a heading of wording, past which the texts are labels
_NO_WORDING = (
    ATTRIBUTE
    | SCORE
    | (REMARK - {"description", "descriptions"})
    | {"key", "solution", "rationale", "explanation", "feedback", "hint", "source", "author"}
    | {"topic", "objective", "standard", "reviewer", "解析", "来源"}
)
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|[^\s\u0e00-\u0e7f\u3040-\u9fff]+")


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


def prose_beside_ids(table: Table, columns: Sequence[int]) -> list[int]:
    """The columns headed like "question" that hold sentences, where others name the items."""
    prose = [a for a in columns if heading(table.names[a]) in WORDING and holds_sentences(table, a)]
    naming = [at for at in columns if heading(table.names[at]) in NAME and at not in prose]
    ids = [at for at in naming if not counts_up(table.column(at).texts)]
    return prose if table.labels is not None or not set(ids).isdisjoint(table.unclear()) else []


def wording_column(
    table: Table,
    columns: Iterable[int],
    rows: Sequence[str],
    *,
    headed_only: bool = False,
    sentences_only: bool = False,
) -> int | None:
    """The column that words the items named in `rows`, if any does.

    One with a heading such as "text" comes first. Any other needs different sentences for most
    items, and a heading that does not say that they are remarks, answers or skills.
    """
    unclear, n_items = set(table.unclear()), len(set(rows))
    ranks: dict[int, tuple[bool, bool, int]] = {}
    for at in unclear.intersection(columns):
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
            telling = True
        else:
            other = word in _NO_WORDING or words_of(table.names[at]) & _NO_WORDING
            fits = sentences and 2 * distinct > n_items and not (other or headed_only)
            telling = False
        if fits:
            ranks[at] = (telling, sentences, sum(map(len, column.texts)))
    return max(sorted(ranks), key=ranks.__getitem__, default=None)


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

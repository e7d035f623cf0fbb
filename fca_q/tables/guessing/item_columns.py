"""Columns that are not items: IDs, row numbers, and what describes the people."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from fca_q.errors import InputError
from fca_q.tables.columns import Table
from fca_q.tables.formats.cell_values import OTHER, UNREAD, canonical, mark_of, number, score_of
from fca_q.tables.guessing import headings
from fca_q.tables.guessing.headings import BACKGROUND, PERSON, SERIAL, heading, words_of
from fca_q.tables.guessing.person_rows import CHOICE
from fca_q.tables.names import (
    DIGIT,
    SERIES,
    counts_up,
    folded,
    refuse_repeats,
    series_of,
)
from fca_q.tables.options import Reading, option
from fca_q.tables.values import MISSING

_SAMPLE = 1000  # rows by which a column is judged
_FEW = 5  # so many people, or kinds of bad cell, could be chance
_NUMBER = re.compile(r"\d+([a-z]$)?")  # masked, Q1 is like Q12b and unlike Q1_time


def people_in(
    table: Table, doubtful: list[int], unclear: set[int], reading: Reading
) -> tuple[Sequence[str] | None, list[int]]:
    """The people's IDs, and the columns that hold IDs or row numbers."""
    words = {at: heading(table.names[at]) for at in doubtful} if table.headed else {}
    ids = [at for at, word in words.items() if word in PERSON]
    serials = [at for at, word in words.items() if word in SERIAL and (at == 0 or word)]
    if reading.id_column and reading.id_column != table.corner:
        ids.insert(0, *table.places([reading.id_column], "id_column"))
    elif reading.id_column:
        return table.labels, ids + serials
    if ids:
        found = table.column(ids[0])
        if len(found.texts) < len(found.codes):
            refuse_repeats(
                [text for text in found.cells() if mark_of(text) != MISSING],
                f"IDs ({table.title(ids[0])})",
                table.source,
                f"If each row is another person, use {option('ignore', [table.called()[ids[0]]])}. "
                f"If each row is one answer, use {option('log_columns')}. "
                "If the rows are occasions, use fit_occasions(occasion=COLUMN) or "
                "fca-q occasions --occasion COLUMN.",
            )
        return found.cells(), ids + serials
    leading = [at for at in doubtful[: 1 + (0 in serials)][::-1] if at < 2]
    for at in leading if table.headed or len(table.marks) < 3 else leading + doubtful[-1:]:
        if at in unclear and _looks_like_ids(table, at, reading):
            if at not in serials:
                table.notes.append(f"Took {table.title(at)} of {table.source} for people's IDs.")
            return table.column(at).cells(), [at, *serials]
    return (table.column(0).cells() if 0 in serials else table.labels), serials


def _looks_like_ids(table: Table, at: int, reading: Reading) -> bool:
    """Whether every row differs, in a way that scores, codes and choices would not."""
    texts = table.column(at).texts
    if len(texts) < len(table.marks):
        return False
    if len(texts) > 12 or (len(texts) > 2 and counts_up(texts) and texts[-1] != "2"):
        return True
    if DIGIT.search(table.names[at]):
        return False
    missing = set(map(canonical, reading.missing))
    return all(len(t) > 1 and mark_of(t) == OTHER and canonical(t) not in missing for t in texts)


def no_items(
    table: Table, columns: list[int], doubtful: list[int], sure: set[int], reading: Reading
) -> list[int]:
    """The `doubtful` columns that are no items, judged beside those that are `sure` to be."""
    if not doubtful or not table.headed:
        return []
    shapes = {at: _NUMBER.sub("0", table.names[at].casefold()) for at in columns}
    uses, vouched = Counter(shapes.values()), {shapes.get(at) for at in sure}
    items = [at for at, shape in shapes.items() if shape in vouched or uses[shape] >= SERIES]
    marks, unclear, regular = table.marks[:_SAMPLE], set(table.unclear()), set(items)
    plain = [at for at in items if at not in unclear]
    scored = marks[:, [] if regular.issuperset(doubtful) else plain]
    others = []
    for at in doubtful:
        name, odd = table.names[at], bool(items) and at not in regular
        if at in regular and at not in unclear and name.isalnum() and name[-1].isdigit():
            continue
        bare = re.split("[(\uff08]", name)[0]  # as in "Sex (1 = girl)"
        values = table.column(at).codes[:_SAMPLE] if odd and at in unclear else marks[:, at]
        if odd and len(plain) > 3 and _follows(values, scored):
            others.append(at)
            continue
        if at in unclear:
            _refuse_counts(table, at, scored if odd else scored[:0])
        beside = odd or (bool(sure) and shapes[at] not in vouched)
        if (
            heading(name) in BACKGROUND
            or name.startswith("Unnamed: ")
            or (not DIGIT.search(bare) and not headings.SEX.isdisjoint(words_of(bare)))
            or (
                at in unclear
                and (beside or (name and not DIGIT.search(name)))
                and _holds_no_scores(table, at, beside, reading)
            )
        ):
            others.append(at)
    return others


def _follows(values: np.ndarray, scores: np.ndarray) -> bool:
    """Whether each total score has one value, with too many exceptions to the usual for chance."""
    totals = scores.clip(0).sum(axis=1).tolist()
    kinds, usual = len({*totals}), Counter(values.tolist()).most_common(1)[0][1]
    pairs = {*zip(totals, values.tolist(), strict=True)}
    return len(pairs) == kinds and len(values) - usual >= max(_FEW, kinds)


def _refuse_counts(table: Table, at: int, scores: np.ndarray) -> None:
    """Raise at whole numbers that are headed as counts, or stand beside a list of patterns."""
    name = table.names[at]
    # People would repeat a pattern long before they had given half of all that there are.
    listed = scores.size and len(scores) > 2 ** (scores.shape[1] - 1) + _FEW
    listed = listed and len(np.unique(scores, axis=0)) == len(table.marks)
    texts = table.column(at).cells() if listed or heading(name) in headings.COUNTS else []
    if texts and all(text.isdecimal() for text in texts if text) and not counts_up(texts):
        raise InputError(
            f"{table.source}: {table.title(at)} seems to hold counts, the frequency of each "
            f"pattern. Say so with counts={name!r} or --counts {name}, in check, fit, validate and "
            f"irt; elsewhere give a row to each person. If it does not, use "
            f"{option('ignore', [name])}."
        )


def _holds_no_scores(table: Table, at: int, beside: bool, reading: Reading) -> bool:
    """Whether a column holds only words; or, `beside` items unlike it, more than stray cells."""
    codes, texts = table.column(at)
    missing = set(map(canonical, reading.missing))
    cells = [texts[code] for code in codes[:_SAMPLE].tolist()]
    given = [text for text in cells if mark_of(text) != MISSING and canonical(text) not in missing]
    sides = "left" in map(str.lower, given)  # so that "right" is no score
    unread = [text for text in given if sides or score_of(text) == UNREAD]
    if beside and not (reading.key and all(map(CHOICE.fullmatch, given))):
        return (
            2 * len(unread) > len(given)
            or len({*unread}) > _FEW
            or (len(given) > 4 * _FEW and min(map(score_of, given)) > 1)
        )
    words = unread == given and all(number(text) is None for text in given)
    return words and any(len(text) > 2 for text in given)


def unlike_items(items: Sequence[str], known: Collection[str]) -> list[str]:
    """The items, other than the folded names in `known`, whose names do not vouch for them.

    >>> unlike_items(["Q1", "Q2", "R1", "R2", "ell", "wave2"], {"q1", "q2"})
    ['ell', 'wave2']
    """
    stems = [series_of(item) for item in items]
    uses = Counter(stems)
    if not known and 2 * sum(count for count in uses.values() if count > 1) <= len(items):
        return [item for item in items if words_of(item) & BACKGROUND]
    return [
        item
        for item, stem in zip(items, stems, strict=True)
        if (uses[stem] == 1 or (uses[stem] < SERIES and words_of(stem) & BACKGROUND))
        and folded(item) not in known
    ]

"""Reading responses: which columns are items, which name the people, and which are neither."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from _fca_q import cells as kernel

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.columns import Column, Table, table_of_array
from fca_q.tables.exports import read_export
from fca_q.tables.formats.cell_values import OTHER, UNREAD, canonical, mark_of, number, score_of
from fca_q.tables.guessing import headings
from fca_q.tables.guessing.answer_keys import column_scores, read_key, scorers
from fca_q.tables.guessing.headings import BACKGROUND, ITEM, KEY, PERSON, SERIAL, heading, words_of
from fca_q.tables.guessing.loading import load
from fca_q.tables.guessing.logs import log_columns, read_log
from fca_q.tables.names import (
    DIGIT,
    SERIES,
    counts_up,
    folded,
    numbered,
    refuse_repeats,
    require,
    series_of,
)
from fca_q.tables.options import MAX_SCORE, Reading, Source, option
from fca_q.tables.values import MISSING, Log, Responses, Scored

_EDGE = 8  # rows at the top and at the foot, among which some may not be people
_SAMPLE = 1000  # rows by which a column is judged
_FEW = 5  # so many people, or kinds of bad cell, could be chance
_NO_ITEMS = BACKGROUND | PERSON | SERIAL
_NUMBER = re.compile(r"\d+([a-z]$)?")  # masked, Q1 is like Q12b and unlike Q1_time
_NAMES = ("max", "min", "sd", "sum", "marks", "media")  # of statistics, and of people too
_CHOICE = re.compile(r"[^\W_]([|,][^\W_])*|[A-H]{2,4}")


def scores_to(tagged: Sequence[str], source: Source, reading: Reading) -> Scored:
    """Whole scores, not yet checked for strays, in which the `tagged` names are items."""
    if isinstance(source, Log):
        found = Responses.of_log(source)
        return Scored(found, found.where, log=True)
    if isinstance(source, Responses):
        return Scored(source, source.where)
    table = load(source, reading, "responses", "the responses")
    if not table.marks.size:
        raise InputError(f"There are no answers in {table.source}: it needs rows of 0 and 1.")
    if exported := read_export(table, tagged, reading):
        return exported
    if columns := log_columns(table, reading, tagged):
        return read_log(table, columns, reading, tagged)
    return _read_table(table, tagged, reading)


def _read_table(table: Table, tagged: Sequence[str], reading: Reading) -> Scored:
    """Scores from a table that is no log, with its people in rows or in columns."""
    corner = heading(table.corner if table.labels is not None else table.names[0])
    row_numbers = table.labels is None and corner in SERIAL and len(table.names) > 2
    first = table.names[1 if row_numbers else 0]
    corner = heading(first) if table.labels is None else corner
    sideways = corner in ITEM and folded(first) not in map(folded, tagged)
    if reading.layout == "items-in-rows" or (reading.layout is None and sideways):
        return _read_sideways(table, first, tagged, reading)
    table, key = _people_only(table, reading)
    return _with_blank_people(_read_wide(table, tagged, replace(reading, key=key)), table)


def _people_only(table: Table, reading: Reading) -> tuple[Table, Any]:
    """The table less a key, full marks and statistics at its top or foot; and the key to use."""
    height, key, found = len(table.marks), reading.key, {}
    edges = sorted({*range(height)[:_EDGE], *range(height)[-_EDGE:]})
    labels = [[table.labels[row] for row in edges]] if table.labels is not None else []
    texty = np.flatnonzero((table.marks[edges] == OTHER).any(axis=0)).tolist()
    for at in (at for at in texty if at < 3 or heading(table.names[at]) in PERSON):
        codes, texts = table.column(at)
        if len(texts) > max(2, height / 2):  # names, and not a band such as Average
            labels.append([texts[code] for code in codes[edges].tolist()])
    for row, *cells in zip(edges, *labels, strict=True):
        label = next((cell for cell in cells if cell and not cell[-1].isdigit()), "")
        if not label:
            continue
        word = heading(label.partition("(")[0])
        alone = word != "key" or all(len({*cell}) < 2 or heading(cell) in KEY for cell in cells[:2])
        if word in KEY and alone:  # beside an ID, Key is a surname
            found[row], key = label, key or _key_in(table, row)
        elif headings.SUMMARY.fullmatch(word) and (word not in _NAMES or _is_statistic(table, row)):
            found[row] = label
    if not found or len(found) == height:
        return table, reading.key
    kept = np.delete(np.arange(height, dtype=np.int32), list(found))

    def column(at: int) -> Column:
        codes, texts = table.column(at)
        codes, used = kernel.renumber(codes[kept], len(texts))
        return Column(codes, [texts[code] for code in used])

    note = f"Not people, so left out of {table.source}: the rows {quoted(found.values())}."
    return replace(
        table,
        marks=table.marks[kept],
        column=column,
        labels=None if table.labels is None else [table.labels[row] for row in kept.tolist()],
        row_numbers=kept + 1 if table.row_numbers is None else table.row_numbers[kept],
        notes=[*table.notes, note + " The key there marked the answers." * (key != reading.key)],
        scores=None,
    ), key


def _key_in(table: Table, row: int) -> dict[str, str] | None:
    """The right answers in a row, for the columns that hold choices and not 0 and 1."""
    key = {}
    for at, name in enumerate(table.names):
        right, others = table.cell(row, at), np.delete(table.column(at).marks(mark_of), row)
        if _CHOICE.fullmatch(right) and OTHER in others and heading(name) not in _NO_ITEMS:
            key[name] = right
    return key or None


def _is_statistic(table: Table, row: int) -> bool:
    """Whether a row holds a fraction, or the top or the bottom of every column of numbers."""
    ends = {min, max}
    for codes, texts in map(table.column, range(len(table.names))):
        if (own := number(texts[codes[row]])) is not None:
            if own % 1:
                return True
            values = [value for value in map(number, texts) if value is not None]
            ends = {end for end in ends if end(values) == own}
    return len(ends) == 1


def _with_blank_people(scored: Scored, table: Table) -> Scored:
    """Without IDs a person is known by place alone, so a row of empty cells must keep its own."""
    found = scored.responses
    if found.people is not None or not table.blank_rows or table.row_numbers is None:
        return scored
    places = np.searchsorted(table.row_numbers, table.blank_rows)
    row_of = np.insert(np.arange(len(found.scores)), places, 0)
    scores = np.insert(found.scores, places, MISSING, axis=0)
    found = Responses(found.items, scores, None, found.source, found.named, found.notes)
    return Scored(found, lambda person, item: scored.where(int(row_of[person]), item))


def _read_sideways(table: Table, first: str, tagged: Sequence[str], reading: Reading) -> Scored:
    """Score the table as it stands, turn it, and then pick out the items."""
    if reading.key is not None:
        raise InputError(f"{option('key')} needs people in rows. Transpose {table.source}.")
    plain = Reading(missing=reading.missing, id_column=first if heading(first) in ITEM else None)
    as_given, where, _ = _read_wide(table, (), plain, False)
    turned = table_of_array(np.ma.masked_equal(as_given.scores.T, MISSING), table.source)
    if as_given.people is not None:
        turned.names, turned.headed = list(as_given.people), True
    turned.labels = as_given.items if as_given.named else None
    turned.notes = [*as_given.notes, f"Read the rows of {table.source} as items."]
    turned.locate = lambda row, column: where(column, row)
    return _read_wide(turned, tagged, replace(reading, missing=(), id_column=None))


def _read_wide(
    table: Table, tagged: Sequence[str], reading: Reading, remark: bool = True
) -> Scored:
    names, source, key = table.names, table.source, read_key(reading)
    if not table.headed:
        _refuse_gaps(table)
    labels = names if table.headed else numbered("", len(names))
    ignored = set(require(reading.ignore, labels, source, option("ignore")))
    require(reading.raw, labels, source, option("raw"))
    known = {*map(folded, tagged), *map(folded, reading.raw)}
    known.update(map(folded, key) if isinstance(key, dict) else ())
    if isinstance(reading.max_score, Mapping):
        known.update(map(folded, reading.max_score))
    sure = {at for at, name in enumerate(names) if folded(name) in known}
    unclear = set(table.unclear())
    columns = [at for at in range(len(names)) if at not in ignored]

    doubtful = [at for at in columns if at not in sure]
    people, used = _people(table, doubtful, unclear, reading, labels)
    others = _no_items(table, columns, [at for at in doubtful if at not in used], sure, reading)
    if others:
        table.notes.append(
            f"Not items, so left out of {source}: "
            f"{quoted([names[at] or table.title(at) for at in others], 12)}. "
            f"To keep one as a raw item, use {option('raw')}."
        )
    dropped = {*used, *others}
    columns = [at for at in columns if at not in dropped]
    if not columns:
        raise InputError(f"No column of {source} holds scores: {quoted(labels)}.")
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
    return Scored(found, lambda person, item: table.where(person, columns[item]))


def _refuse_gaps(table: Table) -> None:
    """With no names, an empty column may be a spacer or an item, and that moves all after it."""
    numbers = table.column_numbers
    if numbers is not None and (gaps := np.flatnonzero(np.diff(numbers) > 1)).size:
        raise InputError(
            f"{table.source} has no header, and column {numbers[gaps[0]] + 1} is empty. Remove "
            "the column, or write NA in it if it is an item that nobody answered."
        )


def _people(
    table: Table, doubtful: list[int], unclear: set[int], reading: Reading, labels: Sequence[str]
) -> tuple[Sequence[str] | None, list[int]]:
    """The people's IDs, and the columns that hold IDs or row numbers."""
    words = {at: heading(table.names[at]) for at in doubtful} if table.headed else {}
    ids = [at for at, word in words.items() if word in PERSON]
    serials = [at for at, word in words.items() if word in SERIAL and (at == 0 or word)]
    if reading.id_column and reading.id_column != table.corner:
        ids.insert(0, *require([reading.id_column], labels, table.source, option("id_column")))
    elif reading.id_column:
        return table.labels, ids + serials
    if ids:
        found = table.column(ids[0])
        if len(found.texts) < len(found.codes):
            refuse_repeats(
                [text for text in found.cells() if mark_of(text) != MISSING],
                f"IDs ({table.title(ids[0])})",
                table.source,
                f"If each row is another person, use {option('ignore', [labels[ids[0]]])}. "
                f"If each row is one answer, use {option('log_columns')}.",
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


def _no_items(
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
            f"pattern. Give a row to each person. If it does not, use {option('ignore', [name])}."
        )


def _holds_no_scores(table: Table, at: int, beside: bool, reading: Reading) -> bool:
    """Whether a column holds only words; or, `beside` items unlike it, more than stray cells."""
    codes, texts = table.column(at)
    missing = set(map(canonical, reading.missing))
    cells = [texts[code] for code in codes[:_SAMPLE].tolist()]
    given = [text for text in cells if mark_of(text) != MISSING and canonical(text) not in missing]
    sides = "left" in map(str.lower, given)  # so that "right" is no score
    unread = [text for text in given if sides or score_of(text) == UNREAD]
    if beside and not (reading.key and all(map(_CHOICE.fullmatch, given))):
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

"""Which row has which attribute, from a matrix of marks or from pairs and lists."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from itertools import compress, filterfalse
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.columns import Table
from fca_q.tables.formats.cell_values import OTHER, UNKNOWN, is_cross, mark_of, number, tick_of
from fca_q.tables.guessing import headings as known
from fca_q.tables.guessing.headings import ATTRIBUTE, ITEM, NAME, SERIAL, heading, words_of
from fca_q.tables.guessing.wording import prose_beside_ids, wording_column, wording_in
from fca_q.tables.names import counts_up, folded, numbered, require
from fca_q.tables.options import Reading, option
from fca_q.tables.values import MISSING, Wording, check_shape

_VECTOR = re.compile(r"[01]+|[\[({]? ?[01](\.0?)?([ ,;]+[01](\.0?)?)* ?[\])}]?")
_TIME = re.compile(r"\d{10}|\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}")


class Incidence(NamedTuple):
    """`entries` is (rows, columns). Names are None where the source has none.

    `corner` is the heading over the rows' names. `blank` rows have nothing written in them, and
    are `untagged` if the table writes its zeros out. `unknown` marks the "?" cells. All these are
    0 in `entries`. `steps` holds each row's step, where the table numbers them.
    """

    rows: tuple[str, ...] | None
    columns: tuple[str, ...] | None
    entries: NDArray[np.uint8]
    corner: str = ""
    blank: Sequence[int] = ()
    untagged: bool = False
    unknown: NDArray[np.bool_] | None = None
    steps: Sequence[int] = ()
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
    usable = [at for at in range(len(table.names)) if at not in ignored]
    questions = prose_beside_ids(table, usable) if worded else []
    columns = [at for at in usable if at not in questions]
    rows, corner = _take_names(table, columns, reading, bool(steps))
    wording, listed = None, reading.q_layout in ("pairs", "lists")
    if worded:
        names = rows or numbered("Item", len(table.marks))
        others = [at for at in usable if at in columns or table.names[at] != corner]
        # Where `listed`, columns with any heading may name the attributes.
        others = [at for at in others if not listed or heading(table.names[at]) in known.WORDING]
        at = wording_column(table, others, names)
        if at is None and corner and corner in table.names:  # items named by their wording
            at = wording_column(table, [table.names.index(corner)], names, sentences_only=True)
        if at is not None:
            wording = wording_in(table, at, names, steps)
            columns = [other for other in columns if other != at]
    keys = tuple(map("{}:{}".format, steps, rows)) if rows and steps else rows
    if keys is not None and (listing := _list_columns(table, columns, keys, reading)):
        found = _from_lists(table, keys, listing, columns, reading)
        if steps:
            numbers, items = zip(*(key.split(":", 1) for key in found.rows or ()), strict=True)
            found = found._replace(rows=items, steps=tuple(map(int, numbers)))
        return found._replace(wording=wording)
    if listed:
        raise InputError(f"{table.source} needs a column of items, then a column of attributes.")
    found = _from_matrix(table, columns, unknown)
    return found._replace(rows=rows, corner=corner, steps=steps, wording=wording)


def _take_names(
    table: Table, columns: list[int], reading: Reading, stepped: bool
) -> tuple[tuple[str, ...] | None, str]:
    """The rows' names and their heading. Their column, and row numbers, leave `columns`.

    Where the rows are `stepped`, an item's name stands once for each step.
    """

    @cache
    def holds_names(at: int) -> bool:
        texts = table.column(at).texts
        odd = sum(tick_of(text) == OTHER for text in texts)
        if table.headed and heading(table.names[at]) in SERIAL | NAME:
            serial = len(texts) == len(table.marks) and counts_up(texts)
            worded = (stepped or len(texts) == len(table.marks)) and all(map(str.isalpha, texts))
            return odd > 0 or serial or worded or not texts or reading.q_layout == "pairs"
        if all(number(text) is not None for text in texts):  # names, or entries with a slip?
            ids = counts_up(texts) or (table.headed and odd >= min(len(texts), 3))
            return len(texts) == len(table.marks) and odd > 1 and ids
        marks = table.column(at).marks(tick_of)
        return odd > 0 and 2 * int((marks == OTHER).sum()) > int((marks != MISSING).sum())

    telling = [at for at in columns if heading(table.names[at]) in ITEM and holds_names(at)]
    leading = None
    if columns and table.labels is None:
        first, word = columns[0], heading(table.names[columns[0]])
        if first in table.unclear() or (table.headed and word in SERIAL | NAME):
            leading = first if holds_names(first) else None
    chosen = telling[0] if telling and heading(table.corner) not in ITEM else leading
    if chosen == leading == 0 and heading(table.names[0]) in ("", "unnamed0") and len(columns) > 2:
        # R and pandas put row numbers before the column that names a matrix's rows.
        numbers, names, entries = (table.column(at).texts for at in columns[:3])
        titled = heading(table.names[columns[1]]) in ATTRIBUTE | SERIAL | NAME | {"x"}
        matrix = len(names) == len(numbers) and OTHER not in map(tick_of, entries)
        words = all(tick_of(name) == OTHER and name[0] != "[" for name in names)
        if table.headed and counts_up(numbers) and titled and words and matrix:
            chosen = columns[1]
    if chosen is None:
        return (None if table.labels is None else tuple(table.labels)), table.corner
    if leading not in (None, chosen):  # other names are passed over, unless they are attributes
        name, lists = table.names[columns[0]], len(set(columns) - set(table.unclear())) < 2
        if heading(name) in ATTRIBUTE or (lists and words_of(name) & known.TOPIC):
            leading = None
    columns[:] = [at for at in columns if at not in (chosen, leading)]
    return tuple(table.filled(chosen, "name (is it a row of sums?)").cells()), table.names[chosen]


def _list_columns(
    table: Table, columns: list[int], rows: tuple[str, ...], reading: Reading
) -> list[int]:
    """The columns whose cells name attributes; none in a matrix."""
    if not columns or reading.q_layout in ("items-in-rows", "attributes-in-rows"):
        return []
    told, names, pairs = bool(reading.q_layout), table.names, len(set(rows)) < len(rows)
    texts = {at: table.column(at).texts for at in (columns if told else table.unclear())}
    odd = {at: {t for t in texts[at] if tick_of(t) == OTHER} for at in columns if at in texts}
    odd = {at: found for at, found in odd.items() if found or told}
    marked = 0 if pairs else sum(bool(names[at]) for at in columns if at not in odd)
    if marked > max(1, len(odd)):  # though one column may describe each item's skill in words
        return []
    series = [at for at in odd if re.sub(r"\d+$", "", heading(names[at])) in known.TOPIC]
    if any(names[at][-1].isdigit() for at in series):  # skill 1, skill 2
        numbers = any(set(texts[at]) - {""} != odd[at] for at in series)
        return series if told or not (numbers or marked > 1) else []
    telling = [at for at in (columns if pairs else odd) if heading(names[at]) in ATTRIBUTE]
    if len(telling) > 1 and (told or len({len(table.column(at).texts) for at in telling}) == 1):
        del telling[1:]  # skill_id beside skill_name
    # Under a looser heading, a single odd text is a slip in a matrix, and 0 is one of its entries.
    loose = [at for at in odd if len(odd[at]) > 1 and ("0" not in texts[at] or len(columns) == 1)]
    if not telling and marked < 2:
        telling = [at for at in (odd if told else loose) if words_of(names[at]) & known.TOPIC]
    if len(telling) > 1:
        raise rivals(table, telling, "name the attributes")
    if telling:
        return [telling[0], *(at for at in columns if at > telling[0] and not names[at])]

    # With no heading to tell: a lone column of brackets or vectors, or those that q_layout implies.
    shaped = any(t[0] == "[" or _VECTOR.fullmatch(t) for t in odd.get(columns[0], ()) if t)
    found = [at for at in odd if not all(map(_TIME.match, texts[at]))]
    if not found or not (told or (shaped and len(columns) == 1)):
        return []
    first = found[0]
    if table.headed and ITEM.isdisjoint(map(heading, names)):
        alike = names[first] in texts[first] or re.search(r"^\[|^\d|[,;|]", names[first])
        if alike or names[0] in rows or re.search(r"\d", names[0]):
            raise InputError(f'{table.source} needs a header. Put "item,attribute" above it.')
    found = found[:1] if reading.q_layout == "pairs" else found
    if any(names[at] and odd[first].isdisjoint(texts[at]) for at in found[1:] if any(texts[at])):
        raise rivals(table, found, "name the attributes")
    return found


def rivals(table: Table, columns: list[int], role: str) -> InputError:
    """The error for several columns that could each play a `role`."""
    names = [table.names[at] for at in columns]
    remedy = f"Leave out all but one, as with {option('q_ignore', names[1:])}."
    return InputError(f"{table.source}: {quoted(names)} could each {role}. {remedy}")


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
            raise rivals(table, flags, "say whether a pair holds")
        held = table.column(flags[0]).marks(mark_of) == 1
        table.notes.append(f"Kept the pairs of {table.source} with 1 in {table.title(flags[0])}.")
    if left := [table.names[at] for at in rest if not (pairs and at in flags)]:
        table.notes.append(f"Left out {quoted(left)} of {table.source}.")

    lines = zip(*(table.column(at).cells() for at in found), strict=True)
    # Without quotes round it, a list such as [1, 4] is split over several cells.
    joined = [[",".join(filter(None, line))] if line[0][:1] == "[" else line for line in lines]
    cells = dict.fromkeys(cell for line in joined for cell in line)
    vectors = {} if pairs else _vectors(table, [c for c in cells if mark_of(c) != MISSING], reading)
    names = list(numbered("A", max(map(len, vectors.values()), default=0)))
    lists = {c: [*compress(names, vectors[c])] if c in vectors else _split(c, pairs) for c in cells}
    whole = dict.fromkeys([*names, *(name for cell in lists.values() for name in cell)])
    parts = {} if reading.q_layout == "pairs" else _parts(table, list(whole), pairs)
    spelt: dict[str, str] = {}  # case, spaces and a closing full stop make no other attribute
    own = {
        n: [spelt.setdefault(folded(p).rstrip("."), p) for p in parts.get(n, [n])] for n in whole
    }
    numbers = all(map(str.isdecimal, spelt))
    names = [spelt[key] for key in (sorted(spelt, key=int) if numbers else spelt)]
    check_shape(len(items), len(names), table.source)
    place = {name: at for at, name in enumerate(names)}
    entries, blank = np.zeros((len(items), len(names)), np.uint8), dict(items)
    for item, line, holds in zip(rows, joined, held, strict=True):
        for part in (part for cell in line for name in lists[cell] for part in own[name]):
            entries[items[item], place[part]] |= holds
            blank.pop(item, None)
    return Incidence(tuple(items), tuple(names), entries, "item", list(blank.values()))


def _vectors(table: Table, cells: list[str], reading: Reading) -> dict[str, list[bool]]:
    """Each cell's entries, if all are q-vectors such as 011 or [0, 1, 1]."""
    if not all(map(_VECTOR.fullmatch, cells)):
        return {}
    found = {c: [digit == "1" for digit in re.findall(r"([01])(?:\.0?)?", c)] for c in cells}
    lengths, numbers = set(map(len, found.values())), all(re.fullmatch(r"1\d*", c) for c in cells)
    if len(lengths) == 1 and lengths != {1} and not numbers:
        return found
    if not reading.q_layout and len(cells) > 1 and max(len(cells) * numbers, *lengths) > 2:
        raise InputError(
            f"{table.source}: if {quoted(cells)} are q-vectors, write each in full, as "
            f"[0, 1, 1]. If they are numbers of attributes, use {option('q_layout', 'lists')}."
        )
    return {}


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
    if re.fullmatch(r"[\d\s,;]*", text) or mark_of(text) == MISSING:
        return re.findall(r"\d+", text)
    if whole and not bracketed:
        return [text]
    separator = next((s for s in ("~~", "\n", ";", "\uff1b", "|") if s in text), None)
    names = text.split(separator) if separator else re.split("[,\uff0c、]", text)
    return [name.strip() for name in names if name.strip()]


def _parts(table: Table, names: list[str], pairs: bool) -> dict[str, list[str]]:
    """The names that join others, by a sign that may also stand within a name.

    Their parts must all stand alone elsewhere. For numbers, and for + in lists, one is enough.
    """
    alone, found, likely = set(map(folded, names)), {}, {}
    for name in filterfalse(str.isalnum, names):
        sign = next((sign for sign in ("+", "&", "/", " and ", "_", " ", "-") if sign in name), "+")
        parts = [part.strip() for part in name.split(sign)]
        if all(parts) and len(set(parts)) == len(parts) > 1:
            if (sign == "+" and not pairs) or "".join(parts).isdecimal():
                likely[name] = parts
            elif alone.issuperset(map(folded, parts)):
                found[name] = parts
    if any(folded(part) in alone for parts in likely.values() for part in parts):
        found |= likely
    elif likely:
        table.notes.append(f"Read {quoted([*likely])} as one attribute each. A ; would part them.")
    if found:
        keep = f"To keep them whole, use {option('q_layout', 'pairs')}."
        table.notes.append(f"Split {quoted([*found])} in {table.source} into attributes. {keep}")
    return found


def _from_matrix(table: Table, columns: list[int], unknown: bool) -> Incidence:
    """The entries of the columns that are attributes, and not prose, sums, points or empty."""
    marks, texts = table.marks, {at: table.column(at).texts for at in table.unclear()}
    for at in texts.keys() & columns:
        marks[:, at] = table.column(at).marks(tick_of)
    zeros = marks.min(initial=0) == MISSING and bool((marks[:, columns] == 0).any())
    empty = set(np.flatnonzero(marks.max(axis=0) == MISSING).tolist() if zeros else ())
    for at in list(columns):
        name, word = table.names[at], heading(table.names[at])
        if not (at in texts or at in empty or word in known.POINTS):
            continue
        words = [text for text in texts.get(at, ()) if tick_of(text) != MISSING]
        prose = words and all(tick_of(text) == OTHER and number(text) is None for text in words)
        prose = prose and (word in known.REMARK or (len(words) > 1 and max(map(len, words)) > 3))
        points = word in known.POINTS and len(marks) > 1 and (marks[:, at] == 1).all()
        sums = OTHER in marks[:, at] and word in known.TOTAL | known.POINTS
        if prose or points or sums or at in empty:
            columns.remove(at)
            table.notes.append(f"Left out {table.title(at)} of {table.source}: not an attribute.")
        elif OTHER in marks[:, at]:
            row = int(marks[:, at].argmax())
            leave_out = option("q_ignore", [name] if name else None)
            raise InputError(
                f"{table.where(row, at)}: {table.cell(row, at)[:60]!r} is not 0 or 1. Correct it, "
                f"or leave out a column of sums or the like with {leave_out}. If the cells name "
                f"attributes, use {option('q_layout', 'lists')}."
            )
    ticks = {t for at in columns for t in texts.get(at, ()) if tick_of(t) == 1 and t not in UNKNOWN}
    if any(map(is_cross, ticks)) and not all(is_cross(t) or mark_of(t) == 1 for t in ticks):
        raise InputError(f"{table.source} has both {quoted(sorted(ticks))} as marks. Use 1 and 0.")
    if not columns and marks.size:
        raise InputError(
            f"There are no attributes in {table.source}: it needs a column of 0 and 1 for each, "
            'so part digits such as 101. If its cells name attributes, put "item,attribute" on '
            f"its first line, or use {option('q_layout', 'lists')}."
        )
    names = tuple(table.names[at] for at in columns) if table.headed else None
    if names and "" in names:
        raise InputError(f"{table.source}: {table.title(columns[names.index('')])} has no name.")
    marks, asked, blank = marks.take(columns, axis=1), None, []
    if marks.min(initial=0) == MISSING:
        blank = np.flatnonzero((marks == MISSING).all(axis=1)).tolist()
        zeros, marks[blank] = (marks == 0).any(), 0
        for row, place in np.argwhere(marks == MISSING)[:1] if zeros else ():
            where = table.where(row, columns[place])
            raise InputError(f"{where} has no entry, where other cells say 0. Write 0 or 1 there.")
    for at in (at for at in texts if at in columns and set(UNKNOWN) & set(texts[at])):
        cells = table.column(at).marks(UNKNOWN.__contains__) == 1
        if not unknown:
            raise InputError(
                f"{table.where(int(cells.argmax()), at)}: '?' is not 0 or 1. Only validate takes "
                "unknown entries: let it fill them in, or write 0 or 1 there."
            )
        asked = np.zeros(marks.shape, bool) if asked is None else asked
        asked[cells, columns.index(at)], marks[cells, columns.index(at)] = True, 0
    return Incidence(None, names, (marks == 1).view(np.uint8), "", blank, bool(zeros), asked)

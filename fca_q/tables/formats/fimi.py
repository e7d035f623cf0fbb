"""The FIMI format: a line per object, holding the numbers of its attributes."""

from __future__ import annotations

import re
from itertools import chain

import numpy as np

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.names import numbered
from fca_q.tables.values import Context, check_shape

_NUMBERS = re.compile(r"[0-9\s]*")
_PLAIN_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")


def is_fimi(text: str) -> bool:
    """Whether a .dat file lists attributes by number. Others hold a table.

    >>> is_fimi("1 3\\n2 3\\n"), is_fimi("1 0\\n0 1\\n"), is_fimi("Q1 1 0\\nQ2 0 1\\n")
    (True, False, False)
    """
    lines = [line for line in text.split("\n", 1000)[:1000] if line.strip()]
    rows = [line.split() for line in lines if _NUMBERS.fullmatch(line)]
    return 2 * len(rows) > len(lines) and not _is_matrix(rows)


def _is_matrix(rows: list[list[str]]) -> bool:
    """Whether these are rows of 0 and 1, perhaps run together, numbered or under a header."""
    if all(len(row) == 1 for row in rows):
        marks = "".join(row[0] for row in rows)
        return len({len(row[0]) for row in rows}) == 1 and set(marks) == {"0", "1"}
    body = rows[1:] or rows
    later = list(chain.from_iterable(row[1:] for row in body))
    if len(set(map(len, body))) == 1 and "0" in chain(*body) and set(later) <= {"0", "1"}:
        return True
    return 2 * sum(row.count("0") > 1 or row.count("1") > 1 for row in rows) > len(rows)


def parse_fimi(text: str, source: str) -> Context:
    """The attributes are the numbers that occur, in rising order.

    >>> parse_fimi("10 3\\n3\\n", "small.fimi").attributes
    ('3', '10')
    """
    lines = (text[:-1] if text.endswith("\n \n") else text.rstrip()).split("\n")
    for at, line in enumerate(lines):
        if not _NUMBERS.fullmatch(line):
            raise InputError(
                f"{source}, line {at + 1}: {line[:60]!r} is not whole numbers with spaces between "
                "them, as a FIMI file needs. Correct it, or name the file .csv if it is a table."
            )
    rows = [line.split() for line in lines]
    filled = [row for row in rows if row]
    if not filled:
        raise InputError(f"{source} is empty.")
    if any(row.count("0") > 1 or row.count("1") > 1 for row in filled) and _is_matrix(filled):
        raise InputError(
            f"{source} holds a matrix of 0 and 1, where a FIMI file lists each object's attributes "
            "by number. Name the file .txt to read it as a matrix."
        )
    cells = list(chain.from_iterable(rows))
    name_of = {cell: cell.lstrip("0") or "0" for cell in set(cells)}
    names = sorted(set(name_of.values()), key=lambda name: (len(name), name))
    check_shape(len(rows), len(names), source)
    place = {name: at for at, name in enumerate(names)}
    entries = np.zeros((len(rows), len(names)), np.uint8)
    owners = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    entries[owners, [place[name_of[cell]] for cell in cells]] = 1
    notes = [f"Read {source} as FIMI: each line lists one object's attributes by number."]
    if blank := len(rows) - len(filled):
        notes.append(
            f"Read each blank line of {source} as an object with no attributes "
            f"({blank:,} in all, from line {rows.index([]) + 1})."
        )
    return Context(numbered("Item", len(rows)), tuple(names), entries, source, tuple(notes))


def as_fimi(context: Context) -> Context:
    """The context as FIMI holds it: attributes that are not all numbers become 1, 2, 3..."""
    names, entries = context.attributes, context.entries
    unused = [name for name, used in zip(names, entries.sum(axis=0), strict=True) if not used]
    if unused or not names:
        what = f"attributes that no object has ({quoted(unused)})" if names else "an empty context"
        raise InputError(f"A FIMI file cannot hold {what}. Save as .cxt or .json.")
    if len(set(names)) < len(names) or not all(map(_PLAIN_NUMBER.fullmatch, names)):
        names = numbered("", len(names))
    order = np.argsort(list(map(int, names)))
    return Context(
        numbered("Item", len(entries)), tuple(names[at] for at in order), entries[:, order]
    )


def fimi_text(context: Context) -> str:
    """The text for a context from `as_fimi`. A space keeps an empty last row from being trimmed."""
    names = np.array(context.attributes, object)
    return "".join(f"{' '.join(names[row != 0]) or ' '}\n" for row in context.entries)

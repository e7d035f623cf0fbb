"""Counts and lists of names, as they stand in sentences."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "item"), counted(1200, "person", "people")
    ('1 item', '1,200 people')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int | None = None, separator: str = ", ") -> str:
    """At most `most` of the names, and how many were left off.

    >>> listed("abcde", 2)
    'a, b and 3 more'
    """
    names = list(names)
    if most is None or len(names) <= most:
        return separator.join(names)
    return f"{separator.join(names[:most])} and {len(names) - most:,} more"


def quoted(names: Iterable[str], most: int = 6) -> str:
    """The first few names in quotation marks, where their exact spelling matters."""
    return listed((repr(name[:60]) for name in names), most)


def conjoined(names: Sequence[str], most: int = 4) -> str:
    """Names with "and" before the last, cut short if that saves more than one.

    >>> conjoined("abc"), conjoined("abcdefg")
    ('a, b and c', 'a, b, c, d and 3 more')
    """
    if len(names) > most + 1:
        return listed(names, most)
    return " and ".join([listed(names[:-1]), names[-1]] if len(names) > 1 else names)


def name_order(name: str) -> tuple[list[str | int], str]:
    """Sort names as people would.

    >>> sorted(["i10", "i9", "a"], key=name_order)
    ['a', 'i9', 'i10']
    """
    parts = re.split("([0-9]{1,18})", name)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], name

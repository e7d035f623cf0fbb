"""From the names of objects and attributes to their positions."""

from __future__ import annotations

import reprlib
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from fca_q.errors import InputError


def numbered(names: tuple[str, ...]) -> dict[str, int]:
    """Each name's position. A repeated name gets a count, so that every one can be asked for.

    >>> numbered(("a", "a", "a (2)"))
    {'a': 0, 'a (3)': 1, 'a (2)': 2}
    """
    taken = dict(zip(names, range(len(names)), strict=True))
    if len(taken) == len(names):
        return taken
    numbers: dict[str, int] = {}
    repeats: Counter[str] = Counter()
    for position, name in enumerate(names):
        label = name
        while label in numbers or (label != name and label in taken):
            repeats[name] += 1
            label = f"{name} ({repeats[name] + 1})"
        numbers[label] = position
    return numbers


def number_of(numbers: dict[str, int], name: str, kind: str) -> int:
    name = str(name)
    if name not in numbers:
        hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, numbers, 1))
        raise InputError(f"The lattice has no {kind} {name!r}.{hint}")
    return numbers[name]


def numbers_of(numbers: dict[str, int], names: Iterable[str], kind: str) -> list[int]:
    """The positions of some objects or attributes. One name may stand alone."""
    if hasattr(names, "keys") or not isinstance(names, Iterable):
        raise InputError(f"Pass a list of {kind} names, not {reprlib.repr(names)}.")
    return [
        number_of(numbers, name, kind) for name in ([names] if isinstance(names, str) else names)
    ]


def attribute_names(name: str, attributes: Any) -> list[str]:
    """The names in `attributes`, refusing what would be misread as names."""
    # A dict or Series of flags, or a 0/1 row, iterates without saying which attributes it means.
    if not isinstance(attributes, str) and not hasattr(attributes, "keys"):
        try:
            return list(map(str.__str__, attributes))
        except TypeError:
            pass
    raise InputError(
        f"The attributes of {name!r} must be a list of names, such as ['borrow', 'simplify'], "
        f"not {reprlib.repr(attributes)}."
    )

"""Counts, lists of names and the other pieces that sentences are made of."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

_uncut = ContextVar("uncut", default=False)


class _Steps(Protocol):
    def item_of(self, name: str, /) -> str: ...


@contextmanager
def uncut(wanted: bool = True) -> Iterator[None]:
    """Sentences that are made inside this block name everything, however long their lists.

    >>> with uncut():
    ...     listed("abcde", 2)
    'a, b, c, d, e'
    """
    token = _uncut.set(wanted)
    try:
        yield
    finally:
        _uncut.reset(token)


def _room(names: Sequence[str], most: int | None, spare: int = 0) -> int:
    """How many of the names to show: all, unless more than `spare` would be left off."""
    whole = most is None or _uncut.get() or len(names) <= most + spare
    return len(names) if whole or most is None else most


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "item"), counted(1200, "person", "people")
    ('1 item', '1,200 people')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def numbered(index: int) -> str:
    """A number that names something, so that it is not taken for a count."""
    return f"#{index}"


def listed(names: Iterable[str], most: int | None = None, separator: str = ", ") -> str:
    """At most `most` of the names, and how many were left off.

    >>> listed("abcde", 2)
    'a, b and 3 more'
    """
    names = list(names)
    if (most := _room(names, most)) == len(names):
        return separator.join(names)
    return f"{separator.join(names[:most])} and {len(names) - most:,} more"


def quoted(names: Iterable[str], most: int = 6) -> str:
    """The first few names in quotation marks, where their exact spelling matters."""
    return listed((repr(name if _uncut.get() else name[:60]) for name in names), most)


def conjoined(names: Sequence[str], most: int | None = 4) -> str:
    """Names with "and" before the last, cut short if that saves more than one.

    >>> conjoined("abc"), conjoined("abcdefg")
    ('a, b and c', 'a, b, c, d and 3 more')
    """
    if _room(names, most, 1) < len(names):
        return listed(names, most)
    return " and ".join([listed(names[:-1]), names[-1]] if len(names) > 1 else names)


def braced(names: Sequence[str], most: int | None = 4) -> str:
    """A set of attributes.

    >>> braced("ab"), braced("abcdefg")
    ('{a, b}', '{a, b, c, d, +3 more}')
    """
    most = _room(names, most, 1)
    shown = [*names[:most], f"+{len(names) - most} more"] if most < len(names) else names
    return "{" + ", ".join(shown) + "}"


def items_needing(rows: Sequence[Sequence[str]], most: int | None = 3) -> str:
    """Items to write, by the attributes that each needs.

    >>> items_needing([["a"], ["a"], ["a", "b"]])
    '3 items that need exactly {a} (2 items) and {a, b}'
    """
    copies = Counter(braced(row, None) for row in rows)
    short = {braced(row, None): braced(row, most and 4) for row in rows}
    if len(copies) == 1:
        verb = "needs" if len(rows) == 1 else "each need"
        return f"{counted(len(rows), 'item')} that {verb} exactly {braced(rows[0], most and 4)}"
    parts = [short[row] + (f" ({n} items)" if n > 1 else "") for row, n in copies.items()]
    return f"{len(rows)} items that need exactly {conjoined(parts, most)}"


def counted_items(names: Sequence[str], steps: _Steps, noun: str = "item") -> str:
    """Rows counted as items, and as steps too if some are steps of partial-credit items."""
    items = {steps.item_of(name) for name in names}
    whole = counted(len(items), noun)
    return whole if items == set(names) else f"{counted(len(names), 'step')} of {whole}"


def ending(converged: bool, n_iter: int) -> str:
    """Whether a fit converged, and after how many iterations."""
    outcome = "Converged" if converged else "NOT converged"
    return f"{outcome} after {counted(n_iter, 'iteration')}."


def likelihood(loglik: float, n_parameters: int, aic: float, bic: float) -> str:
    """The figures by which fits are compared."""
    return (
        f"Log-likelihood {loglik:.2f}, {counted(n_parameters, 'parameter')}, "
        f"AIC {aic:.1f}, BIC {bic:.1f}."
    )


def name_order(name: str) -> tuple[list[str | int], str]:
    """Sort names as people would.

    >>> sorted(["i10", "i9", "a"], key=name_order)
    ['a', 'i9', 'i10']
    """
    parts = re.split("([0-9]{1,18})", name)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], name


def sizes_read(people: int, items: int, attributes: int = 0) -> str:
    """
    >>> sizes_read(1200, 1, 0)
    'Read 1,200 people, 1 item.'
    """
    counts = (
        (people, "person", "people"),
        (items, "item", "items"),
        (attributes, "attribute", "attributes"),
    )
    return f"Read {', '.join(counted(*count) for count in counts if count[0])}."


def row_of(attributes: Iterable[str]) -> str:
    """
    >>> row_of("ab"), row_of([])
    ('a + b', 'nothing')
    """
    return " + ".join(attributes) or "nothing"

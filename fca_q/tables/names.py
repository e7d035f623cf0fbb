"""Comparing names: which are the same, and which may be slips for one another."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest

from fca_q.errors import InputError
from fca_q.sentences import quoted

_SHORTLIST = 1000  # names compared letter by letter, of those that share the most pairs of letters


DIGIT = re.compile(r"\d")
SERIES = 3  # so many names of one pattern are a series of items
_OPAQUE = 500  # past so many patterns the names are codes, of which some are alike by chance
_PAIRS = 200_000  # pairs of names compared in that search
_PADDING = re.compile(r"(?<!\d)0+")


def folded(name: str) -> str:
    """A name without the differences that do not make another name: case and spacing."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name).replace("\u200b", "").replace("\ufeff", "")
    return "".join(name.casefold().split())


def numbers_of(name: str) -> tuple[str, ...]:
    """The numbers in a name, with no leading zeros."""
    return tuple(digits.lstrip("0") for digits in re.findall(r"\d+", name))


def numbered(stem: str, count: int, first: int = 1) -> tuple[str, ...]:
    """Names for things that came with none."""
    return tuple([f"{stem}{place}" for place in range(first, first + count)])


def counts_up(names: Sequence[str]) -> bool:
    """Whether the names are 1, 2, 3... or 0, 1, 2..."""
    if not names or names[0] not in ("0", "1"):
        return False
    return all(name == str(place) for place, name in enumerate(names, int(names[0])))


def nearest(name: str, names: Iterable[str]) -> list[str]:
    """Up to three of `names` that `name` may be a slip for."""
    from difflib import get_close_matches

    spelt, wanted = {folded(other)[:60]: other for other in names}, folded(name)[:60]
    pairs = {wanted[at : at + 2] for at in range(len(wanted))}

    def likeness(other: str) -> int:
        return 2 * sum(map(other.__contains__, pairs)) - abs(len(other) - len(wanted))

    rivals = nlargest(_SHORTLIST, spelt, likeness) if len(spelt) > _SHORTLIST else spelt
    return [spelt[close] for close in get_close_matches(wanted, rivals, 3, 0.5)]


def places_of(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Where each wanted name stands: as it is spelt, or else as the one name that folds to it."""
    exact = {name: place for place, name in enumerate(names)}
    found = [exact.get(name) for name in wanted]
    if None not in found:
        return found
    spare: dict[str, list[int]] = {}
    for place in set(range(len(names))).difference(found):
        spare.setdefault(folded(names[place]), []).append(place)
    for at, name in enumerate(wanted):
        if found[at] is None and len(spare.get(folded(name), ())) == 1:
            found[at] = spare.pop(folded(name))[0]
    return found


def require(wanted: Sequence[str], names: Sequence[str], source: str, by: str) -> list[int]:
    """The places of the columns that an option names."""
    found = places_of(wanted, names)
    if None in found:
        name = wanted[found.index(None)]
        near = nearest(name, names)
        raise InputError(
            f"There is no column {name!r} in {source}, though {by} names it. "
            + (f"The nearest: {quoted(near)}." if near else f"The columns: {quoted(names)}.")
        )
    return [place for place in found if place is not None]


def refuse_repeats(names: Sequence[str], what: str, source: str, remedy: str = "") -> None:
    """Raise if a name stands twice."""
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        if not remedy and re.fullmatch(r"\d+\.\d", repeated[0]):
            remedy = f"A spreadsheet shortens {repeated[0]}0 unless its cell is formatted as text."
        raise InputError(
            f"Duplicate {what} in {source}: {quoted(repeated)}. "
            + (remedy or "Give each its own name, or remove the copy.")
        )


def series_of(name: str) -> str:
    """What the names of a series share: all before the first digit, and that there is one."""
    digit = DIGIT.search(name)
    return folded(name[: digit.start()]) + "0" if digit else name


def slips(
    names: Iterable[str], items: Iterable[str], beside: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """Each of `names` that may be a slip for one of `items`, with that item.

    The two have the same numbers. A name in a series among those `beside` it, or among hundreds
    of opaque codes, is a slip only if it differs in leading zeros.

    >>> list(slips(["Q02", "R1"], ["Q1", "Q2"], ["Q02", "R1", "R2", "R3"]))
    [('Q02', 'Q2')]
    """
    uses = Counter(map(series_of, beside))
    alike: dict[tuple[str, ...], list[str]] = {}
    padded: dict[str, list[str]] = {}
    loose = len(uses) <= _OPAQUE and min(uses.values(), default=0) < SERIES
    for item in items:
        padded.setdefault(_unpadded(item), []).append(item)
        if loose:
            alike.setdefault(numbers_of(item), []).append(item)
    pairs = 0
    for name in names:
        if loose and pairs < _PAIRS and uses[series_of(name)] < SERIES:
            rivals = alike.get(numbers_of(name), [])
        else:
            rivals = padded.get(_unpadded(name), [])
        if rivals:
            yield from ((name, item) for item in nearest(name, rivals))
            pairs += len(rivals)


def _unpadded(name: str) -> str:
    return _PADDING.sub("", folded(name))

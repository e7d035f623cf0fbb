"""Answered columns that are named unlike the items: slips of the pen, or facts about people."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.names import BACKGROUND, DIGIT, folded, nearest, numbers_of, words_of
from fca_q.tables.options import Reading, option
from fca_q.tables.values import MISSING, Responses

_FAMILY = 3  # so many names of one pattern are a series of items
_COMPARED = 200  # odd names searched for slips
_OPAQUE = 500  # past so many patterns the names are codes, of which some are alike by chance
_PAIRS = 200_000  # pairs of names compared in that search
_PADDING = re.compile(r"(?<!\d)0+")


def odd_names(items: Sequence[str], known: Collection[str]) -> list[str]:
    """The items, other than the folded names in `known`, whose names do not vouch for them.

    >>> odd_names(["Q1", "Q2", "R1", "R2", "ell", "wave2"], {"q1", "q2"})
    ['ell', 'wave2']
    """
    stems = [_stem(item) for item in items]
    uses = Counter(stems)
    if not known and 2 * sum(count for count in uses.values() if count > 1) <= len(items):
        return [item for item in items if words_of(item) & BACKGROUND]
    return [
        item
        for item, stem in zip(items, stems, strict=True)
        if (uses[stem] == 1 or (uses[stem] < _FAMILY and words_of(stem) & BACKGROUND))
        and folded(item) not in known
    ]


def _stem(name: str) -> str:
    """What the names of a series share: all before the first digit, and that there is one."""
    digit = DIGIT.search(name)
    return folded(name[: digit.start()]) + "0" if digit else name


def remarks_on(odd: Sequence[str], source: str) -> list[str]:
    """The note that columns with odd names were read as items, if there are any."""
    note = (
        f"Read as items of {source}, though named unlike the rest: {quoted(odd, 12)}. "
        f"If they describe the people, use {option('ignore', odd[:6])}."
    )
    return [note] if odd else []


def refuse_split_items(tagged: Sequence[int], given: Responses, reading: Reading) -> None:
    """Raise at a raw item that is a `tagged` one, misspelt for some of the people.

    Its name is near the other's, with the same numbers, and nobody answered both.
    """
    if len(tagged) == len(given.items):
        return
    place = {item: at for at, item in enumerate(given.items)}
    known = [given.items[at] for at in tagged]
    passed = {*known, *reading.raw}
    for name, item in slips((n for n in given.items if n not in passed), known, given.items):
        own, other = (given.column(place[n]) != MISSING for n in (name, item))
        if own.any() and not (own & other).any():
            raise InputError(
                f"{given.source} has answers to {name!r}, which has no row in the Q-matrix "
                f"(nearest: {item!r}), and nobody answered both. If they are one item, spell "
                f"it alike throughout; if not, use {option('raw', [name])}."
            )


def slips(
    names: Iterable[str], items: Iterable[str], beside: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """Each of `names` that may be a slip for one of `items`, with that item.

    The two have the same numbers. A name in a series among those `beside` it, or among hundreds
    of opaque codes, is a slip only if it differs in leading zeros.

    >>> list(slips(["Q02", "R1"], ["Q1", "Q2"], ["Q02", "R1", "R2", "R3"]))
    [('Q02', 'Q2')]
    """
    uses = Counter(map(_stem, beside))
    alike: dict[tuple[str, ...], list[str]] = {}
    padded: dict[str, list[str]] = {}
    loose = len(uses) <= _OPAQUE and min(uses.values(), default=0) < _FAMILY
    for item in items:
        padded.setdefault(_unpadded(item), []).append(item)
        if loose:
            alike.setdefault(numbers_of(item), []).append(item)
    compared = pairs = 0
    for name in names:
        if loose and pairs < _PAIRS and uses[_stem(name)] < _FAMILY:
            rivals = alike.get(numbers_of(name), [])
        else:
            rivals = padded.get(_unpadded(name), [])
        if rivals:
            yield from ((name, item) for item in nearest(name, rivals))
            compared, pairs = compared + 1, pairs + len(rivals)
        if compared == _COMPARED:
            return


def _unpadded(name: str) -> str:
    return _PADDING.sub("", folded(name))

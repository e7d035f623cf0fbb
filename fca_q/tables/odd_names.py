"""Answered columns that are named unlike the items: slips of the pen, or facts about people."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from fca_q.errors import InputError
from fca_q.tables.named import MISSING, Responses
from fca_q.tables.names import BACKGROUND, DIGIT, folded, nearest, numbers_of, words_of
from fca_q.tables.options import Reading, option
from fca_q.wording import quoted

_FAMILY = 3  # so many names of one pattern are a series of items
_COMPARED = 200  # odd names searched for slips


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
    place = {given.items[at]: at for at in tagged}
    alike: dict[tuple[str, ...], list[str]] = {}
    for item in place:
        alike.setdefault(numbers_of(item), []).append(item)
    uses = Counter(map(_stem, given.items))
    compared = 0
    for at, name in enumerate(given.items):
        if name in place or name in reading.raw:
            continue
        rivals = alike.get(numbers_of(name), [])
        if uses[_stem(name)] >= _FAMILY:
            rivals = [item for item in rivals if _unpadded(item) == _unpadded(name)]
        compared += bool(rivals)
        for item in nearest(name, rivals) if rivals and compared <= _COMPARED else ():
            answered = given.scores[:, [at, place[item]]] != MISSING
            if answered[:, 0].any() and not np.all(answered, axis=1).any():
                raise InputError(
                    f"{given.source} has answers to {name!r}, which has no row in the Q-matrix "
                    f"(nearest: {item!r}), and nobody answered both. If they are one item, spell "
                    f"it alike throughout; if not, use {option('raw', [name])}."
                )


def _unpadded(name: str) -> str:
    return re.sub(r"(?<!\d)0+", "", folded(name))

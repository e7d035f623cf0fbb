"""The one way to match known items with the items answered: by name, or else by position."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.guessing.item_columns import unlike_items
from fca_q.tables.names import (
    counts_up,
    folded,
    nearest,
    places_of,
    refuse_repeats,
    slips,
)
from fca_q.tables.options import Reading, option
from fca_q.tables.values import MISSING, QMatrix, Responses, Scored

_NAME_BOTH = "Give the items names in both, so that they are matched by name."
_SPLITS = 600  # pairs of near names whose answers are compared, each by a pass over a log


class Match(NamedTuple):
    """The column of each known item, or None; and the name that each column goes by.

    `absent` holds the known items with no column, and `spare` the columns of no known item.
    """

    places: Sequence[int | None]
    names: tuple[str, ...]
    absent: Sequence[str]
    spare: Sequence[str]
    by_position: bool = False
    notes: tuple[str, ...] = ()


def match_items(
    q: QMatrix, scored: Scored, reading: Reading, optional: Collection[str] = ()
) -> Match:
    """Find the items of `q` among those answered. Only the `optional` ones may be absent.

    >>> given = Responses(("x", "q2"), np.array([[0, 1]], np.int8))
    >>> q = QMatrix.from_rows(["Q1", "Q2"], ["add"], [1, 1])
    >>> match_items(q, Scored(given, given.where), Reading(), {"Q1"})[:4]
    ([None, 1], ('x', 'Q2'), ['Q1'], ['x'])
    """
    given, count = scored.responses, len(q.items)
    # Row numbers are names too, if the responses use them.
    numbers = counts_up(q.items) and not {*q.items}.isdisjoint(given.items)
    if not (given.named and (q.named or numbers)):
        names = _names_by_position(q, given, scored.log, reading)
        note = (
            f"There are no item names in {(given if q.named else q).source}, so the rows of "
            f"the Q-matrix were matched in order with the first {count} items "
            + ("by number." if scored.log else "answered.")
        )
        notes = (note,) if q.named or given.named or len(names) > count else ()
        order = _log_order(given, count) if scored.log else range(len(names))
        rest = [given.items[at] for at in order[count:]]
        return Match(order[:count], names, (), rest, True, notes)
    places = places_of(q.items, given.items)
    spelt = {at: item for item, at in zip(q.items, places, strict=True) if at is not None}
    absent = [item for item, at in zip(q.items, places, strict=True) if at is None]
    spare = [name for at, name in enumerate(given.items) if at not in spelt]
    if lacking := [item for item in absent if not spelt or item not in optional]:
        raise _unanswered(lacking, spare, q, given)
    raw = set(reading.raw)
    if doubtful := [name for name in spare if name not in raw]:
        _refuse_split_items(doubtful, [given.items[at] for at in spelt], given)
    names = tuple(spelt.get(at, name) for at, name in enumerate(given.items))
    return Match(places, names, absent, spare)


def match_fitted(
    items: Sequence[str],
    named: bool,
    scored: Scored,
    reading: Reading,
    unused: Collection[str] = (),
) -> Match:
    """Find a fit's items among new answers. The fit knows the `unused` columns as other items.

    An item with no column is unanswered, unless an unknown column may be a misspelling of it.
    """
    given = scored.responses
    q = QMatrix(tuple(items), (), np.empty((len(items), 0), np.uint8), "the fit", named)
    match = match_items(q, scored, replace(reading, raw=(*reading.raw, *unused)), set(q.items))
    if match.by_position and len(match.spare) > len(unused):
        raise InputError(
            f"There are {len(given.items)} items in {given.source} and {len(q.items)} in the "
            "fit. Without names on both sides they are matched by position: give the same columns."
        )
    if not match.absent:
        return match
    if unknown := [name for name in match.spare if name not in unused]:
        raise InputError(
            f"{given.source} has no responses to {quoted(match.absent)}, and the fit does not know "
            f"{quoted(unknown)}. Correct the names, or leave columns out with {option('ignore')}."
        )
    note = f"Not in {given.source}, so taken as unanswered: {quoted(match.absent)}."
    return match._replace(notes=(note,))


def refuse_misspelt(
    spare: Iterable[str],
    absent: Iterable[str],
    beside: Iterable[str],
    q: QMatrix,
    given: Responses,
) -> None:
    """Raise if a `spare` name looks like an `absent` item. `beside` is as in `slips`."""
    for name, item in slips(spare, absent, beside):
        raise InputError(
            f"{given.source} has answers to {name!r}, which has no row in {q.source} (nearest: "
            f"{item!r}, which has no responses). If they are one item, spell it alike in both; "
            f"if not, use {option('raw', [name])}."
        )


def _refuse_split_items(spare: list[str], known: list[str], given: Responses) -> None:
    """Raise at a `spare` name that is a `known` one in another case, or misspelt for some."""
    spelt = {folded(item): item for item in known}
    if twin := next((name for name in spare if folded(name) in spelt), None):
        raise InputError(
            f"Both {spelt[folded(twin)]!r} and {twin!r} are in {given.source}. If they are "
            f"one item, keep one column; if not, use {option('raw', [twin])}."
        )
    place = {item: at for at, item in enumerate(given.items)}
    for name, item in islice(slips(spare, known, given.items), _SPLITS):
        own, other = (given.column(place[n]) != MISSING for n in (name, item))
        if own.any() and not (own & other).any():
            raise InputError(
                f"{given.source} has answers to {name!r}, which has no row in the Q-matrix "
                f"(nearest: {item!r}), and nobody answered both. If they are one item, spell "
                f"it alike throughout; if not, use {option('raw', [name])}."
            )


def _unanswered(absent: list[str], spare: list[str], q: QMatrix, given: Responses) -> InputError:
    """The error for `absent` items of `q`, which may be misspelt among the `spare` names."""
    near = [(item, nearest(item, spare)) for item in absent[:6]]
    shown = "; ".join(f"{item!r} (nearest: {quoted(n)})" if n else repr(item) for item, n in near)
    more = f"; and {len(absent) - 6} more" if len(absent) > 6 else ""
    remedy = "Spell each name alike in both, or remove its row from the Q-matrix."
    if len(absent) == len(q.items):
        remedy = f"Spell each name alike in both. The items answered are {quoted(given.items)}."
        if given.people is not None and absent[0] in given.people:
            remedy = (
                "The rows there seem to be items. Are the two the wrong way round? The Q-matrix "
                f"comes first. If not, use {option('layout', 'items-in-rows')}."
            )
    return InputError(
        f"Items of {q.source} have no responses in {given.source}: {shown}{more}. {remedy}"
    )


def _names_by_position(
    q: QMatrix, given: Responses, log: bool, reading: Reading
) -> tuple[str, ...]:
    """The names of all items, once it is clear that the first columns are the rows of `q`."""
    tagged, answered = len(q.items), len(given.items)
    if tagged != answered == len(q.attributes) and not q.named and reading.q_layout is None:
        raise InputError(
            f"There are {answered} items in {given.source}, and as many columns in {q.source}. If "
            f"its rows are attributes, use {option('q_layout', 'attributes-in-rows')}; if they "
            f"are items, {option('q_layout', 'items-in-rows')}."
        )
    if tagged > answered:
        raise InputError(
            f"There are {tagged} items in {q.source}, but only {answered} in {given.source}, so "
            f"some have no responses. {_NAME_BOTH}"
        )
    if log:
        return given.items
    if not q.named:
        first = given.items[:tagged]
        odd = [name for name in unlike_items(given.items, ()) if name in first]
        if odd and tagged < answered:
            raise InputError(
                f"{q.source} has no item names, so {quoted(odd)} of {given.source} would take one "
                f"of its rows. If that is no item, use {option('ignore', odd[:6])}. {_NAME_BOTH}"
            )
        numbers = _numbers_in(first)
        shuffled = counts_up(sorted(_numbers_in(given.items), key=int)) or [*first] == sorted(first)
        if shuffled and numbers != sorted(numbers, key=int):
            raise InputError(
                f"The items of {given.source} are numbered out of order ({quoted(first)}), and the "
                f"rows of {q.source} may follow their numbers or their position. {_NAME_BOTH}"
            )
        return given.items
    numbers = _numbers_in(q.items)
    if (
        len(set(numbers)) == tagged
        and max(map(int, numbers)) <= answered
        and not counts_up(numbers)
    ):
        raise InputError(
            f"There are no item names in {given.source}, and the items of {q.source} "
            f"({quoted(q.items)}) may not be its first columns in order. {_NAME_BOTH}"
        )
    items = (*q.items, *given.items[tagged:])
    refuse_repeats(items, "item names", f"{q.source} and the unnamed raw items", _NAME_BOTH)
    return items


def _log_order(given: Responses, count: int) -> Sequence[int]:
    """The places of a log's items by number, of which the first `count` must leave no gap."""
    numbers = _numbers_in(given.items)
    order = sorted(range(len(numbers)), key=lambda at: int(numbers[at]))
    if not counts_up([numbers[at] for at in order[:count]]):
        raise InputError(f"The log {given.source} has no order of items to match by. {_NAME_BOTH}")
    return order


def _numbers_in(names: Sequence[str]) -> list[str]:
    """The number that ends each name, or nothing unless all are one stem and a number."""
    parts = [re.fullmatch(r"(\D*?)0*(\d{1,9})", name) for name in names]
    found = [part for part in parts if part]
    alike = len(found) == len(parts) and len({part[1] for part in found}) == 1
    return [part[2] for part in found] if alike else []

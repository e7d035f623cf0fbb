"""Match a Q-matrix with its responses and its wording."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.guessing.partial_credit import in_steps
from fca_q.tables.guessing.q_matrices import read_q
from fca_q.tables.guessing.responses import scores_to
from fca_q.tables.guessing.score_ranges import Scored
from fca_q.tables.items import refuse_split_items, slips
from fca_q.tables.names import counts_up, folded, nearest, places_of, refuse_repeats
from fca_q.tables.options import DEFAULT, Reading, Source, Text, option
from fca_q.tables.steps import Steps, parse_step
from fca_q.tables.values import Bank, QMatrix, Responses, Wording
from fca_q.tables.wordings import read_wording, with_wording


def read_bank(
    q: Source,
    responses: Source | None,
    reading: Reading | None = None,
    *,
    text: Text | Literal[False] | None = False,
    unknown: bool = False,
) -> Bank:
    """Read the tables and match their items: by name, or by position if a side has no names.

    An item with wording needs no responses, and is raw if it has no row. A log stays a log, and
    without `responses` there are no people. A partial-credit item becomes a 0/1 item for each of
    its steps, in both.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        The answers, a table with a column per item or a log.
    reading
        How to read the tables, where they are ambiguous.
    text
        The items' wording. None takes the Q-matrix's column of prose, if it has one, and False
        reads no wording.
    unknown
        Allow "?" in the Q-matrix, for an entry that is not known.

    Returns
    -------
    Bank
        The matched `q` and `responses`, the `raw_items`, and `notes` on how they were read.

    Examples
    --------
    >>> bank = read_bank([["item", "add"], ["Q2", 1]], [["q1", "q2"], [0, 1]])
    >>> bank.responses.items, bank.responses.scores.tolist(), bank.raw_items
    (('Q2', 'q1'), [[1, 0]], ('q1',))
    >>> bank = read_bank([["item", "add"], ["Q1", 1]], None, text={"q1": "2 + 3", "Q2": "9 - 4"})
    >>> bank.raw_items, bank.wording
    (('Q2',), {'Q1': '2 + 3', 'Q2': '9 - 4'})
    """
    reading = reading or DEFAULT
    q = read_q(q, reading, unknown=unknown, worded=text is None)
    wording = q.wording if text is None else None if text is False else read_wording(text, reading)
    if responses is None:
        nobody = Responses((), np.empty((0, 0), np.int8))
        scored = Scored(nobody, nobody.where)
    else:
        tagged = (*q.items, *(parse_step(name)[0] for name in q.items)) if q.named else ()
        scored = scores_to((*tagged, *(wording.texts if wording else ())), responses, reading)
    given = scored.responses
    q = facing(q, given, reading)
    wording = q.wording if text is None else wording
    if wording and q.named:
        q = _without_blank_rows(q, wording)
    notes = (*q.notes, *given.notes)

    if not given.steps.of.keys().isdisjoint(q.items):
        q = _by_step(q, [(item, 0) for item in q.items], given.steps)
    rows = _rows(q, given)
    whole = replace(q, items=tuple(dict.fromkeys(item for item, _ in rows)))
    in_order = responses is not None and not by_name(whole, given)
    if responses is None:
        given = given.with_unanswered(whole.items)
        places, items = list(range(len(whole.items))), whole.items
    elif not in_order:
        if wording and (absent := _worded_only(whole, given, wording, reading)):
            given = given.with_unanswered(absent)
            notes += (f"Not in {given.source}, so known only by their wording: {quoted(absent)}.",)
        places = _places_by_name(whole, given, reading)
        spelt = dict(zip(places, whole.items, strict=True))
        items = tuple(spelt.get(at, item) for at, item in enumerate(given.items))
    else:
        places = list(range(len(whole.items)))
        items = names_by_position(whole, given, scored.log, reading)
        if q.named or given.named or len(items) > len(places):
            notes += (position_note(whole, given),)
        if wording and text is None:
            renamed = dict(zip(whole.items, items, strict=False))
            wording = replace(
                wording, texts={renamed.get(i, i): t for i, t in wording.texts.items()}
            )
    place = dict(zip(whole.items, places, strict=True))
    exact = {place[i]: len(q.steps.of.get(i, (i,))) for i in q.counted if i in place}
    least: dict[int, int] = {}
    for item, step in rows:
        if step and place[item] not in exact:
            least[place[item]] = max(step, 2, least.get(place[item], 0))
    scored = scored._replace(responses=replace(given, items=items))
    given, remarks = in_steps(scored, reading, [items[at] for at in places], exact, least)
    q = _by_step(q, [(items[place[item]], step) for item, step in rows], given.steps)
    bank = Bank(q, tagged_first(given, q.items), (*notes, *remarks))
    if wording is None:
        return bank
    worded = with_wording(bank, wording, reading)
    if in_order:
        _refuse_unpaired(bank, worded, wording)
    return worded


def _without_blank_rows(q: QMatrix, wording: Wording) -> QMatrix:
    """`q` less the items that have wording and nothing written in their row, which are raw."""
    worded = set(map(folded, wording.texts)) if q.blank else set()
    raw = {i for i in q.blank if folded(i) in worded or folded(q.steps.item_of(i)) in worded}
    if not raw:
        return q
    kept = [at for at, item in enumerate(q.items) if item not in raw]
    if not kept:
        raise InputError(f"Every row of {q.source} is blank. Tag some of the items.")
    items = tuple(q.items[at] for at in kept)
    note = (
        f"Blank in {q.source}, so taken to be untagged: {quoted(i for i in q.items if i in raw)}."
    )
    return replace(
        q,
        items=items,
        entries=q.entries[kept],
        unknown=None if q.unknown is None else q.unknown[kept],
        steps=q.steps.among(items),
        notes=(*q.notes, note),
    )


def _worded_only(q: QMatrix, given: Responses, wording: Wording, reading: Reading) -> list[str]:
    """The items of `q` that have wording and no responses, if any other item has responses."""
    places = places_of(q.items, given.items)
    if None not in places or set(places) == {None}:
        return []
    worded = {folded(parse_step(name)[0]) for name in wording.texts}
    absent = [
        i for i, at in zip(q.items, places, strict=True) if at is None and folded(i) in worded
    ]
    matched, raw = set(places), set(reading.raw)
    spare = [
        name
        for at, name in enumerate(given.items)
        if at not in matched and name not in raw and folded(name) not in worded
    ]
    for name, item in slips(spare, absent, spare):
        raise InputError(
            f"{item!r} of {q.source} has no responses in {given.source}, which has {name!r}. If "
            f"they are one item, spell it alike in both; if not, use {option('raw', [name])}."
        )
    return absent


def _refuse_unpaired(bank: Bank, worded: Bank, wording: Wording) -> None:
    """Raise if raw items that were matched by position may be those known by their wording."""
    added = worded.raw_items[len(bank.raw_items) :]
    if added and bank.raw_items and worded.wording.keys().isdisjoint(bank.raw_items):
        raise InputError(
            f"Cannot tell which raw items of {bank.responses.source} ({quoted(bank.raw_items)}) "
            f"have the wording of {quoted(added)} in {wording.source}. Give the items the same "
            "names throughout."
        )


def facing(q: QMatrix, given: Responses, reading: Reading) -> QMatrix:
    """`q`, turned if it is its columns that name the items answered."""
    if given.named and reading.q_layout is None and _is_sideways(q, given):
        note = f"Read the rows of {q.source} as attributes, since its columns name the items."
        entries = np.ascontiguousarray(q.entries.T)
        asked = None if q.unknown is None else q.unknown.T
        q = QMatrix(q.attributes, q.items, entries, q.source, notes=(*q.notes, note), unknown=asked)
    if given.named and _swapped(q, given):
        raise InputError(
            f"The columns of {q.source} are the rows of {given.source}: the two seem to be the "
            "wrong way round. Give the Q-matrix first."
        )
    return q


def by_name(q: QMatrix, given: Responses) -> bool:
    """Whether both sides name their items. Row numbers do, if the responses use them."""
    return given.named and (
        q.named or (counts_up(q.items) and not {*q.items}.isdisjoint(given.items))
    )


def position_note(q: QMatrix, given: Responses) -> str:
    """The note that items were matched by position."""
    return (
        f"There are no item names in {(given if q.named else q).source}, so the rows of "
        f"the Q-matrix were matched in order with the first {len(q.items)} items answered."
    )


def _rows(q: QMatrix, given: Responses) -> list[tuple[str, int]]:
    """The column that each row of `q` is about, and its step: 0 for all that there are."""
    rows = [parse_step(name) for name in q.items]
    if not any(step for _, step in rows):
        return rows
    if given.named:
        plain = [place is not None for place in places_of(q.items, given.items)]
    else:
        wide = len(given.items) >= len(q.items) and given.top_score <= 1
        plain = [wide and not q.counted] * len(rows)
    rows = [(n, 0) if own else row for n, own, row in zip(q.items, plain, rows, strict=True)]
    if both := sorted({item for item, step in rows if step}.intersection(q.items)):
        raise InputError(
            f"{q.source} has rows both for {both[0]!r} and for its steps. Keep one kind."
        )
    return rows


def _by_step(q: QMatrix, rows: list[tuple[str, int]], steps: Steps) -> QMatrix:
    """`q` under the names of the coded columns, with a whole item's row copied to its steps."""
    names: list[str] = []
    taken: list[int] = []
    for row, (item, step) in enumerate(rows):
        own = steps.of.get(item, (item,))
        names += own[step - 1 : step] if step else own
        taken += [row] * (len(names) - len(taken))
    if tuple(names) == q.items and steps.among(names) == q.steps:
        return q
    return replace(
        q,
        items=tuple(names),
        entries=q.entries[taken],
        unknown=None if q.unknown is None else q.unknown[taken],
        steps=steps.among(names),
        counted=frozenset(),
    )


def tagged_first(given: Responses, tagged: tuple[str, ...]) -> Responses:
    """The responses with the `tagged` items first, in that order."""
    if given.items[: len(tagged)] == tagged:
        return given
    place = {item: at for at, item in enumerate(given.items)}
    return given.take([*(place.pop(item) for item in tagged), *place.values()])


def _is_sideways(q: QMatrix, given: Responses) -> bool:
    if len(q.attributes) <= len(q.items) and (not q.named or "".join(q.attributes).isdecimal()):
        return False
    return None not in places_of(q.attributes, given.items) and all(
        place is None for place in places_of(q.items, given.items)
    )


def _places_by_name(q: QMatrix, given: Responses, reading: Reading) -> list[int]:
    """The columns of the items of `q`."""
    places = places_of(q.items, given.items)
    tagged = [place for place in places if place is not None]
    raw = sorted(set(range(len(given.items))).difference(tagged))
    if len(tagged) < len(places):
        absent = [item for item, place in zip(q.items, places, strict=True) if place is None]
        raise unanswered(absent, [given.items[at] for at in raw], q, given)
    refuse_twins([given.items[at] for at in raw], q, given, reading)
    refuse_split_items(tagged, given, reading)
    return tagged


def refuse_twins(spare: list[str], q: QMatrix, given: Responses, reading: Reading) -> None:
    """Raise if a `spare` name differs from an item of `q` only in case or spacing."""
    spelt = {folded(item): item for item in q.items}
    for name in spare:
        if folded(name) in spelt and name not in reading.raw:
            raise InputError(
                f"Both {spelt[folded(name)]!r} and {name!r} are in {given.source}. If they are "
                f"one item, keep one column; if not, use {option('raw', [name])}."
            )


def unanswered(absent: list[str], spare: list[str], q: QMatrix, given: Responses) -> InputError:
    """The error for `absent` items of `q`, which may be misspelt among the `spare` names."""
    near = [(item, nearest(item, spare)) for item in absent[:6]]
    shown = "; ".join(f"{item!r} (nearest: {quoted(n)})" if n else repr(item) for item, n in near)
    more = f"; and {len(absent) - 6} more" if len(absent) > 6 else ""
    remedy = "Spell each name alike in both, or remove its row from the Q-matrix."
    if len(absent) == len(q.items):
        remedy += f" The items answered are {quoted(given.items)}."
        if given.people is not None and absent[0] in given.people:
            remedy = (
                "The rows there seem to be items. Are the two the wrong way round? The Q-matrix "
                f"comes first. If not, use {option('layout', 'items-in-rows')}."
            )
    return InputError(
        f"Items of {q.source} have no responses in {given.source}: {shown}{more}. {remedy}"
    )


def names_by_position(q: QMatrix, given: Responses, log: bool, reading: Reading) -> tuple[str, ...]:
    """The names of all items, once it is clear that the first columns are the rows of `q`."""
    tagged, answered = len(q.items), len(given.items)
    remedy = "Give the items names in both, so that they are matched by name."
    if tagged != answered == len(q.attributes) and not q.named and reading.q_layout is None:
        raise InputError(
            f"There are {answered} items in {given.source}, and as many columns in {q.source}. If "
            f"its rows are attributes, use {option('q_layout', 'attributes-in-rows')}; if they "
            f"are items, {option('q_layout', 'items-in-rows')}."
        )
    if tagged > answered:
        raise InputError(
            f"There are {tagged} items in {q.source}, but only {answered} in {given.source}, so "
            f"some have no responses. {remedy}"
        )
    if log and not counts_up(_numbers_in(given.items)):
        raise InputError(f"The log {given.source} has no order of items to match by. {remedy}")
    if not q.named:
        in_order = sorted(given.items, key=lambda name: (len(name), name))
        if counts_up(in_order) and not counts_up(given.items):
            raise InputError(f"The items of {given.source} are numbered out of order. {remedy}")
        return given.items
    numbers = _numbers_in(q.items)
    if (
        len(set(numbers)) == tagged
        and max(map(int, numbers)) <= answered
        and not counts_up(numbers)
    ):
        raise InputError(
            f"There are no item names in {given.source}, and the items of {q.source} "
            f"({quoted(q.items)}) may not be its first columns in order. {remedy}"
        )
    items = (*q.items, *given.items[tagged:])
    refuse_repeats(items, "item names", f"{q.source} and the unnamed raw items", remedy)
    return items


def _swapped(q: QMatrix, given: Responses) -> bool:
    """Whether each is the other. Attributes in rows would instead name the items answered."""
    people = given.people or ()
    if not set(q.items).isdisjoint(given.items) or not set(q.attributes).isdisjoint(given.items):
        return False
    return len(people) <= len(q.attributes) and any(
        person in q.attributes for person in people if not person.isdecimal()
    )


def _numbers_in(names: Sequence[str]) -> list[str]:
    """The number that ends each name, or nothing unless all are one stem and a number."""
    parts = [re.fullmatch(r"(\D*?)0*(\d{1,9})", name) for name in names]
    found = [part for part in parts if part]
    alike = len(found) == len(parts) and len({part[1] for part in found}) == 1
    return [part[2] for part in found] if alike else []

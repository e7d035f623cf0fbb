"""The one way to match people, in two logs or in batches of responses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.tables.names import places_of, refuse_repeats
from fca_q.tables.samples import Sample
from fca_q.tables.values import Bank, Log, Responses

if TYPE_CHECKING:
    import pandas as pd


def person_index(people: Sequence[str] | None, count: int) -> pd.Index:
    """The IDs, or the rows' numbers from 0."""
    import pandas as pd

    if people is None:
        return pd.RangeIndex(count, name="person")
    return pd.Index(list(people), name="person")


def places_among(known: Log, asked: Log) -> NDArray[np.int64]:
    """Where each person of `asked` stands in `known`, or -1. Without IDs, the rows must agree."""
    if known.people is asked.people and known.n_people == asked.n_people:
        return np.arange(known.n_people)
    if known.people is None and asked.people is None:
        raise InputError(
            f"People with no IDs are matched by row, but there are {known.n_people:,} in "
            f"{known.source} and {asked.n_people:,} in {asked.source}. Give both a column of IDs."
        )
    if known.people is None or asked.people is None:
        raise InputError(
            "Only one of the two sets of answers has people's IDs, so they cannot be matched. "
            "Give both a column of IDs."
        )
    refuse_repeats(list(known.people), "IDs", known.source)
    return match_people(known.people, asked.people)


def match_people(known: Iterable[str], asked: Iterable[str]) -> NDArray[np.int64]:
    """Where each `asked` ID stands among the `known`, or -1. An empty ID is nobody's.

    >>> match_people(["ann", "", "bo"], ["bo", "", "cy"]).tolist()
    [2, -1, -1]
    """
    place = {person: at for at, person in enumerate(known) if person}
    return np.array([place.get(person, -1) for person in asked], np.int64)


def enrol(people: list[str], ids: Sequence[str]) -> NDArray[np.int64]:
    """Where each of `ids` stands among `people`, to which those who are new are added."""
    rows = match_people(people, ids)
    fresh = np.flatnonzero(rows < 0)
    rows[fresh] = len(people) + np.arange(len(fresh))
    people += [ids[at] for at in fresh.tolist()]
    return rows


def joined(old: Responses, batch: Responses) -> Responses:
    """All the answers, as a log. No answer may change.

    An ID that is known is the same person, and any other row a new one, with an empty ID if none.
    """
    _refuse_mismatch(old, batch)
    items, columns = list(old.items), []
    for name, place in zip(batch.items, places_of(batch.items, old.items), strict=True):
        columns.append(len(items) if place is None else place)
        items += [name] * (place is None)
    people = list(old.people or [""] * old.n_people)
    rows = enrol(people, list(batch.people or [""] * batch.n_people))

    before, new = old.log, batch.log
    new = replace(
        new, person=rows.astype(np.int32)[new.person], item=np.array(columns, np.int32)[new.item]
    )
    back = np.zeros(len(people), bool)
    back[rows] = True
    theirs, again = before.take(back[before.person]), np.flatnonzero(new.person < old.n_people)
    had, got = (
        log.person.astype(np.int64) * len(items) + log.item for log in (theirs, new.take(again))
    )
    _, earlier, later = np.intersect1d(had, got, assume_unique=True, return_indices=True)
    repeated = again[later]
    if (changed := repeated[theirs.score[earlier] != new.score[repeated]]).size:
        raise InputError(
            f"{batch.source} changes the answer of {people[new.person[changed[0]]]!r} to "
            f"{items[new.item[changed[0]]]}. If this is another person, give another ID."
        )
    new = new.take(np.delete(np.arange(len(new)), repeated))
    log = Log(
        people,
        len(people),
        tuple(items),
        np.append(before.person, new.person),
        np.append(before.item, new.item),
        np.append(before.score, new.score),
    )
    steps = replace(old.steps, of={**batch.steps.of, **old.steps.of})
    return replace(old, items=log.items, held=log, people=people, steps=steps)


def joined_sample(old: Bank, batch: Responses, sample: Sample) -> Sample:
    """The `sample` for the people of `joined`. Those who were known keep what they had."""
    known = match_people(old.responses.people or (), batch.people or [""] * batch.n_people) >= 0
    if sample.asked != old.sample.asked and (sample.asked or not known.all()):
        had, got = (" and ".join(each.asked) or "none" for each in (old.sample, sample))
        raise InputError(
            f"Of groups, weights and counts, the earlier people have {had}, and those in "
            f"{batch.source} have {got}. Give add_responses the same ones."
        )
    return old.sample if known.all() else old.sample.joined(sample.take(np.flatnonzero(~known)))


def _refuse_mismatch(old: Responses, batch: Responses) -> None:
    given, wanted = (len(r.steps.items_behind(r.items)) for r in (batch, old))
    if not batch.named and given != wanted:
        raise InputError(
            f"{batch.source} has no item names, and {given} columns for {wanted} items. "
            "Name its columns."
        )
    if not batch.named and old.named:
        raise InputError(f"{batch.source} has no item names. Name its columns as before.")
    for item, at in zip(batch.steps.of, places_of(tuple(batch.steps.of), old.items), strict=True):
        if at is not None:
            raise InputError(
                f"{batch.source} gives partial credit for {item}, which was right or wrong "
                "before. Start again, and give its top score with max_score."
            )

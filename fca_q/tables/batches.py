"""Add a batch of responses to those that came before."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fca_q.errors import InputError
from fca_q.tables.names import places_of
from fca_q.tables.values import Log, Responses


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
    known, rows = {person: at for at, person in enumerate(people) if person}, []
    for name in batch.people or [""] * batch.n_people:
        rows.append(known.get(name, len(people)))
        people += [name] * (name not in known)

    before, new = old.log, batch.log
    new = replace(
        new, person=np.array(rows, np.int32)[new.person], item=np.array(columns, np.int32)[new.item]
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

"""The answers of the same people on several occasions, from any of three layouts."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from fca_q.errors import InputError
from fca_q.sentences import name_order, quoted
from fca_q.tables.banks import read_bank
from fca_q.tables.formats.cell_values import mark_of, number, text_of
from fca_q.tables.guessing.item_columns import people_in
from fca_q.tables.guessing.loading import load
from fca_q.tables.guessing.responses import scores_to
from fca_q.tables.names import folded, places_of, refuse_repeats, require
from fca_q.tables.options import DEFAULT, Reading, Source
from fca_q.tables.people import enrol, match_people
from fca_q.tables.person_columns import read_sample
from fca_q.tables.q_matrices import read_q
from fca_q.tables.samples import Design, Sample
from fca_q.tables.steps import parse_step
from fca_q.tables.values import MISSING, Bank, Log, Responses, Scored

Tables: TypeAlias = "Source | Sequence[Source] | Mapping[Any, Source]"

_STAGES = ("pre", "before", "mid", "post", "after")  # labels that tell their own order


@dataclass(frozen=True, eq=False)
class Sittings:
    """The `bank` has a row for every person at the first occasion, then at the second, and so on.

    `people` is as in `Responses`, and `sample` has a value for each of them.
    """

    bank: Bank
    names: tuple[str, ...]
    people: Sequence[str] | None
    n_people: int
    sample: Sample


def read_occasions(
    q: Source,
    responses: Tables,
    occasion: str | None = None,
    schedule: Source | None = None,
    order: Sequence[object] | None = None,
    reading: Reading | None = None,
    design: Design | None = None,
) -> Sittings:
    """Read a table per occasion; or one, split by its column `occasion` or by a `schedule`.

    >>> rows = [["id", "term", "Q1"], ["ann", 2, 1], ["ann", 1, 0], ["bo", 2, 0]]
    >>> found = read_occasions([["item", "add"], ["Q1", 1]], rows, "term")
    >>> found.names, found.people, found.bank.responses.scores.ravel().tolist()
    (('1', '2'), ['ann', 'bo'], [0, -1, 1, 0])
    """
    reading = reading or DEFAULT
    q = read_q(q, reading)
    tagged = (*q.items, *(parse_step(name)[0] for name in q.items)) if q.named else ()
    several = _several(responses)
    if (several is not None) + (occasion is not None) + (schedule is not None) != 1:
        raise InputError(
            "Give the occasions in one of three ways: a table for each; one table, and the name of "
            "its column of occasions (occasion= or --occasion); or one table, and another with "
            "the occasion of each answer (schedule= or --schedule)."
        )
    if several is not None:
        parts = {name: scores_to(tagged, one, reading).responses for name, one in several.items()}
    elif occasion is not None:
        parts = _by_column(responses, str(occasion), tagged, reading)
    else:
        one: Any = responses
        parts = _by_schedule(scores_to(tagged, one, reading).responses, schedule, reading)
    if len(parts) < 2:
        raise InputError(f"Change needs two or more occasions, not just [{quoted(parts)}].")
    names = list(parts) if several is not None and order is None else _in_time([*parts], order)
    stacked, people, n_people = _stacked({name: parts[name] for name in names})
    everyone = Responses((), np.empty((n_people, 0), np.int8), people, stacked.source)
    sample, matched = read_sample(design, Scored(everyone, everyone.where), everyone, reading)
    bank = read_bank(q, replace(stacked, notes=(*stacked.notes, *matched)), reading)
    return Sittings(bank, tuple(names), people, n_people, sample)


def _several(responses: Any) -> dict[str, Source] | None:
    """The tables by occasion, or None if this is one table. Files are called by their names."""

    def is_table(part: Any) -> bool:
        nested = isinstance(part, list | tuple) and len(part) and np.ndim(part[0]) == 1
        known = isinstance(part, str | os.PathLike | Responses | Log)
        return bool(nested or known or getattr(part, "ndim", 0) == 2)

    if isinstance(responses, Mapping):
        refuse_repeats([*map(text_of, responses)], "occasions", "the responses")
        return {text_of(name): table for name, table in responses.items()}
    if not isinstance(responses, list | tuple) or not all(map(is_table, responses)):
        return None
    names = [Path(part).stem if isinstance(part, str | os.PathLike) else "" for part in responses]
    if "" in names or len(set(names)) < len(names):
        names = [str(at + 1) for at in range(len(names))]
    return dict(zip(names, responses, strict=True))


def _by_column(
    source: Any, column: str, tagged: Sequence[str], reading: Reading
) -> dict[str, Responses]:
    table = load(source, reading, "responses", "the responses")
    (at,) = require([column], table.called(), table.source, "occasion= or --occasion")
    codes, labels = table.filled(at, "occasion").merged(folded)
    reading, parts = replace(reading, ignore=(*reading.ignore, table.called()[at])), {}
    for code, label in enumerate(labels):
        rows = table.take(np.flatnonzero(codes == code).astype(np.int32))
        parts[label] = scores_to(tagged, replace(rows, blank_rows=()), reading).responses
        if parts[label].people is None:
            raise InputError(
                f"{table.source} has no column of IDs, so its rows cannot be matched across "
                "occasions. Add one, or name it with Reading(id_column=...) or --id-column."
            )
    return parts


def _by_schedule(given: Responses, schedule: Any, reading: Reading) -> dict[str, Responses]:
    table = load(schedule, Reading(encoding=reading.encoding), "responses", "the schedule")
    log, height = given.log, len(table.marks)
    if table.headed and given.named:
        columns = places_of(given.items, table.names)
    elif len(table.names) == len(given.items):
        columns = list(range(len(given.items)))
    else:
        columns = [None] * len(given.items)
    if absent := [item for item, at in zip(given.items, columns, strict=True) if at is None]:
        raise InputError(f"{table.source} has no column for {quoted(absent)}. Add their occasions.")
    others = [at for at in range(len(table.names)) if at not in columns]
    named = Reading(id_column=reading.id_column if reading.id_column in table.names else None)
    ids = people_in(table, others, set(table.unclear()), named)[0] if height > 1 else None
    if ids is not None and given.people is not None:
        rows = match_people(ids, given.people)
        if (rows < 0).any():
            who = given.people[int(rows.argmin())]
            raise InputError(f"{table.source} has no row for {who!r}. Add their occasions.")
    elif height in (1, given.n_people):
        rows = np.arange(given.n_people) % height
    else:
        raise InputError(
            f"{table.source} has {height:,} rows for the {given.n_people:,} people of "
            f"{given.source}. Give it a row for each, or one row for all."
        )
    labels: dict[str, int] = {}
    when = np.empty((height, len(columns)), np.int32)
    for item, at in enumerate(at for at in columns if at is not None):
        codes, texts = table.column(at)
        own = [-1 if mark_of(t) == MISSING else labels.setdefault(t, len(labels)) for t in texts]
        when[:, item] = np.array(own)[codes]
    times = when[rows[log.person], log.item]
    if times.min(initial=0) < 0:
        blank = int(times.argmin())
        cell = table.where(int(rows[log.person[blank]]), columns[log.item[blank]] or 0)
        raise InputError(f"{cell}: no occasion, though the item was answered. Fill it in.")
    return {label: replace(given, held=log.take(times == at)) for label, at in labels.items()}


def _in_time(labels: list[str], order: Sequence[object] | None) -> list[str]:
    """The labels as given in `order`, or in the order that they show themselves.

    >>> _in_time(["week 10", "week 2"], None), _in_time(["Posttest", "Pretest"], None)
    (['week 2', 'week 10'], ['Pretest', 'Posttest'])
    """
    if order is not None:
        wanted = [text_of(name) for name in (order.split(",") if isinstance(order, str) else order)]
        places = places_of(wanted, labels)
        if None in places or len(wanted) != len(labels) or len(set(places)) < len(labels):
            raise InputError(
                f"The order is {quoted(wanted)}, and the occasions are {quoted(labels)}. Name each "
                "of them once."
            )
        return [labels[at] for at in places if at is not None]
    if all(number(label) is not None for label in labels):
        return sorted(labels, key=lambda label: number(label) or 0)
    shapes = {re.sub(r"\d{4}-\d\d-\d\d.*|\d+", "#", label.casefold(), count=1) for label in labels}
    if len(shapes) == 1:
        return sorted(labels, key=name_order)
    stages = {re.sub(r"[\W_]*test$", "", label.casefold()): label for label in labels}
    if len(stages) == len(labels) and stages.keys() <= {*_STAGES}:
        return [stages[stage] for stage in _STAGES if stage in stages]
    raise InputError(
        f"Cannot tell in which order the occasions {quoted(labels)} came. Give it with "
        "order=[...] or --order, with commas."
    )


def _people(parts: Mapping[str, Responses]) -> tuple[list[str] | None, int, list[np.ndarray]]:
    """Everyone's IDs, how many people there are, and where each occasion's stand among them."""
    nameless = [name for name, part in parts.items() if part.people is None]
    if nameless:
        sizes = {part.n_people for part in parts.values()}
        if len(nameless) < len(parts) or len(sizes) > 1:
            raise InputError(
                f"There are no IDs at {quoted(nameless)}, and people are matched by row only if no "
                "table has IDs and all are equally long. Give every table a column of IDs."
            )
        size = sizes.pop()
        return None, size, [np.arange(size)] * len(parts)
    people: list[str] = []
    places = []
    for name, part in parts.items():
        ids = list(part.people or ())
        remedy = "A person has one row at each occasion."
        refuse_repeats([*filter(None, ids)], "IDs", f"{part.source} at {name!r}", remedy)
        places.append(enrol(people, ids))
    return people, len(people), places


def _stacked(parts: Mapping[str, Responses]) -> tuple[Responses, list[str] | None, int]:
    """All occasions as one log with a person for each sitting, and as `_people` gives them."""
    people, size, places = _people(parts)
    first, given = next(iter(parts.values())), parts.values()
    if not all(p.named for p in given) and any(p.items != first.items for p in given):
        raise InputError(
            "Items without names are matched by position, so every occasion needs the same "
            "columns. Name the items in every table."
        )
    items: list[str] = []
    entries = []
    for at, (part, rows) in enumerate(zip(given, places, strict=True)):
        items += [
            n for n, k in zip(part.items, places_of(part.items, items), strict=True) if k is None
        ]
        columns, log = np.array(places_of(part.items, items), np.int32), part.log
        person = (at * size + rows[log.person]).astype(np.int32)
        entries.append((person, columns[log.item], log.score))
    who = [f"{person} at {name}" for name in parts for person in people or range(1, size + 1)]
    source = " and ".join(dict.fromkeys(part.source for part in given))
    notes = tuple(dict.fromkeys(note for part in given for note in part.notes))
    person, item, score = map(np.concatenate, zip(*entries, strict=True))
    log = Log(who, len(who), tuple(items), person, item, score, source, notes)
    steps = replace(first.steps, of={i: own for p in given for i, own in p.steps.of.items()})
    tops = {item: top for part in given for item, top in part.tops.items()}
    return Responses(log.items, log, who, source, first.named, notes, steps, tops), people, size

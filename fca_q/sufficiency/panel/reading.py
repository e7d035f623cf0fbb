"""From `panel=` to ballots that spell items and attributes as the bank does."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables import Bank, Reading, Source
from fca_q.tables.ballots import Ballot, read_ballot
from fca_q.tables.names import folded, nearest, numbered, places_of
from fca_q.writing import input_files

Sources: TypeAlias = "Source | Ballot | Sequence[Source | Ballot]"
PanelSource: TypeAlias = "Sources | Mapping[str, Sources] | Sequence[Mapping[str, Sources]]"


def panel_sources(panel: PanelSource | None, expert: str = "") -> Iterator[tuple[str, Any]]:
    """Each source with its expert's name, which is empty where the source must tell it."""
    if isinstance(panel, Mapping):
        for name, own in panel.items():
            yield from panel_sources(own, str(name))
    elif isinstance(panel, list | tuple) and not _is_table(panel):
        for source in panel:
            yield from panel_sources(source, expert)
    elif panel is not None:
        yield expert, panel


def _is_table(rows: Sequence[Any]) -> bool:
    first = rows[0] if rows else None
    return isinstance(first, list | tuple) and not any(isinstance(c, list | tuple) for c in first)


def panel_files(panel: PanelSource | None) -> tuple[str, ...]:
    """The files behind `panel`, which nothing may overwrite."""
    return input_files(*(source for _, source in panel_sources(panel)))


def read_ballots(panel: PanelSource | None, bank: Bank, reading: Reading | None) -> list[Ballot]:
    """In the order given. Ballots under one name are one expert's rounds."""
    ballots, spelt, by_file = [], dict[str, str](), []
    attributes = dict.fromkeys(bank.q.attributes)  # a round may use those that earlier ones added
    for number, (expert, source) in enumerate(panel_sources(panel), 1):
        ballot = source
        if not isinstance(source, Ballot):
            ballot = read_ballot(source, list(attributes), reading)
            if not isinstance(source, str | PathLike):
                expert = expert or f"expert {number}"
                ballot = replace(ballot, source=f"the table of {expert}")
            elif not expert and ballot.expert == Path(source).stem:
                by_file.append(ballot)
        attributes |= dict.fromkeys(chain(*ballot.rows.values()))
        attributes |= dict.fromkeys(vote.name for vote in ballot.proposals if vote.accepted)
        name = expert or ballot.expert
        ballot = replace(ballot, expert=spelt.setdefault(folded(name), name))
        ballots.append(_with_items_of(bank, ballot))
        _refuse_other_attributes(bank, ballots[-1])
    _refuse_namesakes(by_file)
    return _spelt_alike(ballots, bank.q.attributes)


def _refuse_namesakes(ballots: Sequence[Ballot]) -> None:
    """Files of one name on much the same items are likelier two experts' than two rounds."""
    for one, other in combinations(ballots, 2):
        alike = folded(one.expert) == folded(other.expert)
        shared = 2 * len(one.rows.keys() & other.rows) > max(len(one.rows), len(other.rows))
        if alike and shared and input_files(one) != input_files(other):
            raise InputError(
                f"Cannot tell whether {one.source} and {other.source} are from two experts or "
                "from two rounds of one. Name the experts, as in --panel ann=FILE, or "
                "panel={'ann': FILE} in Python."
            )


def _with_items_of(bank: Bank, ballot: Ballot) -> Ballot:
    """A partial-credit item stands for each of its steps."""
    steps, known = bank.responses.steps, (*bank.responses.items, *bank.responses.steps.of)
    named = (item for vote in ballot.proposals for item in vote.items)
    names = list(dict.fromkeys((*ballot.rows, *ballot.comments, *named)))
    found = [None if at is None else known[at] for at in places_of(names, known)]
    tagged = list(dict.fromkeys(map(steps.item_of, bank.q.items)))
    if ballot.whole and not any(found) and tuple(names) == numbered("Item", len(tagged)):
        found = list(tagged)
    own = {}
    for name, item in zip(names, found, strict=True):
        if item is None:
            near = nearest(name, known)
            raise InputError(
                f"{ballot.source} names {name!r}, which is no item of the Q-matrix, the responses "
                f"or the wording. {f'The nearest: {quoted(near)}. ' if near else ''}"
                "Correct the name, or give the files that hold the item."
            )
        own[name] = steps.of.get(item, (item,))
    return replace(
        ballot,
        rows={step: row for name, row in ballot.rows.items() for step in own[name]},
        comments={step: text for name, text in ballot.comments.items() for step in own[name]},
        proposals=[
            replace(vote, items=tuple(step for name in vote.items for step in own[name]))
            for vote in ballot.proposals
        ],
    )


def _refuse_other_attributes(bank: Bank, ballot: Ballot) -> None:
    """A whole Q-matrix that has a new attribute and lacks an old one has renamed it."""
    q, used = bank.q, set(chain(*ballot.rows.values()))
    if not ballot.whole or not (new := sorted(used.difference(q.attributes))):
        return
    needed = q.entries[[item in ballot.rows for item in q.items]].sum(axis=0)
    if gone := [a for a, was in zip(q.attributes, needed, strict=True) if was and a not in used]:
        raise InputError(
            f"{ballot.source} uses {quoted(new)}, which {q.source} lacks, and never "
            f"{quoted(gone)}. Name the attributes alike in both."
        )


def _spelt_alike(ballots: Sequence[Ballot], attributes: Sequence[str]) -> list[Ballot]:
    """Case and spaces make no other attribute."""
    first, known = {folded(name): name for name in attributes}, set(attributes)

    def spelt(name: str) -> str:
        return name if name in known else first.setdefault(folded(name), name)

    return [
        replace(
            ballot,
            proposals=[replace(vote, name=spelt(vote.name)) for vote in ballot.proposals],
            rows={item: tuple(dict.fromkeys(map(spelt, row))) for item, row in ballot.rows.items()},
            implications={
                (tuple(sorted(map(spelt, premise))), spelt(conclusion)): holds
                for (premise, conclusion), holds in ballot.implications.items()
            },
        )
        for ballot in ballots
    ]

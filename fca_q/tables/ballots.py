"""What one expert handed back: a panel workbook, or a whole Q-matrix."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from fca_q.tables.names import places_of
from fca_q.tables.options import Reading, Source
from fca_q.tables.q_matrices import read_q
from fca_q.tables.values import names_in

Implication = tuple[tuple[str, ...], str]  # the premise, and one attribute that it may imply


@dataclass(frozen=True)
class ProposalVote:
    """An expert's answer on a proposed attribute, under the `name` that the expert gave it.

    `splits` is the attribute that it would be split from, if any.
    """

    name: str
    items: tuple[str, ...]
    splits: str | None
    accepted: bool


@dataclass(frozen=True)
class Ballot:
    """One expert's decisions. What the expert left blank is absent.

    `rows` gives each item's attributes, which may include a new one, and `comments` is by item.
    `implications` is true where no item can need the premise without the conclusion, and false
    where one can. `whole` marks a whole Q-matrix, and `blind` a round without suggestions.
    """

    expert: str
    source: str
    rows: Mapping[str, tuple[str, ...]]
    comments: Mapping[str, str] = field(default_factory=dict)
    implications: Mapping[Implication, bool] = field(default_factory=dict)
    proposals: Sequence[ProposalVote] = ()
    whole: bool = False
    blind: bool = False


def read_ballot(
    source: Source, attributes: Sequence[str], reading: Reading | None = None
) -> Ballot:
    """Read a panel workbook or any Q-matrix, with known `attributes` spelt as they are given."""
    q = read_q(source, reading)
    places = places_of(q.attributes, attributes)
    names = [
        own if at is None else attributes[at] for own, at in zip(q.attributes, places, strict=True)
    ]
    rows = zip(q.items, q.rows, strict=True)
    return Ballot(
        Path(source).stem if isinstance(source, str | PathLike) else q.source,
        q.source,
        {item: names_in(row, names) for item, row in rows if item not in q.blank},
        whole=True,
    )

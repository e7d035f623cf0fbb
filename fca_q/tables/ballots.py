"""What one expert handed back: a panel workbook, or a whole Q-matrix."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from fca_q.errors import InputError
from fca_q.sentences import quoted, row_of
from fca_q.tables.formats import panel_form as form
from fca_q.tables.formats.delimited import Grid
from fca_q.tables.formats.files import kind_of_file, read_bytes
from fca_q.tables.formats.panel_form import Line, lines_of
from fca_q.tables.formats.workbooks import open_workbook
from fca_q.tables.guessing.sheets import read_grid
from fca_q.tables.names import folded, nearest, places_of
from fca_q.tables.options import DEFAULT, Reading, Source
from fca_q.tables.q_matrices import read_q
from fca_q.tables.values import names_in

Key = TypeVar("Key")
Value = TypeVar("Value")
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
    stem = None
    if isinstance(source, str | os.PathLike):
        stem = Path(source).stem
        if grids := _panel_sheets(os.fspath(source), reading or DEFAULT):
            return _of_workbook(grids, os.fspath(source), attributes)
    q = read_q(source, reading)
    places = places_of(q.attributes, attributes)
    names = [
        own if at is None else attributes[at] for own, at in zip(q.attributes, places, strict=True)
    ]
    rows = zip(q.items, q.rows, strict=True)
    return Ballot(
        stem or q.source,
        q.source,
        {item: names_in(row, names) for item, row in rows if item not in q.blank},
        whole=True,
    )


def _panel_sheets(path: str, reading: Reading) -> list[Grid]:
    """The sheets of a panel's workbook; none for another file."""
    grids = []
    if kind_of_file(path) == "workbook":
        book = open_workbook(read_bytes(path), path)
        grids = [book.grid(name) for name in book.names]
        if form.labelled(grids):
            for name in book.names:
                book.check(name)
            return grids
    elif os.path.isfile(os.path.expanduser(path)):  # a pipe can be read only once
        grids = [read_grid(path, reading, "q")]
    if any(map(form.holds_items, grids)):
        raise InputError(
            f"{path} is part of a panel's workbook, without the sheet that names its format. "
            "Save the whole workbook as .xlsx or .ods, with every sheet."
        )
    return []


def _of_workbook(grids: Sequence[Grid], path: str, attributes: Sequence[str]) -> Ballot:
    about = form.labelled(grids)
    if (version := about.get(form.VERSION, "")) not in map(str, range(1, form.KIND_VERSION + 1)):
        raise InputError(
            f"{path} has format version {version!r}, and this fca-q reads up to "
            f"{form.KIND_VERSION}. Upgrade fca-q."
        )
    listed = [name for line in lines_of(grids, form.LIST) for name in line.names(form.LISTED)]
    proposals = _once(_proposals(grids, _spellings(listed, attributes)))
    known = _spellings([*listed, *(p.name for p in proposals.values() if p.accepted)], attributes)
    items = [*lines_of(grids, form.ITEMS)]
    return Ballot(
        about.get(form.EXPERT) or Path(path).stem,
        path,
        _once(
            (line, line.key(form.ITEM)[0], row)
            for line in items
            if (row := _row(line, known, attributes))
        ),
        {line.key(form.ITEM)[0]: text for line in items if (text := line.text(form.COMMENT))},
        _once(_implications(grids, known)),
        tuple(proposals.values()),
        blind=about.get(form.FORM) == form.BLIND,
    )


def _spellings(added: Sequence[str], attributes: Sequence[str]) -> dict[str, str]:
    """Each attribute by its folded name, and by its own, since two may differ in case alone."""
    known = {folded(name): name for name in (*added, *attributes)}
    return known | {name: name for name in attributes}


def _find(text: str, known: Mapping[str, str]) -> str | None:
    return known.get(text) or known.get(folded(text))


def _once(answers: Iterator[tuple[Line, Key, Value]]) -> dict[Key, Value]:
    """A copied line does no harm, unless its answer differs."""
    first: dict[Key, tuple[Line, Value]] = {}
    for line, key, answer in answers:
        earlier, given = first.setdefault(key, (line, answer))
        if given != answer:
            raise line.error(f"{earlier.where} answers the same question otherwise. Clear one.")
    return {key: answer for key, (_, answer) in first.items()}


def _attributes(line: Line, texts: Sequence[str], known: Mapping[str, str]) -> list[str]:
    """The attributes that some cells name, one to a cell or several typed into one."""
    found = []
    for text in texts:
        parts = [text] if _find(text, known) else re.split(r"[\n;,+]", text)
        for part in filter(None, map(str.strip, parts)):
            if not (name := _find(part, known)):
                near = nearest(part, known.values())
                raise line.error(
                    f"there is no attribute {part!r}. "
                    + (f"The nearest: {quoted(near)}. " if near else "")
                    + f"Choose one from the list, or add a new one to the sheet {form.LIST!r}."
                )
            found.append(name)
    return found


def _row(line: Line, known: Mapping[str, str], attributes: Sequence[str]) -> tuple[str, ...]:
    """In the order of the Q-matrix, with new attributes last; empty if the line is blank."""
    decision = line.choice(form.DECISION, (form.CONFIRM, form.KEEP, form.CHANGE))
    row = set(_attributes(line, line.numbered(form.CHOICE), known))
    if decision == form.CHANGE and not row:
        raise line.error(
            f"the decision is {decision!r}, but no attribute is chosen. Choose all that the item "
            "needs, or clear the decision."
        )
    if decision in (form.CONFIRM, form.KEEP):
        heading = form.SUGGESTED if decision == form.CONFIRM else form.NOW
        shown = _attributes(line, line.names(heading), known)
        if not shown:
            raise line.error(
                f"there is nothing under {heading!r} to {decision}. Choose {form.CHANGE!r} and "
                "the item's attributes, or clear the decision."
            )
        if row and row != set(shown):
            raise line.error(
                f"{decision!r} means {row_of(shown)}, but the attributes chosen are "
                f"{row_of(sorted(row))}. Clear them, or make the decision {form.CHANGE!r}."
            )
        row = set(shown)
    return (*(name for name in attributes if name in row), *sorted(row.difference(attributes)))


def _implications(
    grids: Sequence[Grid], known: Mapping[str, str]
) -> Iterator[tuple[Line, Implication, bool]]:
    for line in lines_of(grids, form.PREREQUISITES):
        if answer := line.choice(form.ANSWER, (form.YES, form.NO)):
            premise = _attributes(line, line.key(form.PREMISE), known)
            for conclusion in _attributes(line, line.key(form.CONCLUSION), known):
                yield line, (tuple(premise), conclusion), answer == form.NO


def _proposals(
    grids: Sequence[Grid], known: Mapping[str, str]
) -> Iterator[tuple[Line, str, ProposalVote]]:
    """To name a proposed attribute is to accept it."""
    for line in lines_of(grids, form.PROPOSALS):
        answer, name = line.choice(form.ANSWER, (form.YES, form.NO)), line.text(form.NAME)
        if not (answer or name):
            continue
        if name and answer == form.NO:
            raise line.error(
                f"the answer is {answer!r}, but the attribute is named {name!r}. Clear the name, "
                f"or answer {form.YES!r}."
            )
        key, splits = line.key(form.PROPOSAL)[0], _attributes(line, line.names(form.SPLITS), known)
        name = _find(name, known) or name or key
        items = tuple(line.key(form.MEMBERS))
        yield line, key, ProposalVote(name, items, next(iter(splits), None), answer != form.NO)

"""Step 1, prepare: from the user's tables to the bank that tagging works on."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain, zip_longest

from fca_q.structure import HierarchySource, read_hierarchy
from fca_q.sufficiency.record import Record
from fca_q.tables import Design, Groups, Reading, Responses, Source, Text, read_bank, read_groups
from fca_q.tables.guessing.panel_marks import ASKED
from fca_q.tables.names import places_of
from fca_q.tagging.bank import PreparedBank
from fca_q.tagging.group_differences import apart_from_groups


def read_record(
    q: Source,
    responses: Source | None,
    text: Text | None,
    hierarchy: HierarchySource | None,
    families: Groups | None,
    testlets: Groups | None,
    reading: Reading | None,
    design: Design | None = None,
) -> Record:
    """All that `check` is told, with each partial-credit item as its steps."""
    bank = read_bank(q, responses, reading, text=text, design=design)
    marked = list(bank.q.marks)
    places = places_of(marked, bank.q.items)
    marks = {
        bank.q.items[at]: bank.q.marks[i]
        for i, at in zip(marked, places, strict=True)
        if at is not None
    }
    return Record(
        bank,
        None if hierarchy is None else read_hierarchy(hierarchy, bank.q.attributes, reading),
        [
            [step for step in alike if step is not None]
            for family in _in_steps(families, bank.responses, "families", reading)
            for alike in zip_longest(*family)
        ],
        [list(chain(*one)) for one in _in_steps(testlets, bank.responses, "testlets", reading)],
        reviewed=frozenset(marks),
        asked=frozenset(item for item, mark in marks.items() if mark == ASKED),
    )


def prepare(record: Record) -> PreparedBank:
    """Rows that an expert has decided since count as the expert's."""
    bank = PreparedBank.of(record.decided_bank(), record.given, record.families, record.testlets)
    asked = frozenset(bank.column[item] for item in record.asked)
    return apart_from_groups(replace(bank, asked=asked, unwritten=record.unwritten))


def _in_steps(
    groups: Groups | None, given: Responses, option: str, reading: Reading | None
) -> list[list[tuple[str, ...]]]:
    """Each member of each group as the columns that it stands for."""
    if groups is None:
        return []
    found = read_groups(groups, (*given.items, *given.steps.of), option, reading)
    return [[given.steps.of.get(name, (name,)) for name in group] for group in found]

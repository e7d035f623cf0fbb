"""Everything that a running calibration has been told, and its saved form."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from fca_q.errors import InputError
from fca_q.structure import Hierarchy
from fca_q.structure.hierarchies import require_known
from fca_q.tables import Bank, QMatrix, Reading, Responses, Steps, Text, names_in
from fca_q.tables.banks import tagged_first, with_wording
from fca_q.tables.formats.saved_answers import log_lines, read_log_lines, read_mark_lines
from fca_q.tables.guessing.wording import read_wording
from fca_q.tables.names import places_of, require
from fca_q.tables.options import DEFAULT
from fca_q.tables.people import joined

SAVED_VERSION = 2


@dataclass(frozen=True, eq=False)
class Record:
    """The bank, what was declared of it, and the rows that an expert has `decided` since.

    People without an ID have an empty one.
    """

    bank: Bank
    given: Hierarchy | None
    families: Sequence[Sequence[str]]
    testlets: Sequence[Sequence[str]]
    decided: Mapping[str, int] = field(default_factory=dict)

    def decided_bank(self) -> Bank:
        """The bank for tagging, in which decided items count as the expert's."""
        if not self.decided:
            return self.bank
        q, responses = self.bank.q, self.bank.responses
        tagged = (*q.items, *self.decided)
        added = QMatrix.from_rows(self.decided, q.attributes, self.decided.values())
        entries = np.vstack([q.entries, added.entries])
        q = QMatrix(tagged, q.attributes, entries, q.source, steps=responses.steps.among(tagged))
        return replace(self.bank, q=q, responses=tagged_first(responses, tagged))

    def items_named(self, name: str) -> tuple[str, ...]:
        """The item or step of that name; or all the steps of a partial-credit item."""
        responses = self.bank.responses
        names = (*responses.items, *responses.steps.of)
        found = names[require([str(name)], names, responses.source, "item")[0]]
        return responses.steps.of.get(found, (found,))

    def with_row(self, item: str, names: Sequence[str]) -> Self:
        """A raw item's row decided, or an expert's row corrected."""
        q = self.bank.q
        if not names:
            raise InputError(f"{item} must need an attribute. Name one or more.")
        require_known(names, dict.fromkeys(q.attributes), f"The row of {item}")
        row = sum(1 << k for k, attribute in enumerate(q.attributes) if attribute in names)
        if item not in q.items:
            return replace(self, decided={**self.decided, item: row})
        entries = q.entries.copy()
        entries[q.items.index(item)] = [attribute in names for attribute in q.attributes]
        return replace(self, bank=replace(self.bank, q=replace(q, entries=entries)))

    def with_batch(self, batch: Responses) -> Self:
        """More answers. An ID that is known is the same person, and any other row a new one."""
        bank = self._ready_for(batch.steps)
        notes = tuple(dict.fromkeys((*bank.notes, *batch.notes)))
        bank = replace(bank, responses=joined(bank.responses, batch), notes=notes)
        return replace(self, bank=bank)

    def _ready_for(self, steps: Steps) -> Bank:
        """The bank less the raw items, known only by their wording, that turn out to have `steps`.

        Their steps inherit the wording.
        """
        bank, old = self.bank, self.bank.responses
        fixed = {*bank.q.items, *self.decided, *chain(*self.families, *self.testlets)}
        wording, gone = dict(bank.wording), set()
        for own, at in zip(steps.of.values(), places_of(tuple(steps.of), old.items), strict=True):
            if at is None or old.items[at] in fixed or old.items[at] not in wording:
                continue
            if not (old.log.item == at).any():
                wording.update(dict.fromkeys(own, wording.pop(old.items[at])))
                gone.add(at)
        if not gone:
            return bank
        kept = [at for at in range(len(old.items)) if at not in gone]
        return replace(bank, responses=old.take(kept), wording=wording)

    def with_wording(self, text: Text, reading: Reading | None = None) -> Self:
        """Wording for items, in place of any that they had. A new name is a new raw item."""
        wording = read_wording(text, reading)
        return replace(self, bank=with_wording(self.bank, wording, reading or DEFAULT))

    def to_dict(self) -> dict[str, Any]:
        q, responses = self.bank.q, self.bank.responses

        def named(rows: Iterable[tuple[str, int]]) -> dict[str, list[str]]:
            return {item: list(names_in(row, q.attributes)) for item, row in rows}

        return {
            "version": SAVED_VERSION,
            "attributes": list(q.attributes),
            "q": named(zip(q.items, q.rows, strict=True)),
            "decided": named(self.decided.items()),
            "hierarchy": None if self.given is None else [list(e) for e in self.given.edges],
            "families": [list(group) for group in self.families],
            "testlets": [list(group) for group in self.testlets],
            "notes": list(self.bank.notes),
            "items": list(responses.items),
            "steps": {item: len(own) for item, own in responses.steps.of.items()},
            **responses.steps.saved(),
            "named": responses.named,
            "people": None if responses.people is None else list(responses.people),
            "answers": log_lines(responses),
            "wording": dict(self.bank.wording),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Raises LookupError, TypeError or ValueError if the data is damaged."""
        attributes, items = tuple(data["attributes"]), tuple(data["items"])

        def masks(rows: Mapping[str, Sequence[str]]) -> dict[str, int]:
            return {item: sum(1 << attributes.index(a) for a in row) for item, row in rows.items()}

        rows, decided = masks(data["q"]), masks(data["decided"])
        first = data["version"] == 1
        held = (read_mark_lines if first else read_log_lines)(data["answers"], items)
        wording = {} if first else {item: text.strip() for item, text in data["wording"].items()}
        counts = {item: min(count, len(items) + 1) for item, count in data["steps"].items()}
        steps = Steps.from_saved(counts, data)
        named = {
            *decided,
            *wording,
            *(step for own in steps.of.values() for step in own),
            *(item for key in ("families", "testlets") for g in data[key] for item in g),
        }
        if (
            items[: len(rows)] != tuple(rows)
            or not named <= set(items)
            or len(data["people"] or data["answers"]) != len(data["answers"])
        ):
            raise ValueError("its answers, people and items do not match")
        responses = Responses(items, held, data["people"], named=data["named"], steps=steps)
        q = replace(QMatrix.from_rows(rows, attributes, rows.values()), steps=steps.among(rows))
        bank = Bank(q, responses, tuple(data["notes"]), wording)
        edges = data["hierarchy"]
        given = None if edges is None else Hierarchy.from_edges(attributes, edges)
        return cls(bank, given, data["families"], data["testlets"], decided)

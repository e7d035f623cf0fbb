"""Everything that a running calibration has been told, and its saved form."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from fca_q.errors import InputError
from fca_q.structure import Hierarchy
from fca_q.structure.hierarchies import require_known
from fca_q.tables import MISSING, Bank, QMatrix, Responses, Steps, names_in
from fca_q.tables.banks import tagged_first
from fca_q.tables.names import places_of, require
from fca_q.tagging.workbench import Workbench

_MARKS = np.frombuffer(b".01", np.uint8)  # no answer, wrong, right


@dataclass(frozen=True, eq=False)
class Ledger:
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

    def workbench(self) -> Workbench:
        return Workbench(self.decided_bank(), self.given, self.families, self.testlets)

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
        rows = [row if other == item else old for other, old in zip(q.items, q.rows, strict=True)]
        q = replace(q, entries=QMatrix.from_rows(q.items, q.attributes, rows).entries)
        return replace(self, bank=replace(self.bank, q=q))

    def with_batch(self, batch: Responses) -> Self:
        """More answers. An ID that is known is the same person, and any other row a new one."""
        old = self.bank.responses
        given, wanted = (len(r.steps.items_behind(r.items)) for r in (batch, old))
        if not batch.named and given != wanted:
            raise InputError(
                f"{batch.source} has no item names, and {given} columns for {wanted} items. "
                "Name its columns."
            )
        if not batch.named and old.named:
            raise InputError(f"{batch.source} has no item names. Name its columns as before.")
        for item, at in zip(
            batch.steps.of, places_of(tuple(batch.steps.of), old.items), strict=True
        ):
            if at is not None:
                raise InputError(
                    f"{batch.source} gives partial credit for {item}, which was right or wrong "
                    "before. Start again, and give its top score with max_score."
                )
        items, columns = list(old.items), []
        for name, place in zip(batch.items, places_of(batch.items, old.items), strict=True):
            columns.append(len(items) if place is None else place)
            items += [name] * (place is None)
        people = list(old.people or [""] * len(old.scores))
        known, rows = {person: at for at, person in enumerate(people) if person}, []
        for person in batch.people or [""] * len(batch.scores):
            rows.append(known.get(person, len(people)))
            people += [person] * (person not in known)
        scores = np.full((len(people), len(items)), MISSING, np.int8)
        scores[: len(old.scores), : len(old.items)] = old.scores
        before = scores[np.ix_(rows, columns)]
        clash = (before != batch.scores) & (before != MISSING) & (batch.scores != MISSING)
        if clash.any():
            row, column = np.argwhere(clash)[0]
            raise InputError(
                f"{batch.source} changes the answer of {people[rows[row]]!r} to "
                f"{items[columns[column]]}. If this is another person, give another ID."
            )
        scores[np.ix_(rows, columns)] = np.maximum(before, batch.scores)
        steps = replace(old.steps, of={**batch.steps.of, **old.steps.of})
        responses = replace(old, items=tuple(items), held=scores, people=people, steps=steps)
        notes = tuple(dict.fromkeys((*self.bank.notes, *batch.notes)))
        return replace(self, bank=Bank(self.bank.q, responses, notes))

    def to_dict(self) -> dict[str, Any]:
        q, responses = self.bank.q, self.bank.responses

        def named(rows: Iterable[tuple[str, int]]) -> dict[str, list[str]]:
            return {item: list(names_in(row, q.attributes)) for item, row in rows}

        return {
            "attributes": list(q.attributes),
            "q": named(zip(q.items, q.rows, strict=True)),
            "decided": named(self.decided.items()),
            "hierarchy": None if self.given is None else [list(e) for e in self.given.edges],
            "families": [list(group) for group in self.families],
            "testlets": [list(group) for group in self.testlets],
            "notes": list(self.bank.notes),
            "items": list(responses.items),
            "steps": {item: len(own) for item, own in responses.steps.of.items()},
            "lowest_score": responses.steps.lowest,
            "named": responses.named,
            "people": None if responses.people is None else list(responses.people),
            "answers": [row.tobytes().decode() for row in _MARKS[responses.scores + 1]],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Raises LookupError, TypeError or ValueError if the data is damaged."""
        attributes, items = tuple(data["attributes"]), tuple(data["items"])

        def masks(rows: Mapping[str, Sequence[str]]) -> dict[str, int]:
            return {item: sum(1 << attributes.index(a) for a in row) for item, row in rows.items()}

        rows, decided = masks(data["q"]), masks(data["decided"])
        marks = np.array([np.frombuffer(row.encode(), np.uint8) for row in data["answers"]])
        stated = data.get("steps", {})  # optional in version 1, as is the lowest score
        counts = {item: min(count, len(items) + 1) for item, count in stated.items()}
        steps = Steps.up_to(counts, (0, 1)[data.get("lowest_score", 0)])
        named = {
            *decided,
            *(step for own in steps.of.values() for step in own),
            *(item for key in ("families", "testlets") for g in data[key] for item in g),
        }
        if (
            marks.shape[1:] != (len(items),)
            or not np.isin(marks, _MARKS).all()
            or items[: len(rows)] != tuple(rows)
            or not named <= set(items)
            or len(data["people"] or marks) != len(marks)
        ):
            raise ValueError("its answers, people and items do not match")
        scores = (np.searchsorted(_MARKS, marks) - 1).astype(np.int8)
        responses = Responses(items, scores, data["people"], named=data["named"], steps=steps)
        q = replace(QMatrix.from_rows(rows, attributes, rows.values()), steps=steps.among(rows))
        bank = Bank(q, responses, tuple(data["notes"]))
        edges = data["hierarchy"]
        given = None if edges is None else Hierarchy.from_edges(attributes, edges)
        return cls(bank, given, data["families"], data["testlets"], decided)

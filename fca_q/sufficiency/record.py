"""Everything that a running calibration has been told, and its saved form."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from fca_q.errors import InputError
from fca_q.structure import Hierarchy
from fca_q.structure.hierarchies import require_known
from fca_q.sufficiency.panel.exploration import counterexamples, explore
from fca_q.sufficiency.panel.votes import Votes
from fca_q.tables import Bank, QMatrix, Reading, Responses, Steps, Text, names_in
from fca_q.tables.ballots import Ballot
from fca_q.tables.banks import tagged_first, with_wording
from fca_q.tables.formats.saved_answers import log_lines, read_log_lines, read_mark_lines
from fca_q.tables.guessing.wording import read_wording
from fca_q.tables.names import places_of, require
from fca_q.tables.options import DEFAULT
from fca_q.tables.people import joined, joined_sample
from fca_q.tables.samples import PLAIN, Sample
from fca_q.tables.values import entries_of

SAVED_VERSION = 3


@dataclass(frozen=True, eq=False)
class Record:
    """The bank, what was declared of it, and the rows that an expert has `decided` since.

    People without an ID have an empty one. The `reviewed` rows, decided or corrected or confirmed,
    are not asked about again. The `asked` ones were decided because they were hard. A panel's
    `votes` may have `denied` edges, and given others: if no more, the hierarchy is `partly_given`.
    """

    bank: Bank
    given: Hierarchy | None
    families: Sequence[Sequence[str]]
    testlets: Sequence[Sequence[str]]
    decided: Mapping[str, int] = field(default_factory=dict)
    reviewed: frozenset[str] = frozenset()
    asked: frozenset[str] = frozenset()
    votes: Votes | None = None
    denied: Sequence[tuple[str, str]] = ()
    partly_given: bool = False

    @cached_property
    def unwritten(self) -> tuple[int, ...]:
        """The rows of the items that would break the `denied` edges."""
        return (
            counterexamples(self.decided_bank().q, self.given, self.denied) if self.denied else ()
        )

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
        if not names:
            raise InputError(f"{item} must need an attribute. Name one or more.")
        require_known(names, dict.fromkeys(self.bank.q.attributes), f"The row of {item}")
        return self._with_rows({item: names}, self.bank.q.attributes, [item], [item])

    def _with_rows(
        self,
        rows: Mapping[str, Sequence[str]],
        attributes: tuple[str, ...],
        reviewed: Iterable[str],
        hard: Iterable[str],
    ) -> Self:
        """Any new `attributes` come last. A hard item that had a row stays in the fair sample."""
        q, bit = self.bank.q, {name: 1 << k for k, name in enumerate(attributes)}
        new = {item: sum({bit[name] for name in row}) for item, row in rows.items()}
        own = [new.pop(item, row) for item, row in zip(q.items, q.rows, strict=True)]
        q = replace(q, attributes=attributes, entries=entries_of(own, len(attributes)))
        return replace(
            self,
            bank=replace(self.bank, q=q),
            decided={**self.decided, **new},
            reviewed=self.reviewed.union(reviewed),
            asked=self.asked | (new.keys() & set(hard)),
        )

    def with_panel(self, ballots: Sequence[Ballot]) -> Self:
        """The consensus on rows, new attributes and edges."""
        if not ballots:
            return self
        votes = Votes(ballots, self.bank.q, self.given)
        order, questions = explore(votes)
        routine = {item for ballot in ballots if ballot.whole for item in ballot.rows}
        hard = votes.changes.keys() - routine
        return replace(
            self._with_rows(votes.changes, votes.attributes, votes.decided, hard),
            votes=votes,
            given=order if self.given or order.edges else None,
            partly_given=self.given is None and bool(order.edges),
            denied=[
                (each.conclusion, each.premise[0])
                for each in questions
                if each.outcome == "item to write" and len(each.premise) == 1
            ],
        )

    def without_rows(self, items: Collection[str]) -> Self:
        """With these items raw again, whoever gave their rows."""
        bank = self.decided_bank()
        q = bank.q.take([at for at, item in enumerate(bank.q.items) if item not in items])
        q = replace(q, steps=q.steps.among(q.items))
        bank = replace(bank, q=q, responses=tagged_first(bank.responses, q.items))
        return replace(self, bank=bank, decided={}, asked=self.asked.difference(items))

    def with_batch(self, batch: Responses, sample: Sample = PLAIN) -> Self:
        """More answers. An ID that is known is the same person, and any other row a new one."""
        bank = self._ready_for(batch.steps)
        notes = tuple(dict.fromkeys((*bank.notes, *batch.notes)))
        responses, every = joined(bank.responses, batch), joined_sample(bank, batch, sample)
        return replace(self, bank=replace(bank, responses=responses, notes=notes, sample=every))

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
            "reviewed": sorted(self.reviewed),
            "asked": sorted(self.asked),
            "panel": self.votes and self.votes.to_dict(),
            "denied": [list(edge) for edge in self.denied],
            "partly_given": self.partly_given,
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
            "sample": self.bank.sample.to_dict(),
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
        reviewed, asked = (frozenset(data.get(key, decided)) for key in ("reviewed", "asked"))
        named = {
            *decided,
            *reviewed,
            *asked,
            *wording,
            *(step for own in steps.of.values() for step in own),
            *(item for key in ("families", "testlets") for g in data[key] for item in g),
        }
        if (
            items[: len(rows)] != tuple(rows)
            or not named <= set(items)
            or len(data["people"] or data["answers"]) != len(data["answers"])
            or any(len(each) != len(data["answers"]) for each in data.get("sample", {}).values())
        ):
            raise ValueError("its answers, people and items do not match")
        responses = Responses(items, held, data["people"], named=data["named"], steps=steps)
        q = replace(QMatrix.from_rows(rows, attributes, rows.values()), steps=steps.among(rows))
        bank = Bank(
            q, responses, tuple(data["notes"]), wording, Sample.from_dict(data.get("sample", {}))
        )
        edges = data["hierarchy"]
        given = None if edges is None else Hierarchy.from_edges(attributes, edges)
        denied = [(before, after) for before, after in data.get("denied", ())]
        require_known(chain(*denied), dict.fromkeys(attributes))
        return cls(
            bank,
            given,
            data["families"],
            data["testlets"],
            decided,
            reviewed,
            asked,
            Votes.from_dict(data["panel"]) if data.get("panel") else None,
            denied,
            bool(data.get("partly_given")),
        )

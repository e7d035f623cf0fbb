"""New people's answers together with the user's own columns about them, such as class and name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from fca_q.models.people import free_name, scored_for
from fca_q.tables import Design, QMatrix, Reading, Source
from fca_q.tables.person_columns import read_sample
from fca_q.tables.values import Scored

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Roster:
    """`scored` serves a fit as responses. `own` has a text for each of its people, by column."""

    scored: Scored
    own: Mapping[str, Sequence[str]]
    notes: tuple[str, ...]
    groups: list[str] | None = None

    @classmethod
    def read(
        cls,
        q: QMatrix,
        responses: Source,
        people: Source | None,
        reading: Reading | None,
        named: Sequence[str | None] = (),
        groups: str | None = None,
    ) -> Self:
        """The `named` columns are about people, even if they look like scores."""
        reading = reading or Reading()
        scored = scored_for(
            q, responses, reading, Design(labels={name: name for name in (*named, groups) if name})
        )
        design = Design(people, labels={"groups": groups}, keep=True)
        sample, notes = read_sample(design, scored, responses, reading)
        return cls(scored, sample.own, notes, sample.labels["groups"].cells() if groups else None)

    def joined(self, table: pd.DataFrame, first: bool = False) -> pd.DataFrame:
        """A table of these people with their own columns, whose names give way to the table's."""
        table = table.copy()
        for at, (name, texts) in enumerate(self.own.items()):
            heading = free_name(name, [table.index.name, *table.columns])
            table.insert(at if first else table.shape[1], heading, list(texts))
        table.attrs["notes"] = [*table.attrs.get("notes", ()), *self.notes]
        return table

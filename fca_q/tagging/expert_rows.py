"""How likely each of the expert's rows is, and which are surely wrong."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import NamedTuple, Self

import numpy as np

from fca_q import thresholds
from fca_q.tables import names_in
from fca_q.tagging.diagnostic.rounds import Round
from fca_q.tagging.pooling.tags import similar_items, telling_sources
from fca_q.tagging.pooling.written import Written
from fca_q.tagging.results import DIAGNOSTIC_MODEL, ExpertRow, SuspectRow
from fca_q.tagging.tagger import Tagging

_WORTH_NAMING = 0.01


class Weighed(NamedTuple):
    """The `chance` of an expert's row, and the likeliest `other` row (0 for none) with its own."""

    chance: float
    other: int
    other_chance: float


@dataclass(frozen=True, eq=False)
class RowAudit:
    """The rows that some evidence speaks of, by column, and those that are surely wrong."""

    tagging: Tagging
    weighed: Mapping[int, Weighed]
    suspects: frozenset[int] = frozenset()
    written: Written | None = None

    @classmethod
    def of(cls, tagging: Tagging) -> Self:
        model, pooled = tagging.model, tagging.pooled
        if model and model.holds:
            suspects = frozenset(model.last.suspects).difference(narrower_steps(model.last))
            return cls(tagging, dict(_under_the_model(model.last, suspects)), suspects)
        if not (pooled and pooled.names and len(pooled.pool().known) > 1):
            return cls(tagging, {})
        found = Written.of(pooled)
        masks = [*found.pool.table.masks, 0]
        others = [masks[row] for row in found.other.tolist()]
        weighed = map(Weighed, found.chance.tolist(), others, found.other_chance.tolist())
        sure = (found.chance < thresholds.ERROR) & (found.other >= 0)
        by_column = dict(zip(found.columns.tolist(), weighed, strict=True))
        return cls(tagging, by_column, frozenset(found.columns[sure].tolist()), found)

    def suspect_rows(self) -> tuple[SuspectRow, ...]:
        """In the order of the Q-matrix."""
        bank = self.tagging.bank
        return tuple(
            SuspectRow(row.item, row.attributes, row.suggested, row.suggested_probability or 0)
            for item in bank.q.items
            if bank.column[item] in self.suspects
            for row in [self._row(bank.column[item])]
        )

    def expert_rows(self) -> tuple[ExpertRow, ...]:
        """In the order of the Q-matrix; none if no evidence speaks of any."""
        bank = self.tagging.bank
        return tuple(self._row(bank.column[item]) for item in bank.q.items if self.weighed)

    def _row(self, column: int) -> ExpertRow:
        bank, written = self.tagging.bank, self.written
        names, usual = bank.q.attributes, written.wrong if written else thresholds.WRONG_ROWS
        chance, other, other_chance = self.weighed.get(column) or Weighed(1 - usual, 0, 0)
        row = ExpertRow(bank.items[column], names_in(bank.rows[column], names), float(chance))
        if other_chance < _WORTH_NAMING and column not in self.suspects:
            return row
        row = replace(row, suggested=names_in(other, names), suggested_probability=other_chance)
        if self.tagging.model and (better := _fits_better(self.tagging.model.last, column)):
            row = replace(row, model_row=names_in(better[0], names), likelihood_ratio=better[1])
        if not (written and (pooled := self.tagging.pooled)):
            return replace(row, sources=(DIAGNOSTIC_MODEL,))
        favoured = written.pool.table.masks[written.pool.rows[column, 0]] == other
        return replace(
            row,
            sources=telling_sources(written.pool, column) if favoured else (),
            similar=similar_items(pooled.sources.resemblance(pooled.names), column, bank.items),
        )


def _under_the_model(last: Round, suspects: frozenset[int]) -> Iterator[tuple[int, Weighed]]:
    """An unlikely row that is no suspect has a fault that misfit alone could give: even odds."""
    weighing = last.weighing
    for column, row in last.expert.items():
        at = weighing.place[column]
        own = weighing.rows[at] == row
        chance, others = float(weighing.probability[at] @ own), weighing.probability[at] * ~own
        if not weighing.confidence[at]:
            continue
        if column not in suspects and chance < 1 - thresholds.SURE:
            chance, others = thresholds.WITHHELD, others * (1 - thresholds.WITHHELD)
        other = last.skills.widen(int(weighing.rows[at, others.argmax()]))
        yield column, Weighed(min(chance, 1), other, float(others.max()))


def _fits_better(last: Round, column: int) -> tuple[int, float] | None:
    """The row that the answers alone favour over the expert's, and twice what it gains."""
    if column not in last.expert:
        return None
    weighing, at = last.weighing, last.weighing.place[column]
    gains, own = weighing.scores.gain[at], weighing.rows[at] == last.expert[column]
    best = int((gains - weighing.scores.penalty[at]).max(axis=1).argmax())
    gain = float(gains[best].max() - gains[own].max(initial=-np.inf))
    row = last.skills.widen(int(weighing.rows[at, best]))
    return (row, 2 * gain) if 0 < gain < np.inf else None


def narrower_steps(last: Round) -> dict[int, int]:
    """The steps that need only part of their item's one row, where the steps need it all."""
    bank, found = last.skills.bank, dict[int, int]()
    for chain in bank.chains:
        if not bank.whole_item_rows.issuperset(chain):
            continue
        rows = {c: last.expert[c] for c in chain if c in last.expert}
        best = {c: last.weighing.best(c).row for c in rows if c in last.suspects}
        if best and reduce(or_, (rows | best).values()) == max(rows.values()):
            found |= best
    return found

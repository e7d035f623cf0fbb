"""The expert's rows that the evidence contradicts."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from operator import or_

import numpy as np

from fca_q import thresholds
from fca_q.tables import names_in
from fca_q.tagging.diagnostic.rounds import Round
from fca_q.tagging.pooling.pool import Pool
from fca_q.tagging.results import SuspectRow
from fca_q.tagging.tagger import Tagging


def suspect_rows(tagging: Tagging) -> list[SuspectRow]:
    """In the order of the Q-matrix."""
    bank, found = tagging.bank, corrections(tagging)
    columns = (bank.column[item] for item in bank.q.items)
    return [
        SuspectRow(
            bank.items[c],
            names_in(bank.rows[c], bank.q.attributes),
            names_in(found[c][0], bank.q.attributes),
            found[c][1],
        )
        for c in columns
        if c in found
    ]


def corrections(tagging: Tagging) -> dict[int, tuple[int, float]]:
    """For each column whose row is surely wrong: its best row, and that row's probability."""
    model, pooled = tagging.model, tagging.pooled
    if model and model.holds:
        return dict(_against_the_model(model.last))
    return dict(_against_the_pool(pooled.pool())) if pooled and pooled.names else {}


def row_chances(tagging: Tagging) -> dict[int, float]:
    """The probability of the expert's row, for each column that some evidence speaks of.

    Where the model does not hold, the expert's word for that row is not counted.
    """
    model, pooled = tagging.model, tagging.pooled
    if model and model.holds:
        rows = model.last.expert
        return dict(zip(rows, model.last.weighing.chance_of(rows).tolist(), strict=True))
    if not (pooled and pooled.names):
        return {}
    pool = pooled.pool()
    written = pool.rows[pool.measured] == pool.table.of_item[pool.measured, None]
    chances = (pool.probabilities[pool.measured] * written).sum(axis=1)
    return dict(zip(pool.measured.tolist(), chances.tolist(), strict=True))


def _against_the_model(last: Round) -> Iterator[tuple[int, tuple[int, float]]]:
    weighing, narrower = last.weighing, narrower_steps(last)
    for column in last.suspects:
        if column not in narrower:
            row = last.skills.widen(weighing.best(column).row)
            yield column, (row, float(weighing.confidence[weighing.place[column]]))


def _against_the_pool(pool: Pool) -> Iterator[tuple[int, tuple[int, float]]]:
    best = pool.probabilities[pool.measured, 0]
    for at in np.flatnonzero(~pool.came_back & (best >= thresholds.SURE)):
        column = int(pool.measured[at])
        yield column, (pool.table.masks[pool.rows[column, 0]], float(best[at]))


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

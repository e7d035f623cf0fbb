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
    bank, model, pooled = tagging.bank, tagging.model, tagging.pooled
    found: dict[int, tuple[int, float]] = {}
    if model and model.holds:
        found = dict(_against_the_model(model.last))
    elif pooled and pooled.names:
        found = dict(_against_the_pool(pooled.pool()))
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

"""Look for an attribute that the Q-matrix lacks, by giving the model one more."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from math import inf
from typing import Any

import numpy as np

from fca_q import progress, thresholds
from fca_q.latent.answers import Floats
from fca_q.models.forms import CONJUNCTIVE, FREE, Item
from fca_q.structure import Hierarchy
from fca_q.tagging.diagnostic.rounds import Round, Rounds


@dataclass(frozen=True)
class Unlisted:
    """The `columns` that need it, if it is sure to be real; and the items that it puts in doubt.

    `rows` has the listed attributes that each of the columns needs beside it, where that is known.
    """

    columns: list[int]
    doubtful: frozenset[int]
    rows: Mapping[int, int] = field(default_factory=dict)


def unlisted_attribute(rounds: Rounds, last: Round) -> Unlisted | None:
    """One that makes a model which holds, and which predicts the answers clearly better.

    Pairs of items show a forgotten attribute only faintly where it goes with the listed ones.
    """
    skills, shared = replace(last.skills, unlisted=True), last.residuals
    if skills.widest is None or not last.tags or len(shared.people) < thresholds.GROUP:
        return None
    loadings, excess = shared.leading_factor
    if excess <= 1 and last.weighing.evidences.mean() > thresholds.RESIDUALS_WOULD_SHOW:
        return None
    progress.report("Looking for a missing attribute")
    new, wider = 1 << len(last.skills), rounds.over(skills)
    order = Hierarchy(skills.free.attributes, (*last.order.reach, new))
    tried: list[Round] = []
    for loosely in (False, True):
        tried += [_settled(wider.scouts, last, order, side * loadings, loosely) for side in (1, -1)]
        found = wider.on_everybody(max(tried, key=lambda found: found.weighing.evidence), once=True)
        mended = found.residuals.leading_factor[1] <= (1 + excess) / 2
        # A sample has at most half of the people, so it shows only what is twice everybody's noise.
        if mended or excess <= (1 if rounds.scouts is rounds else 2):
            break
    weighing, (role, anchored) = found.weighing, _new_skill(found, new)
    columns = weighing.scores.columns
    once = ~np.isin(columns, [*skills.bank.stand_ins, *chain(*skills.bank.testlets)])
    gain = (weighing.evidences - last.weighing.evidences)[once].sum()
    needing = weighing.chance_of_needing(role, thresholds.SLIGHT_EFFECT) * weighing.signal
    members, everything = columns[needing > 0.5].tolist(), frozenset(columns.tolist())
    if (
        weighing.misfits
        or gain < thresholds.CLEAR_GAIN
        or (needing[once] > 0.5).sum() < thresholds.GROUP
    ):
        return None
    if gain < max(thresholds.UNLISTED_GAIN * once.sum(), thresholds.UNLISTED_LEAST):
        # Too faint to tell by itself, but it would also explain why rows are contradicted.
        return Unlisted([], everything) if len(last.suspects) > 1 and excess > 1 else None
    before = np.array([last.weighing.best(column).row for column in columns.tolist()])[:, None]
    kept = (weighing.probability * (weighing.rows & ~new == before)).sum(axis=1)
    kept[~last.weighing.signal] = 1 + needing[~last.weighing.signal]  # no row to doubt
    if role == new and _is_disturbance(found, new):
        return Unlisted([], frozenset(columns[kept < thresholds.SURE].tolist()))
    rows = {
        column: last.skills.widen(_without(weighing.best(column).row, role, new))
        for column in members
    }
    if not (anchored and mended):
        return Unlisted(members, everything, rows)
    return Unlisted(members, frozenset(columns[kept - needing < thresholds.SURE].tolist()), rows)


def _without(rows: Any, role: int, new: int) -> Any:
    """One row or many over the listed skills, if the skill `role` is the unlisted one."""
    return rows & ~(role | new) | role * (rows & new > 0) * (role != new)


def _is_disturbance(found: Round, new: int) -> bool:
    """Whether few people lack the new skill, and it touches items by degrees, as hurrying does."""
    holders = found.fit.observed @ (found.fit.model.states & new > 0)
    touched, needing = (found.weighing.chance_of_needing(new, least).sum() for least in (0, inf))
    return bool(holders > thresholds.FEW_LACK and needing < thresholds.ALL_OR_NOTHING * touched)


def _settled(
    wider: Rounds, last: Round, order: Hierarchy, loadings: Floats, loosely: bool
) -> Round:
    """From a fresh start, in which the items that load most need the new attribute too.

    The others do without it or, `loosely`, may take it up in any way.
    """
    new, loaded = 1 << len(last.skills), loadings > loadings.max() / (3 - loosely)
    evidence = {
        c: Item(c, item.row | new, CONJUNCTIVE if loaded[c] else FREE)
        if loaded[c] or loosely
        else Item(c, item.row)
        for c, item in last.tags.items()
    }
    return wider.settle(wider.weigh(evidence, order, wider.fit(evidence, order)), order)


def _new_skill(found: Round, new: int) -> tuple[int, bool]:
    """Which of the model's skills is the unlisted one, and whether the others are the expert's.

    A forgotten attribute can take over a listed skill, whose items then move to the new one.
    """
    blind = found.weighing.blind()
    best = np.array([blind.best(column).row for column in found.expert])
    written = np.array(list(found.expert.values()))
    agreeing = {
        role: int((_without(best, role, new) == written).sum())
        for role in (new, *(1 << k for k in range(new.bit_length() - 1)))
    }
    role = max(agreeing, key=agreeing.__getitem__)
    doubted = [c for c in found.suspects if found.weighing.best(c).row & ~new != found.expert[c]]
    return role, role == new and not doubted

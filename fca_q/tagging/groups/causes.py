"""What a group of items is likeliest to share: an attribute, a passage, or nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from fca_q import thresholds
from fca_q.models.residuals import lookalikes
from fca_q.structure.masks import joined
from fca_q.tagging.diagnostic.fitting import FittedModel
from fca_q.tagging.sources.gathering import WORDING, Sources

Cause = Literal["attribute", "passage", "copies", "faint", "unclear"]

_SAMPLE = 200  # members whose similarities are averaged


@dataclass(frozen=True)
class Group:
    """The likeliest `cause` of what its items share. Only an attribute is a fault of Q.

    An `unclear` group may be chance: it decides no verdict. The items of a group are `held`
    back unless it is likelier still to be chance.
    """

    columns: Sequence[int]
    cause: Cause
    held: bool = True


def with_cause(columns: Sequence[int], sources: Sources) -> Group:
    """A group that shares more than chance would give it."""
    bank, found = sources.bank, sources.similarities
    alike = lookalikes(bank.answers, columns, 2) if bank.answers.people else []
    copies = joined([*alike, *sources.near_copies, *bank.related, *bank.chains])
    label = {column: group[0] for group in copies for column in group}
    if len({label.get(column, column) for column in columns}) < thresholds.GROUP:
        return Group(columns, "copies")
    if WORDING in found and _within(sources, WORDING, columns) >= thresholds.SHARED_PASSAGE:
        return Group(columns, "passage")
    return Group(columns, "attribute")


def outside_the_model(model: FittedModel, sources: Sources) -> list[Group]:
    """An unlisted attribute counts as one only if pairs of its items show it too.

    Hurrying, or a difference between groups of people, looks like a faint one.
    """
    trusted = model.holds or (model.unlisted and model.unlisted.columns)
    groups = [with_cause(g, sources) if trusted else Group(g, "unclear") for g in model.unexplained]
    if model.unlisted and model.unlisted.columns:
        strong = any(set(g.columns) & set(model.unlisted.columns) for g in groups)
        groups.insert(
            0,
            with_cause(model.unlisted.columns, sources)
            if strong
            else Group(model.unlisted.columns, "faint"),
        )
    return merged(groups)


def merged(groups: Sequence[Group]) -> list[Group]:
    """Without those that overlap a clearer group, or an earlier one that is as clear."""
    kept: list[Group] = []
    taken: set[int] = set()
    for group in sorted(
        groups, key=lambda group: (get_args(Cause).index(group.cause), not group.held)
    ):
        if taken.isdisjoint(group.columns):
            kept.append(group)
            taken.update(group.columns)
    return kept


def _within(sources: Sources, name: str, columns: Sequence[int]) -> float:
    """The mean similarity among some items."""
    chosen = np.array(columns)[:: len(columns) // _SAMPLE + 1]
    table = sources.similarities[name].within(chosen[None])[0]
    return float((table.sum() - table.trace()) / (table.size - len(table)))

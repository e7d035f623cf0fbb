"""Groups of items that share something which the expert's attributes do not cover."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy.special import gammaln

from fca_q import thresholds
from fca_q.latent.answers import Floats, Integers
from fca_q.latent.similarity import Neighbours
from fca_q.models.residuals import lookalikes
from fca_q.structure.masks import joined
from fca_q.tagging.diagnostic.fitting import FittedModel
from fca_q.tagging.sources.gathering import WORDING, Sources

Cause = Literal["attribute", "passage", "copies", "faint", "unclear"]

_NEIGHBOURS = 24
_SAMPLE = 200  # members whose similarities are averaged


@dataclass(frozen=True)
class Group:
    """The likeliest `cause` of what its items share. Only an attribute is a fault of Q.

    An `unclear` group may be chance: its items are held back, and nothing is said of it.
    """

    columns: Sequence[int]
    cause: Cause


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
    for group in sorted(groups, key=lambda group: get_args(Cause).index(group.cause)):
        if taken.isdisjoint(group.columns):
            kept.append(group)
            taken.update(group.columns)
    return kept


def _within(sources: Sources, name: str, columns: Sequence[int]) -> float:
    """The mean similarity among some items."""
    chosen = np.array(columns)[:: len(columns) // _SAMPLE + 1]
    table = sources.similarities[name].within(chosen[None])[0]
    return float((table.sum() - table.trace()) / (table.size - len(table)))


def strangers(sources: Sources) -> list[Group]:
    """Groups of raw items that resemble only one another, the least likely by chance first.

    The expert's rows measure the error only for raw items that are like the expert's. Were they,
    raw and expert items would be mixed at random among each item's neighbours.
    """
    bank, names = sources.bank, list(sources.similarities)
    if not names or len(bank.raw) < thresholds.GROUP:
        return []
    similarity = sources.resemblance(names).similarity
    raw = np.append(sources.table.of_item < 0, False)
    present = np.flatnonzero(similarity.present)
    near = similarity.nearest(present, sources.labels(False), _NEIGHBOURS)
    chance, size = _closest_circles(near, raw, int(raw[present].sum()), len(present))
    seeds = np.flatnonzero(raw[:-1] & (chance < thresholds.STRANGERS_HELD))
    circles = (
        [seed, *(c for c in near.items[seed, : size[seed]].tolist() if raw[c])]
        for seed in seeds.tolist()
    )
    found = []
    for columns in sorted(
        joined(circles), key=lambda columns: (chance[columns].min(), -len(columns))
    ):
        columns = _members(columns, near, raw)
        if len(columns) < thresholds.GROUP:
            continue
        to_expert = sources.resemblance(names).neighbours.similarity[columns, 0].mean()
        within = near.similarity[columns, 0].mean()
        apart = within > thresholds.SHARED_CAUSE and to_expert < thresholds.APART * within
        clear = apart and chance[columns].min() < thresholds.STRANGERS_PROPOSED
        found.append(with_cause(columns, sources) if clear else Group(columns, "unclear"))
    return found


def _members(columns: list[int], near: Neighbours, raw: np.ndarray) -> list[int]:
    """The raw items that have most of their nearest neighbours in a group."""
    inside = np.isin(np.arange(len(raw)), columns)
    for _ in range(3):
        count = int(np.clip(inside.sum() - 1, 2, 5))
        inside = raw & np.append(2 * inside[near.items[:, :count]].sum(axis=1) > count, False)
    return np.flatnonzero(inside).tolist()


def _closest_circles(
    near: Neighbours, raw: np.ndarray, n_raw: int, n_items: int
) -> tuple[Floats, Integers]:
    """For each item, the least chance that the bank has so raw a circle of neighbours; its size."""
    width = min(near.items.shape[1], n_items - 1)
    size, count = np.arange(1, width + 1)[:, None], np.arange(width + 1)

    def ways(n: Integers | int, k: Integers) -> Floats:
        possible = (k >= 0) & (k <= n)
        return np.where(
            possible, gammaln(np.add(n, 1)) - gammaln(abs(k) + 1) - gammaln(abs(n - k) + 1), -np.inf
        )

    exact = np.exp(
        ways(max(n_raw - 1, 0), count)
        + ways(n_items - n_raw, size - count)
        - ways(n_items - 1, size)
    )
    tail = np.cumsum(exact[:, ::-1], axis=1)[:, ::-1] * np.maximum(n_raw / (size + 1), 1)
    found = np.cumsum(raw[near.items[:, :width]], axis=1)
    chances = np.where(found >= 0.8 * size.T, tail[np.arange(width), found], 1)
    chances[:, : thresholds.GROUP - 2] = 1
    return chances.min(axis=1), chances.argmin(axis=1) + 1

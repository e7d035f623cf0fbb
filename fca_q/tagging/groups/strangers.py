"""Groups of raw items that resemble only one another."""

from __future__ import annotations

import numpy as np
from scipy.special import gammaln

from fca_q import thresholds
from fca_q.latent.answers import Floats, Integers
from fca_q.latent.similarity import Neighbours
from fca_q.structure.masks import joined
from fca_q.tagging.groups.causes import Group, with_cause
from fca_q.tagging.sources.gathering import Sources

_NEIGHBOURS = 24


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

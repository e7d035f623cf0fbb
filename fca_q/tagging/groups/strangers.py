"""Groups of raw items that resemble only one another.

The expert's rows measure the error only for raw items that are like the expert's. Were they, raw
and expert items would be mixed at random among the items that are closest to any group.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy import sparse

from fca_q import thresholds
from fca_q.latent.answers import Floats, Integers
from fca_q.latent.similarity import Neighbours, Similarity
from fca_q.tagging.groups.causes import Group, with_cause
from fca_q.tagging.sources.gathering import AUDIENCE, Sources

_NEIGHBOURS = 24
_SEEDS = 30  # circles that are grown even though chance would explain them
_ROUNDS = 8
_RIDGE = 0.5
_PURE = 0.97  # the share of raw items among those closest to a real group
_FRINGE = 0.3  # of a usual member's closeness; an item with less is in no group, raw or not


def strangers(sources: Sources) -> list[Group]:
    """The least likely by chance first. An item whose row is empty counts as raw."""
    names, raw = list(sources.similarities), sources.table.of_item < 0
    if not names or raw.sum() < thresholds.GROUP:
        return []
    resemblance = sources.resemblance(names)
    similarity, nearest = resemblance.similarity, resemblance.neighbours.similarity[:, 0]
    usual = abs(nearest[sources.table.expert].mean()) + 1e-9
    scan = _Scan(similarity, sources.labels(False), raw & similarity.present)
    asked = [
        (evidence + _unfamiliar(nearest[grown].mean() / usual), grown)
        for evidence, grown in scan.groups()
    ]
    found, taken = [], np.zeros(len(raw), bool)
    for evidence, grown in sorted(asked, key=lambda each: -each[0]):
        columns = grown[~taken[grown]].tolist()
        if len(columns) >= max(thresholds.GROUP, len(grown) / 2):
            taken[columns] = True
            clear = evidence > thresholds.STRANGERS_SURE and _apart(sources, columns)
            unclear = Group(columns, "unclear", bool(evidence > thresholds.STRANGERS_HELD))
            found.append(with_cause(columns, sources) if clear else unclear)
    return found


def _unfamiliar(likeness: float) -> float:
    """More evidence or less, by how like the expert's items a group is, beside how those are."""
    return thresholds.UNFAMILIAR * float(np.clip((thresholds.APART - likeness) / 0.4, -1, 0.5))


def _apart(sources: Sources, columns: list[int]) -> bool:
    """Whether some items are close, and far from the expert's, by more than who was given them."""
    names = [name for name in sources.similarities if name != AUDIENCE]
    if not names:
        return False
    resemblance, labels = sources.resemblance(names), sources.labels(False)
    chosen = np.array(columns)[:: len(columns) // 200 + 1]
    table = resemblance.similarity.within(chosen[None])[0]
    within = (table * (labels[chosen, None] != labels[chosen])).max(axis=1).mean()
    to_expert = resemblance.neighbours.similarity[chosen, 0].mean()
    return bool(within > thresholds.SHARED_CAUSE and to_expert < thresholds.APART * within)


@dataclass(frozen=True, eq=False)
class _Scan:
    """A scan statistic (Kulldorff 1997), on groups grown from circles of raw neighbours."""

    similarity: Similarity
    labels: Integers
    raw: NDArray[np.bool_]

    def groups(self) -> Iterator[tuple[float, Integers]]:
        """Each with its log-likelihood ratio, less the log of the number of raw items."""
        n_raw, near = int(self.raw.sum()), self._near
        if n_raw < thresholds.GROUP or self._size <= n_raw:
            return
        chance, size = _closest_circles(near, np.append(self.raw, False), n_raw, self._size)
        seeds, covered, tried = np.flatnonzero(self.raw), np.zeros(len(self.raw), bool), 0
        for seed in seeds[np.argsort(chance[seeds], kind="stable")]:
            if tried >= _SEEDS and chance[seed] >= 1:
                return
            circle = np.append(seed, near.items[seed, : max(size[seed], thresholds.GROUP - 1)])
            circle = circle[(circle >= 0) & self.raw[circle]]
            if covered[circle].all():
                continue
            covered[circle], tried = True, tried + 1
            for lends in self._lending:
                evidence, members = self._grown(circle, lends)
                if (evidence := evidence - np.log(n_raw)) > thresholds.STRANGERS_ASKED:
                    covered[members] |= not self.similarity.small
                    yield evidence, members

    def _grown(self, members: Integers, lends: Floats | sparse.csr_array) -> tuple[float, Integers]:
        """In turn: rank all items by their closeness to the group, and cut where it is clearest."""
        n_raw, evidence = self.raw.sum(), -np.inf
        for _ in range(_ROUNDS):
            closeness = lends[members].sum(axis=0)
            close = np.flatnonzero(closeness > max(_FRINGE * np.median(closeness[members]), 0))
            ranked = close[np.argsort(-closeness[close], kind="stable")]
            inside, raw = np.arange(1, len(ranked) + 1), np.cumsum(self.raw[ranked])
            if not len(raw) or raw[-1] < thresholds.GROUP:
                return -np.inf, members
            ratio = raw * np.log(_PURE) + (inside - raw) * np.log1p(-_PURE)
            ratio += _mixed(n_raw - raw, self._size - inside) - _mixed(n_raw, self._size)
            cut = np.where(raw >= thresholds.GROUP, ratio, -np.inf).argmax()
            before, evidence = members, float(ratio[cut])
            members = np.sort(ranked[: cut + 1][self.raw[ranked[: cut + 1]]])
            if np.array_equal(before, members):
                break
        return evidence, members

    @cached_property
    def _size(self) -> int:
        return int(self.similarity.present.sum())

    @cached_property
    def _near(self) -> Neighbours:
        present = np.flatnonzero(self.similarity.present)
        return self.similarity.nearest(present, self.labels, _NEIGHBOURS)

    @cached_property
    def _lending(self) -> list[Floats | sparse.csr_array]:
        """(items, items): the weight of each line's item in predicting each of the others.

        Neighbours find a tight group. Ridge regression finds a broad one with topics inside it.
        """
        index, similarity = self._near
        weights = similarity.clip(0) ** 2
        weights /= weights.sum(axis=1, keepdims=True) + 1e-9
        cells = index.clip(0).ravel(), np.arange(len(index)).repeat(index.shape[1])
        found = [sparse.csr_array((weights.ravel(), cells), (len(index),) * 2)]
        if not self.similarity.small:
            return found
        every, present = np.arange(len(index)), self.similarity.present
        table = self.similarity.within(every[None])[0] + np.outer(present, present)
        inverse = np.linalg.inv(table + _RIDGE * np.eye(len(every)))
        ridge = -inverse / inverse.diagonal() * (self.labels[:, None] != self.labels)
        return [found[0].toarray(), ridge]


def _mixed(raw: Integers, items: Integers | int) -> Floats:
    """The log-likelihood of so many raw items among some, at their own share."""
    return (
        scipy.special.xlogy(raw, raw)
        + scipy.special.xlogy(items - raw, items - raw)
        - scipy.special.xlogy(items, items)
    )


def _closest_circles(
    near: Neighbours, raw: np.ndarray, n_raw: int, n_items: int
) -> tuple[Floats, Integers]:
    """For each item, the least chance that the bank has so raw a circle of neighbours; its size."""
    width = min(near.items.shape[1], n_items - 1)
    size, count = np.arange(1, width + 1)[:, None], np.arange(width + 1)

    def ways(n: Integers | int, k: Integers) -> Floats:
        possible = (k >= 0) & (k <= n)
        return np.where(
            possible,
            scipy.special.gammaln(np.add(n, 1))
            - scipy.special.gammaln(abs(k) + 1)
            - scipy.special.gammaln(abs(n - k) + 1),
            -np.inf,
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

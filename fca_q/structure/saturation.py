"""Has the lattice saturated? The chance that one more item adds a concept, from Q alone.

An item adds a concept unless its row is an intersection of other rows, so no lattice is built.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from fca_q.sentences import counted
from fca_q.structure.hierarchies import Hierarchy
from fca_q.structure.masks import is_intent, meeting_in, transpose
from fca_q.tables import QMatrix
from fca_q.thresholds import CONFIDENCE, FARTHEST_PROJECTION

Draw = tuple[int, ...]
"""The distinct rows of an item's steps, sorted."""

_PROBES = 2000  # items behind a sampled share, which is then good to about 0.01
_POINTS = 30  # of a curve
_SHAPE = 2  # of the gamma distribution of the unseen rows' rates; Chao's equal rates are infinity


def upper_bound(moves: float, trials: float) -> float:
    """The one-sided Clopper-Pearson bound on a chance; `moves` may be fractional.

    >>> round(upper_bound(0, 29), 3)
    0.098
    """
    from scipy.special import betaincinv

    return float(betaincinv(moves + 1, trials - moves, CONFIDENCE)) if moves < trials else 1.0


class Curve(NamedTuple):
    """After some `items`: the `chance` that the next adds a concept, and how many have `added`."""

    items: tuple[int, ...]
    chance: tuple[float, ...]
    added: tuple[float, ...]


class _Context:
    """Items in a line, each of which can be held against some of the others."""

    def __init__(self, draws: Sequence[Draw], width: int) -> None:
        self.draws, self.rows = draws, list(chain(*draws))
        self.columns = transpose(self.rows, width)
        self.starts = [0, *accumulate(map(len, draws))]
        self.everything = (1 << len(self.rows)) - 1

    def own(self, item: int) -> int:
        return (1 << len(self.draws[item])) - 1 << self.starts[item]

    def holds(self, rows: Sequence[int], chosen: int) -> bool:
        return all(is_intent(row, self.rows, self.columns, chosen) for row in rows)

    def adds(self, item: int, others: int | None = None) -> bool:
        """Whether an item adds a concept to the first so many `others`, or to all of them."""
        chosen = self.everything ^ self.own(item)
        if others is not None:
            chosen &= (1 << self.starts[others + (item < others)]) - 1
        return not self.holds(self.draws[item], chosen)

    def supports(self, item: int) -> int:
        """How many other items there are without any one of which it would add a concept."""
        draw, others = self.draws[item], self.everything ^ self.own(item)
        used = chain(*(meeting_in(row, self.rows, self.columns, others) or () for row in draw))
        owners = {bisect_left(self.starts, place + 1) - 1 for place in used}
        return sum(not self.holds(draw, others ^ self.own(other)) for other in owners)


@dataclass(frozen=True)
class Saturation:
    """Whether more items like the expert's would add concepts to the lattice.

    Of the `items`, `novel` each add a concept to the others, and their share is the `chance` that
    one more would (Good and Turing). `bound` is its upper confidence bound. About `more_items`
    would bring the bound down to `risk`; None if that is too far off to say. A `full` lattice has
    every row that an item could have, so it needs no more, whatever the estimate.
    """

    chance: float
    bound: float
    more_items: int | None
    risk: float
    items: int
    novel: int
    full: bool
    _decay: float = field(repr=False, compare=False)
    _draws: tuple[Draw, ...] = field(repr=False, compare=False)
    _width: int = field(repr=False, compare=False)

    @property
    def saturated(self) -> bool:
        return self.more_items == 0

    @cached_property
    def curve(self) -> Curve:
        """The accumulation curve, as a mean over seeded random orders of the items."""
        n, rng = self.items, np.random.default_rng(0)
        grid = np.r_[0, np.geomspace(1, n, _POINTS), np.linspace(0, n, _POINTS)]
        sizes = sorted({min(round(size), n - 1) for size in grid.tolist()})
        waits = []
        for _ in range(max(_PROBES // n, 1) if self.novel < n else 0):
            line = _Context([self._draws[at] for at in rng.permutation(n)], self._width)
            waits += [
                bisect_left(sizes, True, key=lambda size: not line.adds(item, size))
                for item in rng.permutation(n)[:_PROBES].tolist()
            ]
        # The share that never stops adding is known exactly, so only the rest is sampled.
        stopped = np.bincount(np.array(waits, int), minlength=len(sizes))[: len(sizes)].cumsum()
        left = 1 - stopped / max(stopped[-1], 1)
        chance = np.r_[self.chance + (1 - self.chance) * left, self.chance]
        return _curve([*sizes, n], chance.tolist(), 0)

    @property
    def projection(self) -> Curve | None:
        """The curve over the `more_items`, if there are any."""
        if not self.more_items:
            return None
        more = sorted({round(m) for m in np.linspace(0, self.more_items, _POINTS).tolist()})
        chances = [_projected(self.chance, self._decay, m / self.items) for m in more]
        return _curve([self.items + m for m in more], chances, self.curve.added[-1])

    def sentence(self) -> str:
        """The finding in plain words."""
        items = counted(self.items, "item")
        if self.full:
            return f"The lattice of {items} holds every possible row, so no item can add to it."
        about = f"about {_percent(self.chance)}, and " if self.novel else ""
        found = (
            f"Of {items}, {f'{self.novel:,}' if self.novel else 'none'} "
            f"{'each add' if self.novel > 1 else 'adds'} a concept to the rest, so the chance that "
            f"one more like them would is {about}at most {_percent(self.bound)}"
        )
        risk = _percent(self.risk)
        if self.more_items is None:
            return f"{found}: too far from the {risk} allowed to say how many more it would take."
        if self.more_items:
            more = counted(self.more_items, "more item")
            return f"{found}; about {more} would bring that down to the {risk} allowed."
        return f"{found}, which is within the {risk} allowed."

    def to_dict(self) -> dict[str, Any]:
        """The figures, without the curve."""
        return {name: value for name, value in vars(self).items() if name in _FIGURES}


_FIGURES = "chance", "bound", "more_items", "risk", "items", "novel", "full"


def saturation(q: QMatrix, risk: float, order: Hierarchy | None = None) -> Saturation:
    """From the rows, closed under `order`. The steps of one item count as one draw.

    Rows already obey the hierarchy that they imply, and the next item may break it, so only a
    hierarchy that is known on other grounds should be given.

    >>> found = saturation(QMatrix.from_rows("1234", "abc", [0b001, 0b011, 0b101, 0b101]), 0.1)
    >>> found.novel, found.chance
    (1, 0.25)
    """
    width, order = len(q.attributes), order or Hierarchy.independent(q.attributes)
    closed, steps = {row: order.close(row) for row in set(q.rows)}, defaultdict(set)
    for name, row in zip(q.items, q.rows, strict=True):
        steps[q.steps.item_of(name)].add(closed[row])
    draws = tuple(sorted(tuple(sorted(rows)) for rows in steps.values()))
    n, copies = len(draws), Counter(draws)
    # Two copies of a row stand for any number: no one item's removal loses it.
    line = _Context([draw for draw, count in copies.items() for _ in range(min(count, 2))], width)
    rare = [item for item, draw in enumerate(line.draws) if copies[draw] < 3]
    held = [item for item in rare if copies[line.draws[item]] > 1 or not line.adds(item)]
    novel = len(rare) - len(held)
    chance, bound = novel / max(n, 1), upper_bound(novel, n)
    # Every possible row is an intersection of those that lack one attribute and all built on it.
    widest = ((1 << width) - 1 ^ later for later in transpose(order.reach, width))
    full = line.holds([row for row in widest if row], line.everything)
    decay, more = 0.0, None
    if full or bound <= risk:
        more = 0
    elif n:
        probes = held[:: len(held) // _PROBES + 1]
        pairs = sum(map(line.supports, probes)) * len(held) / max(len(probes), 1)
        decay = (pairs + 2) / (novel + 1)  # Chao's 2 f2 / f1, with one more of each
        more = _more_items(chance, decay, n, risk)
    return Saturation(chance, bound, more, risk, n, novel, full, decay, draws, width)


def _projected(chance: float, decay: float, growth: float) -> float:
    """The chance once the items have grown by a share. It starts to fall at the rate `decay`."""
    return chance * (1 + decay * growth / _SHAPE) ** -_SHAPE


def _more_items(chance: float, decay: float, n: int, risk: float) -> int | None:
    def enough(more: int) -> bool:
        return upper_bound(_projected(chance, decay, more / n) * (n + more), n + more) <= risk

    reach = range(FARTHEST_PROJECTION * n + 1 if chance else 10**9)
    more = bisect_left(reach, True, key=enough)
    return more if more in reach else None


def _curve(items: Sequence[int], chance: Sequence[float], before: float) -> Curve:
    added, gaps = np.array(chance), np.diff(items)
    # The sum over whole numbers of items, with the chance straight between two points.
    gained = added[:-1] * (gaps + 1) / 2 + added[1:] * (gaps - 1) / 2
    return Curve(tuple(items), tuple(chance), tuple(np.r_[before, gained].cumsum().tolist()))


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else f"{100 * share:.1g}%"

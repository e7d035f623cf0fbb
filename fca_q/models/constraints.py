"""What the M-step must respect beyond each group's own counts: links and monotonicity."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
from _fca_q import shapes

from fca_q.latent.answers import Floats, Integers
from fca_q.models.forms import FREE, LINKS, Item
from fca_q.structure.masks import bits


def compress(patterns: Integers, row: int) -> Integers:
    """Masks over all attributes as masks over those of a row.

    >>> compress(np.array([0b000, 0b100, 0b101]), 0b101).tolist()
    [0, 2, 3]
    """
    packed = np.zeros_like(patterns)
    for at, k in enumerate(bits(row)):
        packed |= (patterns >> k & 1) << at
    return packed


@cache
def _covers(patterns: tuple[int, ...]) -> Integers:
    """The pairs of places whose sorted patterns differ by one attribute."""
    place = {pattern: at for at, pattern in enumerate(patterns)}
    pairs = []
    for upper, pattern in enumerate(patterns):
        lower = [place[less] for k in bits(pattern) if (less := pattern ^ 1 << k) in place]
        pairs += [(at, upper) for at in lower]
    return np.array(pairs, np.int64).reshape(-1, 2)


class Constraints:
    """Call it on pairs of expected (wrong, right) counts to put each item's best fit in place.

    `patterns` has each group's attributes, for the items that have a group per pattern.
    """

    def __init__(
        self, items: Sequence[Item], offsets: Integers, patterns: Integers, monotone: bool
    ) -> None:
        self._monotone, self._patterns = monotone, patterns.copy()
        additive, edges = [], [np.empty((0, 2), np.int64)]
        for item, first, last in zip(items, offsets.tolist(), offsets[1:].tolist(), strict=False):
            if item.fixed is not None:
                continue
            if item.form in LINKS:
                self._patterns[first:last] = compress(patterns[first:last], item.row)
                additive.append((first, last - first, item.row.bit_count(), LINKS.index(item.form)))
            elif monotone and item.form == FREE:
                edges.append(first + _covers(tuple(patterns[first:last].tolist())))
            elif monotone:
                edges.append(np.arange(first, last - 1)[:, None] + [0, 1])
        self._additive = np.array(additive, np.int64).reshape(-1, 4)
        self._starts, self._edges = np.cumsum([len(part) for part in edges]), np.concatenate(edges)

    def __bool__(self) -> bool:
        return bool(len(self._additive) or len(self._edges))

    def __call__(self, counts: Floats) -> None:
        if len(self._additive):
            shapes.make_additive(counts, self._patterns, self._additive, self._monotone)
        if len(self._edges):
            shapes.make_monotone(counts, self._starts, self._edges)

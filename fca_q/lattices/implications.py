"""The Duquenne-Guigues basis: the fewest implications from which all that hold follow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, overload

import numpy as np
from _fca_q.basis import canonical_basis
from _fca_q.closed_sets import distinct, transposed

from fca_q.lattices.bitsets import Sets, masks, rearranged
from fca_q.tables import names_in

_SHOWN = 20


class Implication(NamedTuple):
    """Every object with all of `premise` has all of `conclusion`, which leaves the premise out."""

    premise: tuple[str, ...]
    conclusion: tuple[str, ...]

    def __str__(self) -> str:
        return f"{', '.join(self.premise) or '(always)'} -> {', '.join(self.conclusion)}"


class Basis(Sequence[Implication]):
    """The basis of a context's rows, short premises first. OverflowError past `limit`."""

    def __init__(self, rows: Sets, attributes: tuple[str, ...], limit: int) -> None:
        rows, width = distinct(rows), len(attributes)
        rare_first = np.bitwise_count(transposed(rows, width)).sum(axis=1).argsort(kind="stable")
        found = canonical_basis(rearranged(rows, rare_first.tolist()), width, limit)
        restore = rare_first.argsort().tolist()
        premises, closures = rearranged(found[:, 0], restore), rearranged(found[:, 1], restore)
        order = np.lexsort((*premises.T, np.bitwise_count(premises).sum(axis=1)))
        self._pairs = np.stack([premises, closures & ~premises], axis=1)[order]
        self._attributes = attributes

    def masks(self) -> list[tuple[int, int]]:
        """Each premise and conclusion as bit masks, in which bit k stands for attribute k."""
        return list(zip(masks(self._pairs[:, 0]), masks(self._pairs[:, 1]), strict=True))

    def __len__(self) -> int:
        return len(self._pairs)

    @overload
    def __getitem__(self, index: int) -> Implication: ...
    @overload
    def __getitem__(self, index: slice) -> list[Implication]: ...
    def __getitem__(self, index: int | slice) -> Implication | list[Implication]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        return Implication(
            *(names_in(mask, self._attributes) for mask in masks(self._pairs[index]))
        )

    def __repr__(self) -> str:
        return preview(self, "implication")


def preview(rules: Sequence[object], noun: str) -> str:
    """How many rules there are, and the first few."""
    lines = [f"<{len(rules):,} {noun}{'s' * (len(rules) != 1)}>", *map(str, rules[:_SHOWN])]
    return "\n".join(lines + ["..."] * (len(rules) > _SHOWN))

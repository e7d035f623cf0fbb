"""Iceberg lattices: the concepts with the most objects (Stumme and others, 2002)."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fca_q.arguments import require_share
from fca_q.lattices.concepts import Concept
from fca_q.lattices.measures import Counts, shares
from fca_q.tables import FilePath

if TYPE_CHECKING:
    from fca_q.lattices.lattice import Lattice
    from fca_q.render.diagram import Diagram

MAX_NODES = 80  # the most concepts in a readable diagram


def largest_first(sizes: Counts) -> list[int]:
    """Positions by falling size. Any first few concepts hold all that lie above them."""
    return np.argsort(-sizes, kind="stable").tolist()


def largest_concepts(lattice: Lattice, most: int) -> list[Concept]:
    """The `most` concepts with the most objects, largest first."""
    return [lattice[index] for index in largest_first(lattice.extent_sizes())[:most]]


class Iceberg:
    """The concepts that hold at least `min_support` of the objects, largest first.

    They keep their numbers in the lattice. A later `add` does not change an iceberg.
    """

    def __init__(self, lattice: Lattice, min_support: float) -> None:
        require_share("min_support", min_support)
        sizes = lattice.extent_sizes()
        support = shares(sizes, len(lattice.objects))
        self._lattice = lattice.copy()
        self._kept = support >= min_support
        self._numbers = largest_first(sizes)[: int(self._kept.sum())]
        self.min_support = min_support
        self.support = support[self._numbers]

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Concept]:
        return map(self._lattice.__getitem__, self._numbers)

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        """The cover edges, as (upper, lower) concept numbers."""
        pairs = self._lattice.edges.to_numpy()
        return list(zip(*pairs[self._kept[pairs[:, 1]]].T.tolist(), strict=True))

    def draw(self, path: FilePath | None = None, **options: Any) -> Diagram:
        """The Hasse diagram of these concepts, or of the largest `max_nodes` of them."""
        most = min(len(self), options.pop("max_nodes", MAX_NODES))
        return self._lattice.draw(path, view="iceberg", max_nodes=most, **options)

    def __repr__(self) -> str:
        return (
            f"<Iceberg: {len(self):,} of {len(self._lattice):,} concepts, "
            f"support {float(self.min_support):g} or more>"
        )

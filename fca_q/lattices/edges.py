"""The cover edges of a lattice."""

from collections.abc import Callable, Iterator, Set
from numbers import Integral

import numpy as np
from _fca_q.godin import ConceptStore
from numpy.typing import NDArray

_EDGES_AT_ONCE = 1 << 16


class Edges(Set[tuple[int, int]]):
    """The (upper, lower) pairs of concept numbers; the upper concept has the larger extent.

    Like a dict's keys, this is a view that follows the lattice. `set(edges)` keeps a copy.
    """

    def __init__(self, linked: Callable[[], ConceptStore]) -> None:
        self._linked = linked  # asked each time, since `remove` replaces the store

    @property
    def _store(self) -> ConceptStore:
        return self._linked()

    def to_numpy(self) -> NDArray[np.int32]:
        """(edges, 2), in the order of the lower concept."""
        return self._store.edges()

    def __len__(self) -> int:
        return self._store.edge_count()

    def __iter__(self) -> Iterator[tuple[int, int]]:
        pairs = self.to_numpy()
        for at in range(0, len(pairs), _EDGES_AT_ONCE):
            yield from zip(*pairs[at : at + _EDGES_AT_ONCE].T.tolist(), strict=True)

    def __contains__(self, edge: object) -> bool:
        match edge:
            case (upper, Integral() as lower) if 0 <= int(lower) < len(self._store):
                return upper in self._store.uppers(int(lower))
        return False

    def __repr__(self) -> str:
        return f"<{len(self):,} cover edges>"

    _from_iterable = frozenset  # what the set operators return

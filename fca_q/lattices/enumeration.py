"""The route for a whole context: list the concepts now, and their covers when asked."""

import numpy as np
from _fca_q.closed_sets import closed_sets, derived, distinct, transposed
from _fca_q.covers import CoverSearch
from numpy.typing import NDArray

from fca_q.lattices.bitsets import Sets
from fca_q.threads import in_parallel

_CONCEPTS_PER_TASK = 4096


class Enumeration:
    """The concepts of `rows`, which have `width` attributes. OverflowError past `limit`.

    Repeated rows are dropped, and the search runs over sets of whichever side is then shorter.
    """

    def __init__(self, rows: Sets, width: int, limit: int) -> None:
        self._object_rows = self._rows = distinct(rows)
        self._attribute_count = self._width = width
        self._by_extent = len(self._rows) < width
        if self._by_extent:
            self._rows, self._width = distinct(transposed(self._rows, width)), len(self._rows)
        self._closed = closed_sets(self._rows, self._width, limit)

    def intents(self) -> Sets:
        """(concepts, words)."""
        if self._by_extent:
            return derived(self._closed, self._object_rows, self._attribute_count)
        return self._closed

    def covers(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The upper and the lower concept of every cover edge."""
        columns = transposed(self._rows, self._width)
        search = CoverSearch(self._rows, columns, self._closed)
        starts = range(0, len(self._closed), _CONCEPTS_PER_TASK)
        parts = in_parallel(lambda start: search.pairs(start, start + _CONCEPTS_PER_TASK), starts)
        smaller, larger = np.concatenate(parts).T
        return (larger, smaller) if self._by_extent else (smaller, larger)

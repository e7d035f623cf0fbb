"""Derivation, neighbours and irreducibles, from the context alone: no cover edges are needed.

Each function takes one side's sets, so objects and attributes may swap roles.
"""

from collections.abc import Iterable

import numpy as np
from _fca_q.closed_sets import derived, distinct, transposed
from numpy.typing import NDArray

from fca_q.lattices.bitsets import Sets, packed

_WORDS_AT_ONCE = 1 << 20


def one_set(members: Iterable[int], width: int) -> Sets:
    """(1, words): the set of these bits."""
    entries = np.zeros((1, width), np.uint8)
    entries[0, list(members)] = 1
    return packed(entries)


def largest_parts(closed: Sets, rows: Sets) -> Sets:
    """The largest closed sets strictly inside `closed`, which is (1, words).

    >>> largest_parts(np.array([[7]], np.uint64), np.array([[1], [3], [4]], np.uint64)).tolist()
    [[3], [4]]
    """
    parts = distinct(rows & closed)
    parts = parts[(parts != closed).any(axis=1)]
    largest = [parts[:0]]
    while len(parts):
        sizes = np.bitwise_count(parts).sum(axis=1)
        level, parts = parts[sizes == sizes.max()], parts[sizes < sizes.max()]
        largest.append(level)
        holders = transposed(level, 64 * level.shape[1])
        inside = np.empty(len(parts), bool)
        for some in _batches(len(parts), holders.shape[1]):
            inside[some] = derived(parts[some], holders, len(level)).any(axis=1)
        parts = parts[~inside]
    return np.concatenate(largest)


def first_of_each(rows: Sets) -> NDArray[np.intp]:
    """The positions of the rows that repeat no earlier one, in order."""
    whole = np.ascontiguousarray(rows).view(f"V{8 * rows.shape[1]}").ravel()
    return np.sort(np.unique(whole, return_index=True)[1])


def irreducible(rows: Sets, width: int) -> NDArray[np.intp]:
    """The positions of the rows that are no intersection of larger ones; of equals, the first.

    >>> irreducible(np.array([[3], [6], [2], [3], [7]], np.uint64), 3).tolist()
    [0, 1]
    """
    firsts = first_of_each(rows)
    rows = rows[firsts]
    columns = transposed(rows, width)
    kept = np.empty(len(rows), bool)
    for batch in _batches(len(rows), columns.shape[1]):
        some = rows[batch]
        larger = derived(some, columns, len(rows))
        own = np.arange(batch.start, batch.stop, dtype=np.uint64)
        larger[np.arange(len(some)), own >> 6] ^= np.uint64(1) << (own & 63)
        kept[batch] = (derived(larger, rows, width) != some).any(axis=1)
    return firsts[kept]


def _batches(count: int, words: int) -> list[slice]:
    step = max(_WORDS_AT_ONCE // words, 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]

"""Sets as the kernels take them: a row of 64-bit words each, with at least one word."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Sets = NDArray[np.uint64]

_CELLS_AT_ONCE = 1 << 24


def packed(entries: NDArray[np.uint8]) -> Sets:
    """Pack a (sets, bits) 0/1 table.

    >>> masks(packed(np.array([[1, 0, 1], [0, 1, 0]], np.uint8)))
    [5, 2]
    """
    count, width = entries.shape
    octets = np.zeros((count, 8 * max(-(-width // 64), 1)), np.uint8)
    octets[:, : -(-width // 8)] = np.packbits(entries, axis=1, bitorder="little")
    return octets.view("<u8").astype(np.uint64, copy=False)


def unpacked(sets: Sets, width: int) -> NDArray[np.uint8]:
    """The (sets, width) 0/1 table; bits past the sets' own are 0."""
    octets = np.ascontiguousarray(sets, "<u8").view(np.uint8)
    return np.unpackbits(octets, axis=1, count=width, bitorder="little")


def masks(sets: Sets) -> list[int]:
    """Each set as a Python integer."""
    if sets.shape[1] == 1:
        return sets[:, 0].tolist()
    octets, size = sets.astype("<u8", copy=False).tobytes(), 8 * sets.shape[1]
    return [int.from_bytes(octets[at : at + size], "little") for at in range(0, len(octets), size)]


def rearranged(sets: Sets, sources: Sequence[int]) -> Sets:
    """Sets whose bit k is the old bit `sources[k]`, or 0 where that is -1.

    >>> masks(rearranged(np.array([[0b011]], np.uint64), [2, -1, 0, 1]))
    [12]
    """
    bits = 64 * sets.shape[1] + 1  # the extra bit is the zero that -1 picks
    step = max(_CELLS_AT_ONCE // max(bits, len(sources)), 1)
    picks = np.array(sources, np.intp)
    parts = []
    for at in range(0, max(len(sets), 1), step):
        parts.append(packed(unpacked(sets[at : at + step], bits).take(picks, axis=1)))
    return np.concatenate(parts)

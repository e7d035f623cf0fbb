"""Sets as bit masks, and bipartite matching on them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np


def bits(mask: int) -> Iterator[int]:
    """The positions of the set bits, lowest first.

    >>> list(bits(0b1010))
    [1, 3]
    """
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def union(masks: Sequence[int], chosen: int) -> int:
    """The union of the masks at the positions set in `chosen`."""
    result = 0
    while chosen:
        position = chosen.bit_length() - 1
        result |= masks[position]
        chosen ^= 1 << position
    return result


def transpose(rows: Iterable[int], width: int) -> list[int]:
    """For each of `width` columns, the mask of the rows that hold it.

    >>> transpose([0b01, 0b11], 2)
    [3, 2]
    """
    size = width // 8 + 1
    packed = np.frombuffer(b"".join([row.to_bytes(size, "little") for row in rows]), np.uint8)
    table = np.unpackbits(packed.reshape(-1, size), axis=1, count=width, bitorder="little")
    columns = np.packbits(table.T, axis=1, bitorder="little")
    return [int.from_bytes(column.tobytes(), "little") for column in columns]


def augment(start: int, options: Sequence[int], holder: dict[int, int], allowed: int) -> bool:
    """Give claimant `start` a place, moving others along a shortest path if need be.

    `options[claimant]` masks the places that suit a claimant, and `holder` maps each taken place
    to its claimant. Only places in `allowed` are used, the lowest free one first. Returns False,
    with `holder` unchanged, where there is no way.
    """
    queue = [(start, -1)]
    reached_from: dict[int, tuple[int, int]] = {}
    for claimant, vacated in queue:
        for place in bits(options[claimant] & allowed):
            reached_from[place] = claimant, vacated
            if place not in holder:
                while place >= 0:
                    holder[place], place = reached_from[place]
                return True
            queue.append((holder[place], place))
        allowed &= ~options[claimant]
    return False


def matching(options: Sequence[int]) -> dict[int, int] | None:
    """A place of its own for every claimant, as {place: claimant}, or None if there is none.

    >>> matching([0b11, 0b01])
    {0: 1, 1: 0}
    """
    holder: dict[int, int] = {}
    placed = all(augment(claimant, options, holder, -1) for claimant in range(len(options)))
    return holder if placed else None

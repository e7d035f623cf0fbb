"""Sets as bit masks, and bipartite matching on them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fca_q.tables.values import entries_of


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
    columns = np.packbits(entries_of(rows, width).T, axis=1, bitorder="little")
    return [int.from_bytes(column.tobytes(), "little") for column in columns]


def is_intent(row: int, rows: Sequence[int], columns: Sequence[int], chosen: int) -> bool:
    """Whether `row` is what some of the `chosen` rows have in common; `columns` is their transpose.

    No rows at all have every column in common.

    >>> rows = [0b011, 0b101]
    >>> [is_intent(0b001, rows, transpose(rows, 3), chosen) for chosen in (0b11, 0b01)]
    [True, False]
    """
    return meeting_in(row, rows, columns, chosen) is not None


def meeting_in(
    row: int, rows: Sequence[int], columns: Sequence[int], chosen: int
) -> list[int] | None:
    """The positions of a few `chosen` rows whose intersection is `row`, or None if none have it."""
    for k in bits(row):
        chosen &= columns[k]
    extra, found = (1 << len(columns)) - 1 & ~row, []
    while extra:
        lacking = chosen ^ chosen & columns[extra.bit_length() - 1]
        if not lacking:
            return None
        found.append(lacking.bit_length() - 1)
        extra &= rows[found[-1]]
    return found


def most_held(masks: Iterable[int], among: int) -> int:
    """The positions of `among` that the most masks hold.

    >>> most_held([0b0111, 0b1110, 0b0100], 0b1011)
    2
    """
    held = [among]  # held[n]: by at least n of the masks so far
    for mask in masks:
        if further := held[-1] & mask:
            held.append(further)
        for n in range(len(held) - 1 - bool(further), 0, -1):
            held[n] |= held[n - 1] & mask
    return held[-1]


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
    taken = 0
    for claimant, places in enumerate(options):
        if free := places & ~taken:
            holder[next(bits(free))] = claimant
        elif not augment(claimant, options, holder, -1):
            return None
        taken |= 1 << next(reversed(holder))
    return holder


def joined(groups: Iterable[Sequence[int]]) -> list[list[int]]:
    """Merge the groups that overlap.

    >>> joined([[1, 2], [5], [3, 2]])
    [[1, 2, 3], [5]]
    """
    home: dict[int, set[int]] = {}
    for group in groups:
        parts = {id(part): part for member in group for part in [home.get(member) or {member}]}
        merged = max(parts.values(), key=len, default=set())
        for part in parts.values():
            if part is not merged:
                merged |= part
                home.update(dict.fromkeys(part, merged))
        home.update(dict.fromkeys(group, merged))
    return sorted(sorted(part) for part in {id(part): part for part in home.values()}.values())

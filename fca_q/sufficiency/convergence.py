"""The chance that one more item would move the lattice."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import prod
from typing import NamedTuple

from fca_q.lattices import Lattice
from fca_q.structure.masks import is_intent, transpose
from fca_q.structure.saturation import upper_bound
from fca_q.tables import QMatrix

Distance = Callable[[Lattice, Lattice], float]


class Trial(NamedTuple):
    """A raw item: its accepted `row` or None, and the chances of the `rows` that it may have.

    What the chances leave short of 1 belongs to an unknown row, which counts as a move.
    """

    row: int | None
    rows: Mapping[int, float]


@dataclass(frozen=True)
class Novelty:
    """Of `trials` independently written raw items, about `moves` would move the lattice.

    `doubtful` of those moves are put down to items that are not tagged.
    """

    moves: float
    doubtful: float
    trials: int

    @property
    def bound(self) -> float:
        return upper_bound(self.moves, self.trials)

    def more_items(self, risk: float) -> int:
        """How many more items would bring the bound down to `risk`, if none moved the lattice."""
        return bisect_left(
            range(10**9), True, key=lambda more: upper_bound(self.moves, self.trials + more) <= risk
        )


def lattice_of(
    rows: Sequence[int], attributes: Sequence[str], items: Iterable[str] | None = None
) -> Lattice:
    names = map(str, range(len(rows))) if items is None else items
    return Lattice(QMatrix.from_rows(names, attributes, rows))


def novelty(
    expert: Sequence[int],
    families: Sequence[Sequence[Trial]],
    attributes: Sequence[str],
    distance: Distance,
    tolerance: float,
) -> Novelty:
    """Count the families of raw items that move the lattice by more than `tolerance`.

    A family of accepted items does so if its removal would. Otherwise items count for the
    probability that their row would. An empty family is no trial.

    >>> raw = [[Trial(0b01, {0b01: 1})], [Trial(0b11, {0b11: 1})], [Trial(None, {0b01: 0.75})]]
    >>> novelty([0b001, 0b010], raw, "abc", Lattice.distance, 0)
    Novelty(moves=1.25, doubtful=0.25, trials=3)
    """
    trials = [family for family in families if family]
    added = [tuple(sorted(t.row for t in family if t.row is not None)) for family in trials]
    copies = Counter([*expert, *(row for own in added for row in own)])
    distinct = list(copies)
    place = {row: at for at, row in enumerate(distinct)}
    columns, everything = transpose(distinct, len(attributes)), (1 << len(distinct)) - 1
    jaccard = distance is Lattice.distance

    def lattice(rows: Counter[int]) -> Lattice:
        """Only a distance of the user's can tell how many copies a row has."""
        return lattice_of(list(rows if jaccard else rows.elements()), attributes)

    whole = cache(lambda: lattice(copies))

    def moves_it(changed: Iterable[int], others: int, rows: Callable[[], Counter[int]]) -> bool:
        """Whether the lattice of `rows` is far from the whole; both have the `others`."""
        if jaccard and all(is_intent(row, distinct, columns, others) for row in changed):
            return False
        return (jaccard and not tolerance) or distance(whole(), lattice(rows())) > tolerance

    @cache
    def moved_by(row: int) -> bool:
        return moves_it([row], everything, lambda: copies + Counter([row]))

    @cache
    def moved_without(own: tuple[int, ...]) -> bool:
        gone = [row for row, n in Counter(own).items() if n == copies[row]]
        others = everything ^ sum(1 << place[row] for row in gone)
        return moves_it(gone, others, lambda: copies - Counter(own))

    moves = doubtful = 0.0
    for family, own in zip(trials, added, strict=True):
        if own and moved_without(own):
            moves += 1
            continue
        doubtful += 1 - prod(
            sum(chance for row, chance in trial.rows.items() if not moved_by(row))
            for trial in family
        )
    return Novelty(moves + doubtful, doubtful, len(trials))

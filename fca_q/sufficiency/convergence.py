"""The chance that one more item would move the lattice."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from math import prod
from operator import and_

from fca_q.lattices import Lattice
from fca_q.sufficiency.tags import Tag
from fca_q.tables import QMatrix

Distance = Callable[[Lattice, Lattice], float]

CONFIDENCE = 0.95


def upper_bound(moves: float, trials: float) -> float:
    """The one-sided Clopper-Pearson bound on a chance; `moves` may be fractional.

    >>> round(upper_bound(0, 29), 3)
    0.098
    """
    from scipy.special import betaincinv

    return float(betaincinv(moves + 1, trials - moves, CONFIDENCE)) if moves < trials else 1.0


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
    families: Sequence[Sequence[Tag]],
    attributes: Sequence[str],
    distance: Distance,
    tolerance: float,
) -> Novelty:
    """Count the families of raw items that move the lattice by more than `tolerance`.

    A family of accepted items does so if its removal would. Other items count for the
    probability that their row would; rejected ones are no trials.
    """
    trials = [[tag for tag in family if tag.report.status != "rejected"] for family in families]
    trials = [family for family in trials if family]
    added = [[tag.row for tag in family if tag.report.status == "accepted"] for family in trials]
    rows = [*expert, *(row for family in added for row in family)]
    everything = (1 << len(attributes)) - 1
    whole = lattice_of(rows, attributes)
    jaccard = distance is Lattice.distance

    def is_intent(row: int, among: Iterable[int]) -> bool:
        return reduce(and_, (other for other in among if other & row == row), everything) == row

    def moves_it(changed: Iterable[int], without: Sequence[int], other: Sequence[int]) -> bool:
        """Whether the lattice of `other` is far from the whole, which it differs from by rows."""
        if jaccard and all(row in without or is_intent(row, without) for row in changed):
            return False
        return (jaccard and not tolerance) or distance(
            whole, lattice_of(other, attributes)
        ) > tolerance

    @cache
    def moved_by(row: int) -> bool:
        return moves_it([row], rows, [*rows, row])

    moves = doubtful = 0.0
    first = len(expert)
    for family, own in zip(trials, added, strict=True):
        rest = rows[:first] + rows[first + len(own) :]
        first += len(own)
        if own and moves_it(own, rest, rest):
            moves += 1
            continue
        doubtful += 1 - prod(
            sum(chance for row, chance in tag.rows.items() if not moved_by(row))
            for tag in family
            if tag.report.status != "accepted"
        )
    return Novelty(moves + doubtful, doubtful, len(trials))

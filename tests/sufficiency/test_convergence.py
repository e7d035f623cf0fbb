"""`novelty` against lattices that are built afresh for every item."""

from math import prod

import numpy as np
import pytest
from lattice_reference import intents

from fca_q.lattices import Lattice
from fca_q.sufficiency.convergence import Trial, lattice_of, novelty

NAMES = "abcd"


def jaccard(first, second):
    first, second = intents(first, len(NAMES)), intents(second, len(NAMES))
    return len(first ^ second) / len(first | second)


def by_extents(first, second):
    return abs(int(first.extent_sizes().sum()) - int(second.extent_sizes().sum()))


def naive_by_extents(first, second):
    return by_extents(lattice_of(first, NAMES), lattice_of(second, NAMES))


def naive_moves(expert, families, distance, tolerance):
    def rows_of(chosen):
        return [*expert, *(t.row for family in chosen for t in family if t.row is not None)]

    def stays(trial):
        return sum(p for row, p in trial.rows.items() if distance(rows, [*rows, row]) <= tolerance)

    rows, moves = rows_of(families), 0
    for at, family in enumerate(families):
        moved = distance(rows, rows_of(families[:at] + families[at + 1 :])) > tolerance
        moves += moved or 1 - prod(stays(trial) for trial in family)
    return moves


@pytest.mark.parametrize(
    ("distance", "naive", "tolerance"),
    [
        (Lattice.distance, jaccard, 0),
        (Lattice.distance, jaccard, 0.15),
        (by_extents, naive_by_extents, 4),
    ],
)
def test_the_moves_are_those_of_rebuilt_lattices(distance, naive, tolerance):
    rng = np.random.default_rng(0)

    def rows(count):
        return rng.integers(1 << len(NAMES), size=count).tolist()

    def trial():
        best, *rivals = rows(3)
        if rng.random() < 0.7:
            return Trial(best, dict.fromkeys(rivals, 0.02) | {best: 0.95})
        return Trial(None, dict.fromkeys([best, *rivals], 0.3))

    for _ in range(60):
        expert = rows(rng.integers(5))
        families = [[trial() for _ in range(size)] for size in rng.integers(4, size=8)]
        found = novelty(expert, families, NAMES, distance, tolerance)
        assert found.trials == sum(map(bool, families))
        assert found.moves == pytest.approx(naive_moves(expert, families, naive, tolerance))

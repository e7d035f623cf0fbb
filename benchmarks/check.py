"""Time `fca_q.check` beside a reference implementation on simulated wide banks.

    python benchmarks/check.py REFERENCE.py [--banks 3]

REFERENCE.py defines `check(q, responses)`. It takes two DataFrames and returns an object whose
`to_dict()` lists `raw_items` as fca-q does. Exits 1 if the target is missed.
"""

import argparse
import runpy
import sys
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from timing import best_time

import fca_q

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from banks import Simulated, simulate

ATTRIBUTES = list("abcdefg")
TARGET = 30


def wide_bank(seed: int) -> Simulated:
    """21 expert items, 14 of them on one attribute; 40 raw items; 1,000 people."""
    rng = np.random.default_rng(seed)
    rows = [
        "".join(sorted(rng.choice(ATTRIBUTES, size, replace=False)))
        for size in rng.integers(1, 4, 47)
    ]
    return simulate(ATTRIBUTES * 2 + rows[:7], rows[7:], people=1000, seed=seed)


def right_and_wrong(result: Any, bank: Simulated) -> str:
    accepted = [raw for raw in result.to_dict()["raw_items"] if raw["status"] == "accepted"]
    right = sum(set(raw["attributes"]) == set(bank.rows[raw["item"]]) for raw in accepted)
    return f"{right} / {len(accepted) - right}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reference", help="a Python file that defines check(q, responses)")
    parser.add_argument("--banks", type=int, default=3, help="how many banks to simulate")
    arguments = parser.parse_args()
    reference = runpy.run_path(arguments.reference)["check"]
    print("| seed | fca-q, ms | reference, ms | speed ratio | right / wrong tags | reference's |")
    print("|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for seed in range(arguments.banks):
        bank = wide_bank(seed)
        ours, result = best_time(partial(fca_q.check, bank.q, bank.responses), seconds=2)
        theirs, other = best_time(partial(reference, bank.q, bank.responses), seconds=2)
        ratios.append(theirs / ours)
        print(
            f"| {seed} | {1000 * ours:,.0f} | {1000 * theirs:,.0f} | {ratios[-1]:.1f} "
            f"| {right_and_wrong(result, bank)} | {right_and_wrong(other, bank)} |",
            flush=True,
        )
    print(f"\nMedian speed ratio: {median(ratios):.1f} (target {TARGET}).")
    return int(median(ratios) < TARGET)


if __name__ == "__main__":
    sys.exit(main())

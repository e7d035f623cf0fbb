"""Time `fca_q.check` on simulated wide banks, and count its right and wrong tags.

python benchmarks/check.py [--banks 3]
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from timing import best_time, print_head, print_row

import fca_q

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from banks import Simulated, simulate

ATTRIBUTES = list("abcdefg")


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--banks", type=int, default=3, help="how many banks to simulate")
    banks = parser.parse_args().banks
    print_head("seed", "ms", "right / wrong tags")
    for seed in range(banks):
        bank = wide_bank(seed)
        seconds, result = best_time(partial(fca_q.check, bank.q, bank.responses), seconds=2)
        print_row(seed, f"{1000 * seconds:,.0f}", right_and_wrong(result, bank))


if __name__ == "__main__":
    main()

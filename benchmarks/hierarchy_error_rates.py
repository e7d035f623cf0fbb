"""How often test_hierarchy rejects a true and a false chain, on simulated banks.

Run from the repository root: PYTHONPATH=tests python benchmarks/hierarchy_error_rates.py [BANKS]
"""

import sys

import numpy as np
from banks import simulate

import fca_q

ROWS = "a b c a b c a b c ab ac bc abc"
# Of 500 people, how many are drawn without b -> c; 14.7% of those hold c without b.
TRUTHS = {"true chain": 0, "1.5% against": 50, "14.7% against": 500}


def rejections(model: str, free: int, seed: int) -> list[bool]:
    bank, other = (
        simulate(ROWS, people=500, edges=edges, mastery=0.7, seed=seed)
        for edges in (["ab", "bc"], ["ab", "ac"])
    )
    bank.responses.iloc[:free] = other.responses.iloc[:free]
    found = fca_q.test_hierarchy(
        bank.q, bank.responses, "a -> b -> c", model=model, replications=19, seed=seed
    )
    return [
        found.verdict == "rejected",
        found.p_chi_square <= 0.05,
        found.z_test.verdict == "rejected",
        found.z_test.verdict == "undecided",
    ]


if __name__ == "__main__":
    banks = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    print("rejected by: bootstrap, chi-square, z-test; z-test undecided")
    for model in ("dina", "gdina"):
        for name, truth in TRUTHS.items():
            runs = banks if name == "true chain" else max(banks // 5, 1)
            counts = np.sum([rejections(model, truth, seed) for seed in range(runs)], axis=0)
            print(model, name, counts.tolist(), "of", runs, flush=True)

"""How long `assemble` takes on a large simulated bank, and how far it is from brute force."""

import sys
from collections import Counter
from pathlib import Path
from time import process_time

import numpy as np

import fca_q
from fca_q.simulation.assembly import search


def speed(items=2000, attributes=8):
    random = np.random.default_rng(0)
    q = np.zeros((items, attributes), int)
    for row in q:
        row[random.choice(attributes, random.integers(1, 4), replace=False)] = 1
    guess, slip = random.uniform(0.05, 0.3, (2, items))
    for accuracy in (0.9, 0.95, 0.99):
        start = process_time()
        form = fca_q.assemble(q, accuracy, guess=guess, slip=slip)
        print(f"{accuracy}: {len(form.items)} items in {process_time() - start:.1f} s of CPU")


def gaps():
    tests = Path(__file__).parents[1] / "tests"
    sys.path[:0] = [str(tests), str(tests / "simulation")]
    from test_assembly import gap

    search.PROOF_WORK = 0
    print("banks by items too many:", Counter(gap(seed)[0] for seed in range(100, 160)))


if __name__ == "__main__":
    speed()
    gaps()

"""Compare the validation and estimation methods on simulated banks of 30 items.

    python benchmarks/q_methods.py [--replications 2]

Each attribute has two items to itself; the others need two or three. Guess and slip are drawn
from 0.05 to 0.25, and G-DINA items split the rest at random among their effects.
"""

import argparse
import time
from itertools import product
from multiprocessing import get_context

import numpy as np
import pandas as pd

import fca_q

VALIDATION = ("posterior", "hull", "wald", "bayes", "chiu", "tmatrix", "delta", "gamma", "pvaf")
ESTIMATION = ("posterior", "penalized", "barnes", "pca")
ITEMS = 30


def bank(size, people, wrong, model, correlation, seed):
    """The true Q-matrix, one with a share of wrong entries, and the responses."""
    rng = np.random.default_rng(seed)
    q = np.zeros((ITEMS, size), int)
    for item, row in enumerate(q):
        row[item % size if item < 2 * size else rng.choice(size, rng.choice([2, 2, 3]), False)] = 1
    traits = rng.multivariate_normal(
        np.zeros(size), correlation + (1 - correlation) * np.eye(size), people
    )
    states, columns = (traits > 0) @ (1 << np.arange(size)), []
    for row in q @ (1 << np.arange(size)):
        parts = [row] if model == "dina" else [s for s in range(1, row + 1) if s & row == s]
        level = rng.dirichlet(np.ones(len(parts))) @ [states & part == part for part in parts]
        guess, slip = rng.uniform(0.05, 0.25, 2)
        columns.append(rng.random(people) < guess + (1 - slip - guess) * level)
    spoilt = q.copy()
    for item, k in rng.permutation(list(np.ndindex(q.shape))):
        if (spoilt != q).mean() < wrong and spoilt[item].sum() > spoilt[item, k]:
            spoilt[item, k] ^= 1
    return q, spoilt, np.array(columns).T.astype(int)


def validated(job):
    q, spoilt, responses = bank(*job)
    for method in VALIDATION:
        start = time.perf_counter()
        found = fca_q.validate(spoilt, responses, method).q.to_numpy()
        yield (
            "validate",
            method,
            *job,
            100 * (found != q).any(axis=1).mean(),
            time.perf_counter() - start,
        )


def estimated(job):
    q, _, responses = bank(*job)
    for method in ESTIMATION:
        start = time.perf_counter()
        found = fca_q.estimate(responses, q.shape[1], method, reference=q).q.to_numpy()
        yield "estimate", method, *job, 100 * (found == q).mean(), time.perf_counter() - start


def run(task):
    return list(task[0](task[1]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=2)
    repeats = range(parser.parse_args().replications)
    data = ("dina", "gdina"), (0.0, 0.5)
    grid = product(repeats, (200, 700, 2000), (0, 0.05, 0.15, 0.25), *data)
    tasks = [(validated, (4 + (n + job[0]) % 3, *job[1:], 1000 + n)) for n, job in enumerate(grid)]
    grid = product(repeats, repeats, *data)
    tasks += [(estimated, (5, 1000, 0, *job[2:], 5000 + n)) for n, job in enumerate(grid)]
    with get_context("spawn").Pool() as pool:
        rows = [row for found in pool.imap(run, tasks) for row in found]
    names = "call method size people wrong model correlation seed value seconds"
    table = pd.DataFrame(rows, columns=names.split())
    checked = table[table.call == "validate"]
    spoilt = checked[checked.wrong > 0]
    print("Wrong rows left, %")
    for by in ("call", "people", "model", "correlation", "size"):
        print(spoilt.pivot_table("value", "method", by).round(1), end="\n\n")
    print(checked.pivot_table("value", "method", "wrong").round(1), end="\n\nEntries right, %\n")
    print(table[table.call == "estimate"].pivot_table("value", "method", "model").round(1))
    print(table.pivot_table("seconds", "method", "call").round(2))


if __name__ == "__main__":
    main()

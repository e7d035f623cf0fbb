"""Time `fca_q.calibrate` by every method, beside one DINA fit of ecpe by PyPI's mirt.

    python benchmarks/calibration.py FOLDER

FOLDER holds ecpe/q.csv and ecpe/responses.csv. The bank is simulated: 300 items on 6 attributes,
and 800 people who each answer 20 of them and 6 of 24 new items. Times run from data frames to
the result.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from models import by_mirt
from timing import best_time

import fca_q
from fca_q.tagging.calibration import METHODS

BANK, NEW, PEOPLE, ATTRIBUTES = 300, 24, 800, 6


def seeded_bank() -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The bank's Q-matrix, the responses, and the bank's parameters."""
    rng, items = np.random.default_rng(0), [f"i{j}" for j in range(BANK + NEW)]
    q = rng.permuted(np.arange(ATTRIBUTES) <= np.arange(len(items))[:, None] % 3, axis=1)
    guess, slip = rng.uniform(0.05, 0.25, (2, len(items)))
    masters = (rng.random((PEOPLE, 1, ATTRIBUTES)) < 0.5) >= q
    right = rng.random((PEOPLE, len(items))) < np.where(masters.all(axis=2), 1 - slip, guess)
    parts = [np.tile(np.arange(size) < seen, (PEOPLE, 1)) for size, seen in ((BANK, 20), (NEW, 6))]
    asked = np.hstack([rng.permuted(part, axis=1) for part in parts])
    return (
        pd.DataFrame(q.astype(int), items, list("abcdef"))[:BANK],
        pd.DataFrame(np.where(asked, right, np.nan), columns=items),
        pd.DataFrame({"guess": guess, "slip": slip}, items)[:BANK],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", help="the public data sets")
    ecpe = Path(parser.parse_args().folder, "ecpe")
    peer, _ = by_mirt(
        "dina",
        pd.read_csv(ecpe / "q.csv", index_col=0).to_numpy(),
        pd.read_csv(ecpe / "responses.csv").to_numpy(int),
    )
    q, responses, table = seeded_bank()
    print(f"mirt fits ecpe in {peer:.3f} s.\n")
    print("| method | given parameters, s | speed ratio | fitted, s | speed ratio |")
    print("|---|--:|--:|--:|--:|")
    for method in METHODS:
        job = partial(fca_q.calibrate, q, responses, method)
        times = [best_time(partial(job, parameters=given), 0.4)[0] for given in (table, None)]
        cells = " | ".join(f"{seconds:.3f} | {peer / seconds:.0f}" for seconds in times)
        print(f"| {method} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

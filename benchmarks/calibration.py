"""Time `fca_q.calibrate` by every method, beside one DINA fit of ecpe by PyPI's mirt.

    python benchmarks/calibration.py FOLDER

FOLDER holds ecpe/q.csv and ecpe/responses.csv. The bank is simulated: 300 items, and 800
people who each take 20 of them adaptively, with 6 of 24 new items. Times in the first table run
from data frames to the result; those in the second are of the method alone.
"""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd
from models import by_mirt
from timing import best_time

import fca_q
from fca_q.tagging.calibration import METHODS
from fca_q.tagging.calibration.calibrate import FixedBank


def seeded_bank(attributes: int) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The bank's Q-matrix, the responses, and the bank's parameters."""
    truth = fca_q.simulate(people=800, items=300, attributes=attributes, raw=24, seed=0)
    responses = fca_q.simulate_adaptive(truth, length=20, seeded=6, seed=0).responses
    return truth.q, responses, truth.items.loc[truth.q.index]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", help="the public data sets")
    ecpe = Path(parser.parse_args().folder, "ecpe")
    peer, _ = by_mirt(
        "dina",
        pd.read_csv(ecpe / "q.csv", index_col=0).to_numpy(),
        pd.read_csv(ecpe / "responses.csv").to_numpy(int),
    )
    q, responses, table = seeded_bank(6)
    print(f"mirt fits ecpe in {peer:.3f} s.\n")
    print("| method | given parameters, s | speed ratio | fitted, s | speed ratio |")
    print("|---|--:|--:|--:|--:|")
    for method in METHODS:
        job = partial(fca_q.calibrate, q, responses, method)
        times = [best_time(partial(job, parameters=given), 0.4)[0] for given in (table, None)]
        cells = " | ".join(f"{seconds:.3f} | {peer / seconds:.0f}" for seconds in times)
        print(f"| {method} | {cells} |", flush=True)
    print("\n| attributes | `igeocm`, ms | `sie`, ms | ratio |\n|--:|--:|--:|--:|")
    for attributes in (6, 8, 10):
        bank = FixedBank(*seeded_bank(attributes))
        fast, slow = (best_time(partial(bank.calibrated, m), 0.4)[0] for m in ("igeocm", "sie"))
        print(f"| {attributes} | {1e3 * fast:.1f} | {1e3 * slow:.1f} | {slow / fast:.0f} |")


if __name__ == "__main__":
    main()

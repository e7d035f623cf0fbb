"""Time every validation and estimation method, in units of one DINA fit by PyPI's mirt.

    python benchmarks/method_speed.py [ECPE_FOLDER] [--only TEXT]

The unit is mirt's `fit_cdm` on a simulated bank of 20,000 people, 40 items and 8 attributes.
"""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd
from large_banks import large_bank
from models import time_mirt
from timing import best_time

import fca_q
from fca_q.tagging import estimation, validation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ecpe", nargs="?", help="a folder with q.csv and responses.csv")
    parser.add_argument("--only", default="", help="run the banks with this in their name")
    arguments = parser.parse_args()
    banks = {
        "20,000 x 40 x 8": large_bank(20_000, 40, 8),
        "1,000 x 30 x 5": large_bank(1000, 30, 5),
    }
    if arguments.ecpe:
        q = pd.read_csv(Path(arguments.ecpe, "q.csv"), index_col=0)
        banks["ecpe"] = q, pd.read_csv(Path(arguments.ecpe, "responses.csv"))
    unit, _ = time_mirt("dina", *banks["20,000 x 40 x 8"], cap=120)
    print(
        f"The unit is {unit:.2f} s.\n\n| bank | call | method | s | units |\n|---|---|---|--:|--:|"
    )
    for name, (q, responses) in banks.items():
        jobs = [("validate", method, (q, responses)) for method in validation.METHODS]
        jobs += [("estimate", method, (responses, q.shape[1])) for method in estimation.METHODS]
        for call, method, inputs in jobs if arguments.only in name else ():
            seconds, _ = best_time(partial(getattr(fca_q, call), *inputs, method), seconds=0.3)
            print(
                f"| {name} | `{call}` | `{method}` | {seconds:.3f} | {seconds / unit:.4f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

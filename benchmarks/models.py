"""Time `fca_q.fit` beside PyPI's mirt and, where Rscript has it, R's CDM.

    python benchmarks/models.py [FOLDER] [--cap 120] [--rscript PATH] [--only TEXT]

FOLDER holds the data sets ecpe, fraction and timss07, each as q.csv and responses.csv. Peers run
at their default settings, each in a process of its own that is stopped at the cap. Times leave
out imports and reading. "gain" is fca-q's log-likelihood minus the peer's.
"""

import argparse
import multiprocessing
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from math import nan
from pathlib import Path

import numpy as np
import pandas as pd
from large_banks import large_bank
from timing import best_time

import fca_q

R_SCRIPT = """
suppressMessages(library(CDM)); a <- commandArgs(TRUE)
q <- as.matrix(read.csv(a[1], row.names = 1)); x <- read.csv(a[2])
t <- system.time(m <- if (a[3] == "dina") din(x, q, progress = FALSE) else
  gdina(x, q, reduced.skillspace = FALSE, calc.se = FALSE, progress = FALSE))
cat(t[["elapsed"]], sprintf("%.4f", as.numeric(logLik(m))))
"""


def jobs(folder: str | None) -> Iterator[tuple[str, str, pd.DataFrame, pd.DataFrame]]:
    bank = large_bank(20_000, 40, 8)
    for model in ("dina", "gdina"):
        yield "simulated 20,000 x 40 x 8", model, *bank
    for name in ("ecpe", "fraction", "timss07") if folder else ():
        q = pd.read_csv(Path(folder, name, "q.csv"), index_col=0)
        yield name, "dina", q, pd.read_csv(Path(folder, name, "responses.csv"))


def by_mirt(model: str, q: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    from mirt.models.cdm import fit_cdm
    from mirt.models.cdm_advanced import fit_gdina

    fit = fit_cdm if model == "dina" else fit_gdina
    seconds, (fitted, shares) = best_time(partial(fit, scores, q), seconds=2)
    chance = fitted.probability(fitted.attribute_patterns).clip(1e-12, 1 - 1e-12)
    likelihood = np.exp((scores == 1) @ np.log(chance.T) + (scores == 0) @ np.log1p(-chance.T))
    return seconds, float(np.log(likelihood @ shares).sum())


def time_mirt(model: str, q: pd.DataFrame, x: pd.DataFrame, cap: float) -> tuple[float, float]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        job = pool.apply_async(by_mirt, (model, q.to_numpy(), x.fillna(-1).to_numpy(int)))
        try:
            return job.get(cap + 5)
        except multiprocessing.TimeoutError:
            return cap, nan


def time_cdm(
    rscript: str, model: str, q: pd.DataFrame, x: pd.DataFrame, cap: float
) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("fit.R", "q.csv", "x.csv")]
        files[0].write_text(R_SCRIPT)
        q.to_csv(files[1])
        x.to_csv(files[2], index=False)
        try:
            command = [rscript, *files, model]
            printed = subprocess.run(command, capture_output=True, timeout=cap + 5, check=True)
        except subprocess.TimeoutExpired:
            return cap, nan
    seconds, loglik = printed.stdout.split()[-2:]
    return float(seconds), float(loglik)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", help="the public data sets")
    parser.add_argument("--cap", type=float, default=120, help="seconds allowed to a peer")
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an R that has CDM")
    parser.add_argument("--only", default="", help="run the data sets with this in their name")
    arguments = parser.parse_args()
    peers = {"mirt": time_mirt}
    if arguments.rscript:
        peers["CDM"] = partial(time_cdm, arguments.rscript)
    print("| data | model | fca-q, s | peer | peer, s | speed ratio | gain |")
    print("|---|---|--:|---|--:|--:|--:|")
    for name, model, q, responses in jobs(arguments.folder):
        if arguments.only not in name:
            continue
        ours, fit = best_time(partial(fca_q.fit, q, responses, model))
        for peer, run in peers.items():
            theirs, loglik = run(model, q, responses, arguments.cap)
            over, gain = ("over ", "-") if np.isnan(loglik) else ("", f"{fit.loglik - loglik:+.3f}")
            print(
                f"| {name} | {model} | {ours:.3f} | {peer} | {over}{theirs:.2f} "
                f"| {over}{theirs / ours:.0f} | {gain} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

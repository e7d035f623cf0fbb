"""Time a weighted two-group fit and its jackknife beside R's CDM, in CPU seconds.

    python benchmarks/groups.py FOLDER [--rscript PATH]

FOLDER holds TIMSS 2011 as q.csv, responses.csv and people.csv (female, weight, jk_zone, jk_rep).
CDM runs at its default tolerance, and at one that reaches the maximum. Times leave out imports
and the reading of files.
"""

import argparse
import subprocess
from pathlib import Path
from time import process_time

import pandas as pd
from timing import print_head, print_row

import fca_q

R_SCRIPT = """
suppressMessages(library(CDM)); setwd(commandArgs(TRUE))
q <- as.matrix(read.csv("q.csv", row.names = 1)); x <- read.csv("responses.csv")
p <- read.csv("people.csv")
for (more in list(list(), list(conv.crit = 1e-7, dev.crit = 1e-6, maxit = 5000))) {
  t <- system.time(capture.output(m <- do.call(gdina, c(more, list(
    data = x, q.matrix = q, rule = "DINA", group = p$female + 1, weights = p$weight,
    reduced.skillspace = FALSE, calc.se = FALSE, progress = FALSE)))))
  cat(t[["user.self"]] + t[["sys.self"]], sprintf("%.3f", as.numeric(logLik(m))), "\\n")
}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rscript", default="Rscript")
    given = parser.parse_args()
    q, x, people = (pd.read_csv(given.folder / f"{n}.csv") for n in ("q", "responses", "people"))
    design = {"people": people, "groups": "female", "weights": "weight"}
    times = []
    for _ in range(5):
        start = process_time()
        fit = fca_q.fit(q, x, "dina", **design)
        times.append(process_time() - start)
    own = sorted(times)[2]
    print_head("job", "CPU s", "times fca-q's fit", "log-likelihood")
    print_row("fca-q", f"{own:.3f}", 1, f"{fit.loglik:.3f}")
    start = process_time()
    fit = fca_q.fit(q, x, "dina", jackknife=("jk_zone", "jk_rep"), **design)
    assert fit.groups is not None  # which makes the refits
    seconds = process_time() - start
    print_row("fca-q, with the jackknife", f"{seconds:.2f}", f"{seconds / own:.0f}", "")
    command = [given.rscript, "-e", R_SCRIPT, given.folder]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    for name, line in zip(("CDM, default tolerance", "CDM, converged"), lines, strict=True):
        seconds, loglik = map(float, line.split())
        print_row(name, f"{seconds:.2f}", f"{seconds / own:.0f}", f"{loglik:.3f}")


if __name__ == "__main__":
    main()

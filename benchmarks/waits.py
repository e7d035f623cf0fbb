"""Time the jobs that users wait for, beside another version of fca-q.

    python benchmarks/waits.py [--against FOLDER] [--only NAME]... [--cap 600] [--timss07 FOLDER]

FOLDER holds the other version's source, with its kernels built in place under ext/. Each cell is a
fresh process on one thread, timed in CPU seconds from DataFrames to the result. The inputs are
simulated, except timss07: a folder with q.csv and responses.csv. Exits 1 if a job fails, or is
not shown to meet its target.
"""

import argparse
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from large_banks import large_bank
from scipy.optimize import linear_sum_assignment
from timing import print_head, print_row
from workloads import HIERARCHY, SIZES, write_inputs

import fca_q

SIZE = "large"  # of the bank from workloads.py, which is also the name of the inputs' folder
TIMSS = "timss07/q timss07/responses"


class Job(NamedTuple):
    """`call` takes the `tables`. `show` sums up its result, beside the table `truth` if named."""

    tables: str
    call: Callable[..., Any]
    show: Callable[..., str]
    target: int  # times as fast as commit 5810e81
    truth: str = ""


def _tags(result: Any, truth: pd.DataFrame) -> str:
    accepted = [raw for raw in result.raw_items if raw.status == "accepted"]
    wrong = sum(set(r.attributes) != set(truth.columns[truth.loc[r.item] == 1]) for r in accepted)
    return f"{result.verdict}; {len(accepted):,} accepted, {wrong} wrong"


def _edges(result: Any) -> str:
    return ", ".join(map(" -> ".join, result.edges))


def _rows(result: Any, truth: pd.DataFrame) -> str:
    wrong = (result.q[truth.columns] != truth.loc[result.q.index]).any(axis=1)
    return f"{wrong.sum()} of {len(wrong)} rows wrong"


def _entries(result: Any, truth: pd.DataFrame) -> str:
    found, true = result.q.to_numpy(), truth.loc[result.q.index].to_numpy()
    agreement = np.mean(found[:, :, None] == true[:, None], axis=0)
    return f"{agreement[linear_sum_assignment(-agreement)].mean():.1%} of entries right"


def _likelihood(fit: Any) -> str:
    return f"log-likelihood {fit.loglik:,.2f}"


def _ratio(test: Any) -> str:
    return f"ratio {test.likelihood_ratio:.1f}, p {test.p_bootstrap:.2f}"


def _gdina(q: Any, responses: Any) -> Any:
    return fca_q.fit(q, responses, "gdina")


def _classified(q: Any, responses: Any) -> Any:
    fit = fca_q.fit(q, responses)
    fit.classify()
    return fit


JOBS = {
    "check": Job("q answers", fca_q.check, _tags, 10, "all_q"),
    "hierarchy": Job("q answers", fca_q.hierarchy, _edges, 10),
    "calibrate": Job("q answers", fca_q.calibrate, _rows, 10, "all_q"),
    "validate": Job("flawed_q tagged", fca_q.validate, _rows, 10, "all_q"),
    "estimate": Job(
        "tagged", lambda answers: fca_q.estimate(answers, SIZES[SIZE].attributes), _entries, 10, "q"
    ),
    "test_hierarchy": Job(
        "own_q own_answers",
        lambda q, answers: fca_q.test_hierarchy(q, answers, HIERARCHY, replications=19),
        _ratio,
        10,
    ),
    "gdina": Job("q tagged", _gdina, _likelihood, 10),
    "timss07-validate": Job(TIMSS, fca_q.validate, lambda r: f"{len(r.changes)} changes", 30),
    "timss07-gdina": Job(TIMSS, _gdina, _likelihood, 5),
    "16-attributes": Job("wide_q wide", _classified, _likelihood, 20),
    "barnes": Job(
        "untagged",
        lambda answers: fca_q.estimate(answers, 8, method="barnes"),
        _entries,
        20,
        "untagged_q",
    ),
    "5000-raw-items": Job("pool_q pool", fca_q.check, _tags, 10, "pool_all_q"),
}


def write_tables(names: set[str]) -> None:
    """Make those that the current folder lacks."""
    lacking = {name for name in names if not Path(f"{name}.csv").exists()}
    tables = {}
    if "wide" in lacking:
        tables["wide_q"], tables["wide"] = large_bank(1000, 48, 16, seed=3)
    if "untagged" in lacking:
        tables["untagged_q"], tables["untagged"] = large_bank(20_000, 40, 8, seed=4)
    if "pool" in lacking:
        pool = fca_q.simulate(people=1000, items=30, raw=5000, attributes=6, seed=5)
        tables |= {"pool_q": pool.q, "pool_all_q": pool.true_q, "pool": pool.responses}
    for name, table in tables.items():
        table.to_csv(f"{name}.csv")
    if lacking - set(tables):
        write_inputs()


def act_as_child(job: Job, cap: float | None, timss: Path | None) -> None:
    def read(name: str) -> Any:
        if timss and name in TIMSS.split():  # as it is, since fca-q finds its layout
            return timss / f"{Path(name).name}.csv"
        return pd.read_csv(f"{name}.csv", index_col=0)

    tables, start = [*map(read, job.tables.split())], time.process_time()
    if cap:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (ceil(start + cap), ceil(start + cap) + 1))
    result = job.call(*tables)
    seconds = time.process_time() - start
    print(json.dumps([seconds, job.show(result, *map(read, job.truth.split()))]))


class Run(NamedTuple):
    seconds: float | None  # None if it failed
    result: str
    stopped: bool = False

    def __str__(self) -> str:
        return "-" if self.seconds is None else f"{'over ' * self.stopped}{self.seconds:.1f}"


def measure(name: str, source: Path | None, cap: float | None, timss: Path | None) -> Run:
    """Run a job on the version in `source`, or on this one."""
    line = [sys.executable, __file__, "--child", name, "--cap", str(cap or 0)]
    line += ["--timss07", str(timss)] if timss else []
    source = source or Path(fca_q.__file__).parents[1]
    paths = os.pathsep.join(map(str, [source, source / "ext"]))
    env = os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    # Older versions read no OMP_NUM_THREADS, but do keep to the cores that they are given.
    pin = getattr(os, "sched_setaffinity", None)
    one_core = pin and (lambda: pin(0, [max(os.sched_getaffinity(0))]))
    done = subprocess.run(line, env=env, capture_output=True, text=True, preexec_fn=one_core)
    if cap and done.returncode == -signal.SIGXCPU:
        return Run(cap, "stopped", True)
    if done.returncode:
        print(name, done.stderr[-600:], sep="\n", file=sys.stderr)
        return Run(None, "failed")
    return Run(*json.loads(done.stdout))


def compare(names: list[str], against: Path | None, cap: float, timss: Path | None) -> bool:
    print_head("job", "seconds", "other's", "ratio", "target", "result", "other's result")
    sound = True
    for name in names:
        own, target, ratio = measure(name, None, None, timss), JOBS[name].target, "-"
        other = measure(name, against, cap, timss) if against else Run(None, "-")
        if own.seconds and other.seconds:
            ratio = f"{'over ' * other.stopped}{other.seconds / own.seconds:.1f}"
            sound &= other.seconds / own.seconds >= target
        sound &= "failed" not in (own.result, other.result)
        print_row(name, own, other, ratio, target, own.result, other.result)
    return sound


def main() -> int:
    def folder(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--against", type=folder, help="the source of another version")
    parser.add_argument("--only", action="append", choices=JOBS, help="a job")
    parser.add_argument("--cap", type=float, default=600, help="CPU seconds for the other version")
    parser.add_argument("--timss07", type=folder, help="without it, its jobs are left out")
    parser.add_argument("--inputs", type=folder, help="keep the simulated inputs here, for reuse")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.child:
        act_as_child(JOBS[given.child], given.cap, given.timss07)
        return 0
    if given.against and not (given.against / "fca_q").is_dir():
        parser.error(f"{given.against} holds no folder fca_q")
    names = given.only or [name for name in JOBS if given.timss07 or JOBS[name].tables != TIMSS]
    simulated = [JOBS[name] for name in names if JOBS[name].tables != TIMSS]
    if len(simulated) < len(names) and not given.timss07:
        parser.error("name the folder of timss07 with --timss07")
    with tempfile.TemporaryDirectory() as scratch:
        inputs = (given.inputs or Path(scratch)) / SIZE
        inputs.mkdir(parents=True, exist_ok=True)
        with chdir(inputs):
            write_tables({name for job in simulated for name in job.tables.split()})
            return int(not compare(names, given.against, given.cap, given.timss07))


if __name__ == "__main__":
    sys.exit(main())

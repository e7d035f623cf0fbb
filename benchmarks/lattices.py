"""Time `fca_q.Lattice` beside pyfca, pyfim and odis, and check that their counts agree.

    pip install pyfca pyfim odis-python
    python benchmarks/lattices.py [--mushroom mushroom.cxt] [--real CONTEXT ...]

Every program starts from its own input type, already in memory. Exits 1 if a target is missed.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import fim
import numpy as np
import odis
import pyfca
from timing import best_time

from fca_q import Lattice
from fca_q.tables import Context, read_context

PEAK_MEGABYTES = 600
PEAK_SCRIPT = """
import sys, fca_q
len(fca_q.Lattice(sys.argv[1]).edges)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


class Row(NamedTuple):
    job: str
    context: str
    size: int
    ours: float
    peer: str
    theirs: float
    target: float


def named(entries: np.ndarray, source: str) -> Context:
    count, width = entries.shape
    objects, attributes = (f"g{k}" for k in range(count)), (f"m{k}" for k in range(width))
    return Context(tuple(objects), tuple(attributes), entries.astype(np.uint8), source)


def simulated(kind: str, count: int, width: int, density: float) -> Context:
    entries = np.random.default_rng(0).random((count, width)) < density
    return named(entries, f"{kind} {count} x {width}, density {density}")


def row_lists(context: Context) -> list[list[int]]:
    return [row.nonzero()[0].tolist() for row in context.entries]


def name_lists(context: Context) -> list[list[str]]:
    return [[context.attributes[k] for k in row] for row in row_lists(context)]


def agree(ours: int, theirs: int, slack: int = 0) -> None:
    """Peers differ on whether the top and the bottom count, which `slack` allows for."""
    if abs(ours - theirs) > slack:
        sys.exit(f"The counts differ: {ours} here, {theirs} from the peer.")


def with_edges(context: Context) -> int:
    lattice = Lattice(context)
    len(lattice.edges)
    return len(lattice)


def one_by_one(rows: list[list[str]]) -> int:
    lattice = Lattice()
    for number, row in enumerate(rows):
        lattice.add(str(number), row)
    len(lattice.edges)
    return len(lattice)


def beside_pyfca(context: Context, whole: float, adding: float | None) -> Iterator[Row]:
    theirs, peer = best_time(partial(pyfca.Lattice, row_lists(context)))
    jobs = [("concepts and edges", partial(with_edges, context), whole)]
    if adding is not None:
        jobs.append(("one add at a time", partial(one_by_one, name_lists(context)), adding))
    for job, run, target in jobs:
        ours, size = best_time(run)
        agree(size, len(peer.nodes), slack=2)
        yield Row(job, Path(context.source).name, size, ours, "pyfca", theirs, target)


def beside_pyfim(context: Context) -> Iterator[Row]:
    rows = row_lists(context)
    runs = [
        best_time(lambda miner=miner: len(miner(rows, target="c", supp=-1)), seconds=2)
        for miner in (fim.fpgrowth, fim.eclat)
    ]
    theirs, count = min(runs)
    for job, run, target in [
        ("concepts only", lambda: len(Lattice(context)), 4),
        ("concepts and edges", partial(with_edges, context), 1 / 3),
    ]:
        ours, size = best_time(run)
        agree(size, count, slack=2)
        yield Row(job, "mushroom", size, ours, "pyfim, no edges", theirs, target)


def beside_odis(context: Context) -> Iterator[Row]:
    peer = odis.FormalContext.from_dict(
        dict(zip(context.objects, name_lists(context), strict=True))
    )
    theirs, count = best_time(lambda: len(peer.canonical_basis_optimised()))
    ours, size = best_time(lambda: len(Lattice(context).implications()))
    agree(size, count)
    yield Row("canonical basis", context.source, size, ours, "odis", theirs, 10)


def measurements(mushroom: Path | None, real: list[Path]) -> Iterator[Row]:
    for context in [
        simulated("random", 1000, 20, 0.3),
        simulated("random", 500, 40, 0.3),
        simulated("tall", 10_000, 18, 0.25),
        simulated("wide", 25, 1000, 0.25),
        named(1 - np.eye(16), "contranominal 16"),
        *map(read_context, real),
    ]:
        yield from beside_pyfca(context, whole=50, adding=20)
    yield from beside_pyfca(simulated("Q-matrix", 20, 8, 0.3), whole=1, adding=None)
    if mushroom:
        yield from beside_pyfim(read_context(mushroom))
    yield from beside_odis(simulated("random", 1000, 20, 0.3))
    yield from beside_odis(simulated("random", 200, 40, 0.3))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mushroom", type=Path, help="the UCI mushroom data as a context")
    parser.add_argument("--real", type=Path, nargs="*", default=[], help="further contexts")
    arguments = parser.parse_args()
    print("| job | context | size | fca-q, ms | peer | peer, ms | speed ratio | target |")
    print("|---|---|--:|--:|---|--:|--:|--:|")
    missed = False
    for row in measurements(arguments.mushroom, arguments.real):
        ratio = row.theirs / row.ours
        missed |= ratio < row.target
        print(
            f"| {row.job} | {row.context} | {row.size:,} | {1000 * row.ours:,.2f} | {row.peer} "
            f"| {1000 * row.theirs:,.2f} | {ratio:,.1f} "
            f"| {row.target:.2g}{', MISSED' * (ratio < row.target)} |",
            flush=True,
        )
    if arguments.mushroom and sys.platform == "linux":
        command = [sys.executable, "-c", PEAK_SCRIPT, arguments.mushroom]
        peak = int(subprocess.check_output(command)) * 1024 / 1e6
        missed |= peak > PEAK_MEGABYTES
        print(f"\nPeak memory, mushroom with edges: {peak:.0f} MB (target {PEAK_MEGABYTES}).")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

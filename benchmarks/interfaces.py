"""Time every feature from Python and from the command line, at four sizes, with peak memory.

    python benchmarks/interfaces.py [--only NAME]... [--size NAME]... [--cap 300] [--inputs DIR]

Each cell is a fresh process. A command is timed from start to exit. A call is timed from
DataFrames to the displayed result, after the same call on the classroom input has loaded the
libraries. Exits 1 if a job fails or any --help takes over 3 times as long as `import numpy`.
"""

import argparse
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path
from threading import Timer
from typing import NamedTuple

from timing import best_time, peak_megabytes, timed
from workloads import FEATURES, SIZES, ready, write_inputs

HELP, HELP_TARGET = "help", 3
COMMAND = [sys.executable, "-m", "fca_q"]
CHILD = [sys.executable, str(Path(__file__).resolve()), "--child"]
INPUTS = "inputs"


class Cell(NamedTuple):
    """`trouble` is empty if the job ran to its end."""

    seconds: float
    megabytes: int
    trouble: str

    def __str__(self) -> str:
        return self.trouble or f"{self.seconds:.{2 + (self.seconds < 0.1)}f} ({self.megabytes:,})"


def measure(arguments: list[str], folder: Path, cap: float, self_timed: bool = False) -> Cell:
    """Run a process, and stop it at the cap."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(arguments, cwd=folder, stdout=out, stderr=errors)
        stopper = Timer(cap, child.kill)
        stopper.start()
        try:
            seconds, (_, status, usage) = timed(partial(os.wait4, child.pid, 0))
        finally:
            stopper.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if not child.returncode:
            return Cell(float(out.read()) if self_timed else seconds, peak_megabytes(usage), "")
        if child.returncode == -signal.SIGKILL and seconds > 0.99 * cap:
            return Cell(seconds, peak_megabytes(usage), f"over {cap:g}")
        print(shlex.join(arguments), errors.read().decode()[-600:], sep="\n", file=sys.stderr)
        return Cell(seconds, peak_megabytes(usage), "failed")


def act_as_child(job: str) -> None:
    if job == INPUTS:
        write_inputs()
        return
    with chdir("../classroom"):
        ready(FEATURES[job])()
    print(timed(ready(FEATURES[job]))[0])


def time_help() -> bool:
    def seconds(*arguments: str) -> float:
        job = partial(subprocess.run, arguments, capture_output=True, check=True)
        job()  # to compile it
        return best_time(job, 0.4)[0]

    bare = seconds(sys.executable, "-c", "import numpy")
    names = sorted({feature.command.split()[0] for feature in FEATURES.values() if feature.command})
    top = seconds(*COMMAND, "--help")
    slowest, name = max((seconds(*COMMAND, name, "--help"), name) for name in names)
    print(
        f"`import numpy` takes {bare:.3f} s, `fca-q --help` {top / bare:.1f} times that, and the "
        f"slowest subcommand's help (`{name}`) {slowest / bare:.1f} times.\n"
    )
    return max(top, slowest) <= HELP_TARGET * bare


def growth(cells: dict[str, Cell]) -> str:
    usual, tenfold = cells.get("usual"), cells.get("tenfold")
    if usual is None or tenfold is None or usual.trouble or tenfold.trouble:
        return "-"
    return f"{tenfold.seconds / usual.seconds:.1f}"


def time_features(names: list[str], sizes: list[str], root: Path, cap: float) -> bool:
    for size in dict.fromkeys(["classroom", *sizes]):
        if not (root / size / "study.toml").exists():
            (root / size).mkdir(parents=True, exist_ok=True)
            subprocess.run([*CHILD, INPUTS], cwd=root / size, check=True)
    print(f"Seconds (peak MB).\n\n| feature | from | {' | '.join(sizes)} | growth |")
    print("|---|---|" + "--:|" * (len(sizes) + 1))
    sound = True
    for name in names:
        rows = {"Python": {s: measure([*CHILD, name], root / s, cap, True) for s in sizes}}
        if command := FEATURES[name].command:
            lines = {size: shlex.split(command.format(**SIZES[size]._asdict())) for size in SIZES}
            measure([*COMMAND, *lines["classroom"]], root / "classroom", cap)  # to compile it
            rows["command"] = {s: measure([*COMMAND, *lines[s]], root / s, cap) for s in sizes}
        for way, cells in rows.items():
            shown = " | ".join(map(str, cells.values()))
            print(f"| {name} | {way} | {shown} | {growth(cells)} |", flush=True)
            sound &= all(cell.trouble != "failed" for cell in cells.values())
    return sound


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", action="append", choices=[HELP, *FEATURES], help="a feature")
    parser.add_argument("--size", action="append", choices=SIZES)
    parser.add_argument("--cap", type=float, default=300, help="seconds allowed to a process")
    parser.add_argument("--inputs", type=Path, help="keep the simulated inputs here, for reuse")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        act_as_child(arguments.child)
        return 0
    chosen = arguments.only or [HELP, *FEATURES]
    with tempfile.TemporaryDirectory() as scratch:
        root = (arguments.inputs or Path(scratch)).resolve()
        # An installed copy has its bytecode, so no child should spend time on compiling.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(root / "bytecode")
        sound = HELP not in chosen or time_help()
        if names := [name for name in chosen if name != HELP]:
            sound &= time_features(names, arguments.size or list(SIZES), root, arguments.cap)
    return int(not sound)


if __name__ == "__main__":
    sys.exit(main())

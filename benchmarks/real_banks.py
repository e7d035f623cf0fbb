"""Measure `fca_q.check` on real banks with a quarter of the rows hidden, as Markdown tables.

    python benchmarks/real_banks.py FOLDER [--part PART]... [--bank NAME]... [--splits 4]
                                    [--text-model MODEL] [--against VERSION] [--cap 30]

FOLDER holds a folder per bank, with q.csv and either or both of responses.csv[.gz] and items.csv.
VERSION is the source folder of another fca-q, which the part `speed` needs. Times are CPU seconds
of a fresh process with its libraries loaded. Exits 1 if a target is missed.
"""

import argparse
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from timing import print_head, print_row

import fca_q
from fca_q.tables import names_in, read_q

HERE = Path(__file__).resolve().parent
TAGGED = [
    *("spi27", "metabench", "roar_pa", "icar16", "mcmi", "assist09", "statics2011"),
    *("text_elearning", "timss07_rus", "dbe_kt22", "timss11", "probability", "rotation"),
]
TIMED, LEAST_SPEEDUP = ["metabench", "timss07_rus"], 10
LARGEST, MOST_MEGABYTES = "assist09", 1000
LOGS, MOST_GROWTH = [(1200, 4), (5000, 4), (1200, 100), (5000, 100)], 12  # items, attributes

CHILD = """
import os, pickle, signal, sys, time
import scipy.special, sklearn.feature_extraction.text
from fca_q import check
from timing import peak_megabytes
arguments = pickle.load(sys.stdin.buffer)
def finish(stopped=0, _=None):
    print(time.process_time() - start, peak_megabytes(), stopped, flush=True)
    os._exit(0)
signal.signal(signal.SIGPROF, finish)
start = time.process_time()
signal.setitimer(signal.ITIMER_PROF, float(sys.argv[1]))
check(**arguments)
finish()
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: int
    stopped: bool


def cost(arguments: dict[str, Any], version: Path = HERE.parent, cap: float = 0) -> Cost:
    """Of one `check`, stopped at `cap` seconds if given."""
    seconds, megabytes, stopped = subprocess.check_output(
        [sys.executable, "-c", CHILD, str(cap)],
        input=pickle.dumps(arguments),
        cwd=version,
        env=os.environ | {"PYTHONPATH": str(HERE), "OMP_NUM_THREADS": "1"},
    ).split()
    return Cost(float(seconds), int(megabytes), bool(int(stopped)))


def hide(bank: Path, split: int = 0) -> tuple[dict[str, Any], dict[str, set[str]]]:
    """The arguments of `check`, and the hidden rows. Each four splits hide every row once."""
    q = read_q(bank / "q.csv")
    order = np.random.default_rng(split // 4).permutation(len(q.items))
    hidden = {q.items[at]: set(names_in(q.rows[at], q.attributes)) for at in order[split % 4 :: 4]}
    arguments = whole(bank)
    return arguments | {"q": arguments["q"].drop(list(hidden))}, hidden


def whole(bank: Path) -> dict[str, Any]:
    """The arguments of `check`."""
    q = read_q(bank / "q.csv")
    arguments = {"q": pd.DataFrame(q.entries, list(q.items), list(q.attributes))}
    for path in bank.glob("responses.csv*"):
        arguments["responses"] = pd.read_csv(path)
    if (bank / "items.csv").exists():
        arguments["text"] = pd.read_csv(bank / "items.csv", index_col="item")["text"]
    return arguments


def tags(options: argparse.Namespace) -> bool:
    print_head("bank", "items x attributes", "best row right", "accepted", "wrong among accepted")
    for name in options.bank or TAGGED:
        outcomes = []
        for split in range(options.splits):
            arguments, hidden = hide(options.folder / name, split)
            result = fca_q.check(**arguments, text_model=options.text_model)
            for raw in result.raw_items:
                if raw.item in hidden:
                    # A row may leave out its prerequisites.
                    best, row = set(raw.attributes), hidden[raw.item]
                    right = best - set(raw.inherited) <= row <= best
                    outcomes.append((right, raw.status == "accepted"))
        right, accepted = np.array(outcomes).T
        print_row(
            f"`{name}`",
            f"{len(arguments['q']) + len(hidden):,} x {arguments['q'].shape[1]}",
            f"{right.mean():.0%}",
            f"{accepted.mean():.0%}",
            f"{(accepted & ~right).sum():,} of {accepted.sum():,}",
        )
    return True


def speed(options: argparse.Namespace) -> bool:
    """Without wording, so that both versions do the same job."""
    print_head("bank", "s", "the other version, s", "speed ratio")
    ratios = []
    for name in options.bank or TIMED:
        arguments = hide(options.folder / name)[0]
        arguments.pop("text", None)
        ours = cost(arguments).seconds
        theirs, _, stopped = cost(arguments, options.against, options.cap)
        ratios.append(theirs / ours)
        over = "over " if stopped else ""
        print_row(f"`{name}`", f"{ours:.2f}", f"{over}{theirs:.0f}", f"{over}{ratios[-1]:.0f}")
    return min(ratios) >= LEAST_SPEEDUP


def memory(options: argparse.Namespace) -> bool:
    seconds, megabytes, _ = cost(hide(options.folder / LARGEST)[0])
    print_head("bank", "s", "peak MB")
    print_row(f"`{LARGEST}`", f"{seconds:.1f}", megabytes)
    return megabytes < MOST_MEGABYTES


def sparse_log(items: int, attributes: int) -> dict[str, Any]:
    """Simulated DINA answers, 20 an item; each person practises four attributes, ten items each."""
    rng, people = np.random.default_rng(0), items // 2
    skill = np.arange(items) % attributes
    practised = rng.random((people, attributes)).argsort()[:, :4].repeat(10, axis=1)
    item = practised + attributes * rng.integers(items // attributes, size=practised.shape)
    mastered = rng.normal(size=(people, 1)) + rng.normal(size=(people, attributes)) > 0
    chance = np.where(np.take_along_axis(mastered, practised, 1), 0.85, 0.15)
    names = np.char.add("i", np.arange(items).astype(str))
    log = pd.DataFrame(
        {
            "person": np.arange(people).repeat(item.shape[1]),
            "item": names[item.ravel()],
            "score": rng.binomial(1, chance).ravel(),
        }
    )
    q = pd.DataFrame(np.eye(attributes, dtype=np.uint8)[skill], names).add_prefix("k")
    return {"q": q[rng.random(items) > 0.25], "responses": log.drop_duplicates(["person", "item"])}


def growth(_: argparse.Namespace) -> bool:
    print_head("items", "attributes", "s", "tenfold, s", "ratio", "tenfold, MB")
    ratios = []
    for items, attributes in LOGS:
        small, large = (cost(sparse_log(n * items, attributes)) for n in (1, 10))
        ratios.append(large.seconds / small.seconds)
        seconds = (f"{each.seconds:.2f}" for each in (small, large))
        print_row(f"{items:,}", attributes, *seconds, f"{ratios[-1]:.1f}", large.megabytes)
    return max(ratios) <= MOST_GROWTH


def main() -> int:
    # Memory comes first, since a child's peak starts from its parent's.
    parts = {part.__name__: part for part in (memory, growth, speed, tags)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of banks")
    parser.add_argument("--part", action="append", choices=parts)
    parser.add_argument("--bank", action="append", help="for the parts tags and speed")
    parser.add_argument("--splits", type=int, default=4, help="quarters to hide, one at a time")
    parser.add_argument("--text-model", help="a sentence model, for the part tags")
    parser.add_argument("--against", type=Path, help="the source folder of another version")
    parser.add_argument("--cap", type=float, default=30, help="its most seconds; 0 for no limit")
    options = parser.parse_args()
    chosen = options.part or [name for name in parts if name != "speed" or options.against]
    if "speed" in chosen and not (options.against and (options.against / "fca_q").is_dir()):
        parser.error("the part speed needs --against, a folder that holds fca_q")
    missed = []
    for name in chosen:
        if not parts[name](options):
            missed.append(name)
        print()
    print(f"Missed: {', '.join(missed)}." if missed else "No target was missed.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())

"""Measure how often `fca_q.check` is wrong, and print the rates as Markdown tables.

    python benchmarks/error_rates.py [FOLDER] [--banks 20] [--only SITUATION]

The first table is on simulated banks. FOLDER adds one on published Q-matrices: it holds a folder
per data set, each with responses.csv and a Q-matrix, named as in `PUBLIC`.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from timing import print_head, print_row

import fca_q

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from situations import MISFITS, SITUATIONS

ALL = SITUATIONS | MISFITS

PUBLIC = ["ecpe/q.csv", "fraction/q.csv", "timss07/q7.csv", "dtmr/q.csv"]
COUNTED = ["false edges", "false convergence", "false groups", "false suspects"]


def simulated(names: list[str], banks: int) -> None:
    print_head("situation", "tagged", "wrong tags", *COUNTED, "missed groups")
    for name in names:
        total: Counter[str] = Counter()
        for seed in range(banks):
            case = ALL[name](seed)
            total.update(case.tally(case.check()))
        print_row(
            name,
            f"{total['accepted'] / total['raw']:.0%}",
            f"{total['wrong tags']} of {total['accepted']}",
            *(total[kind] for kind in COUNTED),
            f"{total['missed groups']} of {total['groups']}" if total["groups"] else "-",
        )


def hide_quarters(q: pd.DataFrame, responses: pd.DataFrame) -> pd.DataFrame:
    """A row per hidden item. Each is hidden once, but for the simplest item of each attribute."""
    simplest_first = q.loc[q.sum(axis=1).sort_values(kind="stable").index]
    free = np.random.default_rng(0).permutation(q.index.difference(list(simplest_first.idxmax())))
    outcomes = []
    for hidden in np.array_split(free, 4):
        kept = q.drop(hidden)
        result = fca_q.check(kept, responses)
        close, bits = result.hierarchy.structure.close, 1 << np.arange(q.shape[1])
        for raw in result.raw_items:
            written, best = q.loc[raw.item].to_numpy(), q.columns.isin(raw.attributes)
            tagged = raw.status == "accepted"
            outcomes.append(
                {
                    "entries right": (written == best).mean(),
                    "by the commonest row": (written == kept.value_counts().idxmax()).mean(),
                    "tagged": tagged,
                    "disputed": tagged and close(int(written @ bits)) != close(int(best @ bits)),
                }
            )
    return pd.DataFrame(outcomes)


def public(folder: Path) -> None:
    for path in (folder / name for name in PUBLIC):
        responses = pd.read_csv(path.with_name("responses.csv"))
        outcomes = hide_quarters(pd.read_csv(path, index_col=0), responses)
        if path == folder / PUBLIC[0]:
            print_head("data set", "rows hidden", *outcomes.columns)
        print_row(path.parent.name, len(outcomes), *(f"{x:.0%}" for x in outcomes.mean()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="a folder of public data sets")
    parser.add_argument("--banks", type=int, default=20, help="banks per situation; 0 for none")
    parser.add_argument("--only", action="append", choices=ALL, metavar="SITUATION")
    arguments = parser.parse_args()
    if arguments.banks:
        simulated(arguments.only or list(ALL), arguments.banks)
    if arguments.folder:
        print()
        public(arguments.folder)


if __name__ == "__main__":
    main()

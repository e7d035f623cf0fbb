"""Measure the audit of `fca_q.check` on real banks that are spoilt on purpose, as a Markdown table.

    python benchmarks/audit.py FOLDER [--bank NAME]... [--runs 4]

FOLDER is as for real_banks.py. In each run a twentieth of the rows are swapped for rows with no
attribute in common; the rows are dealt out at random; and an attribute's items are made raw.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from real_banks import TAGGED, whole
from timing import print_head, print_row

from fca_q import check


def swapped(arguments: dict[str, Any], rng: np.random.Generator) -> np.ndarray:
    """Counts: swapped rows, those among the most doubted, those suspect, and other suspects."""
    q, rows = arguments["q"].copy(), arguments["q"].to_numpy(int)
    apart = rows @ rows.T == 0
    places = rng.permutation(np.flatnonzero(apart.any(axis=1)))[: max(len(q) // 20, 1)]
    for place in places:
        q.iloc[place] = arguments["q"].iloc[rng.choice(np.flatnonzero(apart[place]))]
    result, wrong = check(**arguments | {"q": q}), set(q.index[places])
    doubted = sorted(result.expert_rows, key=lambda row: row.probability)[: 2 * len(wrong)]
    suspects = {row.item for row in result.suspect_rows}
    ranked = wrong & {row.item for row in doubted}
    return np.array([len(wrong), len(ranked), len(suspects & wrong), len(suspects - wrong)])


def shuffled(arguments: dict[str, Any], rng: np.random.Generator) -> bool:
    q = arguments["q"]
    dealt = q.set_axis(pd.Index(rng.permutation(q.index)))
    return bool(check(**arguments | {"q": dealt}).beats_shuffled)


def dropped(arguments: dict[str, Any], rng: np.random.Generator) -> float:
    """The Jaccard index of an attribute's items and the first proposal; NaN if none can go."""
    q = arguments["q"]
    names = q.columns[q.sum().between(4, 0.45 * len(q))]
    if names.empty:
        return np.nan
    items = set(q.index[q[rng.choice(names)] == 1])
    rest = q.drop(list(items.union(rng.choice(q.index, len(q) // 10))))
    proposed = check(**arguments | {"q": rest.loc[:, rest.any()]}).proposed_attributes
    found = set(proposed[0].items) if proposed else set()
    return len(found & items) / len(found | items)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of banks")
    parser.add_argument("--bank", action="append")
    parser.add_argument("--runs", type=int, default=4)
    options = parser.parse_args()
    print_head(
        *("bank", "swapped rows", "among the most doubted", "suspect", "other suspects"),
        *("shuffles backed", "dropped attribute named", "as it is"),
    )
    for name in options.bank or [name for name in TAGGED if name != "assist09"]:
        arguments, rng = whole(options.folder / name), np.random.default_rng(0)
        result, runs = check(**arguments), range(options.runs)
        count, ranked, found, others = sum(swapped(arguments, rng) for _ in runs)
        named = np.mean([dropped(arguments, rng) for _ in runs])
        sure = sum(proposal.sure for proposal in result.proposed_attributes)
        print_row(
            f"`{name}`",
            *(count, f"{ranked / count:.0%}", f"{found / count:.0%}", others),
            f"{sum(shuffled(arguments, rng) for _ in runs)} of {options.runs}",
            "-" if np.isnan(named) else f"{named:.2f}",
            f"{'backed' if result.beats_shuffled else 'not backed'}; "
            f"{len(result.suspect_rows)} suspect, {sure} sure proposals",
        )


if __name__ == "__main__":
    main()

"""Time the reading of simulated sparse logs, and the measures of `evaluate` on them.

Usage: python benchmarks/sparse_logs.py
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from reading import report

from fca_q.neural import metrics
from fca_q.tables import QMatrix, read_answers

SKILLS = 120


def run(people: int, items: int, each: int, path: Path, measured: bool) -> None:
    rng = np.random.default_rng(0)
    entries = np.zeros((items, SKILLS), np.uint8)
    entries[np.arange(items)[:, None], rng.integers(SKILLS, size=(items, 2))] = 1
    q = QMatrix(tuple(map(str, range(items))), tuple(f"s{k}" for k in range(SKILLS)), entries)
    item = rng.integers(items // each, size=(people, each)) + np.arange(0, items, items // each)
    columns = {"user": np.arange(people).repeat(each), "item": item.ravel()}
    pd.DataFrame(columns | {"score": rng.integers(2, size=item.size)}).to_csv(path, index=False)
    read = partial(read_answers, q, path)
    report(f"{people:,} x {items:,}, {each} each", read, partial(pd.read_csv, path))
    if measured:
        log, levels = read()[1], rng.random((people, SKILLS))
        report("  DOC", partial(metrics.doc, levels, q, log))
        report("  IDS", partial(metrics.ids, levels, log))
        report("  AUC", partial(metrics.auc, log.score, rng.random(len(log))))


if __name__ == "__main__":
    print(f"{'job':38}{'ms':>10}{'/ read_csv':>14}{'peak MB':>10}")
    with tempfile.TemporaryDirectory() as folder:
        run(100_000, 2000, 50, Path(folder, "log.csv"), measured=True)
        run(1_000_000, 20_000, 5, Path(folder, "log.csv"), measured=False)

"""Time the readers against pandas.read_csv on simulated files, in the same run.

Usage: python benchmarks/reading.py [PEOPLE]    (the size of the large inputs; default 200,000)
"""

import csv
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from timing import best_time

from fca_q.tables import read_context, read_q, read_responses, read_scores


def megabytes(job: Callable[[], object]) -> float:
    """The peak of the memory that Python and NumPy allocate."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def report(name: str, job: Callable[[], object], peer: Callable[[], object] | None = None) -> None:
    ours = best_time(job)[0]
    ratio = f"{ours / best_time(peer)[0]:.2f}" if peer else "-"
    print(f"{name:38}{ours * 1e3:10.3f}{ratio:>14}{megabytes(job):10.1f}", flush=True)


def main(large: int) -> None:
    rng = np.random.default_rng(0)
    print(f"{'input':38}{'ms':>10}{'/ read_csv':>14}{'peak MB':>10}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")

        def from_file(
            name: str, frame: pd.DataFrame, read: Callable[[Path], object], **style: Any
        ) -> None:
            frame.to_csv(path, index=False, float_format="%.0f", **style)
            told = {key: style[key] for key in ("sep", "encoding") if key in style}
            report(name, partial(read, path), partial(pd.read_csv, path, **told))

        q = pd.DataFrame(rng.integers(2, size=(30, 6))).add_prefix("A").add_prefix("Q", axis=0)
        from_file("CSV Q-matrix, 30 x 6", q.reset_index(names="item"), read_q)
        for people in (30, 1000, large):
            values = rng.choice([0, 1, np.nan], (people, 60), p=[0.45, 0.45, 0.1])
            frame = pd.DataFrame(values).add_prefix("Q")
            size = f"{people:,} x 60"
            report(f"array, {size}", partial(read_responses, values))
            report(f"DataFrame, {size}", partial(read_responses, frame))
            frame = frame.astype("Int8")
            frame.insert(0, "id", [f"s{person}" for person in range(people)])
            from_file(f"CSV with IDs, {size}", frame, read_responses)
            from_file("  quoted", frame, read_responses, quoting=csv.QUOTE_ALL)
            from_file("  semicolons", frame, read_responses, sep=";")
            blanked = frame.mask((rng.random(frame.shape) < 0.9) & (frame.columns != "id"))
            from_file("  90% NA", blanked, read_responses, na_rep="NA")
            frame = frame.assign(id="学生" + frame["id"]).rename(
                columns=lambda name: name.replace("Q", "题")
            )
            for encoding in ("utf-8", "gbk", "utf-16"):
                from_file(f"  Chinese, {encoding}", frame, read_responses, encoding=encoding)
        for people in (20_000, large):
            frame = pd.DataFrame(rng.integers(5, size=(people, 30))).add_prefix("Q")
            from_file(f"CSV of scores 0 to 4, {people:,} x 30", frame, read_scores)
        for people in (30, large // 12):
            log = pd.DataFrame(np.argwhere(np.ones((people, 60))), columns=["user_id", "item_id"])
            log = log.assign(score=rng.integers(2, size=len(log))).sample(frac=1, random_state=0)
            from_file(f"CSV log, {len(log):,} rows", log, read_responses)
            log["time"] = 10**9 + rng.permutation(len(log))
            from_file(f"CSV log with times, {len(log):,} rows", log, read_responses)
            log["item_id"] = log["item_id"].astype(str) + "题"
            from_file("  Chinese", log, read_responses)

        rows = ["".join(row) for row in rng.choice(["X", "."], (8000, 120))]
        names = [str(name) for name in range(8120)]
        cxt = path.with_suffix(".cxt")
        cxt.write_text("\n".join(["B", "", "8000", "120", "", *names, *rows]))
        report(".cxt, 8,000 x 120", partial(read_context, cxt))
        report("context array, 20 x 8", partial(read_context, rng.integers(2, size=(20, 8))))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200_000)

"""Train on a simulated log of 100,000 learners, 2,000 items and 120 skills, read from CSV.

    python benchmarks/neural_scale.py [LEARNERS]

Each learner answers 50 items at random. The training runs in its own process, whose peak memory
includes PyTorch, reading the file and diagnosing everyone. Linux only.
"""

import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from neural_recovery import correlations
from scipy import sparse

import fca_q

ITEMS, SKILLS, ANSWERS = 2000, 120, 50


def write_bank(folder: Path, learners: int) -> np.ndarray:
    """DINA items of 1 to 3 skills; skills that share one ability. Returns the true mastery."""
    random = np.random.default_rng(0)
    q = random.random((ITEMS, SKILLS)).argsort(1) < random.integers(1, 4, (ITEMS, 1))
    ability = random.normal(size=(learners, 1))
    mastery = 0.6 * ability + 0.8 * random.normal(size=(learners, SKILLS)) > -0.4
    guess, slip = random.uniform(0.05, 0.25, (2, ITEMS))
    person = np.repeat(np.arange(learners), ANSWERS)
    item = np.concatenate([random.choice(ITEMS, ANSWERS, replace=False) for _ in range(learners)])
    lacking = (np.packbits(q, 1)[item] & ~np.packbits(mastery, 1)[person]).any(1)
    score = random.random(len(item)) < np.where(lacking, guess[item], 1 - slip[item])
    skills = [f"skill{k}" for k in range(SKILLS)]
    pd.DataFrame(q.astype(int), columns=skills).rename_axis("item_id").to_csv(folder / "q.csv")
    log = pd.DataFrame({"user_id": person, "item_id": item, "score": score.astype(int)})
    log.to_csv(folder / "log.csv", index=False)
    return mastery


def measure(folder: Path, mastery: np.ndarray) -> None:
    start = time.perf_counter()
    fit = fca_q.neural.fit(folder / "q.csv", folder / "log.csv")
    trained = time.perf_counter()
    found = fit.diagnose()
    print(fit, fit.history, sep="\n")
    print(f"Read and trained in {trained - start:.0f} s, ", end="")
    print(f"diagnosed in {time.perf_counter() - trained:.1f} s")
    status = Path("/proc/self/status").read_text().split()
    print(f"Peak memory {int(status[status.index('VmHWM:') + 1]) / 2**20:.2f} GiB")

    q, log = fca_q.tables.read_answers(fit.q, folder / "log.csv")
    right, seen = (
        sparse.csr_array((values, (log.person, log.item))) @ q.entries.astype(float)
        for values in (log.score.astype(float), np.ones(len(log)))
    )
    truth, total = mastery[found.index.astype(int)], np.bincount(log.person, log.score)
    for name, values in [("id-cdm", found.to_numpy()), ("share right", (right + 0.5) / (seen + 1))]:
        plain, partial = correlations(values, truth, total)
        print(
            f"{name}: correlation with mastery {plain.mean():.2f} (least {plain.min():.2f}), "
            f"with the total partialled out {partial.mean():.2f} ({partial.min():.2f})"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        truth = write_bank(Path(name), int(sys.argv[1]) if sys.argv[1:] else 100_000)
        job = multiprocessing.get_context("spawn").Process(target=measure, args=(Path(name), truth))
        job.start()
        job.join()
        sys.exit(job.exitcode)

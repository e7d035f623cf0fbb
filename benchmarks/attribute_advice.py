"""How often the advice on attributes is right, on simulated banks or on the real ones given.

python benchmarks/attribute_advice.py [FOLDER ...], each with q.csv and responses.csv[.gz]
"""

import sys
import time
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np

from fca_q.latent.answers import Answers
from fca_q.models.subscores import advise, subscores
from fca_q.tables import read_bank
from fca_q.tagging.bank import PreparedBank

KINDS = "report", "merge", "withhold", "undecided"


def rows_of(size, *copies):
    """So many copies of each row of one attribute, of two, and so on."""
    return [
        sum(1 << k for k in row)
        for length, count in enumerate(copies, 1)
        for row in list(combinations(range(size), length)) * count
    ]


DESIGNS = {  # rows, people, and the share of the items that each person answers
    "3 attributes, 12 items, 200 people": (rows_of(3, 4), 200, 1),
    "5 attributes, 30 items, 1,000 people": (rows_of(5, 2, 1, 1), 1000, 1),
    "5 attributes, 30 items, 200 people": (rows_of(5, 2, 1, 1), 200, 1),
    "20 attributes, 600 items, a fifth each, 1,000 people": (rows_of(20, 30), 1000, 0.2),
}


def dina(rows, people, seen, rho, rng):
    rows, size = np.array(rows), max(rows).bit_length()
    traits = rho**0.5 * rng.normal(size=(people, 1))
    traits = traits + (1 - rho) ** 0.5 * rng.normal(size=(people, size))
    masters = ((traits > 0) @ (1 << np.arange(size)))[:, None] & rows == rows
    guess, slip = rng.uniform(0.05, 0.2, (2, len(rows)))
    scores = rng.random(masters.shape) < np.where(masters, 1 - slip, guess)
    return Answers.from_scores(np.where(rng.random(scores.shape) < seen, scores, -1))


def advice(answers, rows, size, once=()):
    return advise(subscores(answers, rows, size, once), list(map(str, range(size))))


def halves(answers, rows, size, rng, once=()):
    """The fate of a random attribute of four items or more, when it is split in two."""
    held = [[column for column, row in rows.items() if row >> k & 1] for k in range(size)]
    k = int(rng.choice([k for k in range(size) if len(held[k]) >= 4]))
    moved = rng.permutation(held[k])[: len(held[k]) // 2].tolist()
    split = rows | {column: rows[column] ^ (1 << k | 1 << size) for column in moved}
    found = advice(answers, split, size + 1, once)
    if (found[k].with_, found[size].with_) == (str(size), str(k)):
        return "merged"
    return "reported" if "report" in (found[k].advice, found[size].advice) else "other"


def line(name, kinds, fates, *more):
    counts = [kinds[kind] for kind in KINDS] + [fates["merged"], fates["reported"]]
    print("|", " | ".join(map(str, [name, *counts, *more])), "|")


def simulated(rng):
    for name, (rows, people, seen) in DESIGNS.items():
        for rho in (0, 0.6, 1):
            kinds, fates, size = Counter(), Counter(), max(rows).bit_length()
            for _ in range(20):
                answers = dina(rows, people, seen, rho, rng)
                kinds.update(each.advice for each in advice(answers, dict(enumerate(rows)), size))
                fates[halves(answers, dict(enumerate(rows)), size, rng)] += 1
            line(f"{name} | {rho}", kinds, fates)


def real(folder, rng):
    bank = PreparedBank.of(read_bank(folder / "q.csv", next(folder.glob("responses.csv*"))))
    given, once = (bank.answers, bank.rows, len(bank.q.attributes)), [*bank.related, *bank.chains]
    start = time.process_time()
    kinds = Counter(each.advice for each in advice(*given, once))
    seconds = time.process_time() - start
    fates = Counter(halves(*given, rng, once) for _ in range(20))
    line(f"`{folder.name}`", kinds, fates, f"{seconds:.2f}")


if __name__ == "__main__":
    for path in sys.argv[1:]:
        real(Path(path), np.random.default_rng(0))
    if not sys.argv[1:]:
        simulated(np.random.default_rng(0))

"""How often rules that read prerequisites off sparse answers agree with the experts' order.

Run from the repository root: python benchmarks/edges_at_scale.py FOLDER

The folder holds q.csv with one attribute an item, the answers as responses.csv or
responses.csv.gz, and the experts' prerequisites as hierarchy.csv. Each rule scores the ordered
pairs of items, as [before, after], and its best pairs are compared with the experts' order.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from fca_q.structure import read_hierarchy
from fca_q.tables import read_answers

FEWEST_PEOPLE = 30  # behind a pair
TOPS = (30, 100, 300, 1000)


def one_ability(seen: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Rasch model's chance of each answer given, and the difficulties; priors are N(0, 1)."""
    ability, difficulty = np.zeros(len(seen), np.float32), np.zeros(seen.shape[1], np.float32)
    for _ in range(15):
        for values, axis, sign in ((ability, 1, 1), (difficulty, 0, -1)):
            chance = seen * expit(ability[:, None] - difficulty)
            slope = sign * (right - chance).sum(axis) - values
            values += slope / ((chance * (1 - chance)).sum(axis) + 1)
    return seen * expit(ability[:, None] - difficulty), difficulty


def rules(seen: np.ndarray, right: np.ndarray) -> dict[str, np.ndarray]:
    """Each rule's score for every pair; NaN where it proposes no edge."""
    chance, difficulty = one_ability(seen, right)
    both, tried = seen.T @ seen, seen.sum(0)
    against, expected = (seen - right).T @ right, (seen - chance).T @ chance
    gap = difficulty - difficulty[:, None]
    fewer = (expected - against) / np.sqrt(expected + 1)
    residual, spread = right - chance, chance * (1 - chance)
    shared = residual.T @ residual / np.sqrt(spread.T @ spread + 1)
    also = (both + 1) / (tried + 2)  # of those who tried `after`, the share who tried `before`
    one_way = also - also.T
    passed = right.T @ seen / np.maximum(both, 1)

    def where(score: np.ndarray, allowed: np.ndarray | bool = True) -> np.ndarray:
        return np.where(
            (both >= FEWEST_PEOPLE) & ~np.eye(len(both), dtype=bool) & allowed, score, np.nan
        )

    return {
        "furthest apart in difficulty": where(gap),
        "smallest share against the edge": where(-(against + 1) / (both + 2), gap > 0),
        "fewer against than one ability predicts": where(fewer, gap > 0),
        "shared residuals, the easier first": where(shared, gap > 0),
        "shared residuals, the more tried first": where(shared, one_way > 0),
        "who tried the later tried the earlier": where(also, one_way > 0),
        "who tried the later tried the earlier, one way": where(one_way),
        "who tried the later passed the earlier": where(also * passed, one_way > 0),
        "tried, easier and fewer against": where(also, (one_way > 0) & (gap > 0) & (fewer > 0)),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    q, log = read_answers(folder / "q.csv", pd.read_csv(next(folder.glob("responses.csv*"))))
    skill = q.entries.argmax(axis=1)
    reach = read_hierarchy(folder / "hierarchy.csv", q.attributes).reachability().to_numpy(bool)
    order = reach[np.ix_(skill, skill)]
    seen, right = np.zeros((2, log.n_people, len(q.items)), np.float32)
    seen[log.person, log.item], right[log.person, log.item] = 1, log.score
    print("pairs taken: % in the experts' order / reversed / unrelated")
    for name, score in rules(seen, right).items():
        best = np.argsort(-score, axis=None, kind="stable")[: np.isfinite(score).sum()]
        cells = []
        for top in TOPS:
            agree, reverse = (100 * pairs.flat[best[:top]].mean() for pairs in (order, order.T))
            taken = min(top, len(best))
            cells.append(f"{taken}: {agree:.0f} / {reverse:.0f} / {100 - agree - reverse:.0f}")
        print(f"{name:47}", *(f"{cell:20}" for cell in cells))

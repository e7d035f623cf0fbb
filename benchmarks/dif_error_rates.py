"""How often DIF and differences in mastery are found in simulated DINA data that have none.

    python benchmarks/dif_error_rates.py [RUNS]

There are 20 items on 4 attributes. The groups differ in mastery of all attributes but the first.
"""

import sys
from itertools import combinations

import numpy as np
from timing import print_head, print_row

import fca_q

SETS = [*[(k,) for k in range(4)] * 3, *combinations(range(4), 2), (0, 1, 2), (1, 2, 3)]
Q = np.array([np.isin(range(4), needs) for needs in SETS]).astype(int)
DESIGNS = {  # the groups' sizes, and the spread of the logarithm of the weights
    "1,000 and 1,000": ((1000, 1000), 0),
    "200 and 200": ((200, 200), 0),
    "1,000 and 100": ((1000, 100), 0),
    "50 and 50": ((50, 50), 0),
    "three of 300": ((300, 300, 300), 0),
    "500 and 500, weighted": ((500, 500), 0.7),
}


def trial(sizes: tuple[int, ...], spread: float, rng: np.random.Generator) -> list[float]:
    group = np.repeat(range(len(sizes)), sizes)
    skill = (rng.normal(size=(len(group), 1)) + rng.normal(size=(len(group), 4))) / 2**0.5
    held = skill > np.outer(group % 2, [0, 0.6, 0.6, 0.6]) - 0.2
    guess, slip = rng.uniform(0.1, 0.25, (2, len(Q)))
    chance = np.where(held @ Q.T == Q.sum(axis=1), 1 - slip, guess)
    scores, weights = rng.random(chance.shape) < chance, rng.lognormal(0, spread, len(group))
    fit = fca_q.fit(Q, scores * 1, "dina", groups=group, weights=weights, starts=1)
    dif = fit.dif()
    single = (dif.items[["wald_p", "lr_p"]] < 0.05).mean()
    return [*single, bool(dif.flagged), fit.groups.tests["p"].iloc[0] < 0.05]


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    print_head("groups", "Wald p < 0.05", "LR p < 0.05", "any item flagged", "mastery p < 0.05")
    for seed, (name, design) in enumerate(DESIGNS.items()):
        rng = np.random.default_rng(seed)
        rates = np.mean([trial(*design, rng) for _ in range(runs)], axis=0)
        print_row(name, *(f"{rate:.3f}" for rate in rates))

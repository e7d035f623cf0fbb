"""Time `fca_q.irt.fit` beside PyPI's mirt, both without standard errors.

    python benchmarks/irt.py [--item-fit]

The scores are simulated: 20,000 people, 30 items and 5 categories. With --item-fit, it counts
how often the tests of item fit reject sound items instead.
"""

import sys

import numpy as np
import pandas as pd
from mirt import fit_mirt
from scipy.special import logsumexp
from timing import best_time

from fca_q import irt

PEOPLE, ITEMS, STEPS = 20_000, 30, 4


def simulated(model: str, people: int, items: int, random: np.random.Generator) -> np.ndarray:
    steps = np.linspace(-1.5, 1.5, STEPS) + random.normal(0, 0.5, (items, 1))
    table = pd.DataFrame(steps, columns=[f"b{k + 1}" for k in range(STEPS)])
    table["a"] = random.uniform(0.8, 2.2, items)
    return irt.simulate(table, people, model, seed=int(random.integers(2**31))).to_numpy()


def fine_loglik(fit: irt.IrtFit, scores: np.ndarray) -> float:
    """At the fit's parameters, on 801 points."""
    theta = np.linspace(-8, 8, 801)
    logs = np.log(fit.probabilities(theta).to_numpy().T)
    joint = np.eye(STEPS + 1)[scores].reshape(len(scores), -1) @ logs - theta**2 / 2
    return float((logsumexp(joint, axis=1) - logsumexp(-(theta**2) / 2)).sum())


def row(model: str) -> str:
    scores = simulated(model, PEOPLE, ITEMS, np.random.default_rng(0))
    own, fit = best_time(lambda: irt.fit(scores, model), 2)
    peer, _ = best_time(lambda: fit_mirt(scores, model.upper(), compute_standard_errors=False), 5)
    gap = abs(fit.loglik - fine_loglik(fit, scores))
    return f"| {model} | {own:.3f} s | {peer:.2f} s | {peer / own:.0f} | {gap:.0e} |"


def rejections(items: int, missing: float) -> str:
    random, tests = np.random.default_rng(0), []
    for _ in range(1200 // items):
        scores = pd.DataFrame(simulated("grm", 1000, items, random)).add_prefix("Item")
        tests.append(irt.fit(scores.mask(random.random(scores.shape) < missing)).item_fit)
    found = pd.concat(tests)
    rate = (found["p"] < 0.05).mean()
    return f"| {items} | {missing:.0%} | {found['statistic'].iloc[0]} | {rate:.1%} |"


if __name__ == "__main__":
    if "--item-fit" in sys.argv:
        for design in ((6, 0), (20, 0), (6, 0.3), (20, 0.3), (40, 0.8)):
            print(rejections(*design))
    else:
        print("| model | fca-q | mirt | ratio | log-likelihood from a fine grid's |")
        print("|---|---|---|---|---|")
        for name in ("grm", "gpcm"):
            print(row(name))

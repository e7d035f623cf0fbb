"""Time `fca_q.irt.fit` beside PyPI's mirt, both without standard errors.

    python benchmarks/irt.py

The scores are simulated: 20,000 people, 30 items and 5 categories.
"""

import numpy as np
import pandas as pd
from mirt import fit_mirt
from scipy.special import logsumexp
from timing import best_time

from fca_q import irt

PEOPLE, ITEMS, STEPS = 20_000, 30, 4


def simulated(model: str) -> np.ndarray:
    random = np.random.default_rng(0)
    steps = np.linspace(-1.5, 1.5, STEPS) + random.normal(0, 0.5, (ITEMS, 1))
    table = pd.DataFrame(steps, columns=[f"b{k + 1}" for k in range(STEPS)])
    table["a"] = random.uniform(0.8, 2.2, ITEMS)
    return irt.simulate(table, PEOPLE, model, seed=1).to_numpy()


def fine_loglik(fit: irt.IrtFit, scores: np.ndarray) -> float:
    """At the fit's parameters, on 801 points."""
    theta = np.linspace(-8, 8, 801)
    logs = np.log(fit.probabilities(theta).to_numpy().T)
    joint = np.eye(STEPS + 1)[scores].reshape(len(scores), -1) @ logs - theta**2 / 2
    return float((logsumexp(joint, axis=1) - logsumexp(-(theta**2) / 2)).sum())


def row(model: str) -> str:
    scores = simulated(model)
    own, fit = best_time(lambda: irt.fit(scores, model), 2)
    peer, _ = best_time(lambda: fit_mirt(scores, model.upper(), compute_standard_errors=False), 5)
    gap = abs(fit.loglik - fine_loglik(fit, scores))
    return f"| {model} | {own:.3f} s | {peer:.2f} s | {peer / own:.0f} | {gap:.0e} |"


if __name__ == "__main__":
    print("| model | fca-q | mirt | ratio | log-likelihood from a fine grid's |")
    print("|---|---|---|---|---|")
    for name in ("grm", "gpcm"):
        print(row(name))

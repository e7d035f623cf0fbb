"""The five item response models, written out one formula at a time."""

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp, softmax

GRID = np.linspace(-8, 8, 801)


def chances(model, row, theta):
    """(categories, points), from an item's textbook parameters."""
    row = row.dropna()
    if model == "nrm":
        a, c = (row.filter(regex=f"^{stem}").to_numpy()[:, None] for stem in "ac")
        return softmax(a * theta + c, axis=0)
    logits = row["a"] * (theta + row.get("c", 0) - row.filter(regex="^b").to_numpy()[:, None])
    if model == "grm":
        return -np.diff(np.vstack([np.ones_like(theta), expit(logits), 0 * theta]), axis=0)
    return softmax(np.vstack([0 * theta, logits.cumsum(axis=0)]), axis=0)


def log_joint(model, items, variance, scores, grid=GRID):
    """(people, points): the log of prior x likelihood. Categories are the ranks of scores."""
    joint = np.tile(-(grid**2) / 2 - logsumexp(-(grid**2) / 2), (len(scores), 1))
    for item, row in items.iterrows():
        given = scores[item].notna().to_numpy()
        column = scores[item][given].to_numpy(int)
        ranks = column if model == "rsm" else np.unique(column, return_inverse=True)[1]
        joint[given] += np.log(chances(model, row, grid * variance**0.5).clip(1e-300))[ranks]
    return joint


def loglik(model, items, variance, scores, grid=GRID):
    return logsumexp(log_joint(model, items, variance, scores, grid), axis=1).sum()


def parameters(model, items, width=4, seed=0, slopes=(0.9, 2.0)):
    random = np.random.default_rng(seed)
    a = random.uniform(*slopes, (items, 1))
    steps, shifts = np.linspace(-1, 1, width - 1), random.uniform(-0.6, 0.6, (items, 1))
    if model == "nrm":
        lines = [a * random.permuted(np.tile(np.arange(width), (items, 1)), axis=1) / 2]
        lines.append(random.normal(0, 0.4, (items, width)))
        names = [f"{stem}{k + 1}" for stem in "ac" for k in range(width)]
        return pd.DataFrame(np.hstack([x - x.mean(axis=1)[:, None] for x in lines]), None, names)
    own = shifts + steps * random.uniform(-0.4, 0.6, (items, 1))
    table = pd.DataFrame(steps + own * (model != "rsm")).rename(columns=lambda k: f"b{k + 1}")
    table.insert(0, "a", 1.0 if model in ("pcm", "rsm") else a)
    return table.assign(c=shifts - shifts[0]) if model == "rsm" else table

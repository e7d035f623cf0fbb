"""Simulated DINA banks too large to be made as tables of floats."""

import numpy as np
import pandas as pd


def large_bank(
    people: int, items: int, attributes: int, *, singles: int = 2, seen: int = 0, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The true Q-matrix and the responses.

    Each attribute has `singles` items to itself, which come first; the others need one to three.
    With `seen`, each person answers about that many items, and the other cells are NaN.
    """
    rng = np.random.default_rng(seed)
    q = np.zeros((items, attributes), int)
    for item, row in enumerate(q):
        alone = item < singles * attributes
        row[item % attributes if alone else rng.choice(attributes, rng.integers(1, 4), False)] = 1
    states = rng.integers(1 << attributes, size=people)
    scores = np.full((people, items), np.nan if seen else 0, np.float32 if seen else np.int8, "F")
    for item, row in enumerate(q @ (1 << np.arange(attributes))):
        who = rng.choice(people, people * seen // items, replace=False) if seen else slice(None)
        guess, slip = rng.uniform(0.05, 0.25, 2)
        chance = np.where(states[who] & row == row, 1 - slip, guess)
        scores[who, item] = rng.random(len(chance)) < chance
    names = [f"item{number}" for number in range(1, items + 1)]
    skills = [f"skill{number}" for number in range(1, attributes + 1)]
    return pd.DataFrame(q, names, skills), pd.DataFrame(scores, columns=names, copy=False)

"""Seeded simulated banks. Attributes are letters, and a row is written as its letters: "ac"."""

from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist
from string import ascii_lowercase

import numpy as np
import pandas as pd

# How far each form is from guessing (0) to mastery (1), given which of its attributes are held.
LEVELS = {
    "conjunctive": lambda held: held.all(axis=1),
    "additive": lambda held: held.mean(axis=1),
    "disjunctive": lambda held: held.any(axis=1),
    "free": lambda held: 0.45 * held[:, 0] + 0.55 * held.all(axis=1),
}


@dataclass(frozen=True)
class Simulated:
    """`q` has the expert items (E01...); `rows` the truth for those and the raw ones (R01...)."""

    q: pd.DataFrame
    responses: pd.DataFrame
    rows: dict[str, str]
    mastery: pd.DataFrame


def subsets(letters, most):
    """Every row of one to `most` of the letters."""
    return ["".join(row) for size in range(1, most + 1) for row in combinations(letters, size)]


def mask_of(row):
    return sum(1 << ascii_lowercase.index(letter) for letter in row)


def q_frame(rows, attributes):
    """A Q-matrix from a mapping of items to rows."""
    entries = [[int(letter in row) for letter in attributes] for row in rows.values()]
    return pd.DataFrame(entries, list(rows), list(attributes))


def simulate(
    expert,
    raw=(),
    *,
    people=1000,
    edges=(),
    forms=None,
    correlation=0.0,
    missing=0.0,
    mastery=0.5,
    noise=(0.08, 0.2),
    seed=0,
):
    """Answers to items with these rows, given as lists or as text such as "a b ab".

    In each of the `edges`, such as "ab", the first attribute comes before the second. `mastery`
    is the rate of an attribute among those who hold its prerequisites, and `correlation` that of
    the normal traits behind the attributes. `forms` maps items to forms other than conjunctive.
    Guess and slip are uniform over `noise`; a `missing` share of the answers is blank.
    """
    rng = np.random.default_rng(seed)
    rows = {
        f"{prefix}{number:02}": row
        for prefix, part in (("E", expert), ("R", raw))
        for number, row in enumerate(part.split() if isinstance(part, str) else part, 1)
    }
    attributes = sorted(set("".join(rows.values())))
    traits = np.sqrt(correlation) * rng.normal(size=(people, 1))
    traits = traits + np.sqrt(1 - correlation) * rng.normal(size=(people, len(attributes)))
    held = pd.DataFrame(traits < NormalDist().inv_cdf(mastery), columns=attributes)
    for before, after in list(edges) * len(attributes):
        held[after] &= held[before]
    scores = {}
    for item, row in rows.items():
        level = LEVELS[(forms or {}).get(item, "conjunctive")](held[list(row)].to_numpy())
        guess, slip = rng.uniform(*noise, 2)
        scores[item] = rng.random(people) < guess + (1 - slip - guess) * level
    responses = pd.DataFrame(scores, dtype=float).mask(rng.random((people, len(rows))) < missing)
    written = {item: row for item, row in rows.items() if item.startswith("E")}
    return Simulated(q_frame(written, attributes), responses, rows, held)


def scores_of(responses):
    """A frame of responses as the kernels take it: -1 where missing."""
    return responses.fillna(-1).to_numpy(np.int8)


def traits(seed, attributes=6, each=8, people=1200):
    """Continuous, correlated skills, to which the diagnostic model does not apply."""
    rng = np.random.default_rng(seed)
    skill = 0.6 * rng.normal(size=(people, 1)) + 0.8 * rng.normal(size=(people, attributes))
    own = np.arange(attributes * each) % attributes
    logit = 1.6 * (skill[:, own] - rng.normal(0, 0.7, len(own)))
    items = [f"i{at}" for at in range(len(own))]
    q = pd.DataFrame(np.eye(attributes, dtype=int)[own], items).add_prefix("k")
    return q, pd.DataFrame((rng.logistic(size=logit.shape) < logit).astype(int), columns=items)

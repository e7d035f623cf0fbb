"""The most rows that any method can recover in the design of examples/studies/tan2021.toml.

    python benchmarks/calibration_ceiling.py

On that study's banks, an oracle picks each item's row of greatest posterior probability. It knows
what no method does: the population's shares, and the distributions of the rows, slips and guesses.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import fca_q
from fca_q.simulation.studies.design import read_design
from fca_q.simulation.studies.trials import draw_trial

BITS, STATES = 1 << np.arange(6), np.arange(64)
ROWS = STATES[np.isin(np.bitwise_count(STATES), (1, 2, 3))]
PRIOR = -np.log(np.bincount(np.bitwise_count(ROWS))[np.bitwise_count(ROWS)])
ERRORS = np.linspace(0.07, 0.23, 5)  # the midpoints of U(0.05, 0.25)
GUESS, TOP = np.reshape(np.meshgrid(ERRORS, 1 - ERRORS), (2, -1))


def recovered(condition, seed, shares):
    truth, q, responses, _, given = draw_trial(condition, seed)
    rows, scores = q.to_numpy() @ BITS, responses.astype(float)
    chance = np.where(STATES[:, None] & rows == rows, 1 - given["slip"], given["guess"]).T
    bank = scores[q.index].to_numpy()
    joint = shares * np.exp((bank == 1) @ np.log(chance) + (bank == 0) @ np.log1p(-chance))
    masters = joint @ (STATES[:, None] & ROWS == ROWS) / joint.sum(axis=1, keepdims=True)
    found = []
    for item in truth.raw_items:
        seen = scores[item].notna().to_numpy()
        right = GUESS + masters[seen, :, None] * (TOP - GUESS)
        logs = np.log(np.where(scores[item].to_numpy()[seen, None, None], right, 1 - right))
        found.append(ROWS[(np.logaddexp.reduce(logs.sum(axis=0), axis=1) + PRIOR).argmax()])
    return np.mean(found == truth.true_q.loc[truth.raw_items].to_numpy() @ BITS)


def main():
    design, means = read_design(Path(__file__).parents[1] / "examples/studies/tan2021.toml"), {}
    for condition in design.conditions():
        population = condition["population"]
        crowd = fca_q.simulate(people=100_000, items=6, attributes=6, population=population)
        shares = np.bincount(crowd.states.to_numpy() @ BITS, minlength=64) + 0.1
        seeds = [design.seed_of(condition, n + 1) for n in range(design.replications)]
        runs = Parallel(-1)(delayed(recovered)(condition, seed, shares) for seed in seeds)
        means[population, condition["people"]] = np.mean(runs)
    print(pd.Series(means).unstack().round(3), f"\n\nMean: {np.mean([*means.values()]):.3f}")


if __name__ == "__main__":
    main()

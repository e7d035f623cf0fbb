"""Simulate the fractions bank in examples/fractions, whose expert Q-matrix is too thin.

The expert tagged three items for each skill (with its prerequisites), and none that combines
skills from different branches. The raw items do combine them. Answers follow the DINA model.

    python examples/make_bank.py [FOLDER]
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

PEOPLE, RAW_ITEMS, SEED = 1000, 72, 1
SKILLS = ["subtract", "common denominator", "simplify", "mixed numbers", "borrow"]
PREREQUISITES = [
    ("subtract", "common denominator"),
    ("subtract", "simplify"),
    ("subtract", "mixed numbers"),
    ("mixed numbers", "borrow"),
]

rng = np.random.default_rng(SEED)
states = pd.DataFrame(product([0, 1], repeat=len(SKILLS)), columns=SKILLS)
for before, after in PREREQUISITES:
    states = states[states[before] >= states[after]]

expert_rows = [states[states[skill] == 1].min() for skill in SKILLS for _ in range(3)]
expert = pd.DataFrame(expert_rows, index=[f"E{n + 1:02}" for n in range(len(expert_rows))])
raw = states[states.any(axis=1)].sample(RAW_ITEMS, replace=True, random_state=rng)
raw.index = [f"R{n + 1:02}" for n in range(RAW_ITEMS)]
items = pd.concat([expert, raw])

knows = states.sample(PEOPLE, replace=True, random_state=rng).to_numpy()
can_solve = (knows[:, None] >= items.to_numpy()).all(axis=2)
slip, guess = rng.uniform(0.05, 0.2, (2, len(items)))
correct = rng.random(can_solve.shape) < np.where(can_solve, 1 - slip, guess)
pupils = [f"P{n + 1:04}" for n in range(PEOPLE)]
responses = pd.DataFrame(correct.astype(int), index=pupils, columns=items.index)

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "fractions"
folder.mkdir(parents=True, exist_ok=True)
expert.to_csv(folder / "q.csv", index_label="item")
raw.to_csv(folder / "true_raw_rows.csv", index_label="item")
responses.to_csv(folder / "responses.csv", index_label="id")
print(f"Wrote {len(expert)} expert items, {len(raw)} raw items and {PEOPLE} people to {folder}")

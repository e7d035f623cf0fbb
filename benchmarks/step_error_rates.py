"""How often the tests reject a true sequential model, on simulated partial-credit banks."""

import numpy as np
import pandas as pd

import fca_q
from fca_q.models.residuals import residuals

BANKS, HIERARCHY_BANKS = 300, 100
CONDITIONS = [
    {"people": 1000, "steps": (1, 3), "model": "dina"},
    {"people": 1000, "steps": (1, 3), "model": "gdina", "missing": 0.1},
    {"people": 300, "steps": (1, 3), "model": "dina"},
    {"people": 1000, "steps": 4, "model": "dina"},
]


def fit_errors(condition: dict, seed: int) -> dict[str, float]:
    bank = fca_q.simulate(items=12, attributes=3, seed=seed, **condition)
    fit = fca_q.fit(bank.q, bank.responses, condition["model"])
    found, shared = fit.statistics, residuals(fit.solution, range(len(fit.training.names)))
    errors = fit.standard_errors
    z = ((fit.items[errors.columns] - bank.items[errors.columns]) / errors).to_numpy(float)
    return {
        "M2": found.m2.p < 0.05 if found.m2 else np.nan,
        "item": (found.items["p"].dropna() < 0.05).mean(),
        "any pair": (found.pairs["p_adjusted"] < 0.05).any(),
        "any group": bool(shared.groups(shared.significant, 3)),
        "covered": np.mean(np.abs(z[np.isfinite(z)]) < 1.96),
    }


def hierarchy_errors(seed: int) -> dict[str, float]:
    q, chain = fca_q.simulate(items=12, attributes=3, steps=(1, 3), seed=seed).q, "A1 -> A2 -> A3"
    responses = fca_q.simulate(q, hierarchy=chain, seed=seed).responses
    found = fca_q.test_hierarchy(q, responses, chain, model="dina", replications=39)
    tests = {"bootstrap": found, "z-test": found.z_test}
    return {name: test.verdict == "rejected" for name, test in tests.items()}


def show(label: object, rows: list[dict[str, float]]) -> None:
    print(label, pd.DataFrame(rows, dtype=float).mean().round(3).to_dict(), flush=True)


if __name__ == "__main__":
    for condition in CONDITIONS:
        show(condition, [fit_errors(condition, seed) for seed in range(BANKS)])
    show("a true chain", [hierarchy_errors(seed) for seed in range(HIERARCHY_BANKS)])

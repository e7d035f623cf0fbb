"""How closely diagnoses follow each skill's true mastery, on simulated banks.

    python benchmarks/neural_recovery.py

Each bank has 3,000 learners, 60 DINA items and 8 skills, with 30% of the answers missing. A cell is
the mean over skills and three banks, with the worst single skill in brackets.
"""

import numpy as np

import fca_q


def correlations(found: np.ndarray, truth: np.ndarray, total: np.ndarray) -> np.ndarray:
    """(2, skills): with the truth, and the same once `total` is regressed out of both."""
    rows = []
    for known in (np.ones((len(total), 1)), np.c_[np.ones(len(total)), total]):
        a, b = (x - known @ np.linalg.lstsq(known, x)[0] for x in (found, truth.astype(float)))
        rows.append((a * b).sum(0) / np.sqrt((a * a).sum(0) * (b * b).sum(0)))
    return np.array(rows)


def recovery(population: str, seed: int) -> dict[str, np.ndarray]:
    bank = fca_q.simulate(
        items=60, attributes=8, people=3000, population=population, missing=0.3, seed=seed
    )
    q, scores = bank.q.to_numpy(), bank.responses.to_numpy(float)
    found = {
        model: fca_q.neural.fit(bank.q, bank.responses, model).diagnose()
        for model in ("id-cdm", "no-monotonicity", "no-encoder")
    }
    found["share right"] = (np.nan_to_num(scores) @ q + 0.5) / (np.isfinite(scores) @ q + 1)
    found["DINA posterior"] = fca_q.fit(bank.q, bank.responses).classify().filter(like="p_")
    truth, total = bank.states.to_numpy(), np.nanmean(scores, 1)
    return {name: correlations(np.asarray(x), truth, total) for name, x in found.items()}


if __name__ == "__main__":
    for population in ("uniform", "higher-order"):
        print(f"{population}: correlation | with the total partialled out")
        banks = [recovery(population, seed) for seed in (1, 2, 3)]
        for name in banks[0]:
            both = np.hstack([bank[name] for bank in banks])
            print(f"  {name:16}", " | ".join(f"{r.mean():.2f} ({r.min():.2f})" for r in both))

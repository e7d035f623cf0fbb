"""How often `check` and `calibrate` are wrong on simulated partial-credit banks.

Each kind of bank is drawn with right-or-wrong items too, for comparison.
"""

from collections import Counter

import fca_q
from fca_q.thresholds import SURE

SEEDS = range(30)
BANK = {"items": 20, "attributes": 4, "raw": 15, "people": 1000}
KINDS = {
    "DINA": {},
    "400 people": {"people": 400},
    "5,000 people": {"people": 5000},
    "mixed forms": {"model": "mixed"},
    "correlated attributes": {"population": "higher-order"},
    "mixed forms, 300 people": {"model": "mixed", "people": 300},
    "20% missing": {"missing": 0.2},
}


def tally(seed: int, **design: object) -> Counter:
    bank = fca_q.simulate(seed=seed, **(BANK | design))
    truth = {item: set(row.index[row == 1]) for item, row in bank.true_q.iterrows()}
    result, count = fca_q.check(bank.q, bank.responses), Counter()
    for raw in result.raw_items:
        kind = "later" if result.item_steps.before(raw.item) else "first"
        count[kind] += 1
        count["rejected"] += raw.status == "rejected"
        if raw.status == "accepted":
            count[f"{kind} accepted"] += 1
            count[f"{kind} wrong"] += set(raw.attributes) != truth[raw.item]
    count["unexplained"] = len(result.unexplained)
    count["suspect"] = len(result.suspect_rows)
    count["edges"] = len(result.hierarchy.edges)
    count["one factor"] = int(result.ability.one_factor_wins)
    for new in fca_q.calibrate(bank.q, bank.responses).rows:
        if new.row and new.evidence >= SURE:
            count["calibrate sure"] += 1
            count["calibrate wrong"] += set(new.row) != truth[new.item]
            passed = set().union(*(truth[step] for step in result.item_steps.before(new.item)))
            count["calibrate wrong beyond earlier steps"] += bool(
                (set(new.row) ^ truth[new.item]) - passed
            )
    return count


if __name__ == "__main__":
    for name, design in KINDS.items():
        for steps in (1, 3):
            total = sum((tally(seed, steps=steps, **design) for seed in SEEDS), Counter())
            print(f"{name}, scores 0 to {steps}: {dict(sorted(total.items()))}", flush=True)

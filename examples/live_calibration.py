"""Feed a calibration batch by batch, decide a tag as an expert, save, and resume."""

from pathlib import Path

import pandas as pd

import fca_q

BANK = Path(__file__).parent / "fractions"  # simulated
responses = pd.read_csv(BANK / "responses.csv", index_col=0)
early_items = responses.columns[:45]

loop = fca_q.Calibration(BANK / "q.csv", responses[early_items][:150])
print(f"After 150 people: {len(list(loop))} items tagged.")
needed = loop.most_needed(3)
for raw in needed:
    print(f"  {raw.item} needs about {raw.more_people} more people. {raw.reason}")

# An expert agrees with the best row of an undecided item; override() would give another.
loop.accept(next(raw.item for raw in loop.most_needed() if raw.attributes))
loop.save("calibration.json")

loop = fca_q.Calibration.load("calibration.json")
loop.add_responses(responses[:150].drop(columns=early_items))  # new items, known people
loop.add_responses(responses[150:])  # new people
print(f"After everyone: {len(list(loop))} tags are new or changed.")
print(loop.result)

"""Check an expert's Q-matrix against the responses, and save the results in ./results."""

from pathlib import Path

import fca_q

bank = Path(__file__).parent / "fractions"

result = fca_q.check(bank / "q.csv", bank / "responses.csv")
print(result, end="\n\n")

for raw in result.raw_items[:5]:
    print(raw.item, raw.status, raw.attributes)

for path in result.save("results"):
    print("wrote", path)

"""Follow the calibration loop, which adds one accepted raw item to the lattice at each step."""

from pathlib import Path

import fca_q

bank = Path(__file__).parent / "fractions"

loop = fca_q.Calibration(bank / "q.csv", bank / "responses.csv")
for step in loop:
    if step.distance > 0:
        print(f"{step.item} needs {', '.join(step.attributes)}")
        print(f"    now {step.concepts} concepts; the lattice moved by {step.distance:.2f}")

print("converged:", loop.result.converged)

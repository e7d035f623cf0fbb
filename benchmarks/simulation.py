"""Time `simulate` and `simulate_adaptive`.

python benchmarks/simulation.py
"""

import resource
import tempfile
from functools import partial

from timing import best_time

import fca_q
from fca_q.simulation.item_selection import CRITERIA


def main() -> None:
    truth = fca_q.simulate(items=300, attributes=6, even=True, raw=24, people=1200)
    for criterion in CRITERIA:
        job = partial(fca_q.simulate_adaptive, criterion=criterion, first_random=True, seeded=6)
        seconds, cohort = best_time(partial(job, truth))
        print(f"| {criterion} | {seconds:.2f} | {cohort.accuracy:.1%} |")

    seconds, bank = best_time(lambda: fca_q.simulate(people=1_000_000, items=60, attributes=8))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    with tempfile.TemporaryDirectory() as folder:
        saving, _ = best_time(lambda: bank.save(folder))
    print(f"1,000,000 x 60 x 8: {seconds:.2f} s and {megabytes} MB; saved in {saving:.2f} s")


if __name__ == "__main__":
    main()

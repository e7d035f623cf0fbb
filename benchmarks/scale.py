"""Time and peak memory of `fit` and `check` as simulated banks grow.

    python benchmarks/scale.py [--only TEXT]

Each job has a process of its own, whose peak memory includes the input tables.
"""

import argparse
import multiprocessing
import resource
import time

from large_banks import large_bank

import fca_q

# call, people, items, attributes, expert items per attribute, answers per person (0 for all)
JOBS = {
    "people": [("fit", people, 60, 10, 2, 0) for people in (10_000, 100_000, 1_000_000)],
    "items": [("fit", 20_000, items, 8, 2, 0) for items in (40, 160, 640)],
    "attributes": [("check", 5_000, 245, 15, 3, 0)],
    "sparse": [
        ("check", people, items, 8, items // 80, 40)
        for people, items in ((20_000, 500), (20_000, 2_000), (40_000, 2_000))
    ],
}


def run(call: str, people: int, items: int, attributes: int, singles: int, seen: int) -> str:
    q, responses = large_bank(people, items, attributes, singles=singles, seen=seen)
    given = q if call == "fit" else q[: singles * attributes]
    start = time.perf_counter()
    result = getattr(fca_q, call)(given, responses)
    seconds = time.perf_counter() - start
    if call == "fit":
        outcome = f"{'converged' if result.converged else 'stopped'} after {result.n_iter} steps"
    else:
        tagged = result.extended.q.to_frame()[len(given) :]
        wrong = (tagged != q.loc[tagged.index]).any(axis=1).sum()
        outcome = f"{len(tagged):,} of {items - len(given):,} tagged, {wrong} wrongly"
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    answers = people * (seen or items)
    return (
        f"| `{call}` | {people:,} x {items:,} x {attributes} | {answers:,} | {seconds:.1f} "
        f"| {1e6 * seconds / answers:.2f} | {megabytes:,} | {outcome} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=JOBS)
    only = parser.parse_args().only
    print("| call | people x items x attributes | answers | s | µs per answer | MB | outcome |")
    print("|---|---|--:|--:|--:|--:|---|")
    for name in [only] if only else JOBS:
        for job in JOBS[name]:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.apply(run, job), flush=True)


if __name__ == "__main__":
    main()

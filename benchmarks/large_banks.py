"""The simulated DINA banks that the benchmarks share."""

import pandas as pd

import fca_q


def large_bank(
    people: int, items: int, attributes: int, *, singles: int = 2, seen: int = 0, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The true Q-matrix and the responses.

    Each attribute has `singles` items to itself, which come first; the others need one to three.
    With `seen`, each person answers about that many items, and the other cells are NaN.
    """
    missing = 1 - seen / items if seen else 0
    bank = fca_q.simulate(
        people=people,
        items=items,
        attributes=attributes,
        singles=singles,
        missing=missing,
        seed=seed,
    )
    return bank.q, bank.responses

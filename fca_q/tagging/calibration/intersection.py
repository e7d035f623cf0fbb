"""The intersection and difference of the rows that states hold (Wang, Ding and You 2011)."""

import numpy as np

from fca_q.latent.answers import Floats, Integers
from fca_q.sentences import quoted
from fca_q.tagging.calibration.criteria import state_counts, untied, with_parameters
from fca_q.tagging.calibration.problem import Calibrated, NewItems


def suggest(problem: NewItems) -> Calibrated:
    """The smallest surviving row, naming any others."""
    counts = state_counts(problem)
    leads = (counts[..., 1] - counts[..., 0]).T
    left = [survivors(problem.states, lead) for lead in leads]
    places = untied(problem, np.searchsorted(problem.candidates, [rows[0] for rows in left]))
    reasons = []
    for rows, chosen in zip(left, problem.candidates[places], strict=True):
        others = ["+".join(problem.order.named(row)) for row in rows[rows != chosen].tolist()]
        reasons.append(f"The answers also leave {quoted(others)}." if others else "")
    sizes = np.array([len(rows) for rows in left], float)
    return with_parameters(problem, places, "surviving rows", sizes, reasons)


def survivors(states: Integers, lead: Floats) -> Integers:
    """The rows held by the states that pass and by none that fail, smallest first.

    `lead` is each state's right answers less its wrong ones. The clearest states come first,
    and one that would leave no row is skipped.

    >>> survivors(np.arange(4), np.array([-5, 0, -4, 6])).tolist()
    [1, 3]
    """
    rows = states[1:]
    for place in np.argsort(-np.abs(lead), kind="stable")[: np.count_nonzero(lead)]:
        kept = rows[(rows & states[place] == rows) == (lead[place] > 0)]
        rows = kept if len(kept) else rows
        if len(rows) == 1:
            break
    return rows[np.argsort(np.bitwise_count(rows), kind="stable")]

"""Single-item estimation by BIC (Tan 2019)."""

from dataclasses import replace

import numpy as np

from fca_q.tagging.calibration import sie
from fca_q.tagging.calibration.problem import Calibrated, NewItems


def suggest(problem: NewItems) -> Calibrated:
    """The row of least BIC, which under DINA is that of `sie`.

    Every row has two parameters. Their log-likelihood is concave, so the method's start, at the
    means of the bank's items with the same row, leads to the same maximum as any other.
    """
    found = sie.suggest(problem)
    people = [link.people for link in problem.linked]
    return replace(found, measure="BIC", values=-2 * found.values + 2 * np.log(people))

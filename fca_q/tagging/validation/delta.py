"""Sequential search for the row that discriminates best under DINA (de la Torre 2008)."""

from collections.abc import Sequence

import numpy as np

from fca_q.arguments import require_number
from fca_q.latent.answers import Floats
from fca_q.models.forms import CONJUNCTIVE
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.tagging.validation.gdi import Expected, enlargements, gap


def suggest(problem: Problem, *, threshold: float = 0.02) -> Suggestion:
    """Add attributes to an empty row while delta, 1 - slip - guess, rises by over `threshold`.

    The suggested rows' deltas are those of a refit.
    """
    require_number("threshold", threshold, 0, 1, "[)")
    before = Expected.of(problem, CONJUNCTIVE)
    rows = [_search(problem, counts, threshold) for counts in before.counts.swapaxes(0, 1)]
    after = before if rows == list(problem.rows) else Expected.of(problem, CONJUNCTIVE, rows)
    return Suggestion(
        rows,
        "delta",
        _deltas(after, rows),
        _deltas(before, problem.rows),
        notes=before.notes or after.notes,
        details={"threshold": float(threshold)},
    )


def _search(problem: Problem, counts: Floats, threshold: float) -> int:
    row, reached = 0, -np.inf
    while larger := enlargements(problem.order, row):
        deltas = gap(counts, problem.states, larger)
        if deltas.max() <= reached + threshold:
            break
        row, reached = larger[deltas.argmax()], deltas.max()
    return row


def _deltas(expected: Expected, rows: Sequence[int]) -> Floats:
    states = expected.problem.states
    return np.concatenate([gap(expected.counts[:, j], states, [row]) for j, row in enumerate(rows)])

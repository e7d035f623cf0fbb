"""Principal components of the item correlations (Close 2012)."""

from __future__ import annotations

import numpy as np

from fca_q.arguments import require_number
from fca_q.errors import InputError
from fca_q.tagging.estimation.components import (
    correlations,
    principal_components,
    require_components,
    rotate,
)
from fca_q.tagging.estimation.graded import dina_bic
from fca_q.tagging.problem import Problem, Suggestion


def suggest(problem: Problem, *, share: float = 0.4) -> Suggestion:
    """Read as many promax components as there are attributes as the columns of a Q-matrix.

    An item needs each one on which it loads at least `share` of its largest loading. Close's own
    result, the groups of items that share a row, is in the details.
    """
    require_number("share", share, 0, 1)
    if problem.order.edges:
        raise InputError(
            "pca cannot use a hierarchy: its components stand for distinct rows, not for named "
            "attributes. Leave the hierarchy out, or use another method."
        )
    size = problem.n_attributes
    require_components(problem.answers, size)
    values, unrotated = principal_components(correlations(problem.answers))
    n_groups = max(int((values > 1).sum()), 1)
    group_of = np.abs(rotate(unrotated[:, :n_groups], oblique=True)).argmax(axis=1)
    loadings = rotate(unrotated[:, :size], oblique=True)
    largest = loadings.max(axis=1)
    needed = loadings >= np.minimum(share * largest, largest)[:, None]
    rows = (needed @ (1 << np.arange(size))).tolist()
    notes = (
        "Components stand for distinct rows of the Q-matrix, not for attributes. Eigenvalues "
        f"above 1 point to {n_groups} of them; a row with few items goes unseen.",
        f"To give a Q-matrix, the first {size} rotated components were assumed to be the "
        f"attributes, and an item to need those with at least {share:.0%} of its largest "
        "loading. This holds best when each attribute has several items of its own.",
    )
    details = {
        "eigenvalues": values.tolist(),
        "n_components": n_groups,
        "group_sizes": np.bincount(group_of, minlength=n_groups).tolist(),
        "group_of_item": group_of.tolist(),
    }
    return Suggestion(
        rows, "loading", largest, criterion=dina_bic(problem, rows), notes=notes, details=details
    )

"""What can make a fit meaningless or misleading."""

from __future__ import annotations

from math import prod

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError, LimitError
from fca_q.irt.coding import Coded
from fca_q.irt.designs import ONE_SLOPE, design_of
from fca_q.irt.solution import STEEPEST, Solution
from fca_q.latent.answers import Answers, Floats
from fca_q.sentences import quoted
from fca_q.tables import MAX_SCORE

MOST_CATEGORIES = MAX_SCORE + 1


def require_fittable(coded: Coded, model: str) -> None:
    """Raise unless the answers can determine the model's parameters."""
    sizes = [len(scores) for scores in coded.scores]
    if max(sizes) > MOST_CATEGORIES:
        raise LimitError(
            f"{coded.items[sizes.index(max(sizes))]!r} has {max(sizes)} different scores, and the "
            f"limit is {MOST_CATEGORIES}. Group its scores, or leave it out."
        )
    least = 2 if model in ONE_SLOPE else 3
    if len(sizes) < least or design_of(model, np.array(sizes)).n_parameters >= prod(sizes):
        remedy = "Add items" + (", or use pcm." if len(sizes) == 2 else ".")
        raise InputError(
            f"{model} is not identified: it needs at least {least} items with varying scores, "
            f"and there is only {quoted(coded.items)}. {remedy}"
        )
    if coded.longest < 2:
        raise InputError(f"{model} is not identified, as nobody answered more than one item.")


def fit_warnings(solution: Solution, reliability: float) -> list[str]:
    coded, curves = solution.coded, solution.curves
    answers, notes = coded.answers, []

    def named(chosen: NDArray[np.bool_]) -> str:
        return quoted([coded.items[at] for at in np.flatnonzero(chosen)], 12)

    if not solution.converged:
        notes.append(
            f"Not converged after {solution.n_iter} iterations, so do not rely on the estimates. "
            "Raise max_iter (--max-iter), or use a model with fewer parameters."
        )
    if solution.runaway:
        notes.append(
            f"Slopes ran away and were held near {STEEPEST:g} per standard deviation, so they are "
            f"no estimates, and reliability is overstated: {quoted(solution.runaway, 12)}. "
            "Look for items that copy or depend on one another, or add people."
        )
    if curves.model != "nrm":
        direction = _agreement(answers) if curves.model in ONE_SLOPE else curves.top_slopes
        if (direction < 0).any():
            harm = f" {curves.model} cannot fit such items." * (curves.model in ONE_SLOPE)
            notes.append(
                f"Higher scores go with a lower trait on {named(direction < 0)}.{harm} "
                "Check the key, and reverse the scores of items worded the other way."
            )
    if curves.model not in ONE_SLOPE and (alone := _alone(answers)).any():
        notes.append(
            f"Nobody answered another item with {named(alone)}, so their parameters are not "
            "identified. Leave them out."
        )
    if answers.people < 3 * (count := solution.engine.design.n_parameters):
        notes.append(
            f"{answers.people:,.0f} people are few for {count:,} parameters: see the standard "
            "errors before using the estimates."
        )
    if reliability < 0.5:
        notes.append("Reliability is below 0.5: the items say little about any one person.")
    return notes


def _alone(answers: Answers) -> NDArray[np.bool_]:
    """The items that were only ever somebody's sole answer."""
    sole = np.diff(answers.starts) == 1
    items = answers.cells[answers.starts[:-1][sole]] // answers.width
    return np.bincount(items, answers.weights[sole], answers.n_items) == answers.counts.sum(axis=1)


def _agreement(answers: Answers) -> Floats:
    """Each item's summed covariance with the other items."""
    steps, counts = np.arange(answers.width), answers.counts
    centred = steps - (counts @ steps / counts.sum(axis=1))[:, None]
    own = centred.ravel()[answers.cells]
    totals = np.add.reduceat(own, answers.starts[:-1]) * answers.weights
    with_total = np.bincount(answers.cells, answers.spread(totals), counts.size)
    return ((with_total.reshape(counts.shape) - counts * centred) * centred).sum(axis=1)

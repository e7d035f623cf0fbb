"""Answers drawn from a fitted model, for parametric bootstraps."""

import numpy as np
from numpy.typing import NDArray

from fca_q.latent.answers import Answers
from fca_q.models.em import Solution
from fca_q.models.sequential import Chains, first_steps, stop_at_failure

_BLOCK_CELLS = 1 << 20  # people x items drawn at once


def pattern_scores(answers: Answers, first: int, last: int) -> NDArray[np.int8]:
    """The patterns from `first` up to `last` as (patterns, items), with -1 where missing."""
    starts = answers.starts[first : last + 1]
    items, given = np.divmod(answers.cells[starts[0] : starts[-1]], answers.width)
    scores = np.full((last - first, answers.n_items), -1, np.int8)
    scores[np.repeat(np.arange(last - first), np.diff(starts)), items] = given
    return scores


def draw_answers(fit: Solution, rng: np.random.Generator, chains: Chains = ()) -> Answers:
    """New people from the fitted model, each answering the items that one real person answered.

    Items outside the model are left unanswered. The order of the real people does not matter.
    In `chains`, of places in the model, the new answers decide which steps are reached.
    """
    answers, columns = fit.model.answers, fit.model.mixture.items
    seen = pattern_scores(answers, 0, len(answers)) >= 0
    seen = seen.take(columns[first_steps(chains, len(columns))], axis=1)
    patterns = np.repeat(np.arange(len(answers)), answers.weights.astype(np.int64))
    classes = rng.choice(len(fit.prior), len(patterns), p=fit.prior / fit.prior.sum())
    scores = np.full((len(patterns), answers.n_items), -1, np.int8)
    step, by_class = max(_BLOCK_CELLS // len(columns), 1), fit.table.T.copy()
    for first in range(0, len(patterns), step):
        block = slice(first, first + step)
        chance = by_class[classes[block]]
        right = rng.random(chance.shape) < chance
        drawn = np.where(seen[patterns[block]], right, np.int8(-1))
        stop_at_failure(drawn, chains)
        scores[block, columns] = drawn
    return Answers.from_scores(scores)

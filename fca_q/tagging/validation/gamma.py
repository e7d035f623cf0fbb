"""Mend the rows of items with a high guess or slip, by effect sizes (Tu, Cai and Dai 2012)."""

from collections.abc import Sequence

import numpy as np

from fca_q.latent.answers import Floats
from fca_q.models.forms import CONJUNCTIVE
from fca_q.structure.masks import bits
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.tagging.validation.gdi import Expected, gap, success_rate

HIGH = 0.2  # a guess or slip above this casts doubt on the row
EFFECT = 0.2  # an attribute with a smaller effect size does not matter to the item


def suggest(problem: Problem) -> Suggestion:
    """Drop weak attributes where the guess is high, and add strong ones where the slip is."""
    expected = Expected.of(problem, CONJUNCTIVE)
    effects = effect_sizes(expected)
    guess, top = expected.fit.table[:, expected.classes.class_of[[0, -1]]].T
    rows = []
    for item, given in enumerate(problem.rows):
        strong = sum(1 << k for k in np.flatnonzero(effects[item] >= EFFECT).tolist())
        row = given & strong if guess[item] > HIGH else given
        row |= strong if 1 - top[item] > HIGH else 0
        rows.append(problem.order.close(row or 1 << max(bits(given), key=effects[item].item)))

    def weakest(rows: Sequence[int]) -> Floats:
        return np.array([effects[item, list(bits(row))].min() for item, row in enumerate(rows)])

    return Suggestion(
        rows, "least effect size", weakest(rows), weakest(problem.rows), notes=expected.notes
    )


def effect_sizes(expected: Expected) -> Floats:
    """(items, attributes): masters' mean score less the others', in the item's deviations."""
    singles, states = 1 << np.arange(expected.problem.n_attributes), expected.problem.states
    gaps = np.array([gap(counts, states, singles) for counts in expected.counts.swapaxes(0, 1)])
    mean = success_rate(expected.counts.sum(axis=0))
    return gaps / np.sqrt(mean * (1 - mean))[:, None]

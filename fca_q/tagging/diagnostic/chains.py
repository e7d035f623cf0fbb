"""The steps of partial-credit items, as chains of columns with the first step first.

A later step is answered only by those who passed the earlier ones. So its answer gives theirs
away, and whatever leaves a step out of the evidence must leave the later ones out too.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from fca_q.irt.logistic import OneFactor
from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.models.sequential import Chains

_LEAST = 1e-30  # a steep curve can round to a chance of 1


def earlier_steps(chains: Chains) -> dict[int, Sequence[int]]:
    """The columns before each later step.

    >>> earlier_steps([[4, 0, 2]])
    {0: [4], 2: [4, 0]}
    """
    return {chain[at]: chain[:at] for chain in chains for at in range(1, len(chain))}


def runs(
    answers: Answers, chains: Chains
) -> Iterator[tuple[Sequence[int], Integers, Integers, NDArray[np.uint8]]]:
    """For each step: it and the later ones; the places and patterns of its answers; and how many
    of those steps each pattern passed."""
    if not chains:
        return
    items, patterns = answers.cells >> 1, answers.spread(np.arange(len(answers)))
    order = np.argsort(items, kind="stable")
    bounds = np.searchsorted(items[order], np.arange(answers.n_items + 1))
    for chain in chains:
        passed = np.zeros(len(answers), np.uint8)
        for at in reversed(range(len(chain))):
            places = order[bounds[chain[at]] : bounds[chain[at] + 1]]
            who = patterns[places]
            passed[who] = (passed[who] + 1) * (answers.cells[places] & 1)
            yield chain[at:], places, who, passed[who]


def ability_predictions(model: OneFactor, chains: Chains) -> Floats:
    """For each answer, the chance of a right one given the person's answers to other items and
    to the earlier steps."""
    predicted, mixture = model.predictions(), model.mixture
    if not chains:
        return predicted
    blocks = mixture.each_block(model.chance, model.prior, lambda _, posterior, __: posterior)
    posteriors = np.concatenate(blocks)
    curves = dict(zip(np.asarray(mixture.items).tolist(), model.chance[1::2], strict=True))
    for onward, places, who, passed in runs(mixture.answers, chains):
        curve = curves.get(onward[0])
        if curve is None or curve[-1] <= curve[0] or len(onward) == 1:
            continue
        likelihood = np.ones((len(onward) + 1, len(curve)))
        for at, column in enumerate(onward):
            if column in curves:
                likelihood[at] *= 1 - curves[column]
                likelihood[at + 1 :] *= curves[column]
        others = posteriors[who] / np.maximum(likelihood, _LEAST)[passed]
        predicted[places] = others @ curve / others.sum(axis=1)
    return predicted

"""Similarities that need no diagnostic model: shared residuals, audience and difficulty."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from fca_q.irt.logistic import OneFactor
from fca_q.latent.answers import Answers
from fca_q.latent.similarity import Similarity, by_item

_LEVELS = np.linspace(-3, 3, 13)  # of difficulty, in standard deviations
_STEADY = 0.02  # added to a variance, so that one surprising answer does not outweigh the rest


def shared_residuals(ability: OneFactor) -> Similarity:
    """What two items' answers share beyond general ability, and beyond people's groups."""
    answers, expected = ability.mixture.answers, ability.fitted()
    item, weights = answers.cells >> 1, answers.spread(answers.weights)
    residual = ((answers.cells & 1) - expected) / np.sqrt(expected * (1 - expected) + _STEADY)
    residual -= answers.group_effects(residual)
    totals = np.bincount(item, weights * residual, answers.n_items)
    residual -= (totals / np.maximum(answers.counts.sum(axis=1), 1))[item]
    varied = answers.counts.min(axis=1) > 0
    return Similarity.cosine(by_item(answers, residual * np.sqrt(weights) * varied[item]))


def audience(answers: Answers) -> Similarity | None:
    """Who answered the items; None if everybody answered nearly all.

    Someone who answered few items says more about them than someone who answered many.
    """
    lengths, items = np.diff(answers.starts), np.count_nonzero(answers.counts.any(axis=1))
    if answers.weights @ lengths >= 0.9 * items * answers.people:
        return None
    values = np.sqrt(answers.weights * np.log((items + 1) / lengths))
    return Similarity.cosine(by_item(answers, answers.spread(values)))


def difficulty(ability: OneFactor) -> Similarity:
    """How near two items are in the share of all people who would get them right."""
    right = (ability.chance[1::2] @ ability.prior).clip(0.001, 0.999)
    logit = np.log(right / (1 - right))
    bumps = np.zeros((ability.mixture.answers.n_items, len(_LEVELS)))
    spread = ((logit - logit.mean()) / (logit.std() + 1e-9)).clip(_LEVELS[0], _LEVELS[-1])
    bumps[ability.mixture.items] = np.exp(-((spread[:, None] - _LEVELS) ** 2))
    return Similarity.cosine(sparse.csr_array(bumps))

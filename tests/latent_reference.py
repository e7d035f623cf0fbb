"""Latent-class computations straight from the definitions, person by person."""

import numpy as np
from banks import mask_of, scores_of
from scipy.special import logsumexp

from fca_q.latent.answers import Answers
from fca_q.models.em import Model
from fca_q.models.forms import Item


def random_scores(rng, people, items, missing=0.0, width=2):
    scores = rng.integers(width, size=(people, items)).astype(np.int8)
    scores[rng.random(scores.shape) < missing] = -1
    return scores


def table_of(answers, values=None, blank=-1):
    """(patterns, items): the scores, or one value for each answer."""
    values = answers.cells % answers.width if values is None else values
    table = np.full((len(answers), answers.n_items), blank, values.dtype)
    table[answers.spread(np.arange(len(answers))), answers.cells // answers.width] = values
    return table


def indicators(scores, width=2):
    """(people, items * width): 1 in the cell of each answer."""
    return (scores[:, :, None] == np.arange(width)).reshape(len(scores), -1).astype(float)


def posteriors(scores, chance, prior, width=2):
    """Each person's posterior and log-likelihood; `chance` is (cells, classes)."""
    joint = indicators(scores, width) @ np.log(chance) + np.log(prior)
    logliks = logsumexp(joint, axis=1)
    return np.exp(joint - logliks[:, None]), logliks


def fitted_posteriors(fit, scores, without=()):
    """The same under a fitted model, as if the columns in `without` were not answered."""
    columns = [item.column for item in fit.model.items]
    scores = np.where(np.isin(columns, without), -1, scores[:, columns])
    chance = np.stack([1 - fit.table, fit.table], axis=1).reshape(-1, fit.table.shape[1])
    return posteriors(scores, chance, fit.prior)


def expert_model(bank, form="conjunctive", careless=False):
    """A model of a simulated bank's expert items, over all states."""
    items = [Item(j, mask_of(bank.rows[item]), form) for j, item in enumerate(bank.q.index)]
    answers = Answers.from_scores(scores_of(bank.responses))
    return Model(answers, items, np.arange(1 << bank.q.shape[1]), careless)

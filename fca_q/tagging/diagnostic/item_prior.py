"""What the expert's items say of a raw item's slip and guess.

With few answers, what decides between rows is that these are probably like the bank's. So most
of the prior is on conjunctive items with the bank's values, over which the likelihood is averaged;
the rest is on any form with any values.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from fca_q.latent.answers import Floats, Integers
from fca_q.latent.similarity import by_item
from fca_q.models.forms import CONJUNCTIVE, FORMS
from fca_q.tagging.diagnostic.rounds import Round

_LIKE_THE_BANK = 0.9  # of the raw items, where all of the expert's are conjunctive
_QUANTILES = (0.1, 0.37, 0.63, 0.9)
_OUT_OF_REACH = 12  # log-likelihood below the best, past which a row is not averaged
_FEW = 3  # answers: with n of them, two free chances take a factor of about this / n
_MANY = 300  # answers, past which an item's own fix its chances more closely than the bank's do


def with_item_prior(last: Round) -> Round:
    """The round, with the rows of the raw items that few people answered weighed again."""
    bank, scores, fit = last.skills.bank, last.weighing.scores, last.fit
    tied = {column for group in (*bank.related, *bank.chains) for column in group}
    few = (scores.people > 0) & (scores.people <= _MANY) & (scores.baseline == 0)
    places = [at for c in bank.raw if c not in tied and few[at := last.weighing.place[c]]]
    expert = [at for at, item in enumerate(fit.model.items) if item.column in last.expert]
    usual = [at for at in expert if fit.model.items[at].form == CONJUNCTIVE]
    if not (places and usual):
        return last
    share, states = _LIKE_THE_BANK * len(usual) / len(expert), fit.model.states
    ends = (np.quantile(fit.table[usual, end], _QUANTILES) for end in (0, len(states) - 1))
    grid = np.array(np.meshgrid(*ends)).reshape(2, -1).clip(0.02, 0.98)
    support, plain = fit.support, FORMS.index(CONJUNCTIVE)
    parts = support.shares, support.classes, support.starts
    posteriors = sparse.csr_array(parts, (len(support.mass), len(states)))
    signs = by_item(bank.answers, 2.0 * (bank.answers.cells & 1) - 1)
    weights = bank.answers.weights * support.mass * fit.model.mixture.answered
    fitted = {item.column: at for at, item in enumerate(fit.model.items)}
    penalty, chances = scores.penalty.copy(), np.array([scores.guess, scores.top])
    for at in places:
        column, gains = int(scores.columns[at]), scores.gain[at, :, plain]
        answers = signs[[column]]
        right, posterior = answers.data > 0, posteriors[answers.indices].toarray()
        if column in fitted:  # an item is no evidence for itself
            own = fit.softened[fit.model.groups[fitted[column], : len(states)]]
            posterior = posterior / np.where(right[:, None], own, 1 - own)
        near = np.flatnonzero(
            np.isfinite(penalty[at, :, plain]) & (gains > scores.gain[at].max() - _OUT_OF_REACH)
        )
        averaged, means = _averaged(
            _holding(posterior, states, last.weighing.rows[at, near]),
            np.array([~right, right]) * weights[answers.indices],
            grid,
        )
        # From here on, a penalty is minus the log of the averaged likelihood over the greatest.
        penalty[at] += np.log((scores.people[at] / _FEW + 1) / (1 - share))
        alike = np.log(share) + averaged - gains[near]
        both = np.logaddexp(alike, -penalty[at, near, plain])
        penalty[at, near, plain] = -both
        chances[:, at, near, plain] += np.exp(alike - both) * (means - chances[:, at, near, plain])
    scores = replace(scores, penalty=penalty, guess=chances[0], top=chances[1])
    return replace(last, weighing=replace(last.weighing, scores=scores))


def _holding(posterior: Floats, states: Integers, rows: Integers) -> Floats:
    """(people, rows): the chance of mastering each row, from posteriors of any total."""
    return posterior @ (states[:, None] & rows == rows) / (posterior.sum(axis=1)[:, None] + 1e-300)


def _averaged(holds: Floats, counts: Floats, grid: Floats) -> tuple[Floats, Floats]:
    """Each row's gain with the likelihood averaged over a (2, points) grid of guess and top, and
    their posterior means (2, rows). `counts` is (2, people): wrong answers, and right ones."""
    chance, totals = grid[0] + holds[..., None] * (grid[1] - grid[0]), counts.sum(axis=1) + 1e-12
    gains = np.tensordot(counts, np.log([1 - chance, chance]), 2)
    gains -= totals @ np.log(totals / totals.sum())
    total = np.logaddexp.reduce(gains, axis=1)
    return total - np.log(grid.shape[1]), grid @ np.exp(gains - total[:, None]).T

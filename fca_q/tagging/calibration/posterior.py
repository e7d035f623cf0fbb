"""The default calibration: the row posterior of `check`, with priors taken from the bank.

With few answers, what decides between rows is that a new item's slip and guess are probably like
those of the bank. So most of the prior is on conjunctive items with the bank's values, over which
the likelihood is averaged; the rest is on any form with any values.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fca_q.latent.answers import Floats, Integers
from fca_q.models.forms import CONJUNCTIVE, FORMS, Item
from fca_q.tagging.calibration.problem import LEAST, Calibrated, NewItems
from fca_q.tagging.diagnostic.scoring import Search, score_rows
from fca_q.tagging.diagnostic.weighing import RowPrior, Weighing
from fca_q.threads import one_blas_thread
from fca_q.thresholds import SURE

_LIKE_THE_BANK = 0.9
_QUANTILES = (0.1, 0.37, 0.63, 0.9)
_OUT_OF_REACH = 12  # log-likelihood below the best, past which a row is not averaged
_FEW = 3  # answers: with n of them, two free chances take a factor of about this / n


@one_blas_thread()
def suggest(problem: NewItems) -> Calibrated:
    size, plain = len(problem.order.attributes), FORMS.index(CONJUNCTIVE)
    bank = dict(enumerate(problem.bank_rows.tolist(), problem.answers.n_items))
    prior = RowPrior.learn(bank, problem.candidates, size, favoured=bank)
    scores = score_rows(
        problem.fit, problem.columns, Search(problem.order, prior.candidates, prior.log)
    )
    guess, slip = (
        np.quantile(values, _QUANTILES).clip(0.02, 0.48)
        for values in (problem.bank_guess, problem.bank_slip)
    )
    grid = np.array(np.meshgrid(guess, 1 - slip)).reshape(2, -1)
    # From here on, a penalty is minus the log of the averaged likelihood over the maximised one.
    penalty = (
        scores.penalty + np.log((scores.people / _FEW + 1) / (1 - _LIKE_THE_BANK))[:, None, None]
    )
    chances = np.array([scores.guess, scores.top])
    gains = scores.gain[:, :, plain]
    reached = (scores.found >= 0) & (gains > scores.gain.max(axis=(1, 2))[:, None] - _OUT_OF_REACH)
    rows = [
        prior.candidates[found[near]] for found, near in zip(scores.found, reached, strict=True)
    ]
    for at, (averaged, means) in enumerate(_averaged(problem, rows, grid)):
        near = np.flatnonzero(reached[at])
        usual = np.log(_LIKE_THE_BANK) + averaged - gains[at, near]
        both = np.logaddexp(usual, -penalty[at, near, plain])
        penalty[at, near, plain] = -both
        chances[:, at, near, plain] += np.exp(usual - both) * (means - chances[:, at, near, plain])
    weighing = Weighing(
        replace(scores, penalty=penalty, guess=chances[0], top=chances[1]), prior, size
    )
    items = [weighing.best(column) for column in problem.columns]
    found = (weighing.confidence > 0) & ~weighing.backwards
    return Calibrated(
        [item.row * bool(usable) for item, usable in zip(items, found, strict=True)],
        np.clip([1 - item.top for item in items], LEAST, 1 - LEAST),
        np.clip([item.guess for item in items], LEAST, 1 - LEAST),
        "probability",
        weighing.confidence,
        list(map(_remark, items, weighing.confidence, weighing.backwards)),
    )


def _averaged(
    problem: NewItems, rows: list[Integers], grid: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """For each item's `rows`: the gain with the likelihood averaged over a (2, points) grid of
    guess and top, and their posterior means (2, rows)."""

    def logliks(block: slice, posterior: Floats, _: Floats) -> list[Floats]:
        found = []
        for linked, own in zip(problem.linked, rows, strict=True):
            part = slice(*np.searchsorted(linked.patterns, [block.start, block.stop]))
            masters = problem.states[:, None] & own == own
            holds = posterior[linked.patterns[part] - block.start] @ masters
            right = grid[0] + holds[..., None] * (grid[1] - grid[0])
            given = np.where(linked.right[part, None, None], right, 1 - right)
            found.append(np.tensordot(linked.weights[part], np.log(given), 1))
        return found

    blocks = problem.fit.model.mixture.each_block(*problem.fit.parameters, logliks)
    for linked, *parts in zip(problem.linked, *blocks, strict=True):
        totals = linked.counts.sum(axis=1)
        gains = sum(parts) - totals @ np.log(totals / totals.sum())
        total = np.logaddexp.reduce(gains, axis=1)
        yield total - np.log(grid.shape[1]), grid @ np.exp(gains - total[:, None]).T


def _remark(item: Item, probability: float, backwards: bool) -> str:
    if backwards:
        return "Those who know more get it wrong more: check its key."
    if not probability:
        return "No row helps to predict its answers."
    remarks = ["Undecided: collect more answers."] * int(probability < SURE)
    if item.form != CONJUNCTIVE:
        remarks.append(f"Its answers fit the {item.form} form best.")
    return " ".join(remarks)

"""Learn every item's row afresh: fit, weigh each row with its item left out, and repeat."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from math import log

import numpy as np
from numpy.typing import NDArray

from fca_q import progress
from fca_q.irt.logistic import fit_one_factor
from fca_q.latent.answers import Floats, Integers
from fca_q.models.em import Solution
from fca_q.models.forms import FORMS, FREE, Item
from fca_q.models.population import mastery_table
from fca_q.models.residuals import Residuals, residuals
from fca_q.models.smoothed import smoothed_fit
from fca_q.tagging.diagnostic.ability import compare_with_ability
from fca_q.tagging.diagnostic.chains import ability_predictions
from fca_q.tagging.diagnostic.scoring import PARAMETER_COST, Scores, Search, score_rows
from fca_q.tagging.diagnostic.weighing import RowPrior, Weighing
from fca_q.tagging.problem import Problem

_MOST_ROUNDS = 12
_TOLERANCE = 0.3
_WEAK_EFFECT = 5.0  # the most that a provisional row loses by an attribute that hardly matters
_UNINFORMED = 80  # people who would tell no more about an effect than its range does
_FIRST_ERROR = 0.1
_MOST_PERMUTED = 7  # attributes: trying every order is far quicker than importing scipy.optimize
_FORM_PRIOR = np.exp([0.0, -1.0, -5.0, -1.0])  # as the scores' penalties have it


@dataclass(frozen=True, eq=False)
class EditPrior(RowPrior):
    """Each entry of a provisional row is wrong with chance `error`, but for `uncertain` ones."""

    error: float = _FIRST_ERROR
    uncertain: Sequence[int] = ()

    def edits(self, rows: Integers) -> Integers:
        """How many sure entries of each item's provisional row some (items, n) rows change."""
        written = np.array(list(self.favoured.values()))[:, None]
        sure = ~np.array(self.uncertain or [0] * len(written))[:, None]
        return np.bitwise_count((rows ^ written) & sure).astype(np.int64)

    def at(self, places: NDArray) -> Floats:
        """The prior of (items, n) places in the candidates, up to a constant for each item."""
        odds = self.error / (1 - self.error)
        edits = self.edits(self.candidates[places]) if self.favoured else 0
        return self.weights[places] * odds**edits

    def of(self, scores: Scores) -> Floats:
        return self.at(scores.found)


@dataclass(frozen=True, eq=False)
class Learnt:
    """A fit, and the rows weighed under it."""

    fit: Solution
    weighing: Weighing
    prior: EditPrior

    @cached_property
    def items(self) -> list[Item]:
        """Each item in its best row; one that no row predicts stays as it was fitted."""
        sure = self.weighing.confidence > 0
        return [
            self.weighing.best(item.column) if sure[item.column] else item
            for item in self.fit.model.items
        ]

    @property
    def rows(self) -> list[int]:
        return [item.row for item in self.items]

    @cached_property
    def residuals(self) -> Residuals:
        return residuals(self.fit, range(len(self.fit.model.items)))

    @cached_property
    def value(self) -> float:
        """The fit's penalised log-likelihood and its rows' log prior: the higher the better."""
        rows = np.array([item.row for item in self.fit.model.items])[:, None]
        value = (
            self.fit.score
            + np.log(self.prior.weights[np.searchsorted(self.prior.candidates, rows)]).sum()
        )
        if not self.prior.favoured:
            return float(value)
        entries, edits = rows.size * self.weighing.n_attributes, int(self.prior.edits(rows).sum())
        error = (edits + 0.5) / (entries + 1)
        return float(value + edits * log(error) + (entries - edits) * log(1 - error))


def prior_for(problem: Problem, rows: Sequence[int], error: float) -> EditPrior:
    """Rows are as likely as their size is common among `rows`."""
    candidates = problem.states[1:]
    sizes, span = np.bitwise_count(candidates), problem.n_attributes + 1
    common = np.bincount(np.bitwise_count(rows), minlength=span) + 4 / np.arange(1, span + 1) ** 2
    weights = common[sizes] / np.bincount(sizes)[sizes]
    favoured = dict(enumerate(problem.rows))
    return EditPrior(
        candidates,
        weights / weights.sum(),
        {},
        favoured,
        error=error,
        uncertain=tuple(problem.uncertain),
    )


def weigh(
    problem: Problem, fit: Solution, prior: EditPrior, search: Search | None = None
) -> Learnt:
    """Weigh every item's rows under a fit."""
    items = fit.model.items
    seeds = {item.column: [item.row, prior.favoured.get(item.column, 0)] for item in items}
    search = search or Search(problem.order, prior.candidates, prior.log)
    scores = score_rows(fit, range(len(items)), search, seeds, chains=problem.chains)
    return Learnt(fit, Weighing(scores, prior, problem.n_attributes, search.temperature), prior)


def _lenient(weighing: Weighing, prior: EditPrior) -> Scores:
    """Scores in which a weak effect is not held against a row, least of all a provisional one.

    Tagging asks whether an attribute clearly matters. Here the question is which row is likelier.
    """
    scores, free = weighing.scores, FORMS.index(FREE)
    sizes, people = np.bitwise_count(weighing.rows), scores.people[:, None] + 1
    charged = PARAMETER_COST * np.log(people) * sizes
    penalty = scores.penalty.copy()
    written = np.array([prior.favoured.get(column, 0) for column in scores.columns.tolist()])
    trusted = (weighing.rows == written[:, None]) & (sizes > 1)
    penalty[..., free] = np.where(
        trusted, np.minimum(penalty[..., free], charged + _WEAK_EFFECT), penalty[..., free]
    )
    penalty[..., free] += np.log(np.maximum(people / _UNINFORMED, 1)) / 2 * sizes - charged
    return replace(scores, penalty=penalty)


def _tuned(learnt: Learnt) -> Learnt:
    """Learn from all items together how common errors and each item form are."""
    prior, weighing = learnt.prior, learnt.weighing
    lenient = _lenient(weighing, prior)
    weighing = replace(weighing, scores=lenient)
    for _ in range(4):
        shares = np.array([weighing.in_form(form) for form in FORMS])
        several = np.bitwise_count(weighing.rows) > 1
        counts = (shares * several).sum(axis=(1, 2)) + 2 * _FORM_PRIOR / _FORM_PRIOR.sum()
        if prior.favoured:
            edits = (shares.sum(axis=0) * prior.edits(weighing.rows)).sum()
            entries = len(weighing.rows) * weighing.n_attributes
            prior = replace(prior, error=min((edits + 0.3) / (entries + 1), 0.35))
        cost = np.log(_FORM_PRIOR * counts.sum() / counts)
        scores = replace(lenient, penalty=lenient.penalty + several[..., None] * cost)
        weighing = replace(weighing, scores=scores, prior=prior)
    return Learnt(learnt.fit, weighing, prior)


def relearn(
    problem: Problem, rows: Sequence[int], form: str = FREE, rounds: int = _MOST_ROUNDS
) -> Learnt:
    """Start from some rows, all in one form, and go on until no row changes."""
    items = [Item(column, problem.order.close(row), form) for column, row in enumerate(rows)]
    return _rounds(problem, items, None, rounds)


def carried(problem: Problem, learnt: Learnt, rounds: int) -> Learnt:
    """Go on from what was learnt on a sample of the people."""
    return _rounds(problem, learnt.items, learnt.fit, rounds)


def _rounds(problem: Problem, items: list[Item], fit: Solution | None, rounds: int) -> Learnt:
    error, seen = _FIRST_ERROR, []
    first = int(fit is None)  # rows that were given, all in one form, are never the end
    for done in range(rounds):
        progress.report("Weighing rows", done)
        rows = [item.row for item in items]
        fit = smoothed_fit(problem.answers, items, problem.states, fit, tolerance=_TOLERANCE)
        learnt = _tuned(weigh(problem, fit, prior_for(problem, rows, error)))
        seen.append(rows)
        if learnt.rows in seen[first:]:
            break
        items, error = learnt.items, learnt.prior.error
    return learnt


def matched(rows: Sequence[int], to: Sequence[int], size: int) -> list[int]:
    """The rows, with their attributes put in the order that agrees best with some others."""
    found, written = (mastery_table(np.array(masks), size) for masks in (rows, to))
    shared = written.T @ found
    if size <= _MOST_PERMUTED:
        orders = np.array(list(permutations(range(size))))
        match = orders[shared[np.arange(size), orders].sum(axis=1).argmax()]
    else:
        from scipy.optimize import linear_sum_assignment

        match = linear_sum_assignment(shared, maximize=True)[1]
    return (found[:, match].astype(np.int64) @ (1 << np.arange(size))).tolist()


def fails_against_ability(problem: Problem, best: Learnt) -> bool:
    """The tagger's two tests: general ability does better than the rows, or adds to them."""
    rival = fit_one_factor(problem.answers, range(len(best.rows)))
    if compare_with_ability(best.fit, rival).one_factor_wins:
        return True
    ability = ability_predictions(rival, problem.chains)
    search = Search(problem.order, best.prior.candidates, best.prior.log, ability=ability)
    return weigh(problem, best.fit, best.prior, search).weighing.misfits

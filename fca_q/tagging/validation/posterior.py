"""The default validation: each row's posterior, with the provisional row as its prior."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fca_q.irt.logistic import fit_one_factor
from fca_q.models.forms import CONJUNCTIVE, FREE, Item
from fca_q.models.population import mastery_table
from fca_q.models.smoothed import smoothed_fit
from fca_q.tagging.diagnostic.chains import ability_predictions
from fca_q.tagging.diagnostic.row_search import Learnt, prior_for, relearn, weigh
from fca_q.tagging.diagnostic.scoring import Search
from fca_q.tagging.estimation.posterior import learn
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.threads import one_blas_thread

_MANY_ERRORS = 0.06  # past this share of entries, the provisional rows may be a poor start
_SURENESS = 4  # a row changes only if its probability is below this many times the error rate
_EXPERT_ERROR = 0.03
TEMPERATURES = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0, 32.0)


@one_blas_thread()
def suggest(problem: Problem) -> Suggestion:
    best = relearn(problem, problem.rows, CONJUNCTIVE)
    if best.rows != list(problem.rows):
        best = max(best, relearn(problem, problem.rows, FREE), key=lambda learnt: learnt.value)
    if best.prior.error > _MANY_ERRORS:
        starts = (_renamed(problem, rows) for rows in (best.rows, learn(problem).rows))
        others = [relearn(problem, rows, CONJUNCTIVE) for rows in starts if rows != best.rows]
        best = max([best, *others], key=lambda learnt: learnt.value)
    notes: tuple[str, ...] = ()
    if best.rows != list(problem.rows) and _misfits(problem, best):
        best = _cautious(problem)
        notes = (
            "General ability predicts the answers beyond the attributes, so the model is in doubt: "
            f"the evidence for each change is divided by {best.weighing.temperature:g}.",
        )
    weighing = best.weighing
    kept = weighing.chance_of(dict(enumerate(problem.rows)))
    # The rarer errors are, the surer a change has to be.
    change = (weighing.confidence > 0) & (kept < _SURENESS * best.prior.error)
    change |= np.array(problem.uncertain or 0) != 0
    rows = np.where(change, best.rows, problem.rows).tolist()
    return Suggestion(
        rows,
        "probability",
        weighing.chance_of(dict(enumerate(rows))),
        kept,
        notes=notes,
        details={"error_rate": float(best.prior.error)},
    )


def _renamed(problem: Problem, rows: list[int]) -> list[int]:
    """The rows, with their attributes matched to the provisional ones."""
    from scipy.optimize import linear_sum_assignment

    size = problem.n_attributes
    found, written = (mastery_table(np.array(masks), size) for masks in (rows, problem.rows))
    _, match = linear_sum_assignment(written.T @ found, maximize=True)
    return (found[:, match].astype(np.int64) @ (1 << np.arange(size))).tolist()


def _misfits(problem: Problem, best: Learnt) -> bool:
    rival = fit_one_factor(problem.answers, range(len(problem.rows)))
    ability = ability_predictions(rival, problem.chains)
    search = Search(problem.order, best.prior.candidates, best.prior.log, ability=ability)
    return weigh(problem, best.fit, best.prior, search).weighing.misfits


def _cautious(problem: Problem) -> Learnt:
    """Weigh under the provisional rows alone, as far as finding those rows again justifies."""
    items = [Item(column, row, FREE) for column, row in enumerate(problem.rows)]
    fit = smoothed_fit(problem.answers, items, problem.states)
    fit = smoothed_fit(problem.answers, items, problem.states, fit)
    prior = prior_for(problem, problem.rows, _EXPERT_ERROR)
    wide = weigh(
        problem, fit, prior, Search(problem.order, prior.candidates, prior.log, temperature=8)
    )
    tempered = [replace(wide.weighing, temperature=temperature) for temperature in TEMPERATURES]
    written, slip = dict(enumerate(problem.rows)), _EXPERT_ERROR / len(prior.candidates)
    best = max(tempered, key=lambda w: np.log(w.blind().chance_of(written) + slip).sum())
    return Learnt(fit, best, prior)

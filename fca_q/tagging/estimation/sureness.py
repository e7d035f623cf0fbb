"""How sure an estimated row is, once the attributes themselves are in question."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist

import numpy as np

from fca_q import thresholds
from fca_q.latent.answers import Floats
from fca_q.models.em import Solution
from fca_q.models.forms import CONJUNCTIVE, DISJUNCTIVE
from fca_q.models.population import mastery_table
from fca_q.models.residuals import Residuals
from fca_q.structure.identifiable import generic_identifiability, identifiability
from fca_q.tables import QMatrix
from fca_q.tagging.diagnostic.row_search import Learnt, fails_against_ability, matched
from fca_q.tagging.problem import Problem


def sureness(
    problem: Problem, best: Learnt, rivals: Sequence[Learnt], leader: Learnt | None = None
) -> tuple[Floats, tuple[str, ...]]:
    """Each row's probability, and notes on what lowered it.

    The weighing takes the other rows and the model as given. Here neither is. If the `rivals` were
    learnt on a sample, `leader` is what the best was there.
    """
    against = np.max([threat(problem, leader or best, rival) for rival in rivals], axis=0)
    chance = best.weighing.confidence * (1 - against)
    if doubt := _doubt(problem, best):
        return chance * thresholds.IN_DOUBT, (
            f"No row is sure. {doubt} The probabilities are halved, and only rank the rows.",
        )
    unsure = best.weighing.slight | ~best.weighing.signal
    unsure[best.residuals.pairs[:, best.residuals.significant].ravel()] = True
    notes: tuple[str, ...] = ()
    if (against > 1 - thresholds.SURE).any():
        notes = ("Another Q-matrix fits nearly as well. Rows in which it differs are less sure.",)
    return np.where(unsure, chance * thresholds.IN_DOUBT, chance), notes


def _unexplained(shared: Residuals) -> bool:
    """Whether the items share more than a fit allows. One pair may be chance, or its own affair."""
    return bool(shared.significant.sum() > 1 or shared.leading_factor[1] > thresholds.LEFT_OVER)


def all_or_none(learnt: Learnt) -> bool:
    """Whether most items with several attributes have just two chances, as in DINA and DINO."""
    forms = [item.form for item in learnt.items if item.row.bit_count() > 1]
    return 2 * sum(form in (CONJUNCTIVE, DISJUNCTIVE) for form in forms) >= len(forms)


def entangled(learnt: Learnt) -> bool:
    """Whether two attributes together imply a third, though neither does alone.

    No hierarchy does that, but conjunctions do: whoever holds ab and cd also holds bc. The
    conditions for identification take every state to occur, so they miss it.
    """
    fit = learnt.fit
    held = mastery_table(fit.model.states, learnt.weighing.n_attributes).astype(float)
    holders = held.T * fit.observed * fit.model.answers.people
    both, lacking = holders @ held, holders[:, None] * held.T @ (1 - held)
    alone = holders @ (1 - held) / (both.diagonal()[:, None] + 1e-9)
    expected = both[..., None] * np.minimum(alone[:, None], alone)
    # Less a standard error of a count, so that few people show it only if it is clear.
    least = thresholds.FEW * expected - np.sqrt(thresholds.FEW * expected)
    return bool((lacking < least).any())


def threat(problem: Problem, best: Learnt, rival: Learnt) -> Floats:
    """For each item, the chance that a rival is the better fit and right to give another row.

    The lead of the best is set against its standard error over people, as in Vuong's test.
    """
    weights = best.fit.model.answers.weights
    lead = _logliks(best.fit) - _logliks(rival.fit)
    error = sqrt(weights @ (lead - np.average(lead, weights=weights)) ** 2) + 1e-9
    better = NormalDist().cdf(min(rival.value - best.value, 0) / error)
    rows = [problem.order.close(r) for r in matched(rival.rows, best.rows, problem.n_attributes)]
    return better * rival.weighing.confidence * np.not_equal(rows, best.rows)


def _logliks(fit: Solution) -> Floats:
    return np.concatenate(fit.model.mixture.each_block(*fit.parameters, lambda _, __, each: each))


def _doubt(problem: Problem, best: Learnt) -> str | None:
    """Why the attributes that were found may not be the real ones."""
    held = best.fit.observed @ mastery_table(best.fit.model.states, problem.n_attributes)
    people = np.median(problem.answers.counts.sum(axis=1))
    if people * (held * (1 - held)).min() < thresholds.ENOUGH_TO_FIND:
        return "Too few people have some attribute, or too few lack it, to tell it from chance."
    if not _identified(problem, best):
        return (
            "The estimated Q-matrix is not known to be identified, so others may fit as well. "
            "Each attribute needs three items, best with one that needs it alone."
        )
    if entangled(best):
        return (
            "Whoever has two of these attributes has a third, so they may be combinations of the "
            "real ones, as happens where no item needs one attribute alone."
        )
    if _unexplained(best.residuals):
        return (
            "Items share more than these attributes explain: there may be more of them, or "
            "skills may be a matter of degree."
        )
    if fails_against_ability(problem, best):
        return "General ability predicts the answers as well as the attributes do, or beyond them."
    return None


def _identified(problem: Problem, best: Learnt) -> bool:
    """By the conditions of Gu and Xu (2021) for the form that the items have.

    The generic ones do not cover items with two chances, which are among their exceptions.
    """
    rows = [row for row, tells in zip(best.rows, best.weighing.signal, strict=True) if tells]
    if np.bitwise_or.reduce([0, *rows]) != problem.states[-1]:
        return False
    q = QMatrix.from_rows([str(j) for j in range(len(rows))], problem.order.attributes, rows)
    if identifiability(q, problem.order).answer == "yes":
        return True
    return not all_or_none(best) and generic_identifiability(q)[0] == "yes"

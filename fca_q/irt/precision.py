"""Standard errors from the observed information (Louis 1982), by the delta method."""

from __future__ import annotations

from dataclasses import dataclass
from threading import Lock

import numpy as np

from fca_q.irt.curves import Curves
from fca_q.irt.solution import Solution
from fca_q.irt.textbook import textbook_table
from fca_q.latent.answers import Floats
from fca_q.threads import one_blas_thread

MOST_PARAMETERS = 3000

_STEP = 1e-6
_NEGLIGIBLE = 1e-9  # of a posterior


@dataclass(frozen=True, eq=False)
class Errors:
    """`table` is shaped as `textbook_table`. Where errors are withheld, `reason` says why."""

    table: Floats
    variance: float
    reason: str = ""


def standard_errors(solution: Solution) -> Errors:
    design, curves = solution.engine.design, solution.curves

    def withheld(cause: str) -> Errors:
        return Errors(textbook_table(curves) * np.nan, np.nan, f"No standard errors: {cause}.")

    def textbook(flat: Floats) -> Floats:
        at = Curves.from_design(
            curves.model, curves.items, curves.scores, design, design.unpack(flat)
        )
        return np.append(textbook_table(at), at.variance)

    if not solution.converged or solution.runaway:
        return withheld("the estimates are not at a maximum of the likelihood")
    if design.n_parameters > MOST_PARAMETERS:
        return withheld(f"the limit is {MOST_PARAMETERS:,} parameters")
    information = observed_information(solution)
    scale = 1 / np.sqrt(np.diag(information).clip(1e-12))
    values, vectors = np.linalg.eigh(information * scale * scale[:, None])
    if values[0] < 1e-6:
        return withheld("these answers do not determine all the parameters")
    flat = design.pack(solution.table)
    directions = (vectors * scale[:, None] / np.sqrt(values)).T  # uncorrelated, of variance 1
    squares = sum(
        ((textbook(flat + _STEP * way) - textbook(flat - _STEP * way)) / (2 * _STEP)) ** 2
        for way in directions
    )
    errors = np.sqrt(squares)
    errors[errors == 0] = np.nan  # fixed by the model
    return Errors(errors[:-1].reshape(len(curves.items), -1), float(errors[-1]))


def observed_information(solution: Solution) -> Floats:
    """That of the complete data, less the posterior covariance of its gradient."""
    design = solution.engine.design
    places = design.unpack(np.arange(1.0, design.n_parameters + 1)).astype(int) - 1
    total = np.zeros((design.n_parameters + 1,) * 2)  # the last row collects unused coefficients
    np.add.at(total, (places[:, :, None], places[:, None]), _complete(solution))
    return total[:-1, :-1] - _missing(solution)


def _complete(solution: Solution) -> Floats:
    engine = solution.engine
    counts = engine.expect(solution.chance)[1]

    def gradient(shift: Floats) -> Floats:
        curves = engine.curves(solution.table + shift)
        return engine.design.link.scoring(*curves, engine.moves, counts)[0]

    shifts = _STEP * np.eye(len(engine.moves))
    return np.stack([gradient(-shift) - gradient(shift) for shift in shifts], axis=1) / (2 * _STEP)


def _missing(solution: Solution) -> Floats:
    engine, answers = solution.engine, solution.coded.answers
    design, (predictors, chance) = engine.design, engine.curves(solution.table)
    rates = design.link.derivatives(predictors, chance, engine.moves).transpose(3, 0, 2, 1)
    rates = rates.reshape(len(engine.nodes), -1, len(engine.moves))
    rates = np.pad(rates, ((0, 0), (0, 1), (0, 0)))  # the last cell is "no answer"
    own, shared = (np.ascontiguousarray(part) for part in np.split(rates, [design.n_own], axis=2))
    cells = np.full((len(answers), answers.n_items), -1, np.int32)
    cells[answers.spread(np.arange(len(answers))), answers.cells // answers.width] = answers.cells
    used = np.append(design.own, np.ones(design.n_shared, bool))
    total, lock = np.zeros((len(used), len(used))), Lock()

    def add(block: slice, posterior: Floats, _: Floats) -> None:
        weights = answers.weights[block]
        squares, means = np.zeros_like(total), np.zeros((len(posterior), len(used)))
        for node, shares in enumerate(posterior.T):
            rows = np.flatnonzero(shares > _NEGLIGIBLE)
            if not len(rows):
                continue
            given = cells[block][rows]
            gradients = own[node].take(given, axis=0).reshape(len(rows), -1)
            if design.n_shared:
                gradients = np.hstack([gradients, shared[node].take(given, axis=0).sum(axis=1)])
            means[rows] += gradients * shares[rows, None]
            gradients *= np.sqrt(shares[rows] * weights[rows])[:, None]
            squares += gradients.T @ gradients
        squares -= (means.T * weights) @ means
        with lock:
            np.add(total, squares, out=total)

    with one_blas_thread():
        engine.mixture.each_block(chance.reshape(-1, len(engine.nodes)), engine.prior, add)
    return total[np.ix_(used, used)]

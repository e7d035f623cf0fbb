"""Standard errors from the observed information (Louis 1982), by the delta method."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from _fca_q.mixture import LINE, pair_counts

from fca_q.irt.curves import Curves
from fca_q.irt.parameters import textbook_table
from fca_q.irt.solution import Solution
from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.latent.criteria import sandwiched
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


@one_blas_thread()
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
    """That of the complete data, less the posterior covariance of its gradient.

    Under sampling weights it is that whose inverse is the sandwich covariance.
    """
    design = solution.engine.design
    places = design.unpack(np.arange(1.0, design.n_parameters + 1)).astype(int) - 1
    total = np.zeros((design.n_parameters + 1,) * 2)  # the last row collects unused coefficients
    np.add.at(total, (places[:, :, None], places[:, None]), _complete(solution))
    missing, meat = _missing(solution, places)
    found = (total - missing)[:-1, :-1]
    return found if solution.coded.answers.squares is None else sandwiched(found, meat[:-1, :-1])


def _complete(solution: Solution) -> Floats:
    engine = solution.engine
    counts = engine.expect(solution.chance)[1]

    def gradient(shift: Floats) -> Floats:
        curves = engine.curves(solution.table + shift)
        return engine.design.link.scoring(*curves, engine.moves, counts)[0]

    shifts = _STEP * np.eye(len(engine.moves))
    return np.stack([gradient(-shift) - gradient(shift) for shift in shifts], axis=1) / (2 * _STEP)


def _missing(solution: Solution, places: Integers) -> tuple[Floats, Floats]:
    """The posterior covariance of the gradient, summed over the people; and a sandwich's meat."""
    engine, answers = solution.engine, solution.coded.answers
    design, (predictors, chance) = engine.design, engine.curves(solution.table)
    # (nodes, items, categories, coefficients): the derivatives of each answer's log chance.
    rates = design.link.derivatives(predictors, chance, engine.moves).transpose(3, 0, 2, 1).copy()
    nodes, items, width, size = rates.shape
    by_item = rates.transpose(1, 2, 0, 3).reshape(items, -1, size)
    total = np.zeros((design.n_parameters + 1,) * 2)
    meat = np.zeros_like(total)

    def terms(block: slice, posterior: Floats) -> tuple[Floats, Floats | float]:
        posterior[posterior <= _NEGLIGIBLE] = 0
        weights, starts = answers.weights[block], answers.starts[block.start : block.stop + 1]
        shares = posterior * weights[:, None]
        squares, means = np.zeros_like(total), np.zeros((len(total), len(posterior)))
        for item, spans in _spans(posterior, starts, answers):
            who, given = spans[:, 0], answers.cells[spans[:, 3]] % width
            every = (posterior[who] @ rates[:, item].reshape(nodes, -1)).reshape(-1, width, size)
            own = every[np.arange(len(who)), given]
            for place, values in zip(places[item], own.T, strict=True):
                means[place, who] += values
            # The mean square needs only how often each two answers meet at each node.
            counts = np.zeros((width, (items - item) * width, nodes))
            pair_counts(shares, spans, answers.cells, counts)
            counts[:, :width] /= 2  # the transpose adds the other half
            left = np.einsum("cdn,ncp->pdn", counts, rates[:, item], optimize=True)
            left = left.reshape(size, items - item, -1).transpose(1, 0, 2)
            np.add.at(squares, (places[item, :, None], places[item:, None]), left @ by_item[item:])
        outer = 0 if answers.squares is None else (means * answers.squares[block]) @ means.T
        means *= np.sqrt(weights)
        squares += squares.T - means @ means.T
        return squares, outer

    engine.mixture.add_blocks(chance.reshape(-1, nodes), engine.prior, terms, [total, meat])
    return total, meat


def _spans(posterior: Floats, starts: Integers, answers: Answers) -> Iterator[tuple[int, Integers]]:
    """Each item that some of a block's patterns answer, with the `spans` of `pair_counts`."""
    alive = posterior.reshape(len(posterior), -1, LINE).max(axis=2) > 0
    low, high = LINE * alive.argmax(axis=1), LINE * (alive.shape[1] - alive[:, ::-1].argmax(axis=1))
    who = np.repeat(np.arange(len(posterior)), np.diff(starts))
    items = answers.cells[starts[0] : starts[-1]] // answers.width
    order = np.lexsort((low[who], items))  # people of like standing share cache lines
    bounds = np.searchsorted(items[order], np.arange(answers.n_items + 1))
    for item, (first, last) in enumerate(pairwise(bounds)):
        if first < last:
            at = order[first:last]
            own = who[at]
            yield item, np.column_stack([own, low[own], high[own], starts[0] + at, starts[own + 1]])

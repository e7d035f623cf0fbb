"""Mastery at each occasion and the moves between them, with standard errors."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fca_q.latent.answers import Floats
from fca_q.latent.criteria import sandwiched
from fca_q.models.information import errors_from
from fca_q.models.occasions.em import ChainSolution
from fca_q.models.parameters import Directions
from fca_q.models.population import mastery_table


class Estimate(NamedTuple):
    """Values by occasion or interval, and by attribute. An error is infinite if unidentified."""

    value: Floats
    error: Floats


def _free_moves(solution: ChainSolution) -> Floats:
    """The derivatives of the moves by their free parameters: (*moves.shape, parameters)."""
    chain = solution.chain
    intervals, n_attributes, _ = chain.shape
    over_time = np.ones((intervals, 1)) if chain.steady else np.eye(intervals)
    design = np.kron(np.kron(over_time, np.eye(n_attributes)), np.eye(2)[:, : 1 + chain.loss])
    return design.reshape(*chain.shape, -1)


def n_free_moves(solution: ChainSolution) -> int:
    return _free_moves(solution).shape[-1]


def _cross_products(solution: ChainSolution, reference: int) -> tuple[Floats, Floats]:
    """The outer products of people's scores, summed with their weights and with the squares.

    The parameters are the items', the shares at the start less that of `reference`, and the moves.
    """
    chain, fit, model = solution.chain, solution.items, solution.items.model
    directions = Directions.of(fit)
    chances, success = directions.chances, fit.success[directions.chances]
    places = np.searchsorted(model.offsets, chances, side="right") - 1
    member = (model.groups[places, : chain.n_states] == chances[:, None]).T.astype(float)
    design = _free_moves(solution).reshape(solution.moves.size, -1)
    size = directions.size + chain.n_states - 1 + design.shape[1]
    bread, meat = np.zeros((2, size, size))
    for block, found in chain.passes(fit.success, fit.prior, solution.moves):
        by_item = np.zeros((len(found.logliks), len(chances)))
        for patterns, posterior in zip(chain.histories[block].T, found.posterior, strict=True):
            given = chain.cells[patterns].toarray()
            slopes = given[:, 2 * places + 1] / success - given[:, 2 * places] / (1 - success)
            by_item += slopes * (posterior.T @ member)
        by_share = np.delete(found.first, reference, axis=0) - found.first[reference]
        by_move = found.slopes[:, :, [0, 1], [1, 0]] - found.slopes[:, :, [0, 1], [0, 1]]
        by_move = by_move.reshape(len(design), -1).T @ design
        scores = np.hstack([directions.project(by_item), by_share.T, by_move])
        bread += scores.T * chain.weights[block] @ scores
        meat += scores.T * chain.squared_weights[block] @ scores
    return bread, meat


def estimates(solution: ChainSolution) -> dict[str, Estimate]:
    """`mastery` at each occasion; `gain`, `loss` and the net `change` over each interval."""
    initial, moves, free = solution.items.prior, solution.moves, _free_moves(solution)
    reference = int(initial.argmax())
    bread, meat = _cross_products(solution, reference)
    split = len(bread) - free.shape[-1]
    by_move = np.pad(free, [(0, 0)] * 3 + [(split, 0)])
    holds = mastery_table(solution.items.model.states, moves.shape[1])
    rate, slope = initial @ holds, np.zeros((moves.shape[1], len(bread)))
    slope[:, split - len(initial) + 1 : split] = (
        np.delete(holds, reference, axis=0) - holds[reference]
    ).T
    rates, slopes = [rate], [slope]
    for (gain, loss), own in zip(moves.transpose(0, 2, 1), by_move, strict=True):
        direct = (1 - rate)[:, None] * own[:, 0] - rate[:, None] * own[:, 1]
        rate, slope = gain + rate * (1 - gain - loss), direct + (1 - gain - loss)[:, None] * slope
        rates.append(rate)
        slopes.append(slope)
    figures = {
        "mastery": (np.array(rates), np.array(slopes)),
        "gain": (moves[..., 0], by_move[:, :, 0]),
        "loss": (moves[..., 1], by_move[:, :, 1]),
        "change": (np.diff(rates, axis=0), np.diff(slopes, axis=0)),
    }
    values, contrasts = zip(*figures.values(), strict=True)
    matrix = bread if np.array_equal(bread, meat) else sandwiched(bread, meat)
    errors = errors_from(matrix, np.concatenate(contrasts).reshape(-1, len(matrix)))
    parts = np.split(errors.reshape(-1, moves.shape[1]), np.cumsum([*map(len, values)])[:-1])
    return dict(zip(figures, map(Estimate, values, parts), strict=True))

"""How often a form classifies each attribute rightly, calling it held where that is likelier."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

from fca_q.latent.answers import Floats
from fca_q.simulation.assembly.candidates import Candidates

MOST_EXACT = 1 << 28  # multiplications; past it, simulating is quicker
BLOCK = 2_000  # people simulated at once
STANDARD_ERRORS = 3.0  # a form that falls short passes about once in 700 checks
_CLEAR = 5.0  # standard errors from the target at which more people would change nothing
_OVERHEAD = 1 << 19  # what a call costs beside its arithmetic, in multiplications
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Accuracy:
    """By attribute. `people` is how many were simulated, and 0 where `value` is exact."""

    value: Floats
    standard_error: Floats
    people: int
    work: int  # about how many multiplications it took

    def margin(self, standard_errors: float = STANDARD_ERRORS) -> Floats | float:
        """The allowance for simulation, with one person for errors too rare to have been drawn."""
        return standard_errors * self.standard_error + 1 / self.people if self.people else 0.0

    def shortfall(self, target: Floats) -> Floats:
        """The logarithm of the error over the error allowed, or 0 where the target is met."""
        error = np.maximum(1 - self.value + self.margin() - _ROUNDING, _ROUNDING)
        return np.asarray(np.maximum(np.log(error / (1 - target)), 0))


def exact_work(bank: Candidates, form: Collection[int]) -> int:
    """What it takes to sum over every pattern of scores."""
    states, attributes = bank.held.shape
    return prod(len(bank.scores[j]) for j in form) * (states + 32) * attributes + _OVERHEAD


def accuracy_of(
    bank: Candidates,
    form: Collection[int],
    seed: Sequence[int],
    people: int,
    target: Floats | None = None,
) -> Accuracy:
    """Exact for a short form. Else from `people`, or fewer once it is clear of the `target`."""
    form = sorted(form)
    if (work := exact_work(bank, form)) <= MOST_EXACT:
        return Accuracy(_exact(bank, form), np.zeros(len(bank.attributes)), 0, work)
    logs = np.log(np.maximum(np.vstack([bank.scores[j] for j in form]), 1e-30)).astype(np.float32)
    blocks: list[Floats] = []
    while True:
        blocks.append(_certainty(bank, form, logs, [*seed, len(blocks)]))
        sure = np.vstack(blocks)
        size = len(sure)
        work = size * (len(bank.prior) * (len(logs) // 2 + 100) + 400 * len(form))
        found = Accuracy(sure.mean(0), sure.std(0) / size**0.5, size, work)
        if size >= people:
            return found
        if target is not None:
            gap, clear = found.value - target, found.margin(_CLEAR)
            if (gap > clear).all() or (-gap > clear).any():
                return found


def _exact(bank: Candidates, form: Sequence[int]) -> Floats:
    """The patterns of the form's two halves meet in one matrix product for each attribute."""
    halves = [np.ones((1, len(bank.prior)))] * 2
    for at, j in enumerate(form):
        halves[at % 2] = (halves[at % 2][:, None] * bank.scores[j]).reshape(-1, len(bank.prior))
    signed = np.where(bank.held.T, bank.prior, -bank.prior)
    return 0.5 + 0.5 * np.array([np.abs((halves[0] * row) @ halves[1].T).sum() for row in signed])


def _certainty(
    bank: Candidates, form: Sequence[int], logs: NDArray[np.float32], seed: list[int]
) -> Floats:
    """(people, attributes): the posterior probability of each call, whose mean is the accuracy.

    Each item has its own random numbers, so that two forms differ only by their items.
    """
    states = np.random.default_rng([*seed, 0]).choice(len(bank.prior), BLOCK, p=bank.prior)
    got, row = np.zeros((len(logs), BLOCK), np.float32), 0
    for j in form:
        luck = np.random.default_rng([*seed, j + 1]).random(BLOCK)
        score = (luck > bank.scores[j][:-1].cumsum(0)[:, states]).sum(0)
        got[row + score, np.arange(BLOCK)] = 1
        row += len(bank.scores[j])
    posterior = got.T @ logs + np.log(bank.prior).astype(np.float32)
    posterior -= posterior.max(1, keepdims=True)
    np.exp(np.maximum(posterior, -60, out=posterior), out=posterior)  # subnormals are slow
    held = (posterior @ bank.held.astype(np.float32)) / posterior.sum(1, keepdims=True)
    return np.asarray(np.clip(np.maximum(held, 1 - held), 0, 1), float)

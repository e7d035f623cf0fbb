"""EM for a chain of occasions, whose items are those of one `Model` of every sitting."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from fca_q import progress
from fca_q.latent.acceleration import climb
from fca_q.latent.answers import Floats, Integers
from fca_q.models.em import FLOOR, Model, Solution
from fca_q.models.occasions.chain import Smoothed, matrices, smooth
from fca_q.models.search import TOLERANCE, starting_values

_BLOCK_CELLS = 1 << 17  # occasions x states x people in one pass
_TINY = 1e-100  # no sitting rules a state out, so every history stays possible
_SCOUTING = 0.01  # the tolerance at which starts are compared
_SAME = 0.1  # starts that end this close in log-likelihood have found the same maximum


@dataclass(frozen=True, eq=False)
class ChainSolution:
    """`items` has the chances of success, and as its `prior` the shares at the first occasion."""

    chain: Chain
    items: Solution
    moves: Floats


class Chain:
    """People's answers over occasions. The `model` has every state, in the order of their masks.

    `patterns` is (people, occasions), with -1 for an occasion that was missed. People with the same
    patterns are one of the `histories`. With `steady`, all intervals have the same moves.
    """

    def __init__(
        self, model: Model, patterns: Integers, weights: Floats, loss: bool, steady: bool
    ) -> None:
        self.model, self.loss, self.steady = model, loss, steady
        self.histories, self.history_of = np.unique(patterns, axis=0, return_inverse=True)
        self.weights = np.bincount(self.history_of, weights)
        self.squared_weights = np.bincount(self.history_of, weights**2)
        self.n_states = len(model.states)
        self.shape = (patterns.shape[1] - 1, self.n_states.bit_length() - 1, 2)
        answers = model.answers
        # One more pattern, the last, has no answers.
        self.cells = csr_array(
            (np.ones(len(answers.cells)), answers.cells, [*answers.starts, answers.starts[-1]]),
            shape=(len(answers) + 1, 2 * answers.n_items),
        )
        size = max(_BLOCK_CELLS // (patterns.shape[1] * self.n_states), 16)
        blocks = [slice(at, at + size) for at in range(0, len(self.histories), size)]
        self._given = {b.start: self.cells[self.histories[b].T.ravel()].T for b in blocks}
        self._blocks = blocks

    def passes(
        self, success: Floats, initial: Floats, moves: Floats
    ) -> Iterator[tuple[slice, Smoothed]]:
        """The E-step, for block after block of histories."""
        model = self.model
        relative = np.ones((len(model.answers) + 1, self.n_states))
        level = np.zeros(len(relative))

        def keep(block: slice, posterior: Floats, logliks: Floats) -> None:
            relative[block], level[block] = posterior * self.n_states + _TINY, logliks

        even = model.pad(np.full(self.n_states, 1 / self.n_states))
        model.mixture.each_block(model.chance(success), even, keep)
        for block in self._blocks:
            own = self.histories[block].T
            found = smooth(np.ascontiguousarray(relative[own].transpose(0, 2, 1)), initial, moves)
            yield block, found._replace(logliks=found.logliks + level[own].sum(axis=0))

    def _improve(
        self, success: Floats, initial: Floats, moves: Floats
    ) -> tuple[tuple[Floats, Floats, Floats], float]:
        """One step of EM, and the log-likelihood before it."""
        counts = np.zeros((self.cells.shape[1], self.n_states))
        first, flows, loglik = np.zeros(self.n_states), np.zeros((*self.shape, 2)), 0.0
        for block, found in self.passes(success, initial, moves):
            weights = self.weights[block]
            weighted = (found.posterior * weights).transpose(0, 2, 1).reshape(-1, self.n_states)
            counts += self._given[block.start] @ weighted
            first += found.posterior[0] @ weights
            flows += found.slopes @ weights
            loglik += float(found.logliks @ weights)
        groups = self.model.groups[:, : self.n_states].ravel()
        wrong, right = (np.bincount(groups, counts[s::2].ravel(), len(success)) for s in (0, 1))
        flows *= matrices(moves)
        if self.steady:
            flows[:] = flows.sum(axis=0)
        # A chance that nobody informs stays where it is.
        asked = wrong + right + 1e-12
        success = self.model.nearest((right + 1e-12 * success) / asked, asked)
        moves = (flows[..., [0, 1], [1, 0]] + 1e-12 * moves) / (flows.sum(axis=-1) + 1e-12)
        return (success, first / first.sum(), moves), loglik

    def fit(
        self, success: Floats, initial: Floats, moves: Floats, tolerance: float
    ) -> ChainSolution:
        """Maximise the likelihood from a start."""
        cuts, free = np.cumsum([len(success), len(initial)]), np.array([1.0, self.loss])

        # Extrapolating angles keeps every probability in range.
        def packed(*parts: Floats) -> Floats:
            return np.arcsin(np.sqrt(np.concatenate([part.ravel() for part in parts]).clip(0, 1)))

        def unpacked(angles: Floats) -> tuple[Floats, Floats, Floats]:
            chances, shares, rest = np.split(np.sin(angles) ** 2, cuts)
            chances, rest = chances.clip(FLOOR, 1 - FLOOR), rest.clip(FLOOR, 1 - FLOOR)
            shares += FLOOR**2  # no state dies out altogether, so each can come back
            return chances, shares / shares.sum(), rest.reshape(self.shape) * free

        def step(angles: Floats) -> tuple[Floats, float]:
            parts, loglik = self._improve(*unpacked(angles))
            return packed(*parts), loglik

        success = self.model.nearest(success, np.full(len(success), 100.0))
        end = climb(step, packed(success, initial, moves * free), tolerance, 10_000)
        success, initial, moves = unpacked(end.point)
        totals = initial * self.weights.sum()
        items = Solution(self.model, success, initial, totals, end.trace[-1], end, np.empty(0))
        return ChainSolution(self, items, moves)

    def maximise(self, starts: int, seed: int) -> ChainSolution:
        """The best of several starts, whose items and moves differ."""
        rng, scouts = np.random.default_rng(seed), []
        even = np.full(self.n_states, 1 / self.n_states)
        for start in range(starts):
            progress.report("Trying starting values", start, starts)
            moves = rng.uniform(0.05, (0.6, 0.3), self.shape[1:]) if start else [0.3, 0.1]
            success = starting_values(self.model, start, rng)
            scouts.append(self.fit(success, even, np.broadcast_to(moves, self.shape), _SCOUTING))
        progress.report("Fitting the model")
        ends = np.array([scout.items.loglik for scout in scouts])
        best = scouts[ends.argmax()]
        found = self.fit(best.items.success, best.items.prior, best.moves, TOLERANCE)
        repeated = bool(np.count_nonzero(ends >= ends.max() - _SAME) >= min(starts, 2))
        return replace(found, items=replace(found.items, repeated=repeated))

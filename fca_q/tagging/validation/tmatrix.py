"""The T-matrix method (Liu, Xu and Ying 2012): match how often sets of items are all right."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fca_q import progress
from fca_q.arguments import require_number, require_whole
from fca_q.errors import LimitError
from fca_q.latent.answers import Floats, Integers
from fca_q.models.em import Model, Solution
from fca_q.models.forms import Item
from fca_q.models.sequential import Chains, cumulative, fill_unreached, first_steps, links
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.tagging.validation.covering import covering, limited_states
from fca_q.threads import one_blas_thread

MOST_ITEMS = 150
MOST_CELLS = 1 << 23  # pairs of items x states
_BLOCK_CELLS = 1 << 20
_TOLERANCE = 0.01  # of the log-likelihood
_LEAST_GAIN = 1e-3  # a smaller relative fall is within the precision of the fits
_PATIENCE = 6  # batches of contenders that must fail before the search ends


class Moments:
    """The share of people right on all of each set of one to three items.

    Tables are (items, pairs): a set is an item joined to a pair of others, where a pair may be
    filled up with an imaginary item that everyone gets right. A set's weight is the share of
    people who answered all of it. A step is right if the score is at least that high, and no set
    holds two steps of one item.
    """

    def __init__(self, scores: NDArray[np.int8], chains: Chains = ()) -> None:
        size, self.chains, scores = scores.shape[1], chains, scores.copy()
        fill_unreached(scores, chains)
        self.first, self.second = (np.append(side, size) for side in np.triu_indices(size + 1, 1))
        given = self._count(scores >= 0)
        self.shares = self._count(scores == 1) / np.maximum(given, 1)
        item = np.append(first_steps(chains, size), size)
        first, second, own = item[self.first], item[self.second], item[:size, None]
        apart = (first != own) & (second != own) & ((first != second) | (first == size))
        self.weights = given / len(scores) * apart
        self._repeats = 1.0 + (self.first < size) + (self.second < size)

    def _pairs(self, values: NDArray) -> NDArray:
        """Products over each pair, of values (items, anything)."""
        filled = np.vstack([values, np.ones_like(values[:1])])
        return filled[self.first] * filled[self.second]

    def _count(self, flags: NDArray[np.bool_]) -> Floats:
        counts = np.zeros((flags.shape[1], len(self.first)))
        if flags.all():
            return counts + len(flags)
        step = _BLOCK_CELLS // len(self.first)
        for start in range(0, len(flags), step):
            block = flags[start : start + step].T.astype(np.float32, order="C")
            counts += block @ self._pairs(block).T
        return counts

    def _squares(self, table: Floats, prior: Floats) -> Floats:
        table = cumulative(table, self.chains)
        return self.weights * ((table * prior) @ self._pairs(table).T - self.shares) ** 2

    def distance(self, table: Floats, prior: Floats) -> float:
        """S, for chances of success (items, states) and the states' shares."""
        return float(np.sqrt((self._squares(table, prior) / self._repeats).sum()))

    def by_item(self, table: Floats, prior: Floats) -> Floats:
        """The same distance over the sets that hold each item."""
        return np.sqrt(self._squares(table, prior).sum(axis=1))

    def replaced(
        self, table: Floats, prior: Floats, ideal: Floats, guess: Floats, top: Floats
    ) -> Floats:
        """`by_item` squared, had one item each row of `ideal`: like `guess`, (items, rows)."""
        table = cumulative(table, self.chains)
        joint = self._pairs(table) * prior
        squares = self._replaced(slice(None), joint, ideal, guess, top)
        for before, step in links(self.chains):
            own = slice(step, step + 1)
            squares[own] = self._replaced(own, joint * table[before], ideal, guess[own], top[own])
        return squares

    def _replaced(
        self, items: slice, joint: Floats, ideal: Floats, guess: Floats, top: Floats
    ) -> Floats:
        base, held = joint.sum(axis=1), joint @ ideal.T
        weights, shares, lift = self.weights[items], self.shares[items], top - guess
        weighted = weights * shares
        return (
            guess**2 * (weights @ base**2)[:, None]
            + 2 * guess * lift * ((weights * base) @ held)
            + lift**2 * (weights @ held**2)
            - 2 * guess * (weighted @ base)[:, None]
            - 2 * lift * (weighted @ held)
            + (weighted * shares).sum(axis=1, keepdims=True)
        )


@dataclass(frozen=True, eq=False)
class _Trial:
    """A candidate for each item, DINA fitted under them, and its S."""

    chosen: Integers
    fit: Solution
    distance: float


@one_blas_thread()
def suggest(problem: Problem, *, min_gain: float = 0.0, contenders: int = 3) -> Suggestion:
    """Replace one row at a time, while S falls by more than the share `min_gain` of itself.

    All replacements are screened with the other parameters fixed. The best `contenders` are
    refitted, then up to five more such batches. The paper stops early at `min_gain=0.045`.
    """
    require_number("min_gain", min_gain, 0, 1, "[)")
    require_whole("contenders", contenders, 1)
    states, size = limited_states(problem, "tmatrix"), len(problem.rows)
    most = min(MOST_ITEMS, int((2 * MOST_CELLS / len(states)) ** 0.5))
    if size > most:
        raise LimitError(
            f"tmatrix takes at most {most} items at {len(states):,} knowledge states, and there "
            f"are {size}. Split the bank by topic, or use another method."
        )
    moments, ideal = Moments(problem.scores, problem.chains), covering(states).astype(float)

    def attempt(chosen: Integers, prior: Floats | None, success: Floats | None) -> _Trial:
        items = [Item(column, row) for column, row in enumerate(states[chosen + 1].tolist())]
        fit = Model(problem.answers, items, states).fit(prior, success, tolerance=_TOLERANCE)
        return _Trial(chosen, fit, moments.distance(fit.table, fit.prior))

    def improve(now: _Trial) -> _Trial | None:
        change, chances = _screen(now, moments, ideal)
        ranked = np.argsort(change, axis=None, kind="stable")[: _PATIENCE * contenders]
        ranked = ranked[np.isfinite(change.flat[ranked])]
        prior = now.fit.prior + 0.02 / len(states)  # so that an emptied state can fill again
        for start in range(0, len(ranked), contenders):
            trials = []
            for place in ranked[start : start + contenders]:
                item, candidate = divmod(int(place), len(ideal))
                chosen, success = now.chosen.copy(), now.fit.success.copy()
                chosen[item] = candidate
                success[2 * item : 2 * item + 2] = chances[:, item, candidate]
                trials.append(attempt(chosen, prior, success.clip(0.01, 0.99)))
            best = min(trials, key=lambda trial: trial.distance)
            if best.distance < now.distance * (1 - max(min_gain, _LEAST_GAIN)):
                return best
        return None

    first = last = attempt(np.searchsorted(states, problem.rows) - 1, None, None)
    path = [first.distance]
    while (better := improve(last)) is not None:
        progress.report("Replacing rows", len(path))
        last = better
        path.append(last.distance)
    return Suggestion(
        states[last.chosen + 1].tolist(),
        "T-matrix distance",
        moments.by_item(last.fit.table, last.fit.prior),
        moments.by_item(first.fit.table, first.fit.prior),
        notes=("Replacements were screened, and only the most promising were refitted.",),
        details={"distances": path},
    )


def _screen(now: _Trial, moments: Moments, ideal: Floats) -> tuple[Floats, Floats]:
    """The change in S squared (items, candidates), and the guess and top that it assumes.

    Those two come from the present posteriors. Every other parameter stays as it is.
    """
    fit = now.fit
    counts = fit.model.mixture.expect(*fit.parameters)[1][:, : ideal.shape[1]]
    held = counts @ ideal.T
    split = np.stack([counts.sum(axis=1, keepdims=True) - held, held]).clip(1e-9)
    chances = split[:, 1::2] / (split[:, 0::2] + split[:, 1::2])
    change = moments.replaced(fit.table, fit.prior, ideal, chances[0], chances[1])
    change -= moments.by_item(fit.table, fit.prior)[:, None] ** 2
    change[np.arange(len(change)), now.chosen] = np.inf
    return change, chances

"""Statistical refinement (Chiu 2013): rows that miss the fewest answers of classified people."""

from __future__ import annotations

import numpy as np

from fca_q import progress
from fca_q.arguments import require_whole
from fca_q.errors import LimitError
from fca_q.latent.answers import Floats
from fca_q.models.classes import WAYS_OUT
from fca_q.models.nonparametric import item_weights
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.tagging.validation.covering import covering, limited_states
from fca_q.threads import one_blas_thread

MOST_CELLS = 1 << 26  # people x states
_TIE_BREAK = 1e-9


@one_blas_thread()
def suggest(problem: Problem, *, weighted: bool = True, max_passes: int = 50) -> Suggestion:
    """Alternate nearest-pattern classification with the row of least residual sum of squares.

    With `weighted`, a mismatch counts in classification as one over the item's variance.
    """
    require_whole("max_passes", max_passes, 1)
    states = limited_states(problem, "chiu")
    if len(problem.scores) * len(states) > MOST_CELLS:
        raise LimitError(
            f"chiu takes at most {MOST_CELLS // len(states):,} people at {len(states):,} "
            f"knowledge states. Use a random sample of the people. Or: {WAYS_OUT}"
        )
    search = _Refinement(problem, weighted)
    start = search.chosen.copy()
    passes, changed = 0, True
    while changed and passes < max_passes:
        progress.report("Refining rows", passes)
        passes, changed = passes + 1, search.visit_all()
    answered = (problem.scores >= 0).sum(axis=0)
    rss, items = search.rss, np.arange(len(start))
    return Suggestion(
        states[search.chosen + 1].tolist(),
        "share of answers missed",
        rss[items, search.chosen] / answered,
        rss[items, start] / answered,
        notes=("Rows were still changing in the last pass. Raise max_passes.",) if changed else (),
        details={
            "passes": passes,
            "converged": not changed,
            "rss": int(rss[items, search.chosen].sum()),
        },
    )


class _Refinement:
    """Each item's candidate row and each person's state, with the sums that tie them together."""

    def __init__(self, problem: Problem, weighted: bool) -> None:
        scores, states = problem.scores, problem.states
        self.ideal = covering(states).astype(float)
        self.chosen = np.searchsorted(states, problem.rows) - 1
        self.signs = (scores == 1).view(np.int8) - (scores == 0).view(np.int8)
        self.weights = item_weights(scores) if weighted else np.ones(scores.shape[1])
        # How much nearer each state is than all-wrong. Ties are broken by noise drawn once, so
        # every change lowers the total distance and the search cannot cycle.
        self.closer = np.random.default_rng(problem.seed).random((len(scores), len(states)))
        self.closer *= _TIE_BREAK
        self.closer += self.signs @ (self.ideal[self.chosen] * self.weights[:, None])
        self.state = self.closer.argmax(axis=1)
        self.rss: Floats = (scores == 1).sum(axis=0)[:, None] - self._spared(slice(None))

    def _spared(self, people: slice | np.ndarray) -> Floats:
        """These people's right less wrong answers where each row is held: (items, candidates)."""
        signs, size = self.signs[people], self.ideal.shape[1]
        cells = self.state[people, None] + size * np.arange(signs.shape[1])
        net = np.bincount(cells.ravel(), signs.ravel(), size * signs.shape[1])
        return net.reshape(-1, size) @ self.ideal.T

    def visit_all(self) -> bool:
        """One pass over the items, worst first. Says whether a row changed."""
        waiting, changed = list(range(len(self.chosen))), False
        while waiting:
            item = waiting.pop(int(self.rss[waiting, self.chosen[waiting]].argmax()))
            best = int(self.rss[item].argmin())
            if self.rss[item, best] < self.rss[item, self.chosen[item]]:
                self._replace(item, best)
                changed = True
        return changed

    def _replace(self, item: int, candidate: int) -> None:
        """Give an item another row, and reclassify."""
        step = self.weights[item] * (self.ideal[candidate] - self.ideal[self.chosen[item]])
        self.closer += self.signs[:, item, None] * step
        self.chosen[item] = candidate
        state = self.closer.argmax(axis=1)
        moved = np.flatnonzero(state != self.state)
        self.rss += self._spared(moved)
        self.state = state
        self.rss -= self._spared(moved)

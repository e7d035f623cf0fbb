"""Stepwise selection of attributes by Wald tests (Ma and de la Torre 2020)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fca_q import progress
from fca_q.errors import LimitError
from fca_q.latent.answers import Floats, Integers
from fca_q.models.em import FLOOR
from fca_q.models.information import PARAMETER_LIMIT
from fca_q.models.sampling import pattern_scores
from fca_q.structure.masks import bits
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.tagging.validation.gdi import Expected, enlargements, success_rate
from fca_q.threads import one_blas_thread

ENOUGH = 0.95  # the PVAF at which a row stops growing
LEVEL = 0.05
_RIDGE = 1e-8  # a chance that the answers do not identify gets a huge variance, not none
_BLOCK_CELLS = 1 << 19  # patterns x parameters held at once by a thread

Trial = tuple[int, int]  # an item and a row for it


@one_blas_thread()
def suggest(problem: Problem) -> Suggestion:
    """Grow each row from its best attribute while PVAF is low and an attribute is significant."""
    states, order = problem.states, problem.order
    _require_room(sum(int(np.count_nonzero(states & row == states)) for row in problem.rows))
    expected = Expected.of(problem)
    tests = WaldTests(expected)
    rows = expected.best_by_size()[0][:, 0].tolist()
    growing = list(range(len(rows)))
    for step in range(problem.n_attributes - 1):
        progress.report("Testing attributes", step, problem.n_attributes - 1)
        reached, waiting = expected.pvaf_of(rows), {}
        for item in growing:
            if reached[item] < ENOUGH:
                larger = np.array(enlargements(order, rows[item]), np.int64)
                values = expected.pvaf[item, states.searchsorted(larger)]
                waiting[item] = larger[np.argsort(-values, kind="stable")].tolist()
        growing = []
        # The best by PVAF is nearly always significant, so the others are seldom tested.
        for batch in (slice(1), slice(1, None)):
            trials = [(item, row) for item, larger in waiting.items() for row in larger[batch]]
            for (item, row), p in zip(trials, tests.p_values(trials), strict=True):
                if item in waiting and p[(row ^ rows[item]).bit_length() - 1] < LEVEL:
                    rows[item] = row - sum(1 << k for k in p if p[k] >= LEVEL)
                    growing.append(item)
                    del waiting[item]
    notes = []
    if tests.crowded:
        notes.append(
            "There are too few people for the covariance of all the items' parameters. Each "
            "test takes the other items as known, so it finds attributes significant too readily."
        )
    if short := np.count_nonzero(expected.pvaf_of(rows) < ENOUGH):
        notes.append(
            f"{short} of the suggested rows stopped below a PVAF of {ENOUGH}, and may lack an "
            "attribute that these answers are too few to show."
        )
    return expected.suggestion(rows, tuple(notes))


def _require_room(size: int) -> None:
    if size > PARAMETER_LIMIT:
        raise LimitError(
            f"The Wald tests need the covariance of {size:,} item parameters, and the limit is "
            f'{PARAMETER_LIMIT:,}. Use method="pvaf" or "hull", or fewer items.'
        )


class _Chances:
    """Saturated items under the fit's posteriors: trial t has the chances in `spans[t]`."""

    def __init__(self, expected: Expected, trials: Sequence[Trial]) -> None:
        states, classes = expected.problem.states, expected.classes
        self.patterns: list[Integers] = []
        self.spans: list[slice] = []
        shares, counts, end = [], [], 0
        for item, row in trials:
            patterns, group = np.unique(states & row, return_inverse=True)
            size = len(patterns)
            cells = np.bincount(classes.class_of * size + group, minlength=len(classes) * size)
            shares.append(cells.reshape(-1, size) / classes.sizes[:, None])
            counts.append([np.bincount(group, side) for side in expected.counts[:, item].T])
            self.patterns.append(patterns)
            self.spans.append(slice(end, end := end + size))
        self.items = np.repeat([item for item, _ in trials], [len(p) for p in self.patterns])
        self.success = success_rate(np.hstack(counts, dtype=float).T).clip(FLOOR, 1 - FLOOR)
        self._shares = np.hstack(shares)

    def scores(self, posterior: Floats, given: np.ndarray) -> Floats:
        """Each pattern's derivatives of its log-likelihood: (patterns, chances)."""
        given = given.take(self.items, axis=1)
        slopes = posterior @ self._shares
        slopes *= (given == 1) / self.success - (given == 0) / (1 - self.success)
        return slopes


class WaldTests:
    """Tests of an item's attributes within a trial row, the other items keeping their own.

    A `crowded` model has so many parameters for its people that the whole information is
    singular or nearly so, and no test on it has power. Each item's own block is used then.
    """

    def __init__(self, expected: Expected) -> None:
        self._expected = expected
        self._fitted = _Chances(expected, list(enumerate(expected.problem.rows)))
        self._information: Floats | None = None
        answers = expected.problem.answers
        self.crowded = len(self._fitted.items) > min(answers.people / 2, len(answers))

    def p_values(self, trials: Sequence[Trial]) -> list[dict[int, float]]:
        """For each trial, the p-value of each attribute that no other in the row depends on."""
        if not trials:
            return []
        from scipy.special import chdtrc

        tried, found = _Chances(self._expected, trials), []
        for (_, row), patterns, span, covariance in zip(
            trials, tried.patterns, tried.spans, self._covariances(tried), strict=True
        ):
            p, unit = {}, np.eye(len(patterns))
            for k in bits(self._expected.problem.order.own(row)):
                holds = patterns & 1 << k != 0
                contrast = unit[holds] - unit[patterns.searchsorted(patterns[holds] ^ 1 << k)]
                effect = contrast @ tried.success[span]
                statistic = effect @ np.linalg.solve(contrast @ covariance @ contrast.T, effect)
                p[k] = float(chdtrc(len(effect), max(statistic, 0)))
            found.append(p)
        return found

    def _covariances(self, tried: _Chances) -> list[Floats]:
        """Each trial's block of the inverse information, by its Schur complement."""
        information, cross, own = self._products(tried)
        explained = np.zeros_like(cross)
        for item in () if self.crowded else np.unique(tried.items):
            others, columns = self._fitted.items != item, tried.items == item
            part = np.ix_(others, columns)
            explained[part] = np.linalg.solve(information[np.ix_(others, others)], cross[part])
        return [
            np.asarray(np.linalg.inv(_firm(block) - cross[:, span].T @ explained[:, span]), float)
            for block, span in zip(own, tried.spans, strict=True)
        ]

    def _products(self, tried: _Chances) -> tuple[Floats, Floats, list[Floats]]:
        """Sums of products of scores: fitted by fitted, fitted by tried, and within each trial."""
        fit, answers, size = self._expected.fit, self._expected.problem.answers, len(tried.items)
        n_fitted, first_pass = len(self._fitted.items), self._information is None
        sums = [np.zeros((n_fitted, size))]
        sums += [np.zeros((len(patterns),) * 2) for patterns in tried.patterns]
        sums += [np.zeros((n_fitted, n_fitted))] if first_pass else []
        step = max(_BLOCK_CELLS // (n_fitted + size), 1)

        def terms(block: slice, posterior: Floats) -> list[Floats]:
            own = [np.zeros(total.shape) for total in sums]
            given = pattern_scores(answers, block.start, block.stop)
            posterior *= np.sqrt(answers.weights[block, None])
            for at in range(0, len(given), step):
                part = posterior[at : at + step], given[at : at + step]
                old, new = self._fitted.scores(*part), tried.scores(*part)
                products = [old.T @ new, *(new[:, span].T @ new[:, span] for span in tried.spans)]
                products += [old.T @ old] if first_pass else []
                for total, product in zip(own, products, strict=True):
                    total += product
            return own

        fit.model.mixture.add_blocks(*fit.parameters, terms, sums)
        if self._information is None:
            self._information = _firm(sums.pop())
        return self._information, sums[0], sums[1:]


def _firm(information: Floats) -> Floats:
    return information + np.diag(_RIDGE * (1 + np.diag(information)))

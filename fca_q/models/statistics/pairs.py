"""The two-by-two table of each pair of items, observed and under the model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar, Self

import numpy as np
from _fca_q import patterns
from numpy.typing import NDArray

from fca_q.errors import LimitError
from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.latent.criteria import holm
from fca_q.memory import require_memory
from fca_q.models.em import Solution
from fca_q.models.sampling import pattern_scores
from fca_q.models.sequential import Chains, cumulative, fill_unreached, first_steps, later_steps

FEWEST = 30  # people who answered an item, or both of a pair
MOST_ITEMS = 2500
MOST_WORK = 1e11  # pairs of answers, summed over the patterns
_BLOCK_CELLS = 1 << 22
_SPARSE = 5  # people expected in each cell of a table that has a later step
_SELECTIVE = 0.001  # the level of the test that answers are missing at random


@dataclass(frozen=True, eq=False)
class Pairs:
    """Of the `people[i, j]` who answered i and j, `right[i, j]` got i right and `both` both.

    `first` and `second` list the pairs that enough people answered. A step in `chains` stands for
    "scored at least this high", which is known for all who answered its item, and whose chance in
    each class is in `table`. Steps of one item are not paired.
    """

    COLUMNS: ClassVar = (
        *("people", "observed", "expected", "residual", "z", "p_adjusted"),
        *("log_odds_residual", "log_odds_z", "log_odds_p_adjusted"),
    )

    people: Floats
    right: Floats
    both: Floats
    first: Integers
    second: Integers
    singles: Integers
    table: Floats
    chains: Chains

    @classmethod
    def of(cls, solution: Solution, chains: Chains = ()) -> Self:
        answers, columns = solution.model.answers.effective, solution.model.mixture.items
        # A step that all passed, or none, repeats the margins of the one before, or has none.
        usable = answers.counts[columns].min(axis=1) > 0
        usable |= ~np.isin(np.arange(len(columns)), [at for chain in chains for at in chain])
        if chains:
            answers, columns = _indicators(solution, chains), np.arange(len(columns))
        size, lengths = len(columns), np.diff(answers.starts)
        if size > MOST_ITEMS or np.square(lengths, dtype=float).sum() / 2 > MOST_WORK:
            raise LimitError(
                f"Pairs are counted for at most {MOST_ITEMS:,} items and {MOST_WORK:,.0f} pairs "
                "of answers. Fit part of the bank, or a sample of the people."
            )
        require_memory(24 * size * size, "Counting pairs of items", "Fit part of the bank.")
        place = np.full(answers.n_items, -1, np.int32)
        place[columns] = np.arange(size)
        people, right, both = np.zeros((3, size, size))
        step = max(int(_BLOCK_CELLS / lengths.mean()), 1)
        for at in range(0, len(answers), step):
            starts = answers.starts[at : at + step + 1]
            cells = answers.cells[starts[0] : starts[-1]]
            scores, weights = (cells & 1).astype(np.float32), answers.weights[at : at + step]
            sums = patterns.pair_sums(starts - starts[0], place[cells >> 1], scores, weights, size)
            both += sums[0]
            right += sums[2]
            people += sums[3]
        np.fill_diagonal(people, answers.counts[columns].sum(axis=1))
        for table in (right, both):
            np.fill_diagonal(table, answers.counts[columns, 1])
        item, enough = first_steps(chains, size), (people >= FEWEST) & usable & usable[:, None]
        chances = cumulative(solution.table, chains)
        if chains:
            later = later_steps(chains, size)
            enough &= ~(later | later[:, None]) | (
                people * _rarest(chances, solution.prior) >= _SPARSE
            )
        first, second = np.nonzero(np.triu(enough & (item != item[:, None]), 1))
        if not len(first):
            raise LimitError(f"No two items were both answered by {FEWEST} people.")
        singles = np.flatnonzero(np.diag(enough))
        return cls(people, right, both, first, second, singles, chances, chains)

    def require_random_gaps(self, names: Sequence[str]) -> None:
        """Refuse if who answered one item depends on the answer to another.

        The pairs' tables then describe selected people, and would show misfit in a true model.
        """
        total = np.diag(self.people)[:, None].clip(1)
        rate = np.diag(self.right)[:, None] / total
        variance = rate * (1 - rate) * self.people * (1 - self.people / total)
        tested = variance >= 2
        gap = np.abs(self.right - rate * self.people) - 0.5
        z = tested * gap / np.sqrt(variance.clip(2))
        if z.max() > -NormalDist().inv_cdf(_SELECTIVE / 2 / max(int(tested.sum()), 1)):
            scored, seen = np.unravel_index(z.argmax(), z.shape)
            raise LimitError(
                f"Answers are not missing completely at random: who answered {names[seen]} depends "
                f"on the answer to {names[scored]}, as in an adaptive test or with unlike groups. "
                "Fit each group on the items that all of it was given."
            )

    def residuals(self, solution: Solution) -> dict[str, NDArray]:
        """Each pair's correlation and log odds ratio, against the model's."""
        i, j, table = self.first, self.second, self.table
        people, mean = self.people[i, j], table @ solution.prior
        joint = ((table * solution.prior) @ table.T)[i, j]
        seen = _cells(people, self.right[i, j], self.right[j, i], self.both[i, j])
        due = _cells(people, people * mean[i], people * mean[j], people * joint).clip(1e-12)
        observed, expected = _correlation(seen), _correlation(due)
        fisher = np.arctanh(np.clip([observed, expected], -0.999999, 0.999999))
        z = (fisher[0] - fisher[1]) * np.sqrt(people - 3)
        later = later_steps(self.chains, len(table))
        skewed = later[i] | later[j]
        z[skewed] /= np.sqrt(_fisher_variance(due[:, skewed]).clip(1))
        # Half a person in each cell keeps an empty one finite.
        odds = np.array([1, -1, -1, 1]) @ np.log((seen + 0.5) / (due + 0.5))
        odds_z = odds / np.sqrt((1 / (due + 0.5)).sum(axis=0))
        z[due.min(axis=0) < 1] = odds_z[due.min(axis=0) < 1] = np.nan
        columns: tuple[NDArray, ...] = (
            *(people.round().astype(np.int64), observed, expected, observed - expected),
            *(z, holm(_two_sided(z)), odds, odds_z, holm(_two_sided(odds_z))),
        )
        return dict(zip(self.COLUMNS, columns, strict=True))


def _indicators(solution: Solution, chains: Chains) -> Answers:
    """The answers to the model's items, with each step that was not reached as a failure."""
    answers = solution.model.answers.effective
    scores = pattern_scores(answers, 0, len(answers))[:, solution.model.mixture.items]
    fill_unreached(scores, chains)
    return answers.rescored(scores)


def _rarest(chances: Floats, prior: Floats) -> Floats:
    """The share of each pair's smallest cell, and on the diagonal of an item's rarer answer."""
    mean = chances @ prior
    rarest = _cells(np.ones(1), mean[:, None], mean, (chances * prior) @ chances.T).min(axis=0)
    np.fill_diagonal(rarest, np.minimum(mean, 1 - mean))
    return rarest


def _fisher_variance(cells: Floats) -> Floats:
    """By the delta method, times the people. Fisher's 1 is too low when both scores are rare."""
    a, b, c, d = cells
    phi = _correlation(cells)
    u, v = ((yes - no) / np.sqrt(yes * no) for yes, no in ((a + b, c + d), (a + c, b + d)))
    variance = 1 - phi**2 + (phi + phi**3 / 2) * u * v - 0.75 * phi**2 * (u**2 + v**2)
    return variance / (1 - phi**2) ** 2


def _two_sided(z: Floats) -> Floats:
    from scipy.special import ndtr

    return 2 * ndtr(-np.abs(z))


def _cells(people: Floats, one: Floats, other: Floats, both: Floats) -> Floats:
    return np.array([both, one - both, other - both, people - one - other + both])


def _correlation(cells: Floats) -> Floats:
    a, b, c, d = cells
    spread = (a + b) * (c + d) * (a + c) * (b + d)
    return (a * d - b * c) / np.sqrt(np.where(spread > 0, spread, np.nan))

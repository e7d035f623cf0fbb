"""Prerequisites inferred from who holds which attributes."""

from __future__ import annotations

from functools import cached_property
from itertools import permutations
from math import log

import numpy as np

from fca_q import progress, thresholds
from fca_q.latent.answers import Floats
from fca_q.models.em import Smoothing, Solution
from fca_q.models.population import mastery_table, smooth
from fca_q.structure.hierarchies import Pair

_SPLITS = 3
_TOLERANCE = 0.02
_CLOSE = 1e-7  # log-likelihood for each answer: far less than the ratios that decide an edge


class Population:
    """What a fit says of the people who hold one attribute without another.

    It is refitted where more is needed.
    """

    def __init__(self, fit: Solution, n_attributes: int) -> None:
        self._rough, self._size = fit, n_attributes
        self._holds = mastery_table(fit.model.states, n_attributes)
        self._people = fit.model.answers.people

    def _shares(self, fit: Solution) -> tuple[Floats, Floats]:
        """[before, after]: the share against each edge, and the share if independent."""
        rates = fit.observed @ self._holds
        return (1 - self._holds).T @ (self._holds * fit.observed[:, None]), np.outer(
            1 - rates, rates
        )

    def _refit(
        self, prior: Floats, pull: Floats | float = 0.0, weights: Floats | None = None
    ) -> Solution:
        return self._rough.model.fit(
            prior,
            self._rough.success,
            smoothing=Smoothing(pull, 1),
            weights=weights,
            tolerance=max(_TOLERANCE, _CLOSE * len(self._rough.model.answers.cells)),
            max_iter=500,
        )

    @cached_property
    def _fit(self) -> Solution:
        return self._refit(self._rough.prior)

    @cached_property
    def _halves(self) -> list[tuple[Floats, Floats]]:
        """Fits of random halves, drawn a little towards independence.

        So an edge that the answers cannot speak to does not hold in them.
        """
        states = self._rough.model.states
        apart = smooth(self._fit.observed, states, self._size, correlated=False)
        start = np.append(0.9 * self._fit.observed + 0.1 * apart, self._fit.prior[-1])
        shares = []
        for seed in range(_SPLITS):
            progress.report("Splitting the people in halves", seed, _SPLITS)
            for half in self._rough.model.answers.halves(seed):
                fit = self._refit(start, 0.01 * half.people * apart, half.weights)
                shares.append(self._shares(fit))
        return shares

    def can_see(self, pair: Pair) -> bool:
        """Whether the fit permits people against the edge."""
        return bool((self._holds[:, pair[0]] < self._holds[:, pair[1]]).any())

    def expected(self, pair: Pair) -> float:
        """The share of people who would be against the edge if its attributes were independent."""
        return float(self._shares(self._rough)[1][pair])

    def against(self, pair: Pair) -> float:
        """The share of people who hold `after` without `before`."""
        return float(self._shares(self._fit)[0][pair])

    def stability(self, pair: Pair, strictly: bool = False) -> float:
        """The share of random halves in which few are against the edge."""
        return float(
            np.mean(
                [
                    found[pair]
                    <= (thresholds.FEW if strictly else thresholds.WORTH_A_LOOK) * apart[pair]
                    for found, apart in self._halves
                ]
            )
        )

    def supports(self, pair: Pair, strictly: bool = False) -> bool:
        """Whether next to nobody is against the edge, judged by share and not by significance."""
        found, apart = (shares[pair] for shares in self._shares(self._fit))
        if found > (thresholds.VERY_FEW if strictly else thresholds.FEW) * apart:
            return False
        if found <= thresholds.NEXT_TO_NONE * apart or (
            strictly and found * self._people < thresholds.ODD_PEOPLE
        ):
            return True
        prior = self._fit.prior.copy()
        kept = self._holds[:, pair[0]] >= self._holds[:, pair[1]]
        prior[: len(kept)] *= kept
        ratio = 2 * (self._fit.loglik - self._refit(prior).loglik)
        chance = log(self._people) + 2 * self._size
        return bool(ratio < max(chance, thresholds.RATIO_PER_PERSON * apart * self._people))

    def refutes(self, pair: Pair) -> bool:
        """Whether clearly more than a few people are against the edge."""
        return (
            not self.supports(pair)
            and self.against(pair) * self._people >= thresholds.FEWEST_EXPECTED / 2
        )

    def edges(self, known: set[Pair], strictly: bool) -> list[Pair]:
        """The stable edges that the answers support, but for `known` ones; the clearest first.

        `strictly` asks for fewer people against an edge, as tags will rest on it.
        """
        found, apart = self._shares(self._rough)
        likely = [
            pair
            for pair in permutations(range(self._size), 2)
            if pair not in known
            and apart[pair] * self._people >= thresholds.FEWEST_EXPECTED
            and found[pair] <= thresholds.WORTH_A_LOOK * apart[pair]
        ]
        likely.sort(key=lambda pair: found[pair] / apart[pair])
        return [
            pair
            for pair in likely
            if self.supports(pair, strictly) and self.stability(pair, strictly) >= thresholds.STABLE
        ]

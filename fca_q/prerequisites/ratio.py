"""The likelihood ratio of a hierarchy (Templin & Bradshaw 2014) and its parametric bootstrap."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fca_q import progress
from fca_q.latent.answers import Answers
from fca_q.models.em import Solution
from fca_q.models.sampling import draw_answers
from fca_q.models.sequences import Chains
from fca_q.prerequisites.proposal import Proposal
from fca_q.threads import cores, in_parallel

_FINE = 1e-6
_ROUGH = 2e-3
_NEAR = 2.0  # a replication that comes this close to the observed ratio is fitted to the end
_TIE = 1e-3


@dataclass(frozen=True, eq=False)
class Comparison:
    """The same answers fitted with and without the hierarchy."""

    restricted: Solution
    full: Solution

    @property
    def ratio(self) -> float:
        return max(2 * (self.full.loglik - self.restricted.loglik), 0.0)

    @property
    def df(self) -> int:
        """The shares and chances of success that the hierarchy removes."""
        small, large = self.restricted.model, self.full.model
        return large.n_classes + large.n_chances - small.n_classes - small.n_chances

    def finished(self) -> Comparison:
        """Both fits, run on until they converge."""
        fits = (self.restricted, self.full)
        return Comparison(*(f.model.fit(f.prior, f.success, tolerance=_FINE) for f in fits))


def compare(proposal: Proposal, answers: Answers) -> Comparison:
    """Fit both models roughly. Real and drawn answers get the same starts, so the test is fair."""
    restricted, full = (model.fit(tolerance=_ROUGH) for model in proposal.models(answers))
    if full.loglik < restricted.loglik - _TIE:  # a local maximum: climb from the restricted fit
        success, prior = full.model.start.copy(), np.full(len(full.prior), 0.01 / len(full.prior))
        success[full.model.groups[:, np.flatnonzero(proposal.permitted)]] = restricted.table
        prior[proposal.permitted] += restricted.prior
        full = full.model.fit(prior, success, tolerance=_ROUGH)
    return Comparison(restricted, full)


def bootstrap_p(
    proposal: Proposal, observed: Comparison, replications: int, seed: int, chains: Chains = ()
) -> float:
    """How often answers drawn from the restricted fit give as large a ratio (Ma & Xu 2022)."""

    def reaches(replication: int) -> bool:
        rng = np.random.default_rng([seed, replication])
        drawn = compare(proposal, draw_answers(observed.restricted, rng, chains))
        if abs(drawn.ratio - observed.ratio) < _NEAR:
            drawn = drawn.finished()
        return drawn.ratio >= observed.ratio - _TIE

    count, batch = 0, 4 * cores()
    for first in range(0, replications, batch):
        progress.report("Bootstrapping the likelihood ratio", first, replications)
        count += sum(in_parallel(reaches, range(first, min(first + batch, replications))))
    return (1 + count) / (1 + replications)

"""The two tests of a proposed hierarchy.

The likelihood ratio (Templin & Bradshaw 2014) has a parametric bootstrap. The z-test asks which
knowledge states anybody is in (Liu, Xin & Jiang 2022).
"""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from fca_q import progress
from fca_q.latent.answers import Answers
from fca_q.models.em import Solution
from fca_q.models.information import information
from fca_q.models.rounds import worth_rounds
from fca_q.models.sampling import draw_answers
from fca_q.models.sequential import Chains
from fca_q.prerequisites.outcomes import LEVEL, StateShare, ZTest
from fca_q.prerequisites.proposal import Proposal
from fca_q.structure import Hierarchy, inseparable
from fca_q.tables import QMatrix
from fca_q.threads import cores, in_parallel

_FINE = 1e-6
_FINE_IF_COSTLY = 2e-4  # hundreds more steps would move the ratio in its second decimal
_ROUGH = 2e-3
_COARSE = 64 * _ROUGH
_NEAR = 2.0  # a replication that comes this close to the observed ratio is fitted to the end
_TIE = 1e-3
_SIZEABLE = 0.05  # a larger share that is not kept is poorly measured, rather than empty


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
        tolerance = _FINE_IF_COSTLY if worth_rounds(self.full.model) else _FINE
        return Comparison(_run_on(self.restricted, tolerance), _run_on(self.full, tolerance))


def _run_on(fit: Solution, tolerance: float, enough: float = np.inf) -> Solution:
    return fit.model.fit(fit.prior, fit.success, tolerance=tolerance, enough=enough)


def compare(proposal: Proposal, answers: Answers, observed: Comparison | None = None) -> Comparison:
    """Fit both models roughly. Real and drawn answers get the same starts, so the test is fair.

    Costly answers that were drawn from the `observed` restricted fit need only show on which side
    of its ratio they fall. Their restricted fit starts from that one, which is the truth for them.
    """
    small, large = proposal.models(answers)
    if observed is None or not worth_rounds(large):
        restricted, full = small.fit(tolerance=_ROUGH), large.fit(tolerance=_ROUGH)
    else:
        restricted = observed.restricted.refit(small, observed.restricted.success, None, _ROUGH)
        goal = restricted.loglik + observed.ratio / 2
        tolerance, enough = _COARSE, goal + _NEAR / 2
        full = large.fit(tolerance=tolerance, enough=enough)
        # The full fit can only rise, and by no more than a rough fit does for its tolerance.
        while tolerance > _ROUGH and 0 < 2 * (goal - full.loglik) < _NEAR * tolerance / _ROUGH:
            tolerance = max(tolerance / 4, _ROUGH)
            full = _run_on(full, tolerance, enough)
        if tolerance > _ROUGH and full.loglik < restricted.loglik:
            full = _run_on(full, _ROUGH)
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
        drawn = compare(proposal, draw_answers(observed.restricted, rng, chains), observed)
        if abs(drawn.ratio - observed.ratio) < _NEAR:
            drawn = drawn.finished()
        return drawn.ratio >= observed.ratio - _TIE

    count, batch = 0, 4 * cores()
    for first in range(0, replications, batch):
        progress.report("Bootstrapping the likelihood ratio", first, replications)
        count += sum(in_parallel(reaches, range(first, min(first + batch, replications))))
    return (1 + count) / (1 + replications)


def z_test(proposal: Proposal, full: Solution) -> ZTest:
    """Keep the states whose share is clearly above zero, and read a hierarchy from them."""
    order, errors = proposal.order, information(full).prior_errors
    critical = NormalDist().inv_cdf(1 - LEVEL / len(errors))
    z, known = full.prior / errors, np.isfinite(errors)
    kept = z > critical
    states = [
        StateShare(
            tuple(order.named(int(state))),
            round(float(full.prior[at]), 6),
            round(float(errors[at]), 6) if known[at] else None,
            round(float(z[at]), 3) if known[at] else None,
            bool(kept[at]),
            bool(proposal.permitted[at]),
        )
        for at, state in enumerate(proposal.least)
    ]
    listed = tuple(sorted(states, key=lambda state: (len(state.attributes), state.attributes)))
    rejected = (kept & ~proposal.permitted).any()
    vague = (full.totals[~known] >= 1).any() or (full.prior[~kept] > _SIZEABLE).any()
    if vague or not kept.any():
        return ZTest("rejected" if rejected else "undecided", critical, listed)

    names, rows = order.attributes, proposal.least[kept].tolist()
    occupied = QMatrix.from_rows(map(str, rows), names, rows)
    found = Hierarchy.implied_by(occupied).pairs
    edges = [(names[a], names[b]) for a, b in found if proposal.can_see((a, b))]
    return ZTest(
        "rejected" if rejected else "not rejected",
        critical,
        listed,
        tuple(Hierarchy.from_edges(names, edges).edges),
        tuple(inseparable(occupied)),
    )

"""The z-test of which knowledge states anybody is in (Liu, Xin & Jiang 2022)."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from fca_q.models.em import Solution
from fca_q.models.information import information
from fca_q.prerequisites.outcomes import LEVEL, StateShare, ZTest
from fca_q.prerequisites.proposal import Proposal
from fca_q.structure import Hierarchy, inseparable
from fca_q.tables import QMatrix

_SIZEABLE = 0.05  # a larger share that is not kept is poorly measured, rather than empty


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

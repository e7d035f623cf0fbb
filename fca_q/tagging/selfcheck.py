"""How well the method finds the expert's own rows, and the caution that this calls for."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fca_q.models.population import mastery_table
from fca_q.tagging.rounds import Round
from fca_q.tagging.weighing import ACCEPT, Weighing

TEMPERATURES = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0, 32.0)
_SIZE_COSTS = (0.0, 0.5, 1.0, 1.5)
_EXPERT_ERROR = 0.02
_DENIED = 0.2  # the probability below which an item does not need a skill
_WITHIN = 1.0  # log-probability: the self-check cannot tell temperatures this close to the best


@dataclass(frozen=True)
class SelfCheck:
    """The expert's items, each tagged as if it were raw.

    The best row was the expert's for `recovered` of `items`. `accepted` would have been accepted,
    `disputed` of them with another row. Log-likelihoods were divided by `temperature`.
    """

    items: int
    recovered: int
    accepted: int
    disputed: int
    temperature: float


def self_check(last: Round, weighing: Weighing | None = None) -> SelfCheck:
    """Score a round, or another weighing of the same items."""
    blind = (weighing or last.weighing).blind()
    places, loose = [blind.place[column] for column in last.expert], last.bench.loose
    # A step may need any part of its whole item's row.
    same = np.array(
        [blind.best(c).row | row * (c in loose) == row for c, row in last.expert.items()]
    )
    accepted = (blind.signal & (blind.confidence >= ACCEPT))[places]
    recovered, sure, disputed = (int(flags.sum()) for flags in (same, accepted, accepted & ~same))
    return SelfCheck(len(places), recovered, sure, disputed, blind.temperature)


def calibrated(last: Round) -> Weighing:
    """The weighing whose probabilities best match how often the expert's rows come back.

    Of the temperatures that fit about equally well, it has the most cautious, and one high enough
    that no expert's item would be accepted with another row.
    """
    slip = _EXPERT_ERROR / len(last.weighing.prior.candidates)

    def fit(temperature: float, size_cost: float) -> float:
        weighing = replace(last.weighing, temperature=temperature, size_cost=size_cost)
        return float(np.log(weighing.blind().chance_of(last.exact) + slip).sum())

    fits = np.array([[fit(t, cost) for t in TEMPERATURES] for cost in _SIZE_COSTS])
    best = int(fits.max(axis=1).argmax())
    for temperature in TEMPERATURES[np.flatnonzero(fits[best] >= fits.max() - _WITHIN)[-1] :]:
        weighing = replace(last.weighing, temperature=temperature, size_cost=_SIZE_COSTS[best])
        if not self_check(last, weighing).disputed:
            break
    return weighing


def unanchored(last: Round) -> int:
    """The mask of skills that most of the expert's items for them turn out not to need.

    The model's skill of that name may then be another than the one that the expert meant.
    """
    blind, size = last.weighing.blind(), len(last.bench.skills)
    places = [blind.place[column] for column in last.exact]
    written = mastery_table(np.array(list(last.exact.values())), size)
    needed = np.einsum(
        "it,itk->ik", blind.probability[places], blind.rows[places, :, None] >> np.arange(size) & 1
    )
    denied = written * (needed < _DENIED) * blind.signal[places, None]
    doubted = 2 * denied.sum(axis=0) >= np.maximum(written.sum(axis=0), 1)
    return sum(1 << k for k in np.flatnonzero(doubted).tolist())

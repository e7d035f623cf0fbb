"""A linear stand-in for accuracy: Bhattacharyya information between states that are confused.

The error on an attribute is at most the sum, over pairs of states that differ in it, of the root of
their shares times the product of the items' Bhattacharyya coefficients. The pairs that matter are
neighbours, and those of the commonest states, through which correlated attributes help each other.
"""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from fca_q.latent.answers import Floats
from fca_q.simulation.assembly.candidates import Candidates

_COMMONEST = 32
_LEAST = 1e-3  # the coefficient of an item with no guess and no slip, whose logarithm is needed


class Information:
    """What each item is worth to each attribute, beside the other items of a form."""

    def __init__(self, bank: Candidates) -> None:
        masks = (bank.held @ (1 << np.arange(len(bank.attributes)))).tolist()
        place = {mask: at for at, mask in enumerate(masks)}
        common = np.argsort(-bank.prior, kind="stable")[:_COMMONEST].tolist()
        pairs = {(a, b) for a in common for b in common if a < b}
        for k in range(len(bank.attributes)):
            above = ((at, place.get(mask | 1 << k, at)) for at, mask in enumerate(masks))
            pairs |= {(min(pair), max(pair)) for pair in above if pair[0] != pair[1]}
        a, b = np.array(sorted(pairs)).T
        roots = (np.sqrt(scores).astype(np.float32) for scores in bank.scores)
        self._overlap = np.clip([(root[:, a] * root[:, b]).sum(0) for root in roots], _LEAST, 1)
        self._weights = np.sqrt(bank.prior[a] * bank.prior[b])[:, None] * (
            bank.held[a] != bank.held[b]
        )

    def beside(self, form: Collection[int]) -> Floats:
        """(items, attributes): the fall in the log of the bound that is due to each item."""
        own = sorted(form)
        left = np.log(self._overlap[own]).sum(0, dtype=float)
        weights = self._weights * np.exp(np.maximum(left, -600))[:, None]
        shares = (weights / weights.sum(0)).astype(np.float32)
        worth = -np.log(self._overlap @ shares)
        worth[own] = np.log((1 / self._overlap[own]) @ shares)
        return np.asarray(np.where(worth > 1e-5, worth, 0), float)

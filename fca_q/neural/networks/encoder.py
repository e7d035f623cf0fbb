"""ID-CDM's diagnostic module: from a learner's answers to skills, rising in every answer."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from fca_q.neural.networks.framework import Batch, Design, Floats
from fca_q.neural.networks.layers import Layer, Weights, scattered

HIDDEN = 32
_GRID = 2.0**20
_REACH = 16  # of a logit: within it, a step of the grid moves the sigmoid by far more than rounding


class Encoder(nn.Module):
    """Each answer counts directly for the skills in its row, and for all through a hidden layer.

    The hidden layer starts weak, so skills borrow from each other only as far as that predicts.
    """

    q: Tensor
    entries: Tensor
    signs: Tensor
    measured: Tensor

    def __init__(self, design: Design, monotone: bool = True) -> None:
        super().__init__()
        q, share, seen = design.q, design.columns[:, 0], design.columns[:, 1]
        item, skill = q.nonzero().T
        per_skill = seen @ q
        for name, value in {
            "q": q,
            "entries": item * design.n_skills + skill,
            "signs": torch.tensor([-1.0, 1.0])[:, None, None],
            "measured": (per_skill > 0).float(),
        }.items():
            self.register_buffer(name, value, persistent=False)
        surprise = torch.stack([share, 1 - share])  # of a wrong answer, and of a right one
        direct = 3 * surprise[:, item] / (q.sum(1)[item] * (1 + per_skill[skill])).sqrt()
        shared = surprise[..., None] * scattered(design.n_items, HIDDEN) / (1 + seen.sum()).sqrt()
        self.direct, self.shared = Weights(direct, monotone), Weights(shared, monotone)
        self.bias = nn.Parameter(torch.randn(HIDDEN) / 2)
        self.output = Layer(HIDDEN, design.n_skills, 0.5, monotone)

    def evidence(self) -> Tensor:
        """(2 * items, skills + HIDDEN): what each wrong answer adds, then each right one."""
        direct = self.q.new_zeros(2, self.q.numel()).index_copy(1, self.entries, self.direct())
        both = torch.cat([direct.view(2, *self.q.shape), self.shared()], 2)
        return (both * self.signs).flatten(0, 1)

    def forward(self, known: Batch) -> Tensor:
        direct, shared = _summed(known, self.evidence()).split([self.q.shape[1], HIDDEN], 1)
        hidden = 2 * (shared + self.bias).sigmoid() - 1
        return ((direct + self.output(hidden)) * self.measured).sigmoid()

    def exact(self) -> Callable[[Batch], Floats]:
        """`forward` in fixed point, where sums have no rounding and so no order.

        SciPy's sigmoid treats every element alike; PyTorch's rounds the tail of a vector apart.
        """
        from scipy.special import expit

        def gridded(values: Tensor) -> Tensor:
            return (values.double() * _GRID).round() / _GRID

        def sigmoid(logits: Tensor) -> Floats:
            return expit(gridded(logits).clamp(-_REACH, _REACH).numpy())

        evidence, bias = gridded(self.evidence()), gridded(self.bias)
        weights, offset = gridded(self.output.weights()), gridded(self.output.bias)

        def diagnose(known: Batch) -> Floats:
            direct, shared = _summed(known, evidence).split([self.q.shape[1], HIDDEN], 1)
            hidden = gridded(torch.from_numpy(np.subtract(2 * sigmoid(shared + bias), 1)))
            return sigmoid((direct + hidden @ weights.T + offset) * self.measured)

        return diagnose


def _summed(known: Batch, evidence: Tensor) -> Tensor:
    starts = torch.searchsorted(known.row, torch.arange(len(known), device=known.row.device))
    return embedding_bag(known.score * known.n_items + known.item, evidence, starts, mode="sum")

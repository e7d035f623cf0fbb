"""ID-CDM's predictive module, with the item encoder that feeds it."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from fca_q.neural.networks.framework import Design
from fca_q.neural.networks.layers import Layer

WIDTH = 16
_LINE = 3  # an item's intercept and its two slopes
_FLOOR = 1e-6


class ItemEncoder(nn.Module):
    """Each item's traits, from the summary of its column of answers."""

    summary: Tensor

    def __init__(self, design: Design) -> None:
        super().__init__()
        share, _, right, wrong = design.columns.T
        summary = torch.stack([share.logit(_FLOOR), 2 * right, 2 * wrong], 1)
        self.register_buffer("summary", summary, persistent=False)
        self.hidden, self.output = nn.Linear(3, 32), nn.Linear(32, WIDTH + _LINE)
        nn.init.zeros_(self.output.weight)

    def forward(self) -> Tensor:
        return self.output(self.hidden(self.summary).tanh()) / 2


class ItemEmbedding(nn.Module):
    """Free traits for each item."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.traits = nn.Parameter(torch.randn(design.n_items, WIDTH + _LINE) / 10)

    def forward(self) -> Tensor:
        return self.traits


class Predictor(nn.Module):
    """A logit that rises with the skills in the item's row, and ignores the others.

    It adds the mean of those skills, their product, and a network of skills less item traits.
    """

    q: Tensor
    sizes: Tensor
    easiness: Tensor

    def __init__(self, design: Design, monotone: bool = True, encoder: bool = True) -> None:
        super().__init__()
        self.register_buffer("q", design.q, persistent=False)
        self.register_buffer("sizes", design.q.sum(1).clamp(min=1), persistent=False)
        self.register_buffer("easiness", design.columns[:, 0].logit(_FLOOR), persistent=False)
        self.monotone = monotone
        self.items = ItemEncoder(design) if encoder else ItemEmbedding(design)
        gain = 2 * design.n_skills / float(self.sizes.mean())
        self.gather = Layer(design.n_skills, WIDTH, min(gain, 1000), monotone)
        self.output = Layer(WIDTH, 1, 0.5, monotone)

    def forward(self, skills: Tensor, item: Tensor) -> Tensor:
        q, sizes = self.q[item], self.sizes[item]
        traits, intercept, slopes = self.items().index_select(0, item).split([WIDTH, 1, 2], 1)
        slopes = 2 * softplus(slopes) if self.monotone else 1 + slopes
        needed = (skills - 0.5) * q
        mean = needed.sum(1) / sizes
        product = (skills.clamp(min=_FLOOR).log() * q).sum(1).exp() - 0.5**sizes
        curve = self.output((self.gather(needed) - traits).tanh()) + intercept
        return self.easiness[item] + slopes[:, 0] * mean + slopes[:, 1] * product + curve[:, 0]

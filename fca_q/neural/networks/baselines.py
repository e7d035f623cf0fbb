"""Modules that learn a vector for each learner, and so cannot diagnose a new one."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor, nn

from fca_q.neural.networks.framework import Batch, Design
from fca_q.neural.networks.layers import Layer

_PACE = 10  # a learner's vector gets one gradient an epoch, and must keep up with the network


class LearnerEmbedding(nn.Module):
    """Free skills for each training learner."""

    inductive = False

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.vectors = nn.Parameter(torch.randn(design.n_learners, design.n_skills) / 500)

    def forward(self, known: Batch) -> Tensor:
        return (_PACE * self.vectors.index_select(0, known.learners)).sigmoid()

    def exact(self) -> Callable[[Batch], Tensor]:
        skills = (_PACE * self.vectors).sigmoid()
        return lambda known: skills[known.learners]


class NeuralCdm(nn.Module):
    """Wang et al. (2020): discrimination * (skills - difficulty) * q, through positive layers.

    The sigmoids are centred, which only moves the biases: positive weights would saturate them.
    """

    q: Tensor

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.register_buffer("q", design.q, persistent=False)
        sizes = design.q.sum(1, keepdim=True).clamp(min=1)
        hardness = -design.columns[:, :1].logit(1e-3) / sizes * sizes.mean() / 2
        self.difficulty = nn.Parameter(hardness + torch.randn(design.q.shape) / 50)
        self.discrimination = nn.Parameter(torch.zeros(design.n_items, 1))
        gain = min(design.n_skills / float(sizes.mean()), 1000)
        self.first, self.second = Layer(design.n_skills, 512, gain, True), Layer(512, 256, 4, True)
        self.output = Layer(256, 1, 8, True)

    def forward(self, skills: Tensor, item: Tensor) -> Tensor:
        gap = (skills - self.difficulty[item].sigmoid()) * self.q[item]
        values = 10 * self.discrimination[item].sigmoid() * gap
        for layer in (self.first, self.second):
            values = layer(values).sigmoid() - 0.5
        return self.output(values)[:, 0]

"""Weights that training cannot make negative."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, softplus


class Weights(nn.Module):
    """Call it for the weights. They begin at `start`, and stay above 0 if `positive`."""

    def __init__(self, start: Tensor, positive: bool) -> None:
        super().__init__()
        self.positive = positive
        self.raw = nn.Parameter(start.clamp(min=1e-6).expm1().log() if positive else start)

    def forward(self) -> Tensor:
        return softplus(self.raw) if self.positive else self.raw


class Layer(nn.Module):
    """A linear layer whose weights into each output begin with a sum of about `gain`."""

    def __init__(self, inputs: int, outputs: int, gain: float, positive: bool) -> None:
        super().__init__()
        self.weights = Weights(scattered(outputs, inputs) * gain / inputs, positive)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, values: Tensor) -> Tensor:
        return linear(values, self.weights(), self.bias)


def scattered(*shape: int) -> Tensor:
    """Positive numbers with a mean of 1, uneven enough to set hidden units apart."""
    return (torch.randn(*shape) - 0.5).exp()

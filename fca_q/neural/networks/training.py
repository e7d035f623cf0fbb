"""Adam on batches of learners, until the validation loss stops falling."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from math import ceil, inf, isfinite

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from fca_q.errors import InputError
from fca_q.neural.networks.framework import Batch, Network
from fca_q.neural.results import Epoch
from fca_q.neural.sheets import Places, Sheets
from fca_q.neural.splitting import Split
from fca_q.progress import report

HIDDEN_SHARE = 0.25  # of a batch's answers: kept from the encoder, and predicted
_STEPS = 32  # in an epoch, at least: a small table is passed over several times
_RATE, _RATE_WITHOUT_ENCODER = 0.02, 0.002  # free vectors overfit in one epoch at the first
_GAIN = 1e-4  # a smaller fall in the loss is not progress


def train(
    network: Network,
    data: Split,
    *,
    epochs: int,
    patience: int,
    batch_size: int | None,
    learning_rate: float | None,
    device: torch.device,
    rng: np.random.Generator,
) -> tuple[list[Epoch], bool]:
    """Leave `network` on the CPU at its best epoch. Return the losses, and whether they settled."""
    sheets = Sheets.of(data.train)
    known = sheets if data.known is data.train else Sheets.of(data.known)
    asked = Sheets.of(data.asked)
    active = np.flatnonzero(np.diff(sheets.starts))
    size = batch_size or _batch_size(len(active), len(data.train), network.inductive)
    passes = ceil(_STEPS / ceil(len(active) / size)) if network.inductive else 1
    network.to(device)
    fused = device.type in ("cpu", "cuda")
    rate = learning_rate or (_RATE if network.inductive else _RATE_WITHOUT_ENCODER)
    optimiser = torch.optim.Adam(network.parameters(), float(rate), fused=fused)

    history: list[Epoch] = []
    best, kept, stalls = inf, {}, 0
    while len(history) < epochs and stalls < patience:
        groups = [
            group
            for _ in range(passes)
            for group in np.array_split(rng.permutation(active), ceil(len(active) / size))
        ]
        stage = f"Training, epoch {len(history) + 1}"
        lessons = _lessons(network, sheets, groups, stage, device, rng)
        trained = _mean_loss(network.train(), lessons, optimiser)
        loss = _mean_loss(network.eval(), _exams(network, known, asked, device))
        if not isfinite(loss):
            raise InputError(
                f"The loss is not a number in epoch {len(history) + 1}. Lower learning_rate, or "
                "check what your own modules return."
            )
        history.append(Epoch(trained, loss))
        stalls = 0 if loss < best - _GAIN else stalls + 1
        if loss < best:
            best, kept = loss, deepcopy(network.state_dict())
        if stalls:
            optimiser.param_groups[0]["lr"] /= 2
    network.load_state_dict(kept)
    network.cpu().zero_grad()
    return history, stalls >= patience


def _batch_size(learners: int, answers: int, inductive: bool) -> int:
    """Learners enough for 4,000 to 32,000 answers. With no encoder all are targets, so fewer."""
    wanted = np.clip(answers / 100, 4_000, 32_000) * (1 if inductive else HIDDEN_SHARE)
    return max(1, round(wanted * learners / answers))


def _lessons(
    network: Network,
    sheets: Sheets,
    groups: list[Places],
    stage: str,
    device: torch.device,
    rng: np.random.Generator,
) -> Iterator[tuple[Batch, Batch]]:
    """What the network is shown and asked. An encoder never sees the answers it must predict."""
    for done, group in enumerate(groups):
        report(stage, done, len(groups))
        batch = Batch.of(sheets, group, network.design.n_items, device)
        if network.inductive:
            hidden = torch.as_tensor(rng.random(len(batch.row)) < HIDDEN_SHARE, device=device)
            yield batch.take(~hidden), batch.take(hidden)
        else:
            yield batch, batch


def _exams(
    network: Network, known: Sheets, asked: Sheets, device: torch.device
) -> Iterator[tuple[Batch, Batch]]:
    items, examined = network.design.n_items, np.diff(asked.starts) > 0
    for block in known.blocks():
        if len(group := block[examined[block]]):
            yield Batch.of(known, group, items, device), Batch.of(asked, group, items, device)


def _mean_loss(
    network: Network,
    batches: Iterator[tuple[Batch, Batch]],
    optimiser: torch.optim.Optimizer | None = None,
) -> float:
    """The cross-entropy per answer asked. With an optimiser, take a step on each batch."""
    total: Tensor | float = 0.0
    count = 0
    with torch.set_grad_enabled(optimiser is not None):
        for known, asked in batches:
            if not len(asked.row):
                continue
            loss = binary_cross_entropy_with_logits(network(known, asked), asked.score.float())
            if optimiser is not None:
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
            total, count = total + loss.detach() * len(asked.row), count + len(asked.row)
    return float(total) / max(count, 1)

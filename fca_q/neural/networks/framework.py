"""The framework of Li et al. (2024): a diagnostic module feeds a predictive one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fca_q.errors import InputError
from fca_q.neural.sheets import Places, Sheets

Floats = NDArray[np.float64]
_ANSWERS_AT_ONCE = 2**13


@dataclass(frozen=True, eq=False)
class Design:
    """What a module is built from. `q` is (items, skills); `columns` is `summarise_items`'s."""

    q: Tensor
    columns: Tensor
    n_learners: int

    @property
    def n_items(self) -> int:
        return self.q.shape[0]

    @property
    def n_skills(self) -> int:
        return self.q.shape[1]


Builder = Callable[[Design], nn.Module]


@dataclass(frozen=True, eq=False)
class Batch:
    """Some learners' answers, sorted by `row` and then `item`. `score` is 0 or 1.

    `learners` has each row's place among the training learners, for modules with no encoder.
    """

    learners: Tensor
    row: Tensor
    item: Tensor
    score: Tensor
    n_items: int

    @classmethod
    def of(
        cls, sheets: Sheets, learners: Places, n_items: int, device: torch.device | None = None
    ) -> Batch:
        row, at = sheets.places(learners)
        parts = (learners, row, sheets.item[at], sheets.score[at])
        who, rows, item, score = (torch.as_tensor(part, device=device).long() for part in parts)
        return cls(who, rows, item, score, n_items)

    def __len__(self) -> int:
        return len(self.learners)

    def take(self, mask: Tensor) -> Batch:
        """The same learners with some of their answers."""
        at = mask.nonzero()[:, 0]
        return Batch(self.learners, self.row[at], self.item[at], self.score[at], self.n_items)

    def dense(self) -> Tensor:
        """(learners, items): +1 for right, -1 for wrong and 0 for unseen."""
        signs = torch.zeros(len(self), self.n_items, device=self.row.device)
        signs[self.row, self.item] = 2.0 * self.score - 1
        return signs


class Network(nn.Module):
    """`diagnostic(batch)` is (learners, skills); `predictive(skills, item)` a logit per answer."""

    def __init__(self, design: Design, diagnostic: Builder, predictive: Builder) -> None:
        super().__init__()
        self.design = design
        self.diagnostic = _built("diagnostic", diagnostic, design)
        self.predictive = _built("predictive", predictive, design)
        self.inductive = bool(getattr(self.diagnostic, "inductive", True))

    def forward(self, known: Batch, asked: Batch) -> Tensor:
        """The logit of each answer asked, from the known answers of the same learners."""
        return self._logits(self._skills(known).index_select(0, asked.row), asked.item)

    def diagnose(self, sheets: Sheets) -> Floats:
        """(learners, skills). No learner's row depends, even in its last bit, on the others."""
        found = np.empty((len(sheets), self.design.n_skills))
        exact: Any = getattr(self.diagnostic, "exact", None)
        with isolated(), torch.no_grad():
            if exact is None:  # matrix products round differently in batches of different sizes
                work, blocks = self._skills, sheets.blocks(learners=1)
            else:
                work, blocks = exact(), sheets.blocks()
            for block in blocks:
                found[block] = np.asarray(work(Batch.of(sheets, block, self.design.n_items)))
        return found

    def chances(self, skills: Floats, learner: NDArray[Any], item: NDArray[Any]) -> Floats:
        """The chance that each `learner`, a row of `skills`, gets the `item` beside it right."""
        found = np.empty(len(item))
        with isolated(), torch.no_grad():
            for start in range(0, len(item), _ANSWERS_AT_ONCE):
                part = slice(start, start + _ANSWERS_AT_ONCE)
                rows, items = torch.tensor(skills[learner[part]]), torch.tensor(item[part])
                found[part] = self._logits(rows.float(), items.long()).double().sigmoid().numpy()
        return found

    def _skills(self, known: Batch) -> Tensor:
        return _shaped("diagnostic", self.diagnostic(known), (len(known), self.design.n_skills))

    def _logits(self, skills: Tensor, item: Tensor) -> Tensor:
        return _shaped("predictive", self.predictive(skills, item), (len(item),))


def _built(role: str, builder: Builder, design: Design) -> nn.Module:
    module = None if isinstance(builder, nn.Module) or not callable(builder) else builder(design)
    if not isinstance(module, nn.Module):
        raise InputError(
            f"{role}= takes a class or function that makes a torch.nn.Module from a Design. "
            "Pass the class itself, not an instance."
        )
    return module


def _shaped(role: str, found: object, shape: tuple[int, ...]) -> Tensor:
    if not isinstance(found, Tensor) or found.shape != shape:
        what = f"shape {tuple(found.shape)}" if isinstance(found, Tensor) else type(found).__name__
        raise InputError(f"The {role} module must return a tensor of shape {shape}, not {what}.")
    return found


@contextmanager
def isolated(seed: int = 0, device: torch.device | None = None) -> Iterator[None]:
    """Seeded, in float32 and on one thread, with PyTorch's settings put back afterwards.

    The products are too small for threads to pay, and sums then have one order on any machine.
    """
    threads, dtype = torch.get_num_threads(), torch.get_default_dtype()
    other = device if device is not None and device.type != "cpu" else None
    with torch.random.fork_rng(
        [other] if other else [], device_type=other.type if other else "cpu"
    ):
        torch.default_generator.manual_seed(seed)
        if other:
            state = torch.Generator(other).manual_seed(seed).get_state()
            getattr(torch, other.type).set_rng_state(state, other)
        torch.set_num_threads(1)
        torch.set_default_dtype(torch.float32)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
            torch.set_default_dtype(dtype)


def usable_device(name: object) -> torch.device:
    """The device of that name, once a number has been there and back."""
    try:
        device = torch.device(str(name))
        torch.ones(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0][:200]
        raise InputError(
            f"PyTorch cannot use the device {str(name)!r} here ({cause}). Use 'cpu', or install "
            "a build of PyTorch for that device."
        ) from None
    return device

"""The five models, each as a link and a linear design over a standard normal trait."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fca_q.arguments import one_of
from fca_q.irt.links import Cumulative, DivideByTotal, Link, Logit
from fca_q.latent.answers import Floats, Integers

TITLES = {
    "grm": "Graded response",
    "pcm": "Partial credit",
    "gpcm": "Generalised partial credit",
    "rsm": "Rating scale",
    "nrm": "Nominal response",
}
ONE_SLOPE = ("pcm", "rsm")  # the slope is 1 and the trait's variance is free

_OTHER_NAMES = {"graded": "grm", "2pl": "gpcm", "rasch": "pcm", "1pl": "pcm", "nominal": "nrm"}
_LEAST_GAP = 1e-4


def model_name(spelt: object) -> str:
    """A key of `TITLES`.

    >>> model_name("GRM"), model_name("Rasch")
    ('grm', 'pcm')
    """
    return one_of("IRT model", spelt, TITLES, _OTHER_NAMES)


def link_of(model: str, width: int) -> Link:
    if width == 2:
        return Logit()
    return Cumulative() if model == "grm" else DivideByTotal()


@dataclass(frozen=True, eq=False)
class Design:
    """A coefficient adds its row of `loadings` to the predictors, times the trait if `is_slope`.

    `loadings` is (coefficients, categories), and `sizes` counts each item's categories. An item
    has the coefficients that `own` (items, some) marks; those after them are shared by all items.
    """

    link: Link
    sizes: Integers
    loadings: Floats
    is_slope: NDArray[np.bool_]
    own: NDArray[np.bool_]

    @cached_property
    def n_own(self) -> int:
        return self.own.shape[1]

    @cached_property
    def n_shared(self) -> int:
        return len(self.loadings) - self.n_own

    @property
    def n_parameters(self) -> int:
        return int(self.own.sum()) + self.n_shared

    def pack(self, table: Floats) -> Floats:
        """The free parameters in a table of coefficients, (items, coefficients)."""
        return np.concatenate([table[:, : self.n_own][self.own], table[0, self.n_own :]])

    def unpack(self, flat: Floats) -> Floats:
        table = np.zeros((len(self.own), len(self.loadings)))
        table[:, : self.n_own][self.own] = flat[: len(flat) - self.n_shared]
        table[:, self.n_own :] = flat[len(flat) - self.n_shared :]
        return table

    def feasible(self, table: Floats) -> Floats:
        """The table with cumulative intercepts put in falling order."""
        if not isinstance(self.link, Cumulative):
            return table
        gaps, table = _LEAST_GAP * np.arange(self.n_own - 1), table.copy()
        table[:, :-1] = np.minimum.accumulate(table[:, :-1] + gaps, axis=1) - gaps
        return table

    def lines(self, table: Floats) -> tuple[Floats, Floats]:
        """The slopes and intercepts of the predictors, each (items, categories)."""
        return (table * self.is_slope) @ self.loadings, (table * ~self.is_slope) @ self.loadings

    def rescaled(self, table: Floats, mean: float, deviation: float) -> Floats:
        """The same curves, after a trait with this mean and deviation is standardised."""
        shift = mean * (table * self.is_slope) @ self._as_intercepts
        return table * np.where(self.is_slope, deviation, 1) + shift

    @cached_property
    def _as_intercepts(self) -> Floats:
        return self.loadings @ np.linalg.pinv(self.loadings * ~self.is_slope[:, None])


def design_of(model: str, sizes: Integers) -> Design:
    """Intercepts come first, then slopes."""
    width = int(sizes.max())
    each, rising = np.eye(width)[1:], np.arange(width, dtype=float)[None]
    steps, one = np.arange(1, width) < sizes[:, None], np.ones((len(sizes), 1), bool)
    intercepts, slopes, own = {
        "grm": (each, rising.clip(0, 1), [steps, one]),
        "gpcm": (each, rising, [steps, one]),
        "nrm": (each, each, [steps, steps]),
        "pcm": (each, rising, [steps]),
        "rsm": (np.vstack([rising, each[1:]]), rising, [one]),
    }[model]
    loadings = np.vstack([intercepts, slopes])
    is_slope = np.arange(len(loadings)) >= len(intercepts)
    return Design(link_of(model, width), sizes, loadings, is_slope, np.hstack(own))


def starting_table(model: str, design: Design, counts: Floats) -> Floats:
    """Coefficients that roughly give the categories' `counts`, with moderate slopes."""
    steps = np.arange(counts.shape[1])
    counts = counts + 0.5 * (steps < design.sizes[:, None])
    shares = counts / counts.sum(axis=1, keepdims=True)
    table = np.ones((len(counts), len(design.loadings)))
    if model == "grm":
        below = shares.cumsum(axis=1)[:, :-1].clip(1e-9, 1 - 1e-9)
        table[:, :-1] = 1.2 * np.log((1 - below) / below)
        return table
    spread = np.sqrt(shares @ steps**2 - (shares @ steps) ** 2).clip(1)
    logits = np.log(shares[:, 1:].clip(1e-9) / shares[:, :1])
    if model == "rsm":
        pooled = np.log(shares.mean(axis=0)[1:] / shares[:, 0].mean())
        logits = np.tile(pooled - steps[1:] * pooled[0], (len(counts), 1))
        logits[:, 0] = pooled[0]
    table[:, ~design.is_slope] = logits
    table[:, design.is_slope] = (steps[1:] if model == "nrm" else 1) / spread[:, None]
    return table

"""What is known of the people besides their answers: as it is asked for, and as it was read.

`Design` names the columns, and `read_bank(..., design=design).sample` holds them, a value for each
row of `bank.responses`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.tables.options import Source

Floats: TypeAlias = NDArray[np.float64]
PerPerson: TypeAlias = "str | Sequence[Any] | np.ndarray | pd.Series | Mapping[Any, Any]"


@dataclass(frozen=True, eq=False)
class Design:
    """The per-person columns that a call asks for. One that is None is not asked for.

    Each is the name of a column, in `people` or else in the responses; or a value per row; or a
    Series or mapping by ID. `labels` and `numbers` hold further ones, under the name of the option
    that gave them. A value of `numbers` may also be many columns: a list of names, a pattern such
    as "rep*", a matrix or a DataFrame. With `keep`, the user's other columns are read as well.
    A `partial` sample, such as a further batch, may have groups of any size.
    """

    people: Source | None = None
    groups: PerPerson | None = None
    weights: PerPerson | None = None
    counts: PerPerson | None = None
    labels: Mapping[str, PerPerson | None] = field(default_factory=dict)
    numbers: Mapping[str, Any] = field(default_factory=dict)
    keep: bool = False
    partial: bool = False


@dataclass(frozen=True, eq=False)
class Factor:
    """A label for each row: `levels[codes[row]]`. Levels are sorted, numbers by their value."""

    name: str
    levels: tuple[str, ...]
    codes: NDArray[np.int64]

    def cells(self) -> list[str]:
        """The label of each row."""
        return [self.levels[code] for code in self.codes.tolist()]

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Those rows, with all the same levels."""
        return replace(self, codes=self.codes[rows])


@dataclass(frozen=True, eq=False)
class Sample:
    """A value for each row of the responses, or None where none was asked for.

    `counts` says how many people a row stands for. `weights` is the sampling weight of each of
    them, rescaled so that it averages 1 over people. `labels` and `numbers` are as in `Design`;
    numbers are (rows,) or (rows, columns), as given. `own` holds the text of the user's columns
    that are neither items nor IDs, by name. The weights as given were `unit` times these.

    >>> sample = Sample(weights=np.array([0.5, 2.0]), counts=np.array([2, 1]))
    >>> sample.mass.tolist(), sample.effective_share
    ([1.0, 2.0], 0.6666666666666666)
    """

    weights: Floats | None = None
    counts: NDArray[np.int64] | None = None
    groups: Factor | None = None
    labels: Mapping[str, Factor] = field(default_factory=dict)
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    own: Mapping[str, Sequence[str]] = field(default_factory=dict)
    unit: float = 1.0

    @cached_property
    def mass(self) -> Floats | None:
        """What each row counts for in a likelihood: its count times its weight. None for all 1."""
        if self.counts is None:
            return self.weights
        return np.multiply(self.counts, 1 if self.weights is None else self.weights, dtype=float)

    @property
    def effective_share(self) -> float:
        """Kish's effective sample size, as a share of the people: 1 for equal weights."""
        if self.weights is None:
            return 1.0
        mean, square = (np.average(self.weights**p, weights=self.counts) for p in (1, 2))
        return float(mean**2 / square)

    def people(self, rows: NDArray[np.bool_]) -> int:
        """How many people the marked rows stand for."""
        return int(rows.sum() if self.counts is None else self.counts[rows].sum())

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Those rows, which may repeat. Weights are not rescaled."""
        return type(self)(
            None if self.weights is None else self.weights[rows],
            None if self.counts is None else self.counts[rows],
            self.groups and self.groups.take(rows),
            {name: factor.take(rows) for name, factor in self.labels.items()},
            {name: values[rows] for name, values in self.numbers.items()},
            {name: [cells[row] for row in rows.tolist()] for name, cells in self.own.items()},
            self.unit,
        )

    @property
    def asked(self) -> list[str]:
        """Which of groups, weights and counts it has."""
        return [name for name in ("groups", "weights", "counts") if getattr(self, name) is not None]

    def joined(self, more: Sample) -> Sample:
        """The groups, weights and counts of these rows and then of `more`, which has the same."""
        given, new = self.to_dict(), more.to_dict()
        return Sample.from_dict({name: given[name] + new[name] for name in given})

    def to_dict(self) -> dict[str, list[Any]]:
        """The groups, weights and counts as they were given."""
        found: dict[str, list[Any]] = {"groups": self.groups.cells()} if self.groups else {}
        if self.weights is not None:
            found["weights"] = (self.weights * self.unit).tolist()
        return found if self.counts is None else found | {"counts": self.counts.tolist()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Sequence[Any]]) -> Sample:
        """Raises TypeError or ValueError if the data is damaged."""
        weights, counts = (
            np.array(data[name], kind) if name in data else None
            for name, kind in (("weights", float), ("counts", np.int64))
        )
        for values in (weights, counts):
            if values is not None and not (
                np.isfinite(values).all() and values.min() >= 0 and values.any()
            ):
                raise ValueError("weights and counts must be numbers from 0 up")
        groups = None
        if "groups" in data:
            levels, codes = np.unique(np.array(data["groups"], str), return_inverse=True)
            groups = Factor("groups", tuple(levels.tolist()), codes)
        return cls(weights, counts, groups).rescaled()

    def rescaled(self) -> Self:
        """With weights that average 1 over the people."""
        if self.weights is None:
            return self
        top = self.weights.max()  # divided out first, so that no sum overflows
        mean = float(top * np.average(self.weights / top, weights=self.counts))
        return replace(self, weights=self.weights / mean, unit=self.unit * mean)


PLAIN = Sample()

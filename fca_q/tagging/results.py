"""What is reported about one item's row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from fca_q.structure import Hierarchy
from fca_q.structure.masks import bits
from fca_q.tables import names_in

Status = Literal["accepted", "decided", "undecided", "rejected"]
Needs = Iterable[tuple[int, float]]

DIAGNOSTIC_MODEL = "diagnostic model"

_RIVALS = 3
_NOTABLE = 1e-3
_WORTH_NAMING = 0.05


@dataclass(frozen=True)
class Rival:
    """Another row that the answers leave open."""

    attributes: tuple[str, ...]
    probability: float


@dataclass(frozen=True)
class RawItem:
    """The tag of a raw item.

    `attributes` is the best row with its prerequisites, of which `inherited` are there only as
    prerequisites of the others. `answers` counts the people who link the item to the bank, and
    `more_people` estimates how many more would settle an undecided tag. `needs` has the
    probability of each attribute worth naming, `sources` the evidence that the row rests on, the
    strongest first, and `similar` the expert's items that are most like it.
    """

    item: str
    status: Status
    attributes: tuple[str, ...]
    form: str | None
    probability: float | None
    reason: str
    inherited: tuple[str, ...] = ()
    rivals: tuple[Rival, ...] = ()
    answers: int = 0
    guess: float | None = None
    slip: float | None = None
    more_people: int | None = None
    needs: Mapping[str, float] = field(default_factory=dict, hash=False)
    sources: tuple[str, ...] = ()
    similar: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tag:
    """A raw item's report, with the rows that it may have, as masks over the attributes.

    What the probabilities in `rows` leave short of 1 belongs to rows unknown. A `waiting` item
    would have been accepted, had the loop come to it.
    """

    report: RawItem
    row: int = 0
    rows: Mapping[int, float] = field(default_factory=dict)
    waiting: bool = False

    @classmethod
    def blank(cls, item: str, reason: str, status: Status = "undecided", **more: Any) -> Self:
        """With no row to suggest."""
        return cls(RawItem(item, status, (), None, None, reason, **more))

    @classmethod
    def of_rows(
        cls,
        report: RawItem,
        ranked: Sequence[tuple[int, float]],
        order: Hierarchy,
        rest: Needs = (),
    ) -> Self:
        """`report`, filled in from rows and their probabilities, the likeliest first.

        `rest` is what the unknown rows add to the attributes' probabilities.
        """
        (row, probability), names = ranked[0], order.attributes
        notable = {row: probability} | {other: p for other, p in ranked[1:] if p >= _NOTABLE}
        needs: dict[int, float] = defaultdict(float, rest)
        for other, chance in notable.items():
            for k in bits(other):
                needs[k] += chance
        named = (k for k in needs if needs[k] >= _WORTH_NAMING or row >> k & 1)
        report = replace(
            report,
            attributes=names_in(row, names),
            probability=probability,
            inherited=names_in(row & ~order.own(row), names),
            rivals=tuple(
                Rival(names_in(other, names), p)
                for other, p in list(notable.items())[1 : 1 + _RIVALS]
            ),
            needs={
                names[k]: min(round(needs[k], 4), 1.0)
                for k in sorted(named, key=lambda k: (-needs[k], names[k]))
            },
        )
        return cls(report, row, notable)

    @property
    def accepted(self) -> bool:
        return self.report.status == "accepted"

    @property
    def settled(self) -> bool:
        """Whether its row joins the lattice: accepted, or decided by an expert."""
        return self.report.status in ("accepted", "decided")

    def with_report(self, **changes: Any) -> Self:
        return replace(self, report=replace(self.report, **changes))


@dataclass(frozen=True)
class SelfCheck:
    """The expert's items, each tagged as if it were raw.

    The best row was the expert's for `recovered` of `items`. `accepted` would have been accepted,
    `disputed` of them with another row. `sources` were pooled, unless the diagnostic model holds.
    """

    items: int
    recovered: int
    accepted: int
    disputed: int
    sources: tuple[str, ...]

    @classmethod
    def of(
        cls, same: NDArray[np.bool_], accepted: NDArray[np.bool_], sources: Iterable[str]
    ) -> Self:
        counts = (int(flags.sum()) for flags in (same, accepted, accepted & ~same))
        recovered, sure, disputed = counts
        return cls(len(same), recovered, sure, disputed, tuple(sources))


@dataclass(frozen=True)
class ExpertRow:
    """The `probability` that an expert's row is right, given the expert's word and the evidence.

    `suggested` is the likeliest other row, if one is worth naming. `sources` favour it, the
    strongest first, and `similar` are the expert's items that are most like this one. Where the
    diagnostic model fits the answers best with another row, that is `model_row`, and
    `likelihood_ratio` is twice what it gains.
    """

    item: str
    attributes: tuple[str, ...]
    probability: float
    suggested: tuple[str, ...] = ()
    suggested_probability: float | None = None
    sources: tuple[str, ...] = ()
    similar: tuple[str, ...] = ()
    model_row: tuple[str, ...] = ()
    likelihood_ratio: float | None = None


@dataclass(frozen=True)
class SuspectRow:
    """An expert's row that is surely wrong, and the likeliest row, with its `probability`."""

    item: str
    attributes: tuple[str, ...]
    suggested: tuple[str, ...]
    probability: float


@dataclass(frozen=True)
class LeftOut:
    """An expert's item that gave no evidence, and why."""

    item: str
    reason: str

"""Association rules: the Luxenburger basis, with one rule for each cover edge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np

from fca_q.arguments import require_share
from fca_q.lattices.bitsets import Sets, masks
from fca_q.lattices.concepts import Incidence
from fca_q.lattices.edges import Edges
from fca_q.lattices.implications import Implication, preview
from fca_q.lattices.measures import object_counts, shares
from fca_q.tables import names_in

if TYPE_CHECKING:
    import pandas as pd


class Rule(NamedTuple):
    """Of the objects with all of `premise`, the share `confidence` have all of `conclusion`.

    `support` is the share of all objects that have both, and `lift` is the confidence over the
    share of all objects that have the conclusion.
    """

    premise: tuple[str, ...]
    conclusion: tuple[str, ...]
    support: float
    confidence: float
    lift: float

    def __str__(self) -> str:
        return (
            f"{Implication(self.premise, self.conclusion)} (support {self.support:.3g}, "
            f"confidence {self.confidence:.3g}, lift {self.lift:.3g})"
        )


class Rules(Sequence[Rule]):
    """The rules that reach both thresholds, by falling confidence and then support."""

    def __init__(
        self,
        intents: Sets,
        edges: Edges,
        incidence: Incidence,
        min_support: float,
        min_confidence: float,
    ) -> None:
        require_share("min_support", min_support)
        require_share("min_confidence", min_confidence)
        sizes, objects = object_counts(intents, incidence), len(incidence.objects)
        pairs = edges.to_numpy()
        support = shares(sizes, objects)[pairs[:, 1]]
        confidence = sizes[pairs[:, 1]] / sizes[pairs[:, 0]]
        kept = np.flatnonzero(
            (support > 0) & (support >= min_support) & (confidence >= min_confidence)
        )
        kept = kept[np.lexsort((-support[kept], -confidence[kept]))]
        self._premises = intents[pairs[kept, 0]]
        self._conclusions = intents[pairs[kept, 1]] & ~self._premises
        lift = confidence[kept] / shares(object_counts(self._conclusions, incidence), objects)
        self._measures = np.column_stack([support[kept], confidence[kept], lift])
        self._attributes = incidence.attributes

    def __len__(self) -> int:
        return len(self._measures)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> list[Rule]: ...
    def __getitem__(self, index: int | slice) -> Rule | list[Rule]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        premise, conclusion = self._named(
            np.stack([self._premises[index], self._conclusions[index]])
        )
        return Rule(premise, conclusion, *self._measures[index].tolist())

    def to_frame(self) -> pd.DataFrame:
        """A row per rule, and a column per field of `Rule`."""
        import pandas as pd

        columns = (self._named(self._premises), self._named(self._conclusions), *self._measures.T)
        return pd.DataFrame(dict(zip(Rule._fields, columns, strict=True)))

    def _named(self, sets: Sets) -> list[tuple[str, ...]]:
        found = masks(sets)
        names = {mask: names_in(mask, self._attributes) for mask in set(found)}
        return [names[mask] for mask in found]

    def __repr__(self) -> str:
        return preview(self, "rule")

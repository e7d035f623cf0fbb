"""What `validate` and `estimate` return."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from typing import TYPE_CHECKING, Any, NamedTuple

from fca_q.errors import LimitError
from fca_q.latent.answers import Floats
from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.saving import SavedAsFolder, knows_inputs
from fca_q.structure import Hierarchy, inseparable, unused
from fca_q.tables import QMatrix, csv_bytes, json_bytes, names_in
from fca_q.tagging.pages import suggestion_page
from fca_q.tagging.problem import Problem
from fca_q.writing import Files

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.render.plots import Plot


class ItemRows(NamedTuple):
    """One item. `original` is None if it had no row; `unknown` were marked "?".

    `status` is kept, changed, filled (only unknown entries were settled), new or not judged.
    """

    item: str
    status: str
    original: tuple[str, ...] | None
    suggested: tuple[str, ...]
    added: tuple[str, ...]
    removed: tuple[str, ...]
    unknown: tuple[str, ...]
    original_evidence: float | None
    suggested_evidence: float | None

    @property
    def revised(self) -> bool:
        return self.status in ("changed", "filled")


@dataclass(frozen=True, eq=False, repr=False)
class SuggestedQ(Result, SavedAsFolder):
    """A suggested Q-matrix, beside the `original`: the provisional one, a reference, or None.

    `evidence` is the method's `measure` of each original and each suggested row. `choice` has a
    record for each number of attributes weighed. `details` are the method's own, in the order of
    `problem`, whose items stand at `places`.
    """

    KIND = "suggestion"
    FILES = ("suggested_q.csv", "items.csv", "result.json", "changes.svg", "mesa.svg")

    method: str
    matrix: QMatrix
    original: QMatrix | None
    order: Hierarchy
    measure: str
    evidence: tuple[Floats, Floats]
    notes: list[str]
    details: Mapping[str, Any]
    problem: Problem
    places: Sequence[int]
    estimated: bool = False
    choice: list[dict[str, Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if idle := unused(self.matrix):
            self.notes.append(f"No suggested row needs {', '.join(idle)}.")
        for group in inseparable(self.matrix):
            self.notes.append(f"The suggested rows never tell {' and '.join(group)} apart.")

    @property
    def q(self) -> pd.DataFrame:
        """The suggested Q-matrix: a row per item and a 0/1 column per attribute."""
        return self.matrix.to_frame()

    @property
    def n_attributes(self) -> int:
        return len(self.matrix.attributes)

    @property
    def attributes(self) -> tuple[str, ...]:
        """Those of the original, then those that only the suggestion has."""
        before = self.original.attributes if self.original else ()
        return tuple(dict.fromkeys((*before, *self.matrix.attributes)))

    @cached_property
    def rows(self) -> list[ItemRows]:
        """The records behind `items`."""
        judged = set(self.places)
        return [self._item(at, at in judged) for at in range(len(self.matrix.items))]

    def _item(self, at: int, judged: bool) -> ItemRows:
        old, name = self.original, self.matrix.items[at]
        new = names_in(self.matrix.rows[at], self.matrix.attributes)
        was, now = (float(side[at]) if isfinite(side[at]) else None for side in self.evidence)
        if old is None or at >= len(old.items):
            return ItemRows(
                name, "new" if judged else "not judged", None, new, (), (), (), was, now
            )
        row = names_in(old.rows[at], old.attributes)
        marks = () if old.unknown is None else old.unknown[at]
        unknown = tuple(a for a, mark in zip(old.attributes, marks, strict=False) if mark)
        if not judged:
            return ItemRows(name, "not judged", row, new, (), (), unknown, was, now)
        before, after = self._closed(row), self._closed(new)
        added = tuple(a for a in new if a not in before)
        removed = tuple(a for a in row if a not in after)
        changed = removed or not set(added) <= self._closed(set(added) & set(unknown))
        status = "changed" if changed else "filled" if unknown else "kept"
        return ItemRows(name, status, row, new, added, removed, unknown, was, now)

    def _closed(self, names: Sequence[str] | set[str]) -> set[str]:
        mask = sum(1 << k for k, name in enumerate(self.order.attributes) if name in names)
        return {*names, *names_in(self.order.close(mask), self.order.attributes)}

    @property
    def items(self) -> pd.DataFrame:
        """A row per item: its original and suggested attributes, and the evidence for each."""
        import pandas as pd

        frame = pd.DataFrame(self.rows).set_index("item")
        return frame.astype({"original_evidence": float, "suggested_evidence": float})

    @property
    def changes(self) -> pd.DataFrame:
        """The rows of `items` that were changed or filled in."""
        return self.items.loc[[row.revised for row in self.rows]]

    @cached_property
    def distance(self) -> float | None:
        """The Jaccard distance between the lattices of the original rows and of their successors.

        Rows are closed under the hierarchy. It is None with nothing to compare with.
        """
        from fca_q.lattices import Lattice

        if self.original is None:
            return None
        compared = [row for row in self.rows if row.original is not None]
        bit = {name: 1 << k for k, name in enumerate(self.attributes)}

        def lattice(rows: list[tuple[str, ...]]) -> Lattice:
            masks = [sum(bit[name] for name in self._closed(row)) for row in rows]
            return Lattice(QMatrix.from_rows([r.item for r in compared], self.attributes, masks))

        before = [row.original or () for row in compared]
        after = [(r.original or ()) if r.status == "not judged" else r.suggested for r in compared]
        return lattice(before).distance(lattice(after))

    def _data(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "seed": self.problem.seed,
            "n_people": self.problem.n_people,
            "n_attributes": self.n_attributes,
            "attributes": self.matrix.attributes,
            "hierarchy": self.order.edges,
            "measure": self.measure,
            "items": [row._asdict() for row in self.rows],
            "changes": [r.item for r in self.rows if r.revised],
            "distance": self.distance,
            "choice": self.choice,
            "notes": self.notes,
            "details": self.details,
            "details_order": {
                "items": [self.matrix.items[at] for at in self.places],
                "attributes": self.problem.order.attributes,
            },
        }

    def _files(self) -> Files:
        try:
            mesa = self.plot_mesa().pipe("svg")
        except LimitError:
            mesa = None
        record = json_bytes(self.to_dict(), "fca-q suggestion")
        contents = csv_bytes(self.q), csv_bytes(self.items), record, self.plot_changes().pipe("svg")
        return dict(zip(self.FILES, (*contents, mesa), strict=True))

    @knows_inputs
    def plot_changes(self) -> Plot:
        """A heat map of the entries kept, added and removed."""
        from fca_q.tagging.plots import change_map

        return change_map(self)

    @knows_inputs
    def plot_mesa(self, items: Sequence[str] | None = None) -> Plot:
        """For each item, the PVAF of its best row of each size; by default, for changed items.

        Parameters
        ----------
        items
            The names of the items to show.

        Returns
        -------
        Plot
            A figure, which `write(path)` saves.
        """
        from fca_q.tagging.plots import mesa

        return mesa(self, items)

    def _page(self) -> Page:
        return suggestion_page(self)

"""What `calibrate` returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.saving import SavedAsFolder
from fca_q.tables import Steps, csv_bytes, json_bytes
from fca_q.tagging.pages import calibration_page
from fca_q.writing import Files

if TYPE_CHECKING:
    import pandas as pd


class NewItem(NamedTuple):
    """One raw item. `row` has its attributes with their prerequisites, or is None for a `reason`.

    `people` answered both it and the bank. `evidence` is the method's measure of the row.
    """

    item: str
    row: tuple[str, ...] | None
    slip: float | None
    guess: float | None
    people: int
    evidence: float | None
    reason: str


@dataclass(frozen=True, eq=False, repr=False)
class CalibratedItems(Result, SavedAsFolder):
    """The raw items in order of name. The bank had `n_given` items with given parameters."""

    KIND = "calibrated items"
    FILES = ("new_q.csv", "new_items.csv", "calibration.json")

    method: str
    attributes: tuple[str, ...]
    rows: Sequence[NewItem]
    steps: Steps
    measure: str | None
    hierarchy: Sequence[tuple[str, str]]
    n_given: int
    n_fitted: int
    notes: list[str]
    people: int = 0

    @property
    def q(self) -> pd.DataFrame:
        """A row per raw item that could be calibrated, and a 0/1 column per attribute."""
        import pandas as pd

        rows = {new.item: new.row for new in self.rows if new.row}
        entries = [[name in row for name in self.attributes] for row in rows.values()]
        index = pd.Index(list(rows), name="item")
        return pd.DataFrame(entries, index, list(self.attributes)).astype(int)

    @property
    def items(self) -> pd.DataFrame:
        """Every raw item's row, slip, guess, linking people, evidence and reason."""
        import pandas as pd

        frame = pd.DataFrame(self.rows).set_index("item")
        return frame.astype(dict.fromkeys(("slip", "guess", "evidence"), float))

    @property
    def uncalibrated(self) -> tuple[str, ...]:
        """The raw items that got no row."""
        return tuple(new.item for new in self.rows if not new.row)

    def _data(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "attributes": self.attributes,
            "hierarchy": self.hierarchy,
            "bank": {"given": self.n_given, "fitted": self.n_fitted},
            "measure": self.measure,
            "items": [new._asdict() for new in self.rows],
            "uncalibrated": self.uncalibrated,
            "notes": self.notes,
        }

    def _files(self) -> Files:
        record = json_bytes(self.to_dict(), "fca-q calibrated items")
        contents = csv_bytes(self.q), csv_bytes(self.items), record
        return dict(zip(self.FILES, contents, strict=True))

    def _page(self) -> Page:
        return calibration_page(self)

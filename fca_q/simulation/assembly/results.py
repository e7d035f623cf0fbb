"""An assembled form, or why the bank has none."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.saving import SavedAsFolder
from fca_q.sentences import conjoined, counted, items_needing
from fca_q.tables import QMatrix, json_bytes
from fca_q.tables.writing import csv_bytes
from fca_q.writing import Files

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Form(Result, SavedAsFolder):
    """What `assemble` returns.

    Attributes
    ----------
    reached
        Whether the bank has a form that does all that was asked. If not, `items` is empty, and
        `accuracy` is that of the whole bank: the best that it can reach.
    complete
        Whether the form, or the bank that has none, is complete.
    at_least
        A length that no form can beat; None if there is no form.
    simulated
        How many simulated people the accuracy rests on; 0 if it is exact.
    short
        The attributes whose accuracy the bank cannot reach.
    write
        The attributes of each item that the bank lacks.
    """

    KIND = "form"
    FORMAT = "fca-q form"
    FILES = ("form.json", "q.csv", "accuracy.csv")

    _q: QMatrix
    _attributes: tuple[Mapping[str, Any], ...]
    reached: bool
    complete: bool
    at_least: int | None
    simulated: int
    short: list[str]
    write: list[list[str]]
    bank_size: int
    seed: int
    notes: list[str]

    @property
    def items(self) -> list[str]:
        """The form's items, in the bank's order."""
        return self._q.steps.items_behind(self._q.items)

    @property
    def proven(self) -> bool:
        """Whether it is proven that no shorter form would do."""
        return len(self.items) == self.at_least

    @property
    def q(self) -> pd.DataFrame:
        """The form's Q-matrix, with a row for each step of an item that has several."""
        return self._q.to_frame()

    @property
    def accuracy(self) -> pd.DataFrame:
        """By attribute: target, accuracy, standard_error, and the accuracy with no_items."""
        import pandas as pd

        return pd.DataFrame(self._attributes).set_index("attribute")

    def _rows(self) -> list[dict[str, Any]]:
        q = self._q
        return [
            {"item": item, "attributes": [a for k, a in enumerate(q.attributes) if row >> k & 1]}
            for item, row in zip(q.items, q.rows, strict=True)
        ]

    def _data(self) -> dict[str, Any]:
        public = {name: value for name, value in vars(self).items() if name[0] != "_"}
        public.pop("inputs", None)
        tables = {"q": self._rows(), "accuracy": self._attributes}
        return {"items": self.items, "proven": self.proven, **public, **tables}

    def _files(self) -> Files:
        q = csv_bytes(self.q) if self.reached else None
        contents = json_bytes(self.to_dict()), q, csv_bytes(self.accuracy)
        return dict(zip(self.FILES, contents, strict=True))

    def _headlines(self) -> list[str]:
        bank = counted(self.bank_size, "item")
        if self.reached:
            return [
                f"A form of {len(self.items):,} of the bank's {bank} reaches the accuracy on every "
                f"attribute. It is {'' if self.complete else 'not '}complete.",
                "No shorter form would do: that is proven."
                if self.proven
                else f"It is not proven shortest. Any form needs at least {self.at_least}.",
            ]
        lines = [f"No form from the bank's {bank} does what was asked."]
        if self.short:
            lines.append(f"Even all of them fall short on {conjoined(self.short, None)}.")
        return [*lines, f"Write {items_needing(self.write, None)}."]

    def _page(self) -> Page:
        header = ["attribute", "target", "reached" if self.reached else "at best", "with no items"]
        rates = [
            [
                row["attribute"],
                f"{row['target']:.1%}" if row["target"] else "-",
                f"{row['accuracy']:.1%}" + f" ({row['standard_error']:.2%})" * bool(self.simulated),
                f"{row['no_items']:.1%}",
            ]
            for row in self._attributes
        ]
        how = f"{self.simulated:,} simulated people, with SE" if self.simulated else "exact"
        items = [[row["item"], ", ".join(row["attributes"])] for row in self._rows()]
        tables = {
            f"Classified rightly under the model ({how})": (header, rates),
            "Items": (["item", "needs"], items),
        }
        return Page.of(self._headlines(), tables, self.notes)

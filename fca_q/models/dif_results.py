"""The tests of differential item functioning, as a result."""

from __future__ import annotations

from functools import cached_property
from math import isnan
from typing import TYPE_CHECKING, Any

from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.saving import knows_inputs
from fca_q.sentences import counted, quoted
from fca_q.thresholds import LARGE_DIF, MODERATE_DIF

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.render.plots import Plot

_SIZES = ("negligible", "moderate", "large")
_MOSTLY = (
    "Most items are flagged, which points to a model that misfits or to attributes that mean "
    "different things in the groups. Try gdina, or give anchors."
)
_COLUMNS = (
    *("flagged", "size", "unsigned", "signed", "favours", "df"),
    *("wald", "wald_p", "wald_p_adjusted", "lr", "lr_p", "lr_p_adjusted"),
)


class Dif(Result):
    """What `Fit.dif` returns. `flagged` names the items that both tests reject at `level`.

    The p-values that decide are adjusted by Holm's method. Where an item has no Wald test, the
    likelihood ratio decides alone.
    """

    def __init__(
        self,
        groups: tuple[str, ...],
        rows: dict[str, dict[str, Any]],
        chances: dict[str, dict[str, list[float]]],
        anchors: list[str] | str,
        level: float,
        notes: list[str],
    ) -> None:
        self.groups, self.anchors, self.level, self.notes = groups, anchors, level, notes
        for row in rows.values():
            row["flagged"] = row["lr_p_adjusted"] < level and not row["wald_p_adjusted"] >= level
            row["size"] = _SIZES[(row["unsigned"] >= MODERATE_DIF) + (row["unsigned"] >= LARGE_DIF)]
        self._rows = [{"item": name} | {c: row[c] for c in _COLUMNS} for name, row in rows.items()]
        self._chances = [
            {"item": name, "group": group, "guess": none, "slip": 1 - every}
            for name in rows
            for group, (none, every) in chances[name].items()
        ]
        self.flagged = [name for name, row in rows.items() if row["flagged"]]
        if 2 * len(self.flagged) > len(rows) and not anchors:
            self.notes = [*notes, _MOSTLY]

    @cached_property
    def items(self) -> pd.DataFrame:
        """By item: both tests, and the gap between the two groups that differ most on it.

        `unsigned` is the mean size of the gap in the chance of success over everybody's states.
        `signed` is its mean, to the advantage of the group that it `favours`.
        """
        import pandas as pd

        return pd.DataFrame(self._rows).set_index("item")

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """By item and group: guess and slip, where the item may differ."""
        import pandas as pd

        return pd.DataFrame(self._chances).set_index(["item", "group"])

    @knows_inputs
    def plot(self) -> Plot:
        """Each group's chances of success on each item, with the flagged items shaded."""
        from fca_q.models.plots import group_profiles

        return group_profiles(self)

    def _data(self) -> dict[str, Any]:
        fields = ("groups", "anchors", "level", "flagged", "notes")
        tables = {"items": self._rows, "parameters": self._chances}
        return {name: getattr(self, name) for name in fields} | tables

    def _page(self) -> Page:
        def test(row: dict[str, Any], name: str) -> list[str]:
            statistic, p = row[name], row[f"{name}_p_adjusted"]
            return ["-", "-"] if isnan(statistic) else [f"{statistic:.1f}", f"{p:.2g}"]

        rows = [
            [
                *(row["item"], f"{row['unsigned']:.3f} ({row['size']})", row["favours"]),
                *(str(row["df"]), *test(row, "wald"), *test(row, "lr")),
            ]
            for row in self._rows
            if row["flagged"]
        ]
        header = ["item", "mean gap", "favours", "df", "Wald", "Holm p", "LR", "Holm p"]
        headline = (
            f"DIF between groups {quoted(self.groups)}: {len(self.flagged)} of "
            f"{counted(len(self._rows), 'item')} flagged at level {self.level:g}."
        )
        return Page.of([headline], {"Flagged items": (header, rows)}, self.notes)

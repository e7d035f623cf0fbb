"""The figures of a paper under their names, gathered as one result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fca_q.arguments import one_of
from fca_q.errors import FcaQError
from fca_q.render.frames import frame_records, frame_table
from fca_q.render.page import Block, Page, bullets, titled
from fca_q.results import Result

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.models.results import Fit

FIGURES: dict[str, tuple[str, Callable[[Fit], pd.DataFrame]]] = {
    "coefficients": ("G-DINA coefficients (identity link)", lambda fit: fit.coefficients()),
    "lcdm": ("LCDM coefficients (logit link)", lambda fit: fit.coefficients("logit")),
    "rrum": ("Reduced RUM parameters", lambda fit: fit.rrum_parameters()),
    "wald": ("Wald tests of reduced models", lambda fit: fit.wald_tests()),
    "mastery": ("Mastery rates", lambda fit: fit.mastery_errors()),
    "correlations": ("Tetrachoric correlations", lambda fit: fit.attribute_correlations()),
    "reliability": ("Accuracy and consistency", lambda fit: fit.reliability()),
    "discrimination": ("Discrimination", lambda fit: fit.discrimination()),
    "attribute-discrimination": (
        "Discrimination by attribute",
        lambda fit: fit.discrimination(by_attribute=True),
    ),
    "item-fit": ("Item fit", lambda fit: fit.statistics.items),
    "person-fit": ("Person fit", lambda fit: fit.person_fit()),
}
_WORST_PEOPLE = 20  # shown in the text


@dataclass(frozen=True, eq=False, repr=False)
class Figures(Result):
    """`tables` by name, and `notes` on the fit and on what was left out."""

    tables: dict[str, pd.DataFrame]
    notes: list[str]

    def _data(self) -> dict[str, Any]:
        tables = {name: frame_records(table) for name, table in self.tables.items()}
        return {"figures": tables, "notes": self.notes}

    def _page(self) -> Page:
        sections = (titled(FIGURES[name][0], *self._blocks(name)) for name in self.tables)
        return Page(*sections, titled("Notes", *bullets(self.notes)))

    def _blocks(self, name: str) -> list[Block]:
        table = self.tables[name]
        if name != "person-fit":
            return [frame_table(table)]
        worst = table.dropna().sort_values(["p", "lz"]).head(_WORST_PEOPLE)
        share = (table["p"].dropna() < 0.05).mean()
        lead = f"{share:.1%} have p < 0.05, as about 5% do by chance. The {len(worst)} worst:"
        return [lead, frame_table(worst)]


def figure_names(spelt: Sequence[str]) -> list[str]:
    """Keys of `FIGURES`."""
    return [one_of("figure", name, tuple(FIGURES)) for name in spelt]


def figures(fit: Fit, names: Sequence[str] = ()) -> Figures:
    """Those named; by default all that the fit has, with a note on each of the others."""
    tables, notes = {}, list(fit.notes)
    for name in names or FIGURES:
        title, table_of = FIGURES[name]
        try:
            tables[name] = table_of(fit)
        except FcaQError as error:
            if names:
                raise
            notes.append(f"{title} are left out. {error}")
        else:
            notes += [f"{title}: {why}" for why in [tables[name].attrs.get("reason")] if why]
    return Figures(tables, notes)

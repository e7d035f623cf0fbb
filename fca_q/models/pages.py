"""A fitted model in words and tables, for terminals and notebooks."""

from __future__ import annotations

from math import isnan
from typing import TYPE_CHECKING

from fca_q.models import summaries
from fca_q.models.choices import TITLES
from fca_q.models.populations.choice import TITLES as POPULATIONS
from fca_q.render.page import Indented, Page, Table, bullets, titled
from fca_q.sentences import counted, ending, likelihood

if TYPE_CHECKING:
    from fca_q.models.results import Fit

MOST_ITEMS = 40  # shown unless all are asked for


def headlines(fit: Fit) -> list[str]:
    q = fit.estimates.q
    title = TITLES.get(fit.model, "Mixed") + (" (monotone)" if fit.monotone else "")
    curves = fit.estimates.curves
    size = counted(len(q.steps.items_behind(curves)), "item")
    if q.steps:
        title = f"Sequential {title.replace('Mixed', 'mixed')}"
        size += f" in {counted(len(curves), 'step')}"
    end = ending(fit.converged, fit.n_iter) if fit.repeated else "The best maximum did not repeat."
    lines = [
        f"{title} model: {size}, "
        f"{counted(len(q.attributes), 'attribute')}, {counted(fit.n_people, 'person', 'people')}. "
        f"{end}",
        likelihood(fit.loglik, fit.n_parameters, fit.aic, fit.bic),
    ]
    if q.steps:
        lines.append("A step's guess and slip are among the people who passed the step before it.")
    if fit.estimates.structure:
        lines.append(f"Population: {POPULATIONS[fit.population]}.")
    if fit.hierarchy:
        lines.append(f"Hierarchy: {'; '.join(map(' -> '.join, fit.hierarchy))}.")
    return lines


def _attributes(fit: Fit) -> Table:
    rows = []
    for row in summaries.mastery_rows(fit.estimates):
        ends = dict.fromkeys(f"{row[end]:.1%}" for end in ("low", "high"))
        rate = " to ".join(ends) + " (not identified)" * (not row["identified"])
        rows.append([row["attribute"], rate, f"{fit.accuracy[row['attribute']]:.1%}"])
    return ["attribute", "mastered by", "classified rightly"], rows


def _population(fit: Fit) -> list[Table]:
    if fit.estimates.structure is None:
        return []
    frame = fit.population_parameters
    rows = [
        [*map(str, names), f"{value:.2f}" if isnan(error) else f"{value:.2f} ({error:.2f})"]
        for names, value, error in frame.itertuples()
    ]
    return [([*frame.index.names, "estimate (SE)"], rows)]


def _items(fit: Fit, full: bool) -> Table:
    rows = []
    for row in summaries.item_rows(fit.estimates)[: None if full else MOST_ITEMS]:
        cells = [row["item"], TITLES.get(row["model"], "-") + " (anchor)" * row["anchored"]]
        for name in ("guess", "slip"):
            error = fit.standard_errors[name].loc[row["item"]] if full else float("nan")
            value = "-" if row[name] is None else f"{row[name]:.3f}"
            cells.append(value if isnan(error) or row["anchored"] else f"{value} ({error:.3f})")
        rows.append([*cells, ", ".join(row["attributes"])])
    mark = " (SE)" * full
    return ["item", "model", f"guess{mark}", f"slip{mark}", "needs"], rows


def _notes(fit: Fit, full: bool) -> list[str]:
    if full:
        return [*fit.notes, *filter(None, [fit.standard_errors.attrs["reason"]])]
    cut = len(fit.estimates.q.items) > MOST_ITEMS
    return fit.notes + [f"The first {MOST_ITEMS} items are shown; .items has them all."] * cut


def fit_page(fit: Fit, full: bool = False) -> Page:
    """With `full`: every item, standard errors and fit statistics."""
    statistics = repr(fit.statistics).split("\n") if full else []
    return Page(
        headlines(fit),
        titled("Fit", *map(Indented, statistics)),
        titled("Attributes", _attributes(fit)),
        titled("Population", *(_population(fit) if full else [])),
        *(fit.groups._page().sections if fit.groups else ()),
        titled("Items", _items(fit, full)),
        titled("Notes", *bullets(_notes(fit, full))),
    )

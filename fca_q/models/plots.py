"""Plots of a fitted model's items and attributes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from fca_q.errors import InputError
from fca_q.models.summaries import mastery_rows
from fca_q.render.labels import BLUE, GREEN, LINE, MUTED, ORANGE, PALE_BLUE, PALE_ORANGE, RED
from fca_q.render.plots import Plot, plotting
from fca_q.render.words import shortened
from fca_q.sentences import quoted

if TYPE_CHECKING:
    from fca_q.models.dif_results import Dif
    from fca_q.models.results import Fit

MOST_ITEMS = 100


def _label_rows(axes: Axes, names: Sequence[str], measure: str) -> None:
    axes.set_yticks(range(len(names)), [shortened(name, 36) for name in names])
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=measure)
    axes.set_xticks(np.linspace(0, 1, 6))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color=LINE, alpha=0.3)
    axes.set_axisbelow(True)


def item_profiles(fit: Fit, items: Sequence[str] | None = None) -> Plot:
    """A line per item, from its chance with none of its attributes to that with all."""
    curves = fit.estimates.curves
    fitted = [item for item in fit.estimates.q.items if item in curves]
    asked = [items] if isinstance(items, str) else items
    names = fitted[:MOST_ITEMS] if asked is None else list(map(str, asked))
    steps = fit.estimates.q.steps.of
    names = [step for name in names for step in steps.get(name, [name])]
    if not names or not set(names) <= set(fitted):
        unknown = [name for name in names if name not in curves]
        raise InputError(f"Cannot plot [{quoted(unknown)}]: choose among {quoted(fitted)}.")
    rows = np.arange(len(names))
    none, every = np.array([curves[name].success[[0, -1]] for name in names]).T
    some = [(chance, at) for at, name in enumerate(names) for chance in curves[name].success[1:-1]]
    with plotting(7, 1.3 + 0.2 * len(names)) as plot:
        axes = plot.subplots()
        axes.hlines(rows, none, every, color=LINE)
        axes.plot(none, rows, "o", color=ORANGE, mfc="white", label="none of its attributes")
        if some:
            axes.plot(*zip(*some, strict=True), "|", color=MUTED, mew=1.5, label="some")
        axes.plot(every, rows, "o", color=BLUE, label="all")
        _label_rows(axes, names, "chance of success" + ", once reached" * bool(steps))
        axes.set_xlim(-0.02, 1.02)
        if asked is None and len(names) < len(fitted):
            axes.set_title(f"The first {len(names)} of {len(fitted):,} items")
        plot.legend(loc="outside upper center", ncols=3)
    return plot


def mastery_rates(fit: Fit) -> Plot:
    """A bar per attribute, hatched over the range that the items cannot settle."""
    rows = mastery_rows(fit.estimates)
    with plotting(7, 1.1 + 0.3 * len(rows)) as plot:
        axes = plot.subplots()
        axes.barh(range(len(rows)), [row["low"] for row in rows], 0.6, color=BLUE)
        open_range = None
        for at, row in enumerate(rows):
            low, high = row["low"], row["high"]
            if not row["identified"]:
                open_range = axes.barh(at, high - low, 0.6, low, fc=PALE_BLUE, ec=BLUE, hatch="///")
            text = f"{low:.0%}" if row["identified"] else f"{low:.0%} to {high:.0%}"
            axes.text(high + 0.01, at, text, va="center")
        _label_rows(axes, [row["attribute"] for row in rows], "people who have mastered it")
        axes.set_xlim(0, 1)
        if open_range is not None:
            label = "not identified: any rate in this range fits as well"
            plot.legend(open_range.patches, [label], loc="outside upper center")
    return plot


def group_profiles(dif: Dif) -> Plot:
    """Two panels with a row per item, and a mark for each group's chance of success."""
    names = set(dif.items["lr_p"].nsmallest(MOST_ITEMS).index)
    shown = [name for name in dif.items.index if name in names]
    chances = dif.parameters.assign(top=1 - dif.parameters["slip"]).unstack("group").loc[shown]
    rows, styles = np.arange(len(shown)), [*product("os^Dv", (BLUE, ORANGE, GREEN, RED, MUTED))]
    panels = {"guess": "none of its attributes", "top": "all its attributes"}
    with plotting(8, 1.5 + 0.2 * len(shown)) as plot:
        for axes, (column, title) in zip(
            plot.subplots(1, 2, sharey=True), panels.items(), strict=True
        ):
            own = chances[column].reindex(columns=list(dif.groups))
            for at in rows[np.isin(shown, dif.flagged)]:
                band = axes.axhspan(at - 0.5, at + 0.5, color=PALE_ORANGE, lw=0, zorder=0)
            axes.hlines(rows, own.min(axis=1), own.max(axis=1), color=LINE)
            marks = []
            for at, group in enumerate(dif.groups):
                marker, colour = styles[6 * at % len(styles)]  # both change from group to group
                marks += axes.plot(own[group], rows, marker, color=colour, ms=5, alpha=0.8)
            _label_rows(axes, shown, f"chance of success with {title}")
            axes.set_xlim(-0.02, 1.02)
        labels = [f"group {shortened(group, 24)}" for group in dif.groups]
        if dif.flagged:
            marks, labels = [*marks, band], [*labels, "flagged"]
        plot.legend(marks, labels, loc="outside upper center", ncols=5)
        if len(shown) < len(dif.items):
            plot.supxlabel(f"The {len(shown)} of {len(dif.items):,} items with the smallest p")
    return plot

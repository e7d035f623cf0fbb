"""Plots of a fitted model's items and attributes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from fca_q.errors import InputError
from fca_q.models.summaries import mastery_rows
from fca_q.render.labels import BLUE, LINE, MUTED, ORANGE, PALE_BLUE
from fca_q.render.plots import Plot, plotting
from fca_q.render.words import shortened
from fca_q.sentences import quoted

if TYPE_CHECKING:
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

"""Plots of an item response model's curves."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib import colormaps
from matplotlib.lines import Line2D

from fca_q.errors import InputError, LimitError
from fca_q.irt.curves import Curves
from fca_q.latent.answers import Floats
from fca_q.render.labels import BLUE, ORANGE
from fca_q.render.plots import Plot, plotting
from fca_q.render.words import shortened
from fca_q.sentences import quoted

MOST_PANELS = 48
MOST_LABELS = 10


def _trait(curves: Curves) -> Floats:
    return np.linspace(-4, 4, 161) * max(curves.deviation, 1)


def _places(curves: Curves, items: Sequence[str] | None) -> list[int]:
    if items is None:
        return list(range(len(curves.items)))
    names = [items] if isinstance(items, str) else list(map(str, items))
    unknown = [name for name in names if name not in curves.items]
    if unknown or not names:
        raise InputError(f"Cannot plot [{quoted(unknown)}]: choose among {quoted(curves.items)}.")
    return [curves.items.index(name) for name in names]


def category_curves(curves: Curves, items: Sequence[str] | None, cumulative: bool) -> Plot:
    """A panel per item: the chance of each score or, if `cumulative`, of at least that score."""
    asked, theta = _places(curves, items), _trait(curves)
    if items is not None and len(asked) > MOST_PANELS:
        raise LimitError(f"A plot holds at most {MOST_PANELS} items. Plot them in parts.")
    places, chance, first = asked[:MOST_PANELS], curves.chances(theta), int(cumulative)
    if cumulative:
        chance = chance[:, ::-1].cumsum(axis=1)[:, ::-1]
    scale = sorted({score for scores in curves.scores for score in scores})
    shades = colormaps["viridis"](np.linspace(0, 0.88, len(scale)))
    colours = dict(zip(scale, shades, strict=True))
    columns = min(len(places), 4 if len(places) <= 24 else 6)
    rows = ceil(len(places) / columns)
    with plotting(max(2.2 * columns, 5.5), max(1 + 1.7 * rows, 3.2)) as plot:
        for panel, at in enumerate(places):
            axes = plot.add_subplot(rows, columns, panel + 1)
            for score, line in list(zip(curves.scores[at], chance[at], strict=False))[first:]:
                axes.plot(theta, line, color=colours[score])
            axes.set(xlim=theta[[0, -1]], ylim=(0, 1.02), yticks=[0, 0.5, 1])
            axes.set_title(shortened(curves.items[at], 24), fontsize=9)
        shown = sorted({score for at in places for score in curves.scores[at][first:]})
        plot.legend(
            [Line2D([], [], color=colours[score]) for score in shown],
            list(map(str, shown)),
            title="score",
            loc="outside right upper",
            ncols=ceil(len(shown) / 12),
        )
        plot.supxlabel("trait", fontsize=9)
        plot.supylabel("chance of the score" + " or more" * cumulative, fontsize=9)
        if len(places) < len(asked):
            plot.suptitle(f"The first {len(places)} of {len(asked):,} items")
    return plot


def information_curves(curves: Curves, items: Sequence[str] | None) -> Plot:
    """The chosen items' information, beside that of all items together."""
    places, theta = _places(curves, items), _trait(curves)
    information = curves.information(theta)
    total = information.sum(axis=0)
    with plotting(9, 3.4) as plot:
        each, whole = plot.subplots(1, 2)
        if len(places) <= MOST_LABELS:
            each.set_prop_cycle(color=colormaps["tab10"](range(MOST_LABELS)))
            names = [shortened(curves.items[at], 20) for at in places]
            plot.legend(each.plot(theta, information[places].T), names, loc="outside left upper")
        else:
            each.plot(theta, information[places].T, color=BLUE, alpha=0.4, linewidth=0.8)
        whole.plot(theta, total, color=BLUE)
        for axes, title in ((each, "Items"), (whole, "Test")):
            axes.set(title=title, xlabel="trait", ylabel="information", xlim=theta[[0, -1]])
            axes.set_ylim(bottom=0)
        error, right = 1 / np.sqrt(total.clip(1e-12)), whole.twinx()
        right.plot(theta, error, "--", color=ORANGE)
        right.set_ylim(0, min(1.05 * error.max(), 4 * error.min()))
        right.set_ylabel("standard error (dashed)", color=ORANGE)
        right.spines["right"].set_visible(True)
    return plot

"""How the lattice grew as items were added."""

from __future__ import annotations

from typing import TYPE_CHECKING

from matplotlib.ticker import MaxNLocator, PercentFormatter

from fca_q.render.labels import BLUE, MUTED, ORANGE
from fca_q.render.plots import Plot, plotting

if TYPE_CHECKING:
    from fca_q.structure.saturation import Saturation
    from fca_q.sufficiency.results import CheckResult

_MARGINS = {"left": 0.08, "right": 0.98, "bottom": 0.2, "top": 0.95, "wspace": 0.28}


def plot_convergence(result: CheckResult) -> Plot:
    """The lattice's size after each step, beside its distance from the step before."""
    sizes = [len(result.start), *(step.concepts for step in result.steps)]
    distances = [step.distance for step in result.steps]
    with plotting(8.0, 2.3) as plot:
        plot.set_layout_engine("none")  # fixed margins halve the drawing time
        size, move = plot.subplots(1, 2, sharex=True, gridspec_kw=_MARGINS)
        size.step(range(len(sizes)), sizes, where="post")
        size.set(xlabel="raw items added", ylabel="concepts", ylim=(0, max(sizes) * 1.1))
        size.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        size.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        steps = range(1, len(sizes))
        move.vlines(steps, 0, distances, ORANGE, linewidth=1)
        move.plot(steps, distances, "o", color=ORANGE, markersize=2.5, clip_on=False)
        move.set(xlabel="raw items added", ylabel="distance moved")
        move.set_ylim(0, max(distances, default=0) * 1.1 or 1)
        move.yaxis.set_major_locator(MaxNLocator(4))
    return plot


def plot_saturation(found: Saturation) -> Plot:
    """The accumulation curve of the expert's items, beside the chance that the next one adds."""
    curve, ahead = found.curve, found.projection
    with plotting(8.0, 2.3) as plot:
        plot.set_layout_engine("none")
        total, chance = plot.subplots(1, 2, gridspec_kw=_MARGINS)
        total.plot(curve.items, curve.added, color=BLUE)
        total.set(xlabel="items, in random order", ylabel="items adding a concept")
        total.set_ylim(0, max(curve.added[-1], 1) * 1.1)
        total.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        chance.plot(curve.items, curve.chance, color=BLUE, label="these items")
        if ahead:
            chance.plot(ahead.items, ahead.chance, "--", color=BLUE, label="projected")
        chance.vlines(found.items, found.chance, found.bound, ORANGE, label="up to the bound")
        chance.axhline(found.risk, color=MUTED, linewidth=1, linestyle=":", label="risk allowed")
        chance.set(xlabel="items", ylabel="chance of a new concept", ylim=(0, 1.03))
        chance.yaxis.set_major_formatter(PercentFormatter(1))
        chance.legend(frameon=False, fontsize="small")
        for axes in (total, chance):
            axes.set_xlim(left=0)
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return plot

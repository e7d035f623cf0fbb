"""How the lattice grew as raw items were added."""

from __future__ import annotations

from typing import TYPE_CHECKING

from matplotlib.ticker import MaxNLocator

from fca_q.render.labels import ORANGE
from fca_q.render.plots import Plot, plotting

if TYPE_CHECKING:
    from fca_q.sufficiency.results import CheckResult


def plot_convergence(result: CheckResult) -> Plot:
    """The lattice's size after each step, beside its distance from the step before."""
    sizes = [len(result.start), *(step.concepts for step in result.steps)]
    distances = [step.distance for step in result.steps]
    with plotting(8.0, 2.3) as plot:
        plot.set_layout_engine("none")  # fixed margins halve the drawing time
        margins = {"left": 0.08, "right": 0.98, "bottom": 0.2, "top": 0.95, "wspace": 0.28}
        size, move = plot.subplots(1, 2, sharex=True, gridspec_kw=margins)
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

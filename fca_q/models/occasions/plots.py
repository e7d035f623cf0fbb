"""The plot of mastery over occasions."""

from __future__ import annotations

from math import ceil
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter
from scipy.special import ndtri

from fca_q.render.labels import BLUE, LINE, MUTED
from fca_q.render.plots import Plot, plotting
from fca_q.render.words import shortened

if TYPE_CHECKING:
    from fca_q.models.occasions.results import OccasionsFit

_ACROSS = 4  # panels


def growth(fit: OccasionsFit) -> Plot:
    """A panel per attribute, dotted where the change is not identified."""
    count, times = len(fit.attributes), np.arange(len(fit.occasions))
    across, down = min(count, _ACROSS), ceil(count / _ACROSS)
    rates, errors = fit.mastery.to_numpy().T.reshape(2, count, -1)
    identified = fit.transitions["identified"].to_numpy().reshape(count, -1)
    labels = [shortened(name, 16) for name in fit.occasions]
    crowded = len(labels) * max(map(len, labels)) > 20
    with plotting(max(1 + 2 * across, 4.5), 0.7 + 2.2 * down) as plot:
        first = None
        for k, name in enumerate(fit.attributes):
            axes = plot.add_subplot(down, across, k + 1, sharey=first)
            first = first or axes
            for t, firm in enumerate(identified[k]):
                style, colour = ("-", BLUE) if firm else (":", MUTED)
                axes.plot(times[t : t + 2], rates[k, t : t + 2], style, color=colour)
            reach = ndtri(0.975) * errors[k]
            axes.vlines(times, *np.clip([rates[k] - reach, rates[k] + reach], 0, 1), color=LINE)
            axes.plot(times, rates[k], "o", color=BLUE)
            axes.set_title(shortened(name, 22))
            axes.set_xticks(times, labels, rotation=90 * crowded)
            axes.set(xlim=(-0.4, times[-1] + 0.4), ylim=(-0.03, 1.03))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.tick_params(labelleft=k % across == 0)
            axes.grid(axis="y", color=LINE, alpha=0.3)
            axes.set_ylabel("mastered by, with 95% interval" * (k % across == 0))
        if not identified.all():
            dotted = Line2D([], [], linestyle=":", color=MUTED)
            plot.legend([dotted], ["change not identified"], loc="outside upper center")
    return plot

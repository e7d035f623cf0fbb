"""A study's measure across its conditions: a line per method, with standard errors."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING

from matplotlib import colormaps

from fca_q.render.plots import Plot, plotting

if TYPE_CHECKING:
    import pandas as pd

MOST_PANELS = 24
MARKERS = "os^vDPX<>"


def study_plot(summary: pd.DataFrame, factors: Sequence[str], measure: str, label: str) -> Plot:
    """The grid's last factor runs along each panel, and the others tell the panels apart."""
    *others, along = factors or ["method"]
    panels = list(summary.groupby(others, sort=False)) if others else [((), summary)]
    shown, levels = panels[:MOST_PANELS], list(summary[along].unique())
    numeric = summary[along].dtype.kind in "iuf"
    across = min(len(shown), 3 if len(shown) % 3 == 0 else 4)
    down = ceil(len(shown) / across)
    with plotting(max(2.9 * across, 5) + 1.4, 2.5 * down + 0.7) as plot:
        grid = plot.subplots(down, across, sharey=True, squeeze=False).ravel()
        for axes, (values, panel) in zip(grid, shown, strict=False):
            for place, (_, rows) in enumerate(panel.groupby("method", sort=False)):
                rows = rows.sort_values(along) if numeric else rows
                axes.errorbar(
                    rows[along] if numeric else [levels.index(level) for level in rows[along]],
                    rows[measure],
                    rows[f"{measure}_se"],
                    color=colormaps["tab10"](place % 10),
                    marker=MARKERS[place % len(MARKERS)],
                    markersize=4,
                    linewidth=1,
                    linestyle="-" if numeric else "",
                    capsize=2,
                )
            axes.set_xticks(levels if numeric else range(len(levels)), list(map(str, levels)))
            axes.set_xlabel(along)
            title = "\n".join(f"{k} = {v}" for k, v in zip(others, values, strict=True))
            axes.set_title(title, fontsize=9)
        for axes in grid[len(shown) :]:
            axes.remove()
        if measure == "seconds" and summary[measure].notna().any():
            grid[0].set_yscale("log")
            grid[0].yaxis.set_major_formatter("{x:g}")
            grid[0].yaxis.set_minor_formatter("")
        cut = f" (the first {len(shown)} of {len(panels)} panels)" * (len(shown) < len(panels))
        plot.suptitle(f"{label}: mean ± 1 standard error, simulated data{cut}", fontsize=10)
        plot.legend(grid[0].containers, summary["method"].unique(), loc="outside right center")
    return plot

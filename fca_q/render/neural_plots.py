"""Plots of diagnoses: a table with a row per learner and a level from 0 to 1 per skill."""

from __future__ import annotations

from collections.abc import Hashable
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from fca_q.errors import InputError, LimitError
from fca_q.render.labels import BLUE, INK, LINE, MUTED, ORANGE
from fca_q.render.plots import Plot, plotting
from fca_q.render.words import shortened
from fca_q.sentences import quoted
from fca_q.tables.formats.cell_values import text_of

Floats = NDArray[np.float64]
MOST_SKILLS = 400
MOST_DOTS = 5000
_PANEL_ROWS, _MOST_PANELS = 40, 4
_PALE = "#dde3ea"


def _levels(diagnoses: pd.DataFrame) -> Floats:
    """The table's numbers, with NaN for the learners who gave no answers."""
    if (
        not isinstance(diagnoses, pd.DataFrame)
        or diagnoses.empty
        or not all(map(pd.api.types.is_numeric_dtype, diagnoses.dtypes))
    ):
        raise InputError(
            "Give the table that diagnose() returns: a row per learner, and numbers for each skill."
        )
    levels = diagnoses.to_numpy(float, copy=True, na_value=np.nan)
    levels[diagnoses.index.isin(diagnoses.attrs.get("unanswered", ()))] = np.nan
    return levels


def _ids(index: pd.Index) -> list[str]:
    return list(map(text_of, index.tolist()))


def profile_plot(diagnoses: pd.DataFrame, learner: Hashable) -> Plot:
    """One learner's level of each skill against the cohort's, from best standing to worst.

    Parameters
    ----------
    diagnoses
        Learners by skills.
    learner
        The learner's ID.

    Returns
    -------
    Plot
        A figure, which `write(path)` saves.
    """
    levels, people, name = _levels(diagnoses), _ids(diagnoses.index), text_of(learner)
    if people.count(name) != 1:
        fault = "several learners" if name in people else "no learner"
        raise InputError(f"The diagnoses have {fault} called {name!r}. They have {quoted(people)}.")
    own, cohort = levels[people.index(name)], levels[~np.isnan(levels).any(axis=1)]
    if np.isnan(own).any():
        raise InputError(f"{name!r} has no diagnosis to plot. Choose a learner who gave answers.")
    if len(own) > MOST_SKILLS:
        raise LimitError(f"A profile holds at most {MOST_SKILLS} skills. Plot some of the columns.")
    standing = ((cohort < own).mean(axis=0) + (cohort <= own).mean(axis=0)) / 2
    low, lower, median, upper, high = np.percentile(cohort, [5, 25, 50, 75, 95], axis=0)
    panels = min(ceil(len(own) / _PANEL_ROWS), _MOST_PANELS)
    rows = ceil(len(own) / panels)
    order, weak = np.argsort(-standing, kind="stable"), standing < 0.25
    pitch, columns = (0.3, 40) if rows <= 15 else (0.19, 40 if panels == 1 else 26)
    with plotting(max(7, 4.2 * panels), 1.4 + pitch * rows) as plot:
        for panel in range(panels):
            axes, at = plot.add_subplot(1, panels, panel + 1), order[panel * rows :][:rows]
            y = np.arange(len(at))
            axes.hlines(y, low[at], high[at], color=_PALE, linewidth=7)
            axes.hlines(y, lower[at], upper[at], color=LINE, linewidth=7)
            axes.scatter(median[at], y, 50, INK, marker="|", linewidths=1, zorder=3)
            colours = np.where(weak[at], ORANGE, BLUE)
            axes.scatter(own[at], y, 45, colours, edgecolors="white", linewidths=0.7, zorder=4)
            axes.set_yticks(y, [shortened(str(s), columns) for s in diagnoses.columns[at]])
            axes.set(xlabel="Level", ylim=(rows - 0.4, -0.6))
            axes.set_xlim(min(cohort.min(), 0) - 0.03, max(cohort.max(), 1) + 0.03)
            axes.tick_params("y", length=0, labelcolor=INK)
            for row, share in zip(y, standing[at], strict=True):
                style = {"transform": axes.get_yaxis_transform(), "color": MUTED, "size": 8}
                axes.text(1.01, row, f"{share:.0%}", va="center", **style)  # type: ignore[arg-type]
        keys = {
            "Learner": Line2D([], [], color=BLUE, marker="o", linestyle=""),
            "In the lowest quarter": Line2D([], [], color=ORANGE, marker="o", linestyle=""),
            "Median": Line2D([], [], color=INK, marker="|", linestyle=""),
            "Middle 50%": Line2D([], [], color=LINE, linewidth=7, solid_capstyle="butt"),
            "Middle 90%": Line2D([], [], color=_PALE, linewidth=7, solid_capstyle="butt"),
        }
        plot.legend(keys.values(), keys, loc="outside lower center", ncols=5, columnspacing=1.2)
        plot.suptitle(
            f"Learner {shortened(name, 30)} among {len(cohort):,}, with percentile ranks", size=11
        )
    return plot


def map_plot(diagnoses: pd.DataFrame, scores: pd.Series | ArrayLike) -> Plot:
    """Learners on the first two principal components of their levels, coloured by score.

    A Series is matched by ID, anything else by order. Past `MOST_DOTS` learners, hexagons show
    the mean score of those within.

    Parameters
    ----------
    diagnoses
        Learners by skills.
    scores
        A score for each learner.

    Returns
    -------
    Plot
        A figure, which `write(path)` saves.
    """
    levels = _levels(diagnoses)
    score = _scores(diagnoses, scores)
    shown = np.isfinite(levels).all(axis=1) & np.isfinite(score)
    if shown.sum() < 2:
        raise InputError("A map needs at least two learners with both a diagnosis and a score.")
    (x, y), shares = _components(levels[shown])
    score, many = score[shown], shown.sum() > MOST_DOTS
    with plotting(7, 5) as plot:
        axes = plot.subplots()
        style = {"cmap": "viridis", "vmin": score.min(), "vmax": score.max(), "linewidths": 0}
        marks: ScalarMappable
        if many:
            marks = axes.hexbin(x, y, score, gridsize=60, **style)
        else:
            size = float(np.clip(20_000 / len(x), 6, 36))
            marks = axes.scatter(x, y, size, score, **style)
        marks.set_rasterized(len(x) > 500)
        plot.colorbar(marks, label="Mean score" if many else "Score").outline.set_visible(False)
        labels = [f"Component {n} ({s:.0%} of the variance)" for n, s in enumerate(shares, 1)]
        axes.set(xlabel=labels[0], ylabel=labels[1])
        lacking = f" ({(~shown).sum():,} more have no diagnosis or score)" * (not shown.all())
        axes.set_title(f"{len(x):,} learners by their skills{lacking}")
    return plot


def _scores(diagnoses: pd.DataFrame, scores: pd.Series | ArrayLike) -> Floats:
    """A score for each row of the diagnoses."""
    if isinstance(scores, pd.Series) and not scores.index.equals(diagnoses.index):
        scores = scores.set_axis(_ids(scores.index))
        if not scores.index.is_unique:
            raise InputError("Some learners have several scores. Give one for each ID.")
        scores = scores.reindex(_ids(diagnoses.index))
    try:
        score = np.asarray(scores, float)
    except (TypeError, ValueError):
        raise InputError("The scores must be numbers, one for each learner.") from None
    if score.shape != (len(diagnoses),):
        raise InputError(
            f"Give a score for each of the {len(diagnoses):,} learners, not shape {score.shape}."
        )
    return score


def _components(levels: Floats) -> tuple[Floats, Floats]:
    """The first two principal components, rising with the levels, and their shares of variance."""
    centred = levels - levels.mean(axis=0)
    if centred.shape[1] == 1:
        centred = np.column_stack([centred, np.zeros(len(centred))])
    variances, axes = np.linalg.eigh(centred.T @ centred)
    axes = axes[:, :-3:-1]
    axes = axes * np.where(axes.sum(axis=0) < 0, -1, 1)
    return (centred @ axes).T, variances[:-3:-1].clip(0) / (variances.sum() or 1)

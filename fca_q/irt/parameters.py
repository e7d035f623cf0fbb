"""Parameters as textbooks print them, to and from `Curves`."""

from __future__ import annotations

from typing import Any

import numpy as np

from fca_q.arguments import require_number
from fca_q.errors import InputError
from fca_q.irt.curves import Curves
from fca_q.irt.designs import ONE_SLOPE
from fca_q.latent.answers import Floats
from fca_q.sentences import quoted
from fca_q.tables.names import numbered


def column_names(model: str, width: int) -> list[str]:
    if model == "nrm":
        return [*numbered("a", width), *numbered("c", width)]
    return ["a", *numbered("b", width - 1), *["c"] * (model == "rsm")]


def textbook_table(curves: Curves) -> Floats:
    """A row per item under `column_names`, with NaN for the categories that an item lacks."""
    slopes, intercepts = (
        np.where(curves.has, part, np.nan) for part in (curves.slopes, curves.intercepts)
    )
    if curves.model == "nrm":
        return np.hstack([p - np.nanmean(p, axis=1, keepdims=True) for p in (slopes, intercepts)])
    a = slopes[:, 1:2]
    steps = intercepts[:, 1:] if curves.model == "grm" else np.diff(intercepts)
    b = -steps / np.where(a == 0, np.nan, a)
    if curves.model == "rsm":
        return np.hstack([a, np.tile(b[0], (len(b), 1)), b[0, 0] - b[:, :1]])
    return np.hstack([a, b])


def curves_from(parameters: Any, model: str, variance: float) -> Curves:
    """Items scored from 0, from a DataFrame or a mapping of columns as `textbook_table` has."""
    import pandas as pd

    require_number("variance", variance, 0, ends="()")
    try:
        frame = pd.DataFrame(parameters)
        frame = (frame.set_index("item") if "item" in frame else frame).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The parameters must be a table of numbers ({error}).") from None
    frame = frame.rename(columns=lambda name: "b1" if name == "b" else str(name))
    if model in ONE_SLOPE and "a" not in frame:
        frame["a"] = 1.0
    stem = "c" if model == "nrm" else "b"
    count = sum(name in frame for name in numbered(stem, len(frame.columns)))
    width = max(count + (model != "nrm"), 2)
    wanted = column_names(model, width)
    if sorted(frame.columns) != sorted(wanted) or frame.empty:
        raise InputError(
            f"{model} takes a row per item with the columns {quoted(wanted, 12)}, "
            f"not {quoted(list(frame.columns), 12)}."
        )
    unnamed = isinstance(frame.index, pd.RangeIndex)
    items = numbered("Item", len(frame)) if unnamed else tuple(map(str, frame.index))
    slopes, intercepts = _lines(frame[wanted].to_numpy(), model, width)
    known = np.isfinite(slopes + intercepts)
    sizes = known.sum(axis=1)
    blanks = (width - sizes) * (2 if model == "nrm" else 1)
    gaps = (known != (np.arange(width) < sizes[:, None])).any(axis=1)
    faults = {
        "need numbers, with blanks only for the last categories": gaps
        | (sizes < 2)
        | (frame.isna().sum(axis=1).to_numpy() != blanks),
        "need b1 < b2 < ... (the reverse where a is negative)": (model == "grm")
        & (np.diff(intercepts[:, 1:]) >= 0).any(axis=1),
        f"need a = 1 under {model}": (model in ONE_SLOPE) & (slopes[:, 1] != 1),
    }
    for need, faulty in faults.items():
        if faulty.any():
            names = [items[at] for at in np.flatnonzero(faulty)]
            raise InputError(f"The parameters of {quoted(names)} {need}.")
    scores = tuple(tuple(range(size)) for size in sizes)
    return Curves(
        model, items, scores, np.nan_to_num(slopes), np.nan_to_num(intercepts), float(variance)
    )


def _lines(table: Floats, model: str, width: int) -> tuple[Floats, Floats]:
    if model == "nrm":
        return table[:, :width] - table[:, :1], table[:, width:] - table[:, width, None]
    a, steps = table[:, :1], np.arange(width)
    rises = -a * table[:, 1:width] + (table[:, -1:] if model == "rsm" else 0)
    rises = np.hstack([np.zeros_like(a), rises])
    return (a * (steps > 0), rises) if model == "grm" else (a * steps, rises.cumsum(axis=1))

"""The tables and plots of the technical report. One that a fit cannot give has its reason."""

from __future__ import annotations

from collections.abc import Callable
from math import isnan
from typing import TYPE_CHECKING, Any, NamedTuple

from fca_q.errors import InputError, LimitError
from fca_q.render.document import Cell, Listing

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.render.plots import Plot

_HEADINGS = {
    "se": "SE",
    "p_adjusted": "adjusted p",
    "ci_low": "95% from",
    "ci_high": "95% to",
    "lr": "LR",
    "lr_p": "LR p",
    "lr_p_adjusted": "LR p adjusted",
    "rmsea": "RMSEA",
    "gdi": "GDI",
    "idi": "IDI",
    "cdi": "CDI",
    "p1_minus_p0": "P(all) - P(none)",
    "guess_se": "SE of guess",
    "slip_se": "SE of slip",
}


class Figure(NamedTuple):
    """A `table` or an `svg`. `reason` says why it, or a part of it, is missing."""

    key: str
    title: str
    lead: str = ""
    table: Listing | None = None
    svg: str | None = None
    reason: str | None = None


def table(
    key: str, title: str, lead: str, make: Callable[[], pd.DataFrame], named: bool = False
) -> Figure:
    """With `named`, the columns are the user's names, and stay as they are."""
    try:
        frame = make()
    except (InputError, LimitError) as error:
        return Figure(key, title, reason=f"Left out: {error}")
    reason = frame.attrs.get("reason")
    if frame.empty or frame.isna().all(axis=None):
        return Figure(key, title, reason=f"Left out: {reason or 'this fit has none.'}")
    return Figure(key, title, lead, _listing(frame, named), reason=reason)


def plot(key: str, title: str, make: Callable[[], Plot]) -> Figure:
    try:
        return Figure(key, title, svg=make().pipe("svg").decode())
    except (InputError, LimitError) as error:
        return Figure(key, title, reason=f"Left out: {error}")


def _listing(frame: pd.DataFrame, named: bool) -> Listing:
    if not named:
        frame = frame.dropna(axis="columns", how="all")
    flat = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    kinds = ["" if named else str(name) for name in flat.columns]
    headings = [
        _HEADINGS.get(kind, kind.replace("_", " ")) or str(name)
        for kind, name in zip(kinds, flat.columns, strict=True)
    ]
    rows = flat.itertuples(index=False, name=None)
    return headings, [list(map(_cell, row, kinds)) for row in rows]


def _cell(value: Any, kind: str) -> str | Cell:
    """
    >>> [_cell(value, "p") for value in (0.00001, 0.25, float("nan"))], _cell(-1e-9, "")
    (['<0.001', '0.250', ''], '0.000')
    """
    if isinstance(value, Cell | str):
        return value
    if isinstance(value, bool):
        return "yes" * value
    if not isinstance(value, float):
        return str(value) if isinstance(value, int) else ""
    if isnan(value):
        return ""
    if value < 0.001 and "p" in kind.split("_"):
        return "<0.001"
    return f"{value:.0f}" if kind == "df" else f"{value:z.3f}"

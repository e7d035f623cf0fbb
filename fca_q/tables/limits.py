"""The largest table that is held cell by cell."""

from __future__ import annotations

from fca_q.errors import LimitError

MAX_CELLS = 500_000_000
MAX_COLUMNS = 100_000


def check_shape(rows: int, columns: int, source: str, remedy: str = "Use a part of it.") -> None:
    """Refuse a table that is past the limits."""
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise LimitError(
            f"There are {rows:,} rows and {columns:,} columns in {source}; the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. {remedy}"
        )

"""The column in which a saved Q-matrix remembers the rows that a panel has decided."""

from __future__ import annotations

from collections.abc import Sequence

from fca_q.tables.columns import Table
from fca_q.tables.names import folded

HEADING = "panel decision"
ASKED = "asked"  # a raw item that went to the panel because it was hard
REVIEWED = "reviewed"  # any other row that the panel has decided


def mark_column(table: Table) -> int | None:
    """The place of that column, if the table has it."""
    return next(
        (at for at, name in enumerate(table.names) if folded(name) == folded(HEADING)), None
    )


def marks_in(table: Table, at: int, items: Sequence[str] | None) -> dict[str, str]:
    """The mark of each item that has one."""
    cells = [cell.strip().casefold() for cell in table.column(at).cells()]
    if items is None or len(items) != len(cells):
        return {}
    return {i: cell for i, cell in zip(items, cells, strict=True) if cell in (ASKED, REVIEWED)}

"""Any source as a table: a grid of text has its header guessed."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import Any

import numpy as np
from _fca_q import cells as kernel

from fca_q.errors import InputError
from fca_q.tables.columns import Column, Table, table_of_array, table_of_frame
from fca_q.tables.formats.cell_values import MARKS, OTHER, SCORES, UNREAD
from fca_q.tables.formats.delimited import Grid, grid_of_rows
from fca_q.tables.guessing.headers import split_header
from fca_q.tables.guessing.sheets import Role, read_grid
from fca_q.tables.options import Reading


def table_of_grid(grid: Grid, reading: Reading, role: Role) -> Table:
    """A table from the cells of a file."""
    grid, headed, notes = split_header(grid, reading, role)
    body = grid.codes[headed:]

    @lru_cache(maxsize=3)
    def column(at: int) -> Column:
        codes, used = kernel.renumber(body[:, at], len(grid.texts))
        found = Column(codes, grid.texts.pick(used))
        return found.merged() if grid.texts.loose else found

    return Table(
        grid.source,
        grid.rows(0, 1)[0] if headed else [""] * body.shape[1],
        headed,
        kernel.look_up(grid.texts.meanings(MARKS, OTHER), body),
        column,
        row_numbers=grid.row_numbers[headed:],
        column_numbers=grid.column_numbers,
        notes=[*grid.notes, *notes],
        scores=lambda: kernel.look_up(grid.texts.meanings(SCORES, UNREAD), body),
        blank_rows=[n for n in grid.blank_rows if grid.row_numbers[0] < n < grid.row_numbers[-1]],
    )


def load(source: Any, reading: Reading, role: Role, called: str) -> Table:
    """A table from a path, a DataFrame, an array or nested lists, `called` so in messages."""
    if isinstance(source, str | os.PathLike):
        return table_of_grid(read_grid(source, reading, role), reading, role)
    if hasattr(source, "iloc") and source.ndim == 2:
        return table_of_frame(source, called)
    given = type(source).__name__
    try:
        values = np.asanyarray(source.toarray() if hasattr(source, "toarray") else source)
    except ValueError:
        raise InputError(f"The rows of {called} differ in length. Make them equal.") from None
    if values.shape == (0,):
        raise InputError(f"There is nothing in {called}: it is empty.")
    if values.ndim != 2:
        raise InputError(
            f"Give {called} as a path, a DataFrame, or an array or lists with rows and columns, "
            f"not as this {given}."
        )
    if values.dtype.kind in "biuf":
        return table_of_array(values, called)
    rows = source if isinstance(source, list | tuple) else values.tolist()
    if not any(isinstance(cell, str) for row in rows for cell in row):
        import pandas as pd

        return table_of_frame(pd.DataFrame(rows), called)
    grid = grid_of_rows(rows, called)
    if not grid.codes.size:
        raise InputError(f"There is nothing in {called}: it is empty.")
    return table_of_grid(grid, reading, role)

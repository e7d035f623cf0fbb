"""The cells of delimited text or of lists, before any of them is given a meaning."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from _fca_q import cells as kernel
from numpy.typing import NDArray

from fca_q.errors import InputError, LimitError
from fca_q.tables.formats.cell_values import OTHER, text_of, tick_of, unguarded
from fca_q.tables.limits import check_shape
from fca_q.tables.names import ITEM, PERSON, heading


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows and columns that hold something. Each cell is the code of its text; 0 is blank."""

    source: str
    codes: NDArray[np.int32]
    texts: kernel.Texts
    row_numbers: NDArray[np.int32]
    column_numbers: NDArray[np.intp]
    notes: tuple[str, ...] = ()

    def rows(self, start: int = 0, stop: int | None = None) -> list[list[str]]:
        """Some rows as text."""
        return [self.texts.pick(row) for row in self.codes[start:stop]]

    def part(self, start: int = 0, stop: int | None = None) -> Grid:
        """Some rows, less the empty ones and the columns that are empty in them."""
        codes, numbers = self.codes[start:stop], self.row_numbers[start:stop]
        rows, columns = kernel.survey(codes)
        if not rows.all():
            codes, numbers = codes[rows], numbers[rows]
        if not columns.all():
            codes = codes.compress(columns, axis=1)
        return replace(
            self, codes=codes, row_numbers=numbers, column_numbers=self.column_numbers[columns]
        )


def _split(text: bytes, delimiter: str, source: str) -> tuple[Grid, NDArray[np.int32]]:
    """The grid, and how many cells each line of the text has."""
    try:
        codes, widths, texts = kernel.split(text, ord(delimiter), unguarded)
    except ValueError as error:
        raise InputError(f'{source}, row {error}: a quote (") is not closed. Close it.') from None
    except OverflowError:
        raise LimitError(f"{source} holds more than 2 GB of text. Use a part of it.") from None
    height, width = len(widths), int(widths.max(initial=0))
    check_shape(height, width, source)
    if len(codes) < height * width:
        ragged, codes = codes, np.zeros((height, width), np.int32)
        codes[np.arange(width) < widths[:, None]] = ragged
    rows, columns = np.arange(1, height + 1, dtype=np.int32), np.arange(1, width + 1)
    return Grid(source, codes.reshape(height, width), texts, rows, columns).part(), widths


def grid_of_rows(rows: Iterable[Iterable[Any]], source: str) -> Grid:
    """A grid from nested lists."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(text_of, row) for row in rows)
    return _split(text.getvalue().encode(), ",", source)[0]


def _delimiter(text: bytes) -> str:
    """The delimiter that most lines hold, or NUL for a single column."""
    sample = "\n".join(text[:65536].decode(errors="ignore").split("\n", 60)[:60])
    sample = re.sub(r'"[^"]*"|\[[^]\n]*\]', "q", sample)
    lines = [line for line in sample.splitlines() if line.strip() and line[0] != "#"]
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;,|\uff0c"}
    counts["\t"] = sum("\t" in line.rstrip() for line in lines)
    best = max(counts, key=counts.__getitem__)
    spaced = sum(len(line.split()) > 1 for line in lines)
    if spaced > 2 * counts[best] and 2 * spaced > len(lines):
        return " "
    return best if counts[best] else "\0"


def grid_of_text(text: bytes, source: str) -> Grid:
    """A grid from CSV, TSV and their kin, in UTF-8."""
    if declared := re.match(rb'"?sep=([ -~\t])"?(?=[\r\n])', text, re.IGNORECASE):
        delimiter, text = declared[1].decode(), text[declared.end() :]
    else:
        delimiter = _delimiter(text)
    if not delimiter.isascii():
        text, delimiter = text.replace(delimiter.encode(), b","), ","
    grid, widths = _split(text.rstrip(b"\x1a"), delimiter, source)
    filled = widths[grid.row_numbers[: None if delimiter == " " else 2] - 1]
    if len(filled) > 1 and filled[0] == filled[1] - 1 == widths.max() - 1:
        grid = _with_row_names(grid, widths[grid.row_numbers - 1])
    if delimiter == " " and len(filled):
        _refuse_short_rows(grid, filled)
    return grid


def _with_row_names(grid: Grid, widths: NDArray[np.int32]) -> Grid:
    """R's write.table gives the column of row names no place in the header: make it one."""
    header, *body = grid.rows(0, 30)
    if not len(header) == len(set(header)) == widths[0] + 1 or (widths[1:] <= widths[0]).any():
        return grid
    # Under a heading such as item, row numbers are known by the names that follow them.
    numbers = all(row[0].isdecimal() for row in body) and any(
        tick_of(text) == OTHER for text in grid.texts.pick(np.unique(grid.codes[1:, 1]))
    )
    unnamed = heading(header[0]) not in ITEM | PERSON | {""} and grid.codes[1:, -1].all()
    if (numbers or unnamed) and len(np.unique(grid.codes[1:, 0])) == len(grid.codes) - 1:
        grid.codes[0] = np.roll(grid.codes[0], 1)
    return grid


def _refuse_short_rows(grid: Grid, widths: NDArray[np.int32]) -> None:
    """Between spaces a blank cannot be seen, so the cells after it would slip a column."""
    usual = int(np.bincount(widths).argmax())
    first = int((widths == usual).argmax())
    for place in np.flatnonzero(widths[first:] != usual)[:20] + first:
        cells = [cell for cell in grid.rows(place, place + 1)[0] if cell]
        if not cells[0].startswith("#") and tick_of(cells[-1]) != OTHER:
            raise InputError(
                f"{grid.source}, row {grid.row_numbers[place]}: {widths[place]} cells where most "
                f"rows have {usual}. In a file separated by spaces, write NA for a blank, and "
                "put quotes round a name that holds a space."
            )

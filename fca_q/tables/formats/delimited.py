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
from fca_q.memory import require_memory
from fca_q.tables.formats.cell_values import text_of, unguarded
from fca_q.tables.values import check_shape


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows and columns that hold something. Each cell is the code of its text; 0 is blank."""

    source: str
    codes: NDArray[np.int32]
    texts: kernel.Texts
    row_numbers: NDArray[np.int32]
    column_numbers: NDArray[np.intp]
    notes: tuple[str, ...] = ()
    blank_rows: tuple[int, ...] = ()  # the numbers of lines that held only their delimiters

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


def split_text(text: bytes, delimiter: str, source: str) -> tuple[Grid, NDArray[np.int32]]:
    """The grid, and how many cells each line of the text has."""
    require_memory(4 * text.count(ord(delimiter)), f"Reading {source}")  # a code for each cell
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
    grid = Grid(source, codes.reshape(height, width), texts, rows, columns).part()
    if len(grid.codes) < height and width > 1:
        blank = np.setdiff1d(rows[widths == width], grid.row_numbers)
        grid = replace(grid, blank_rows=tuple(blank.tolist()))
    return grid, widths


def with_doubled_quotes(text: bytes, delimiter: str) -> bytes:
    r"""Text in which a quote that R's write.table escaped is as CSV has it.

    >>> with_doubled_quotes(rb'"the \"x\" rule" "C:\" "b"', " ").decode()
    '"the ""x"" rule" "C:\\" "b"'
    """
    if b'\\"' not in text:
        return text
    inside = b"[^\r\n" + re.escape(delimiter.encode()) + b"]"
    cell = rb'(?<!%s)"((?:\\"|[^"\n])*)"(?!%s)' % (inside, inside)
    return re.sub(cell, lambda found: b'"%s"' % found[1].replace(b'\\"', b'""'), text)


def are_places(names: Iterable[Any]) -> bool:
    """Whether these are the 0, 1, 2... that pandas gives to rows or columns with no names."""
    return all(str(name) == str(at) for at, name in enumerate(names))


def grid_of_rows(rows: Iterable[Iterable[Any]], source: str) -> Grid:
    """A grid from nested lists."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(text_of, row) for row in rows)
    return split_text(text.getvalue().encode(), ",", source)[0]

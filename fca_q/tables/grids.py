"""The cells of a delimited file or a worksheet, before any of them is given a meaning."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from _fca_q import cells as kernel
from numpy.typing import NDArray

from fca_q.errors import InputError, LimitError
from fca_q.tables.cells import OTHER, text_of, tick_of, unguarded
from fca_q.tables.files import decode, read_bytes
from fca_q.tables.names import ATTRIBUTE, ITEM, PERSON, heading, listed, places_of
from fca_q.tables.options import FilePath, Reading, option

Role = Literal["q", "responses", "other"]

MAX_CELLS = 500_000_000
MAX_COLUMNS = 100_000
MAX_WORKBOOK_BYTES = 100 * 2**20
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SHEET_NAMES = {
    "q": {"q", "qmatrix", "qmat", "q矩阵"},
    "responses": {"responses", "response", "answers", "scores", "data", "作答", "作答数据"},
    "other": {"hierarchy", "context"},
}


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


def check_shape(rows: int, columns: int, source: str) -> None:
    """Refuse a table that is past the limits."""
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise LimitError(
            f"There are {rows:,} rows and {columns:,} columns in {source}; the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Use a part of it."
        )


def _split(text: str, delimiter: str, source: str) -> tuple[Grid, NDArray[np.int32]]:
    """The grid, and how many cells each line of the text has."""
    try:
        codes, widths, texts = kernel.split(text.encode(), ord(delimiter), unguarded)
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
    return _split(text.getvalue(), ",", source)[0]


def _delimiter(text: str) -> str:
    """The delimiter that most lines hold, or NUL for a single column."""
    sample = "\n".join(text[:65536].split("\n", 60)[:60])
    sample = re.sub(r'"[^"]*"|\[[^]\n]*\]', "q", sample)
    lines = [line for line in sample.splitlines() if line.strip() and line[0] != "#"]
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;,|\uff0c"}
    counts["\t"] = sum("\t" in line.rstrip() for line in lines)
    best = max(counts, key=counts.__getitem__)
    spaced = sum(len(line.split()) > 1 for line in lines)
    if spaced > 2 * counts[best] and 2 * spaced > len(lines):
        return " "
    return best if counts[best] else "\0"


def grid_of_text(text: str, source: str) -> Grid:
    """A grid from CSV, TSV and their kin."""
    if declared := re.match(r'"?sep=([ -~\t])"?(?=[\r\n])', text, re.IGNORECASE):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _delimiter(text)
    if not delimiter.isascii():
        text, delimiter = text.replace(delimiter, ","), ","
    grid, widths = _split(text.rstrip("\x1a"), delimiter, source)
    filled = widths[grid.row_numbers[: None if delimiter == " " else 2] - 1]
    if len(filled) > 1 and filled[0] == filled[1] - 1 == widths.max() - 1:
        grid = _with_row_names(grid, int(filled[0]))
    if delimiter == " " and len(filled):
        _refuse_short_rows(grid, filled)
    return grid


def _with_row_names(grid: Grid, headings: int) -> Grid:
    """R's write.table gives the column of row names no place in the header: make it one."""
    corner = grid.rows(0, 1)[0][0]
    if (
        grid.codes.shape[1] == headings + 1
        and grid.codes[1:, -1].all()
        and heading(corner) not in ITEM | PERSON | {""}
        and len(np.unique(grid.codes[1:, 0])) == len(grid.codes) - 1
        and len(set(grid.codes[0].tolist())) == headings + 1
    ):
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


def _looks_like_data(grid: Grid) -> bool:
    cells = [cell for row in grid.rows(0, 30) for cell in row if cell]
    marks = sum(tick_of(cell) != OTHER for cell in cells)
    headed = sum(heading(cell) in words for cell in cells[:40] for words in (ITEM, ATTRIBUTE))
    return min(grid.codes.shape) > 1 and (4 * marks >= len(cells) or headed > 1)


def _grid_of_workbook(data: bytes, source: str, reading: Reading, role: Role) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    def sheet(name: str) -> Grid:
        rows = book.get_sheet_by_name(name, load_merged_cells=False)
        return grid_of_rows(rows.to_python(skip_empty_area=False), f"{source}, sheet {name!r}")

    def only(grids: Iterable[Grid]) -> Grid:
        filled = [grid for grid in grids if grid.codes.size]
        for likely in (filled, [grid for grid in filled if _looks_like_data(grid)]):
            if len(likely) == 1:
                return likely[0]
        if not filled:
            raise InputError(f"{source} is empty.")
        raise InputError(
            f"{source} has the sheets {listed(names, 20)}. Choose with {option(field)}."
        )

    if len(data) > MAX_WORKBOOK_BYTES:
        raise LimitError(f"{source} is past {MAX_WORKBOOK_BYTES:,} bytes. Save it as CSV.")
    field = "q_sheet" if role == "q" else "sheet"
    wanted = getattr(reading, field)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        names = [s.name for s in sheets]
        if wanted is not None:
            for labels in (names, [str(place + 1) for place in range(len(names))]):
                if (place := places_of([str(wanted)], labels)[0]) is not None:
                    return sheet(names[place])
            raise InputError(
                f"{source} has no sheet {wanted!r}. Give {option(field)} one of {listed(names)}."
            )
        shown = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        telling = [sheet(name) for name in shown if heading(name) in _SHEET_NAMES[role]]
        grid = only([grid for grid in telling if grid.codes.size] or map(sheet, shown))
    except CalamineError as error:
        raise InputError(
            f"{source} cannot be opened as a workbook ({error}). Unpack it or remove its "
            "password, and save it as .xlsx or CSV."
        ) from None
    note = f"Read {grid.source}. For another sheet use {option(field)}."
    return replace(grid, notes=(note,)) if len(names) > 1 else grid


def read_grid(path: FilePath, reading: Reading, role: Role, data: bytes | None = None) -> Grid:
    """The grid of a file, whose kind is told from its bytes (`data`, if already read)."""
    data, source = data or read_bytes(path), os.fspath(path)
    if data.startswith(_WORKBOOK_SIGNATURES):
        grid = _grid_of_workbook(data, source, reading, role)
    else:
        text, notes = decode(data, source, reading.encoding)
        grid = replace(grid_of_text(text, source), notes=notes)
    if not grid.codes.size:
        raise InputError(f"{grid.source} is empty.")
    return grid

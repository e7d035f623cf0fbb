"""The grid of a file: its text, or the right sheet of a workbook."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.formats.cell_values import OTHER, UNREAD, score_of, tick_of
from fca_q.tables.formats.delimited import Grid, grid_of_rows, grid_of_text
from fca_q.tables.formats.files import as_utf8, read_bytes
from fca_q.tables.formats.workbooks import check_extent, check_workbook
from fca_q.tables.names import ATTRIBUTE, ITEM, heading, places_of
from fca_q.tables.options import FilePath, Reading, option
from fca_q.writing import SHEET

Role = Literal[
    "q", "responses", "wording", "hierarchy", "key", "parameters", "testlets", "families"
]

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SHEET_OPTIONS = {"q": "q_sheet", "responses": "sheet"}
_SHEET_NAMES = {
    "q": {"q", "qmatrix", "qmat", "context", "q矩阵"},
    "responses": {"responses", "response", "answers", "scores", "data", "作答", "作答数据"},
    "wording": {"wording", "text", "items", "questions", "题干", "题目"},
    "hierarchy": {"hierarchy", "prerequisites", "层级"},
    "key": {"key", "answerkey", "答案"},
    "parameters": {"parameters", "anchors"},
    "testlets": {"testlets"},
    "families": {"families"},
}


def _looks_like_data(grid: Grid) -> bool:
    cells = [cell for row in grid.rows(0, 30) for cell in row if cell]
    marks = sum(tick_of(cell) != OTHER or score_of(cell) != UNREAD for cell in cells)
    headed = sum(heading(cell) in words for cell in cells[:40] for words in (ITEM, ATTRIBUTE))
    return 4 * marks >= len(cells) or headed > 1


def _grid_of_workbook(data: bytes, source: str, reading: Reading, role: Role) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    def sheet(name: str) -> Grid:
        found = book.get_sheet_by_name(name, load_merged_cells=False)
        called, (row, column) = f"{source}{SHEET}{name!r}", found.end or (0, 0)
        check_extent(row + 1, column + 1, called)
        rows = found.to_python(skip_empty_area=False, preserve_errors=True)
        return grid_of_rows((row if row.count("") < len(row) else () for row in rows), called)

    def only(grids: Iterable[Grid]) -> Grid:
        filled = [grid for grid in grids if grid.codes.size]
        tables = [grid for grid in filled if min(grid.codes.shape) > 1]
        for likely in (filled, tables, [grid for grid in tables if _looks_like_data(grid)]):
            if len(likely) == 1:
                return likely[0]
        if not filled:
            raise InputError(f"{source} is empty.")
        raise InputError(f"{source} has the sheets {quoted(names, 20)}. {remedy}")

    check_workbook(data, source)
    field = _SHEET_OPTIONS.get(role)
    wanted = getattr(reading, field) if field else None
    remedy = f"Choose with {option(field)}." if field else f"Name the one to read {role!r}."
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        names = [s.name for s in sheets]
        if field and wanted is not None:
            for labels in (names, [str(place + 1) for place in range(len(names))]):
                if (place := places_of([str(wanted)], labels)[0]) is not None:
                    return sheet(names[place])
            raise InputError(
                f"{source} has no sheet {wanted!r}. Give {option(field)} one of {quoted(names)}."
            )
        shown = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        telling = [sheet(name) for name in shown if heading(name) in _SHEET_NAMES[role]]
        grid = only([grid for grid in telling if grid.codes.size] or map(sheet, shown))
    except CalamineError as error:
        raise InputError(
            f"{source} cannot be opened as a workbook ({error}). Unpack it or remove its "
            "password, and save it as .xlsx or CSV."
        ) from None
    note = f"Read {grid.source}." + (f" For another sheet use {option(field)}." if field else "")
    return replace(grid, notes=(note,)) if len(names) > 1 else grid


def read_grid(path: FilePath, reading: Reading, role: Role) -> Grid:
    """The grid of a file, whose kind is told from its bytes."""
    data, source = read_bytes(path), os.fspath(path)
    if data.startswith(_WORKBOOK_SIGNATURES):
        grid = _grid_of_workbook(data, source, reading, role)
    else:
        data, notes = as_utf8(data, source, reading.encoding)
        grid = replace(grid_of_text(data, source), notes=notes)
    if not grid.codes.size:
        raise InputError(f"{grid.source} is empty.")
    return grid


def is_workbook(path: FilePath) -> bool:
    """Whether `read_grid` takes a file for a workbook."""
    return os.path.isfile(os.path.expanduser(path)) and read_bytes(path).startswith(
        _WORKBOOK_SIGNATURES
    )

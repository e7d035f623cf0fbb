"""Find a file's grid: the delimiter of its text, or the right sheet of a workbook."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.formats.books import Book
from fca_q.tables.formats.cell_values import OTHER, UNREAD, score_of, tick_of
from fca_q.tables.formats.contexts import grid_of_context
from fca_q.tables.formats.data_files import LIBRARIES, open_data_file
from fca_q.tables.formats.delimited import Grid, split_text, with_doubled_quotes
from fca_q.tables.formats.files import as_utf8, read_bytes
from fca_q.tables.formats.json_tables import open_json
from fca_q.tables.formats.kinds import kind_of
from fca_q.tables.formats.workbooks import open_workbook
from fca_q.tables.guessing.headings import ATTRIBUTE, CORNERS, ITEM, PERSON, heading
from fca_q.tables.names import places_of
from fca_q.tables.options import FilePath, Reading, option

Role = Literal[
    "q", "responses", "wording", "hierarchy", "key", "parameters", "testlets", "families", "people"
]

_SHEET_OPTIONS = {"q": "q_sheet", "responses": "sheet"}
_SHEET_NAMES = {
    "q": {"q", "qmatrix", "qmat", "context", "q矩阵"},
    "responses": {"responses", "response", "answers", "scores", "data", "dat", "作答", "作答数据"},
    "wording": {"wording", "text", "items", "questions", "题干", "题目"},
    "hierarchy": {"hierarchy", "prerequisites", "层级"},
    "key": {"key", "answerkey", "答案"},
    "parameters": {"parameters", "anchors"},
    "testlets": {"testlets"},
    "families": {"families"},
    "people": {"people", "persons", "students", "pupils", "学生"},
}


def _looks_like_data(grid: Grid) -> bool:
    cells = [cell for row in grid.rows(0, 30) for cell in row if cell]
    marks = sum(tick_of(cell) != OTHER or score_of(cell) != UNREAD for cell in cells)
    headed = sum(heading(cell) in words for cell in cells[:40] for words in (ITEM, ATTRIBUTE))
    return 4 * marks >= len(cells) or headed > 1


def _grid_of_book(book: Book, source: str, reading: Reading, role: Role) -> Grid:
    def filled(names: Iterable[str]) -> dict[str, Grid]:
        return {name: grid for name in names if (grid := book.grid(name)).codes.size}

    names, field = book.names, _SHEET_OPTIONS.get(role)
    wanted = getattr(reading, field) if field and names != [""] else None
    if field and wanted is not None:
        for labels in (names, [str(place + 1) for place in range(len(names))]):
            if (place := places_of([str(wanted)], labels)[0]) is not None:
                book.check(names[place])
                return book.grid(names[place])
        raise InputError(
            f"{source} has no sheet {wanted!r}. Give {option(field)} one of {quoted(names)}."
        )
    shown = [name for name in names if name not in book.hidden]
    grids = filled(n for n in shown if heading(n) in _SHEET_NAMES[role]) or filled(shown)
    tables = [name for name, grid in grids.items() if min(grid.codes.shape) > 1]
    for likely in (list(grids), tables, [n for n in tables if _looks_like_data(grids[n])]):
        if len(likely) == 1:
            book.check(likely[0])
            grid = grids[likely[0]]
            other = f" For another sheet use {option(field)}." if field else ""
            return replace(grid, notes=(f"Read {grid.source}.{other}",)) if names[1:] else grid
    if not grids:
        raise InputError(f"{source} is empty.")
    remedy = f"Choose with {option(field)}." if field else f"Name the one to read {role!r}."
    raise InputError(f"{source} has the sheets {quoted(names, 20)}. {remedy}")


def read_grid(path: FilePath, reading: Reading, role: Role) -> Grid:
    """The grid of a file, whose kind is told from its bytes."""
    data, source = read_bytes(path), os.fspath(path)
    kind, notes = kind_of(data, source), tuple[str, ...]()
    if kind != "workbook" and kind not in LIBRARIES:
        data, notes = as_utf8(data, source, reading.encoding)
        kind = kind_of(data, source)
    if kind == "text":
        grid = grid_of_text(data, source)
    elif kind in ("Burmeister", "context"):
        grid = grid_of_context(data.decode(), source, kind)
    elif kind in LIBRARIES:
        book = open_data_file(data, source, kind, lambda name: heading(name) in CORNERS)
        grid = _grid_of_book(book, source, reading, role)
    else:
        book = open_json(data, source, role) if kind == "JSON" else open_workbook(data, source)
        grid = _grid_of_book(book, source, reading, role)
    if not grid.codes.size:
        raise InputError(f"{grid.source} is empty.")
    return replace(grid, notes=(*notes, *grid.notes))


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
    text = with_doubled_quotes(text.rstrip(b"\x1a"), delimiter)
    grid, widths = split_text(text, delimiter, source)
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

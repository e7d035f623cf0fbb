"""The sheets of a workbook, with merged cells filled in and formulas that have no value refused."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fca_q.errors import InputError
from fca_q.tables.formats.books import Book
from fca_q.tables.formats.cell_values import OTHER, UNREAD, score_of, text_of, tick_of
from fca_q.tables.formats.delimited import Grid, grid_of_rows
from fca_q.tables.formats.workbook_limits import check_extent, check_workbook
from fca_q.writing import SHEET

Merge = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell, from 0

_FORMULA = re.compile(rb"<c ([^>]*)><f\b(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v[^>/]*>([^<]*)|(<is))?")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def open_workbook(data: bytes, source: str) -> Book:
    """An .xlsx, .xls, .xlsb or .ods file."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    def grid(name: str) -> Grid:
        with _opening(source):
            found = book.get_sheet_by_name(name, load_merged_cells=not content)
            called, (row, column) = f"{source}{SHEET}{name!r}", found.end or (0, 0)
            check_extent(row + 1, column + 1, called)
            rows = found.to_python(skip_empty_area=False, preserve_errors=True)
            merges = (
                [*_open_document_merges(content, name)] if content else found.merged_cell_ranges
            )
        _fill(rows, merges, called)
        return grid_of_rows((row if row.count("") < len(row) else () for row in rows), called)

    def check(name: str) -> None:
        with _opening(source):
            cell = _open_document_formula(content, name) if content else _excel_formula(data, name)
        if cell:
            raise InputError(
                f"{source}{SHEET}{name!r}: {cell} is a formula that was never calculated. Open "
                "the workbook in a spreadsheet program, recalculate it and save it."
            )

    check_workbook(data, source)
    with _opening(source):
        book, content = CalamineWorkbook.from_filelike(io.BytesIO(data)), _part(data, "content.xml")
    sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    hidden = {s.name for s in sheets if s.visible != SheetVisibleEnum.Visible}
    return Book([s.name for s in sheets], grid, hidden, check)


@contextmanager
def _opening(source: str) -> Iterator[None]:
    from zipfile import BadZipFile

    from python_calamine import CalamineError

    try:
        yield
    except (CalamineError, BadZipFile, SyntaxError) as error:
        raise InputError(
            f"{source} cannot be opened as a workbook ({error}). Unpack it or remove its "
            "password, and save it as .xlsx or CSV."
        ) from None


def _part(data: bytes, name: str) -> bytes:
    """A part of the archive, or nothing."""
    from zipfile import ZipFile

    if not data.startswith(b"PK"):
        return b""
    with ZipFile(io.BytesIO(data)) as archive:
        return archive.read(name) if name in archive.namelist() else b""


def _fill(rows: list[list[Any]], merges: list[Merge], source: str) -> None:
    """Give a merged cell's value to the cells that it covers. Words across columns are a title."""
    height, width = len(rows), len(rows[0]) if rows else 0
    spans = [
        (range(top, min(bottom + 1, height)), range(left, min(right + 1, width)), rows[top][left])
        for (top, left), (bottom, right) in merges
        if top < height and left < width
    ]
    check_extent(sum(len(down) * len(across) for down, across, _ in spans), 1, source)
    used = [row.count("") < width for row in rows] if spans else []
    titles = {
        (down[0], across[0])
        for down, across, value in spans
        if len(across) > 1 and tick_of(text := text_of(value)) == OTHER and score_of(text) == UNREAD
    }
    titled = {top for top, _ in titles}
    marks = (at for at, row in enumerate(rows) if any(tick_of(text_of(c)) in (0, 1) for c in row))
    marked = next(marks, height) if titled else 0
    for down, across, value in spans:
        if (down[0], across[0]) in titles:
            continue
        filled = [at for at in down if used[at]]
        for at in filled:
            # A heading beside a title belongs to the header below it.
            moved = at != filled[-1] and at in titled and at < marked
            rows[at][across.start : across.stop] = ["" if moved else value] * len(across)


def _excel_formula(data: bytes, name: str) -> str | None:
    """The first cell of a sheet whose formula has no value."""
    from xml.etree.ElementTree import fromstring

    book, links = _part(data, "xl/workbook.xml"), _part(data, "xl/_rels/workbook.xml.rels")
    if not book or not links:
        return None
    paths = {link.get("Id"): link.get("Target", "") for link in fromstring(links)}
    sheets = (s for s in fromstring(book).iterfind(".//{*}sheet") if s.get("name") == name)
    ids = [value for sheet in sheets for key, value in sheet.items() if key.endswith("}id")]
    path = "".join(paths.get(found, "") for found in ids[:1])
    sheet = _part(data, path[1:] if path.startswith("/") else f"xl/{path}")
    cells = _FORMULA.findall(sheet) if b"<f" in sheet else []
    # XlsxWriter stores 0 for every formula, and asks for them to be calculated on opening.
    zeros = b'fullCalcOnLoad="1"' in book and all(value == b"0" for _, value, _ in cells)
    for about, value, inline in cells:
        if zeros or not (value or inline or b't="str"' in about):
            address = re.search(rb'\br="(\w+)"', about)
            return f"cell {address[1].decode()}" if address else "a cell"
    return None


def _open_document_cells(content: bytes, name: str) -> Iterator[tuple[int, int, dict[str, str]]]:
    """The row, column and XML attributes of each cell of a sheet that no other covers."""
    from xml.etree.ElementTree import fromstring

    for sheet in fromstring(content).iter(f"{_TABLE}table"):
        top = 0
        for row in sheet.iter(f"{_TABLE}table-row") if sheet.get(f"{_TABLE}name") == name else ():
            left = 0
            for cell in row:
                if cell.tag == f"{_TABLE}table-cell":
                    yield top, left, {key.split("}")[-1]: value for key, value in cell.items()}
                left += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            top += int(row.get(f"{_TABLE}number-rows-repeated", 1))


def _open_document_merges(content: bytes, name: str) -> Iterator[Merge]:
    """pandas writes spans of 0, and spans that run on into the next value, where they must end."""
    cells = [*_open_document_cells(content, name)] if b"-spanned=" in content else []
    below: dict[int, int] = {}
    for top, left, cell in reversed(cells):
        down, across = (int(cell.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if down > 1 or across > 1:
            bottom = min(top + max(down, 1), below.get(left, top + down + 1)) - 1
            yield (top, left), (bottom, left + max(across, 1) - 1)
        if "value-type" in cell:
            below[left] = top


def _open_document_formula(content: bytes, name: str) -> str | None:
    """A formula whose value is empty text has no type either, so all must lack one."""
    cells = _open_document_cells(content, name) if b":formula=" in content else ()
    formulas = [(top, left, cell) for top, left, cell in cells if "formula" in cell]
    if not formulas or any("value-type" in cell for *_, cell in formulas):
        return None
    return f"row {formulas[0][0] + 1}, column {formulas[0][1] + 1}"

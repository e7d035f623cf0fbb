"""Refuse a workbook that is small as a file but would fill the memory once opened."""

from __future__ import annotations

import io
import re
import zlib
from functools import reduce

from fca_q.errors import LimitError

MAX_BYTES = 100 * 2**20
MAX_UNPACKED_BYTES = 2**30
MAX_SHEET_CELLS = 25_000_000
_ALWAYS_UNPACKED, _MAX_RATIO = 64 * 2**20, 400
_ADDRESS = re.compile(rb'<c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"')
_ROWS_REPEATED = re.compile(rb'[^>]*rows-repeated="(\d{1,18})"')
_COLUMNS_REPEATED = re.compile(rb'columns-repeated="(\d{1,18})"')


def check_extent(rows: int, columns: int, source: str) -> None:
    """Refuse a sheet whose last entry is too far from its first cell."""
    if rows * columns > MAX_SHEET_CELLS:
        raise LimitError(
            f"The entries of {source} reach row {rows:,} and column {columns:,}, past the limit "
            f"of {MAX_SHEET_CELLS:,} cells in a sheet. Delete any stray cell far from the table, "
            "or save it as CSV."
        )


def check_workbook(data: bytes, source: str) -> None:
    """Check the sizes first, since the reader holds every cell up to the last, even if empty."""
    import zipfile

    if len(data) > MAX_BYTES:
        raise LimitError(f"{source} is past {MAX_BYTES:,} bytes. Save it as CSV.")
    most = min(MAX_UNPACKED_BYTES, max(_ALWAYS_UNPACKED, _MAX_RATIO * len(data)))
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as book:
            if (size := sum(part.file_size for part in book.infolist())) > most:
                raise LimitError(
                    f"{source} unpacks to {size:,} bytes, past the limit of {most:,} for a "
                    "workbook of its size. Save it as CSV."
                )
            for name in book.namelist():
                if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                    check_extent(*_excel_extent(book.read(name)), source)
                elif name == "content.xml":
                    for sheet in book.read(name).split(b"<table:table "):
                        check_extent(*_open_document_extent(sheet), source)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        return  # an .xls file is no archive, and the reader reports one that is damaged


def _excel_extent(sheet: bytes) -> tuple[int, int]:
    """The last row and column that hold a value; cells that are only formatted do not count."""
    height = width = 0
    for row in sheet.split(b"</row>"):
        value = max(row.rfind(b"</v>"), row.rfind(b"</is>"), 0)
        if cell := _ADDRESS.match(row, max(row.rfind(b"<c ", 0, value), 0), value):
            column = reduce(lambda place, letter: 26 * place + letter - 64, cell[1], 0)
            height, width = max(height, int(cell[2])), max(width, column)
    return height, width


def _open_document_extent(sheet: bytes) -> tuple[int, int]:
    """The same, where rows and cells have no addresses but may be repeated."""
    height = width = passed = 0
    for row in re.split(rb"<table:table-row\b", sheet)[1:]:
        passed += int(repeated[1]) if (repeated := _ROWS_REPEATED.match(row)) else 1
        if (value := row.rfind(b"office:value-type=")) >= 0:
            cells = row[: row.find(b">", value)]
            copies = sum(int(times) - 1 for times in _COLUMNS_REPEATED.findall(cells))
            height, width = passed, max(width, cells.count(b"<table:table-cell") + copies)
    return height, width

"""Find the header and the body of a grid, between a title above and remarks below."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress, count

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.formats.cell_values import OTHER, canonical, mark_of, number, score_of, tick_of
from fca_q.tables.formats.delimited import Grid, grid_of_rows
from fca_q.tables.guessing.headings import CORNERS, NAME, SCORE, TOTAL, WORDING, heading
from fca_q.tables.guessing.sheets import Role, read_grid
from fca_q.tables.names import counts_up, numbered
from fca_q.tables.options import DEFAULT, FilePath, Reading

_SAMPLE = 30
_NARROW = 15  # columns; with more, the answers have their own
_DIGITS = re.compile(r"(?![01]\.0*$)[019.]{2,}")  # a row with no delimiters, and not 1.0
_PACKED = re.compile(r"[019.*]{3,}|\[?-?[01](\.0)?([ ,;|]+-?[01](\.0)?)+\]?")


def _is_data(row: Sequence[str], reading: Reading, role: Role, top: int) -> bool:
    """Whether a row holds entries, and not names. Its first cell may be a name either way.

    `top` is the highest score that the rows below it suggest.
    """
    cells = [cell for cell in row[1:] if cell] or [cell for cell in row[:1] if cell]
    if top > 1 and row[0] and not counts_up(row) and max(map(score_of, row)) <= top:
        return True
    if len(set(cells)) == len(cells):
        if heading(row[0]) in CORNERS or (not row[0] and len(cells) > 1 and counts_up(cells)):
            return False
        if "2" in row and (counts_up(row) or set(row) == set(numbered("", len(row)))):
            return False
        if len(cells) > 1 and cells[-1] != "1" and counts_up(cells):
            return False
        letters = all(cell.isalpha() and mark_of(cell) == OTHER for cell in cells)
        if letters and (len(cells) > 1 or (row[0] != cells[0] and tick_of(row[0]) != OTHER)):
            return False
    elif all(len(cell) == 1 for cell in cells) and (reading.key or "".join(cells).isdigit()):
        return True
    missing = set(map(canonical, reading.missing))
    mark = mark_of if role == "responses" else tick_of
    entries = sum(mark(c) != OTHER or score_of(c) <= top or canonical(c) in missing for c in cells)
    return 2 * entries + (mark(row[0]) < OTHER) > len(cells)  # the first cell breaks a tie


def _top_score(rows: list[list[str]]) -> int:
    """The top of the unbroken run of scores from 1 that some rows hold, after their first cells."""
    scores = set(map(score_of, {cell for row in rows for cell in row[1:]}))
    return next(top for top in count(1) if top + 1 not in scores)


def _header_row(
    rows: list[list[str]], data: Callable[[int], bool], corners: frozenset[str]
) -> int | None:
    """The first row of names that spans the table; one with a telling corner comes before it."""
    filled = [len(row) - row.count("") for row in rows]
    full = max(filled)

    def ends(at: int) -> bool:
        return at == len(rows) or (3 * filled[at] > 2 * full and data(at))

    left = min(next(at for at, cell in enumerate(row) if cell) for row in rows[-2:])
    spanning = []
    for at, row in enumerate(rows):
        if ends(at):
            break
        if data(at) or (row[0].startswith("#") and len(row[0]) > 1 and not ends(at + 1)):
            continue
        spans = 3 * (filled[at] + (not row[left])) > 2 * full
        if spans:
            spanning.append(at)
        words = [heading(cell) in corners for cell in row if cell]
        if len(words) > 1 and words[0] and (spans or words[1]):
            return at
    return next(iter(spanning), None)


def _is_remark(row: Sequence[str]) -> bool:
    """Whether a row is a line of prose, which commas may have split."""
    cells = [cell for cell in row if cell]
    if cells[0].startswith("#") and not re.fullmatch(r"#\S*", cells[0]):
        return True
    return len(cells) == 1 and number(cells[0]) is None and tick_of(cells[0]) == OTHER


def _refuse_sequences(rows: list[list[str]], source: str) -> None:
    """Raise where a person's answers fill a block of lines, or are packed into one cell."""
    remedy = "Give a column to each item, or a row to each answer: person, item, score."
    filled = [len(row) - row.count("") for row in rows]
    for lines in range(3, min(len(rows) // 2, 7) + 1):
        blocks = zip(filled[::lines], filled[1::lines], filled[2::lines], strict=False)
        if max(filled) > 2 and all(count <= 2 and items == given for count, items, given in blocks):
            raise InputError(
                f"{source} holds sequences with {lines} lines to a person, as in the three-line "
                f"layout of knowledge tracing. {remedy}"
            )
    if len(rows[0]) > _NARROW:
        return
    columns = [set(cells) - {"", "0", "1"} for cells in zip(*rows[1:], strict=True)]
    scores = [
        cells for name, cells in zip(rows[0], columns, strict=False) if heading(name) in SCORE
    ]
    for cells in scores or (columns if sum(not cells for cells in columns) < 2 else ()):
        if len(cells) > 2 and all(map(_PACKED.fullmatch, cells)):
            raise InputError(
                f"The cells of {source} hold whole sequences of answers, such as "
                f"{min(cells)[:30]!r}. Separate the digits. {remedy}"
            )


def split_header(grid: Grid, reading: Reading, role: Role) -> tuple[Grid, bool, tuple[str, ...]]:
    """The table alone, whether its first row is a header, and notes on what was left out."""
    if role in ("q", "responses") and grid.codes.shape[1] == 1:
        lines = [line for (line,) in grid.rows()]
        if len({*map(len, lines)}) == 1 and all(map(_DIGITS.fullmatch, lines)):
            grid = replace(grid_of_rows(lines, grid.source), row_numbers=grid.row_numbers)
    rows = grid.rows(0, _SAMPLE)
    if role == "responses":
        _refuse_sequences(rows, grid.source)
    top = _top_score(rows[1 + len(rows) // 4 :]) if role == "responses" else 1
    data = cache(lambda at: _is_data(rows[at], reading, role, top))
    header = start = _header_row(rows, data, NAME | WORDING if role == "wording" else CORNERS)
    if role == "people" and start is None:  # its columns are asked for by name
        header = start = 0
    if start is None:
        start = next((at for at, row in enumerate(rows) if not _is_remark(row)), 0)
        header = None if data(start) else start
    # The first row of a log with no header ends in a score, and its person and item come again.
    entry = role == "responses" and len(rows[0]) in (3, 4) and mark_of(rows[0][2]) in (0, 1)
    if entry and (grid.codes[1:, :2] == grid.codes[0, :2]).any(axis=0).all():
        header, start = None, 0

    stop = height = len(grid.codes)
    for at in range(height - 1, max(start + 1, height - _SAMPLE), -1):
        row = grid.rows(at, at + 1)[0]
        if heading(row[0]) in TOTAL and max(number(cell) or 0 for cell in row) > 1:
            stop = at
            continue
        if not _is_remark(row):
            break
        set_apart = grid.row_numbers[at] > grid.row_numbers[at - 1] + 1
        if row[0].startswith(("# ", "```")) or (
            set_apart and re.search(r":|\s\S+\s", "".join(row))
        ):
            stop = at

    edges = [("above", 0)] * (start > 0) + [("below", stop)] * (stop < height)
    notes = tuple(
        f"Left out the text {side} the table in {grid.source}, from row {grid.row_numbers[at]}: "
        f"{next(filter(None, grid.rows(at, at + 1)[0]))[:60]!r}."
        for side, at in edges
    )
    grid = grid.part(start, stop) if notes else grid
    if header is not None and top > 1 and heading(rows[header][0]) not in CORNERS:
        names = rows[header]
        if max(map(score_of, names[1:]), default=top + 1) <= top:
            notes += (
                f"Took the first row of {grid.source} ({quoted(names)}) for item names. If it "
                "holds someone's scores, add a header.",
            )
    return grid, header is not None, notes


def read_cells(
    source: FilePath, reading: Reading | None = None, role: Role = "hierarchy"
) -> list[list[str]]:
    """The stripped cells of a CSV file or workbook, in rows of one length; `role` finds its sheet.

    Empty rows and columns are left out, and so are comments and a title that is set apart.
    """
    grid = read_grid(source, reading or DEFAULT, role)
    rows, numbers = grid.rows(), grid.row_numbers
    titled = False
    if len(rows) > 1 and numbers[1] > numbers[0] + 1 and sum(map(bool, rows[1])) > 1:
        titled = _is_remark(rows[0]) and bool(re.fullmatch(r"[^>→]* [^>→]*", "".join(rows[0])))
    kept = [row for row in rows[titled:] if not row[0].startswith(("# ", "```"))] or rows
    used = [any(column) for column in zip(*kept, strict=True)]
    return [list(compress(row, used)) for row in kept]

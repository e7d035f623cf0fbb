"""A form to fill in, as an Excel workbook. Every cell is text, so none can be a formula."""

from __future__ import annotations

import io
from collections.abc import Iterable, Mapping, Sequence
from textwrap import wrap
from typing import Any, NamedTuple

from rich.cells import cell_len

_TEXT = {"text_wrap": True, "valign": "top"}
_CELL = {**_TEXT, "border": 1, "border_color": "#C8CDD2"}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16},
    "label": {**_TEXT, "bold": True},
    "text": _TEXT,
    "faint": {"font_color": "#6B7280"},
    "heading": {**_CELL, "bold": True, "bg_color": "#24415F", "font_color": "white"},
    "shown": _CELL,
    "asked": {**_CELL, "bg_color": "#FFF8D6", "num_format": "@"},  # what is typed stays text too
}
_LINE, _TALLEST = 15, 409  # points: a line of text, and the most that Excel allows a row
_COVER = 18, 95  # its columns' widths
_SPARE_LINES = 20  # under a list, for the names that its reader adds


class Column(NamedTuple):
    """A column is shown, or `asked`: then its `choices` are words, or the name of a list's sheet.

    One with no width is hidden.
    """

    heading: str
    width: float
    asked: bool = False
    choices: Sequence[str] | str = ()


class Sheet(NamedTuple):
    """Each line has its cells by heading. The first `frozen` columns stay in view."""

    name: str
    columns: Sequence[Column]
    lines: Sequence[Mapping[str, str]]
    frozen: int = 1


class Cover(NamedTuple):
    """The first sheet: the label of a cell to fill in, then instructions and facts by label."""

    title: str
    asks: str
    instructions: Mapping[str, str]
    facts: Mapping[str, str]


def workbook_bytes(cover: Cover, sheets: Sequence[Sheet]) -> bytes:
    """The .xlsx file."""
    from xlsxwriter import Workbook

    data = io.BytesIO()
    fed = {column.choices for sheet in sheets for column in sheet.columns}
    lists = {sheet.name: len(sheet.lines) + _SPARE_LINES for sheet in sheets if sheet.name in fed}
    with Workbook(data, {"in_memory": True}) as book:
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        _write_cover(_page(book, "Start"), cover, styles)
        for sheet in sheets:
            _write_sheet(_page(book, sheet.name), sheet, styles, lists)
    return data.getvalue()


def _page(book: Any, name: str) -> Any:
    page = book.add_worksheet(name)
    page.hide_gridlines(2)
    page.set_landscape()
    page.fit_to_pages(1, 0)
    page.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    return page


def _put(page: Any, row: int, column: int, text: str, style: Any) -> None:
    if text:  # XlsxWriter would take text between <r> and </r> for its own markup
        page.write_string(row, column, " " * text.startswith("<r>") + text, style)
    else:
        page.write_blank(row, column, None, style)


def _height(cells: Iterable[tuple[str, float]]) -> float:
    """Of a row of texts in columns of these widths: not every program fits rows on opening."""

    def lines(text: str, width: float) -> int:
        # A tenth is kept spare for wider fonts. A CJK character takes two places.
        letters = max(int(0.9 * width * len(text) / max(cell_len(text), 1)), 1)
        return sum(len(wrap(part, letters)) or 1 for part in text.split("\n"))

    return min(_LINE * max(lines(text, width) for text, width in cells) + 4, _TALLEST)


def _write_cover(page: Any, cover: Cover, styles: Mapping[str, Any]) -> None:
    for at, width in enumerate(_COVER):
        page.set_column(at, at, width)
    page.set_row(0, 2 * _LINE)
    _put(page, 0, 0, cover.title, styles["title"])
    blocks = [
        ({cover.asks: ""}, "label", "asked"),
        *(({label: text}, "label", "text") for label, text in cover.instructions.items()),
        (cover.facts, "faint", "faint"),
    ]
    row = 2
    for block, left, right in blocks:
        for label, text in block.items():
            _put(page, row, 0, label, styles[left])
            _put(page, row, 1, text, styles[right])
            page.set_row(row, _height(zip((label, text), _COVER, strict=True)))
            row += 1
        row += 1
    page.set_selection(2, 1, 2, 1)


def _write_sheet(
    page: Any, sheet: Sheet, styles: Mapping[str, Any], lists: Mapping[str, int]
) -> None:
    last = lists.get(sheet.name, len(sheet.lines))
    for at, column in enumerate(sheet.columns):
        page.set_column(at, at, column.width or None, None, {"hidden": not column.width})
        _put(page, 0, at, column.heading, styles["heading"])
        style = "asked" if column.asked else "shown" if column.width else "faint"
        for row, line in enumerate(sheet.lines, 1):
            _put(page, row, at, line.get(column.heading, ""), styles[style])
        if column.choices:
            page.data_validation(1, at, last, at, _drop_down(column.choices, lists))
    shown = [column for column in sheet.columns if column.width]
    for row, line in enumerate([{c.heading: c.heading for c in shown}, *sheet.lines]):
        page.set_row(row, _height((line.get(c.heading, ""), c.width) for c in shown))
    for row in range(len(sheet.lines) + 1, last + 1):
        _put(page, row, 0, "", styles["asked"])
    page.freeze_panes(1, sheet.frozen)
    page.autofilter(0, 0, last, len(sheet.columns) - 1)
    page.repeat_rows(0)


def _drop_down(choices: Sequence[str] | str, lists: Mapping[str, int]) -> dict[str, Any]:
    if not isinstance(choices, str):
        return {"validate": "list", "source": list(choices)}
    return {
        "validate": "list",
        "source": f"='{choices}'!$A$2:$A${lists[choices] + 1}",
        "ignore_blank": False,  # or Excel would allow anything, as the list ends in blanks
        "error_type": "warning",
        "error_message": f"That is not in the list. If it is new, add it to the sheet {choices}.",
    }

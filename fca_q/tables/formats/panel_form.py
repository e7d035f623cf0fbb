"""The words of a panel's workbook, on which its writer and its reader agree, and its lines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from fca_q.errors import InputError
from fca_q.tables.formats.delimited import Grid
from fca_q.tables.names import folded, places_of
from fca_q.writing import SHEET

KIND, KIND_VERSION = "fca-q panel", 1

# Sheets.
ITEMS, PREREQUISITES, PROPOSALS, LIST = "Items", "Prerequisites", "New attributes", "Attributes"

# Labels on the first sheet, and the two forms.
EXPERT, FORMAT, VERSION, FORM = "Your name", "Format", "Version", "Form"
BLIND, OPEN = "blind", "with suggestions"

# Headings. Those of the cells that an expert fills in begin with "Your".
ITEM, NOW, SUGGESTED = "Item", "Tagged now", "Suggested"
DECISION, CHOICE, COMMENT = "Your decision", "Your attribute", "Your comment"
PREMISE, CONCLUSION, ANSWER = "With", "Without", "Your answer"
PROPOSAL, MEMBERS, SPLITS, NAME = "Proposal", "Item names", "Split from", "Your name for it"
LISTED = "Attribute"

CONFIRM, KEEP, CHANGE = "confirm", "keep", "change"
YES, NO = "yes", "no"

# The headings by which each sheet is known, whatever it is called.
_MARKS = {
    ITEMS: (DECISION, f"{CHOICE} 1", COMMENT),
    PREREQUISITES: (PREMISE, CONCLUSION),
    PROPOSALS: (NAME, MEMBERS),
    LIST: (LISTED,),
}
_HEADINGS = {folded(text) for text in (ITEM, ANSWER, PROPOSAL, *chain(*_MARKS.values()))}


def cell_of(names: Iterable[str]) -> str:
    """Names in one cell, a line each, since any other separator may be part of a name."""
    return "\n".join(" ".join(name.split()) for name in names)


class Line(NamedTuple):
    """The filled `cells` of one row, each under its folded heading."""

    where: str
    cells: Sequence[tuple[str, str]]

    def text(self, heading: str) -> str:
        return next((text for own, text in self.cells if own == folded(heading)), "")

    def names(self, heading: str) -> list[str]:
        """What `cell_of` put under a heading."""
        return [name.strip() for name in self.text(heading).splitlines() if name.strip()]

    def numbered(self, heading: str) -> list[str]:
        """The cells under a heading that a number follows."""
        return [text for own, text in self.cells if own.rstrip("0123456789") == folded(heading)]

    def choice(self, heading: str, choices: Sequence[str]) -> str | None:
        """Which of a drop-down's `choices` the cell holds, in any case."""
        if not (text := self.text(heading)):
            return None
        if (at := places_of([text], choices)[0]) is None:
            raise self.error(
                f"{heading!r} is {text!r}. Choose {' or '.join(choices)}, or leave it blank."
            )
        return choices[at]

    def key(self, heading: str) -> list[str]:
        """The names that say what an answered line is about."""
        if not (names := self.names(heading)):
            raise self.error(
                f"there is an answer, but nothing under {heading!r}. Restore that cell from the "
                "workbook as it was sent, or clear the row."
            )
        return names

    def error(self, fault: str) -> InputError:
        return InputError(f"{self.where}: {fault}")


def lines_of(grids: Iterable[Grid], sheet: str) -> Iterator[Line]:
    """The lines of one kind of sheet. Its header is the row with the most headings."""
    for grid in grids:
        rows = grid.rows()
        top = max(rows, key=lambda row: len(_HEADINGS.intersection(map(folded, row))), default=[])
        header = [folded(text) for text in top]
        if any(folded(mark) in header for mark in _MARKS[sheet]):
            headed = grid.row_numbers[rows.index(top)]
            for number, row in zip(grid.row_numbers, rows, strict=True):
                cells = [(own, text) for own, text in zip(header, row, strict=True) if text]
                is_title = number < headed and len(cells) < 2
                if row != top and not is_title:
                    yield Line(f"{grid.source}, row {number}", cells)
        elif rows and grid.source.endswith(f"{SHEET}{sheet!r}"):
            raise InputError(
                f"{grid.source} has lost its row of headings. Restore it from the workbook as it "
                "was sent."
            )


def holds_items(grid: Grid) -> bool:
    """Whether it begins as the sheet of items does."""
    return any({COMMENT, f"{CHOICE} 1"} <= set(row) for row in grid.rows(0, 10))


def labelled(grids: Iterable[Grid]) -> Mapping[str, str]:
    """What stands beside each label of the sheet that names the format; nothing if none does."""
    for grid in grids:
        filled = ([text for text in row if text] for row in grid.rows(0, 100))
        beside = {label: " ".join(rest[:1]) for label, *rest in filled}
        if beside.get(FORMAT) == KIND:
            return beside
    return {}

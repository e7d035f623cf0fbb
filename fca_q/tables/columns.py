"""One form for every source: a block of 0/1 marks, and any column as text on demand."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
from _fca_q import cells as kernel
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.tables.formats.cell_values import OTHER, text_of
from fca_q.tables.names import numbered, require
from fca_q.tables.options import option
from fca_q.tables.values import MISSING, check_shape

if TYPE_CHECKING:
    import pandas as pd

_BLOCK = 2**18  # cells converted at a time, so that temporary arrays stay in the cache


class Column(NamedTuple):
    """A column as its distinct texts, in order of appearance, and each row's place among them."""

    codes: NDArray[np.int32]
    texts: list[str]

    def cells(self) -> list[str]:
        """The text of each row."""
        if len(self.texts) == len(self.codes):
            return self.texts
        return [self.texts[code] for code in self.codes.tolist()]

    def merged(self, key: Callable[[str], str] = str) -> Column:
        """The column with texts of one `key` as one, spelt as it first appears."""
        if len(set(map(key, self.texts))) == len(self.texts):
            return self
        first: dict[str, int] = {}
        same = [first.setdefault(key(text), at) for at, text in enumerate(self.texts)]
        kept, codes = np.unique(same, return_inverse=True)
        return Column(codes.astype(np.int32)[self.codes], [self.texts[at] for at in kept.tolist()])

    def marks(self, meaning: Callable[[str], int]) -> NDArray[np.int8]:
        """The meaning of each row."""
        return np.array([meaning(text) for text in self.texts], np.int8)[self.codes]


class Labels(Sequence[str]):
    """A DataFrame's index, turned into text only when someone looks."""

    def __init__(self, index: pd.Index) -> None:
        self._index = index

    def __len__(self) -> int:
        return len(self._index)

    def __iter__(self) -> Iterator[str]:
        return map(text_of, self._index)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> Labels: ...
    def __getitem__(self, at: int | slice) -> str | Labels:
        return Labels(self._index[at]) if isinstance(at, slice) else text_of(self._index[at])


@dataclass(eq=False)
class Table:
    """`marks` is (rows, columns), with `OTHER` wherever a cell needs a closer look at `column`.

    `names` are blank unless `headed`. `labels` and `corner` are a DataFrame's own index and its
    name. `row_numbers` and `column_numbers` say where a file's rows and columns stood. `locate`
    names the cells of a table that was made from another. `scores`, where it is quicker than
    `column`, gives all cells at once, with `UNREAD` wherever one needs a closer look.
    """

    source: str
    names: Sequence[str]
    headed: bool
    marks: NDArray[np.int8]
    column: Callable[[int], Column]
    labels: Sequence[str] | None = None
    corner: str = ""
    row_numbers: NDArray[np.int32] | None = None
    column_numbers: NDArray[np.intp] | None = None
    notes: list[str] = field(default_factory=list)
    locate: Callable[[int, int], str] | None = None
    scores: Callable[[], NDArray[np.int8]] | None = None
    blank_rows: Sequence[int] = ()  # the numbers of the rows of empty cells among the others

    def unclear(self) -> list[int]:
        """The columns that hold more than 0, 1 and blanks."""
        if self.marks.max(initial=0) < OTHER:
            return []
        return np.flatnonzero(self.marks.max(axis=0) == OTHER).tolist()

    def places(self, wanted: Sequence[str], field: str) -> list[int]:
        """The columns that an option names: by number, if they have no names."""
        return require(wanted, self.called(), self.source, option(field))

    def called(self) -> Sequence[str]:
        """What an option calls each column."""
        return self.names if self.headed else numbered("", len(self.names))

    def title(self, column: int) -> str:
        """A column, for a message."""
        number = column + 1 if self.column_numbers is None else self.column_numbers[column]
        return f"column {self.names[column]!r}" if self.names[column] else f"column {number}"

    def where(self, row: int, column: int) -> str:
        """A cell, for a message."""
        if self.locate:
            return self.locate(row, column)
        return f"{self.row(row)}, {self.title(column)}"

    def row(self, row: int) -> str:
        """A row, for a message."""
        number = row + 1 if self.row_numbers is None else self.row_numbers[row]
        label = "" if self.labels is None else f" ({self.labels[row]!r})"
        return f"{self.source}, row {number}{label}"

    def cell(self, row: int, column: int) -> str:
        """The text of a cell."""
        codes, texts = self.column(column)
        return texts[codes[row]]

    def take(self, rows: NDArray[np.int32]) -> Table:
        """Those rows, which keep their numbers in messages."""

        def column(at: int) -> Column:
            codes, texts = self.column(at)
            codes, used = kernel.renumber(codes[rows], len(texts))
            return Column(codes, [texts[code] for code in used])

        return replace(
            self,
            marks=self.marks[rows],
            column=column,
            labels=None if self.labels is None else [self.labels[row] for row in rows.tolist()],
            row_numbers=rows + 1 if self.row_numbers is None else self.row_numbers[rows],
            notes=list(self.notes),
            scores=None,
        )

    def filled(self, column: int, what: str) -> Column:
        """A column of names, none of which may be blank."""
        found = self.column(column)
        if "" in found.texts:
            row = int((found.codes == found.texts.index("")).argmax())
            raise InputError(
                f"{self.where(row, column)}: no {what}. Fill it in, or remove the row."
            )
        return found


class Origin(NamedTuple):
    """The table behind some responses: each row's `person`, or -1, and the columns left `spare`."""

    table: Table
    person: NDArray[np.integer]
    spare: Sequence[int]


def marks_of(values: np.ndarray) -> NDArray[np.int8]:
    """Numbers as 0, 1, `MISSING` for NaN, and `OTHER`."""
    marks = (values != 0).view(np.int8)
    marks += marks & (values != 1)
    if values.dtype.kind == "f":
        marks += np.isnan(values).view(np.int8) * np.int8(MISSING - OTHER)
    return marks


def _blocks(rows: int, columns: int) -> list[slice]:
    step = max(_BLOCK // max(columns, 1), 1)
    return [slice(start, start + step) for start in range(0, rows, step)]


def column_of(values: Any) -> Column:
    """An array or a Series as a column of text."""
    import pandas as pd

    try:
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
    except TypeError:  # cells that hold lists
        codes, distinct = pd.factorize(np.array([text_of(value) for value in values], object))
    texts = [text_of(value) for value in distinct.tolist()]
    for blank in np.flatnonzero(pd.isna(distinct)):
        texts[blank] = ""
    return Column(codes.astype(np.int32), texts).merged()


def table_of_array(values: np.ndarray, source: str) -> Table:
    """A table with no names from a numeric array, whose masked cells are missing."""
    check_shape(values.shape[0], values.shape[1], source)
    marks, plain = np.empty(values.shape, np.int8), np.asarray(values)
    for rows in _blocks(len(marks), values.shape[1]):
        marks[rows] = marks_of(plain[rows])
    mask = getattr(values, "mask", None)
    if mask is not None:
        marks[np.broadcast_to(mask, marks.shape)] = MISSING

    def column(at: int) -> Column:
        cells = plain[:, at]
        return column_of(cells if mask is None else np.where(marks[:, at] < 0, np.nan, cells))

    return Table(source, [""] * values.shape[1], False, marks, column)


def table_of_frame(frame: pd.DataFrame, source: str) -> Table:
    """A table from a DataFrame, with its own names and index."""

    def is_default(index: pd.Index) -> bool:
        return (
            index.dtype.kind == "i" and not index.name and index.equals(pd.RangeIndex(len(index)))
        )

    def column(at: int) -> Column:
        return column_of(frame.iloc[:, at])

    import pandas as pd

    check_shape(len(frame), len(frame.columns), source)
    if frame.columns.nlevels > 1:
        raise InputError(f"The columns of {source} have several levels. Keep one, with droplevel.")
    if frame.index.nlevels > 1:
        frame = frame.reset_index(allow_duplicates=True)
    marks = np.full(frame.shape, OTHER, np.int8)
    groups: dict[Any, list[int]] = {}
    for at, dtype in enumerate(frame.dtypes.tolist()):
        groups.setdefault(dtype, []).append(at)
    for dtype, places in groups.items():
        if dtype.kind not in "biuf":
            continue
        run = places[-1] - places[0] + 1 == len(places)
        columns = slice(places[0], places[-1] + 1) if run else places
        # pandas pays for each column of each block, so its blocks are the larger.
        blocks = _blocks(len(frame), len(places) // 4)
        for rows in blocks:
            block = frame if len(groups) == len(blocks) == 1 else frame.iloc[rows].iloc[:, columns]
            native = isinstance(dtype, np.dtype)
            values = block.to_numpy() if native else block.to_numpy(float, na_value=np.nan)
            marks[rows, columns] = marks_of(values)
    headed = not is_default(frame.columns)
    names = [text_of(name) if headed else "" for name in frame.columns.tolist()]
    labels = None if is_default(frame.index) else Labels(frame.index)
    return Table(source, names, headed, marks, column, labels, text_of(frame.index.name))

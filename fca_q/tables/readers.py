"""Readers for clean tables."""

import csv
import os

import numpy as np

from fca_q.errors import InputError
from fca_q.tables.files import read_text
from fca_q.tables.named import MISSING, Bank, Context, QMatrix, Responses


def read_cells(source, reading=None):
    rows = csv.reader(read_text(source, reading).splitlines())
    return [[cell.strip() for cell in row] for row in rows if any(row)]


def _table(source, row, column):
    rows = columns = None
    if isinstance(source, str | os.PathLike):
        import pandas as pd

        cells = read_cells(source)
        if not cells:
            raise InputError(f"{source} is empty.")
        source = pd.DataFrame(cells[1:], columns=cells[0]).replace({"": "nan", "NA": "nan"})
    if hasattr(source, "columns"):
        if source.columns[0] in ("", "id", "item", "item_id", "person"):
            source = source.set_index(source.columns[0])
        if type(source.index).__name__ != "RangeIndex":
            rows = tuple(map(str, source.index))
        if type(source.columns).__name__ != "RangeIndex":
            columns = tuple(map(str, source.columns))
    values = np.asarray(source, float)
    if not (np.isnan(values) | (values == 0) | (values == 1)).all():
        raise InputError("A cell is not 0 or 1.")
    return (
        rows or tuple(f"{row}{i + 1}" for i in range(len(values))),
        columns or tuple(f"{column}{i + 1}" for i in range(values.shape[1])),
        np.ascontiguousarray(np.nan_to_num(values, nan=MISSING), np.int8),
    )


def read_q(source, reading=None) -> QMatrix:
    if isinstance(source, QMatrix):
        return source
    rows, columns, values = _table(source, "Item", "A")
    return QMatrix(rows, columns, (values == 1).view(np.uint8))


def read_responses(source, reading=None) -> Responses:
    return source if isinstance(source, Responses) else Responses(*_table(source, "", "Item")[1:])


def read_bank(q, responses, reading=None) -> Bank:
    q, given = read_q(q), read_responses(responses)
    if absent := [item for item in q.items if item not in given.items]:
        raise InputError(f"No responses to {absent}.")
    items = (*q.items, *(item for item in given.items if item not in q.items))
    return Bank(q, Responses(items, given.scores.take([given.items.index(i) for i in items], 1)))


def read_context(source, reading=None) -> Context:
    if isinstance(source, Context):
        return source
    if isinstance(source, str | os.PathLike) and str(source).endswith(".cxt"):
        lines = [line.strip() for line in read_text(source).splitlines()[2:] if line.strip()]
        n, m, rest = int(lines[0]), int(lines[1]), lines[2:]
        marks = np.frombuffer("".join(rest[n + m :]).upper().encode(), np.uint8).reshape(n, m)
        return Context(tuple(rest[:n]), tuple(rest[n : n + m]), (marks == 88).view(np.uint8))
    q = read_q(source)
    return Context(q.items, q.attributes, q.entries)

"""Tables in JSON and JSON lines: records, matrices, mappings, and what pandas writes."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from fca_q.errors import InputError, LimitError
from fca_q.tables.formats.books import Book, book_of, leaves
from fca_q.tables.formats.delimited import Grid, are_places, grid_of_rows
from fca_q.tables.values import check_shape

MAX_BYTES = 2**28  # parsed JSON takes about ten times its size
_VALUES = {
    "q": "skills",
    "wording": "text",
    "key": "key",
    "testlets": "testlet",
    "families": "family",
}
_COLUMN_NAMES = {"columns", "colnames", "header", "attributes", "skills"}


def open_json(data: bytes, source: str, role: str) -> Book:
    """The tables in UTF-8 JSON. `role` says what the values of a plain mapping are."""
    if len(data) > MAX_BYTES:
        raise LimitError(f"{source} is past {MAX_BYTES:,} bytes of JSON. Save it as CSV.")
    try:
        value = _parsed(data)
        if isinstance(value, dict) and str(value.get("format")).startswith("fca-q"):
            raise InputError(f"{source} is a saved {value['format']!r} (JSON), and not a table.")
        if isinstance(value, dict) and "schema" in value and "data" in value:
            value = [_less(row, "index") for row in value["data"]]
        tables = {} if _is_named_matrix(value) else leaves(value, _is_table)
    except InputError:
        raise
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON ({error}). Correct it, or use CSV.") from None
    if not isinstance(value, list | dict):
        raise InputError(f"{source} is JSON that holds no table. Give a list of records or rows.")
    return book_of(tables or {"": value}, partial(_grid, role=role), source)


def _parsed(data: bytes) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
    lines = b",".join(line for line in data.splitlines() if line.strip())
    return json.loads(b"[" + lines + b"]", object_pairs_hook=_object)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} is there twice")
            seen.add(key)
    return found


def _less(record: dict[str, Any], key: str) -> dict[str, Any]:
    """A record without the row number that pandas adds."""
    return {k: v for k, v in record.items() if k != key or not isinstance(v, int)}


def _all(values: Any, kind: Any) -> bool:
    """Whether this is a list, and holds only values of this kind."""
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


def _is_table(value: Any) -> bool:
    return _all(value, list) or _all(value, dict) or _is_named_matrix(value)


def _is_named_matrix(value: Any) -> bool:
    """Whether this is one matrix beside lists of names."""
    parts = list(value.values()) if isinstance(value, dict) else []
    return sum(_all(p, list) for p in parts) == 1 and any(_all(p, str | int) for p in parts)


def _grid(value: Any, source: str, role: str) -> Grid:
    notes: tuple[str, ...] = ()
    if _is_named_matrix(value):
        rows = _named_matrix(value, source)
    elif isinstance(value, dict):
        rows, axis = _mapping(value, source, role)
        notes = (f"Read each key of {source} as a {axis}.",)
    elif _all(value, dict):
        rows = _records([flat for record in value for flat in _flat(record, source)], source)
    else:
        rows = [row if isinstance(row, list) else [row] for row in value]
    for at, row in enumerate(rows):
        if len(row) != len(rows[0]) or any(isinstance(cell, dict) for cell in row):
            raise InputError(
                f"{source}, row {at + 1}: this JSON is no table. Give records, or rows of one "
                "length with null for a blank."
            )
    keyed = isinstance(value, dict) or _all(value, dict)
    if keyed and rows and rows[0] and are_places(rows[0][rows[0][0] == "" :]):
        rows = rows[1:] if _all(rows[0], str) or "columns" in value else rows
    return replace(grid_of_rows(rows, source), notes=notes)


def _flat(record: dict[str, Any], source: str) -> Iterator[dict[str, Any]]:
    """A record with those inside it spread out: a person with a list of answers is a log."""
    inner = [key for key, part in record.items() if isinstance(part, dict) or _all(part, dict)]
    if not inner:
        yield record
        return
    rest = dict(record)
    parts = rest.pop(inner[0])
    for part in parts if isinstance(parts, list) else [parts]:
        named = {f"{inner[0]} {k}" if k in rest else k: v for k, v in part.items()}
        if isinstance(parts, list) and any(_all(other, dict) for other in rest.values()):
            raise InputError(f"{source} is JSON with several lists in a record. Keep one.")
        yield from _flat(rest | named, source)


def _records(records: list[dict[str, Any]], source: str) -> list[list[Any]]:
    """`_row` is where R's jsonlite puts the name of a row."""
    keys = sorted(dict.fromkeys(chain.from_iterable(records)), key=lambda key: key != "_row")
    check_shape(len(records), len(keys), source)
    header = ["" if key == "_row" else key for key in keys]
    return [header, *([record.get(key) for key in keys] for record in records)]


def _named_matrix(value: dict[str, Any], source: str) -> list[list[Any]]:
    rows = next(part for part in value.values() if _all(part, list))
    names = {key: part for key, part in value.items() if _all(part, str | int)}
    keys = sorted(names, key=lambda key: key.lower() not in _COLUMN_NAMES)
    across = [key for key in keys if len(names[key]) == len(rows[0])]
    if len(rows) == len(rows[0]):
        across = [key for key in across if key.lower() in _COLUMN_NAMES]
    down = [key for key in keys if key not in across[:1]]
    if len(down) > 1 or any(len(names[key]) != len(rows) for key in down):
        raise InputError(
            f"{source} is JSON whose names do not fit its matrix. Give them as 'index' for the "
            "rows and 'columns' for the columns."
        )
    header = [names[key] for key in across[:1]]
    if down and not are_places(names[down[0]]):
        rows = [[name, *row] for name, row in zip(names[down[0]], rows, strict=True)]
        header = [["", *row] for row in header]
    return header + rows


def _mapping(value: dict[str, Any], source: str, role: str) -> tuple[list[list[Any]], str]:
    """The rows of a mapping, and what its keys name: the longer side of a table runs down."""
    parts = list(value.values())
    ambiguous = InputError(
        f"{source} is a JSON mapping that could be read either way round. Give a list of records "
        "or of rows."
    )
    if _all(parts, dict):
        inner = list(dict.fromkeys(chain.from_iterable(parts)))
        if value.keys() & set(inner) and role == "hierarchy":
            raise ambiguous
        if are_places(inner):
            check_shape(len(inner), len(parts), source)
            return [list(value), *([part.get(at) for part in parts] for at in inner)], "column"
        rows = _records([{"_row": key, **part} for key, part in value.items()], source)
        if len(inner) <= len(parts):
            return rows, "row"
        return [list(row) for row in zip(*rows, strict=True)], "column"
    if _all(parts, list) and len(set(map(len, parts))) == 1:
        if len(parts[0]) > len(parts) or len({_all(part, str) for part in parts}) > 1:
            return [list(value), *map(list, zip(*parts, strict=True))], "column"
        if role == "responses" or all(cell in (0, 1, None) for part in parts for cell in part):
            return [[key, *part] for key, part in value.items()], "row"
    if role not in _VALUES:
        raise ambiguous
    return [["item", _VALUES[role]], *map(list, value.items())], "row"

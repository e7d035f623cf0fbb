"""A context in Burmeister's format, or as versioned JSON, the one format that holds any name."""

from __future__ import annotations

import os
import re
from typing import Any

import numpy as np

from fca_q.errors import InputError
from fca_q.results import opened
from fca_q.tables.formats.delimited import Grid, grid_of_rows
from fca_q.tables.formats.files import read_text
from fca_q.tables.options import FilePath
from fca_q.tables.values import Context, check_shape
from fca_q.tables.writing import json_bytes

KIND = "fca-q context"
_CXT_HEAD = re.compile(
    r"\s*B[ \t]*\n(?:.*\n)??\s*(\d{1,18})\s+(\d{1,18})[ \t]*\n(?!\d+[ \t]*\n\s*\n)", re.I
)
_CXT_MARKS = bytes(1 if byte in b"Xx1" else 0 if byte in b".0" else 2 for byte in range(256))


def context_json(context: Context) -> bytes:
    """The names, and for each object the places of its attributes, from 0."""
    rows = [np.flatnonzero(row) for row in context.entries]
    data = {"objects": context.objects, "attributes": context.attributes, "rows": rows}
    return json_bytes(data, KIND)


def read_context_json(path: FilePath) -> Context:
    """Read what `context_json` gives."""
    with opened(path, read_text(path), KIND) as data:
        return _restored(data, os.fspath(path))


def grid_of_context(text: str, source: str, kind: str) -> Grid:
    """A context of either format as the cells of a Q-matrix."""
    if kind == "Burmeister":
        context = parse_cxt(re.sub(r"\r\n?", "\n", text), source)
    else:
        with opened(source, text, KIND) as data:
            context = _restored(data, source)
    rows = zip(context.objects, context.entries.tolist(), strict=True)
    return grid_of_rows([["item", *context.attributes], *([n, *row] for n, row in rows)], source)


def _restored(data: dict[str, Any], source: str) -> Context:
    for key in ("objects", "attributes"):
        names = data.get(key)
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise ValueError(f'"{key}" must be a list of names, each in quotes')
    objects, attributes, rows = data["objects"], data["attributes"], data.get("rows")
    if not isinstance(rows, list) or len(rows) != len(objects):
        raise ValueError(f'"rows" must hold {len(objects)} lists, one for each object')
    width = len(attributes)
    check_shape(len(objects), width, source)
    entries = np.zeros((len(objects), width), np.uint8)
    for at, row in enumerate(rows):
        valid = isinstance(row, list) and all(type(k) is int and 0 <= k < width for k in row)
        if not valid or len(set(row)) < len(row):
            raise ValueError(
                f"the row of {objects[at]!r} is {str(row)[:60]}. It must list the places "
                f"of its attributes, each once, counting from 0 and below {width}"
            )
        entries[at, row] = 1
    return Context(tuple(objects), tuple(attributes), entries, source)


def parse_cxt(text: str, source: str) -> Context:
    """The letter B, a title or a blank line, two counts, the names, then a line per object."""
    head = _CXT_HEAD.match(text + "\n")
    if not head:
        raise InputError(
            f"{source} does not begin as a .cxt file does: the letter B, an optional title, "
            "then the numbers of objects and of attributes, each on its own line."
        )
    height, width = int(head[1]), int(head[2])
    check_shape(height, width, source)
    lines = list(filter(None, map(str.strip, text[head.end() :].split("\n"))))
    names, rows = lines[: height + width], lines[height + width :]
    if len(lines) != height + width + (height if width else 0):
        raise InputError(
            f"{source} announces {height} objects and {width} attributes, so a name for each and "
            f"a row for each object should follow, but {len(lines)} lines do. Correct the counts, "
            "or restore the lines."
        )
    data = "".join(rows).encode("ascii", "replace").translate(_CXT_MARKS)
    if set(map(len, rows)) - {width} or 2 in data:
        at = next(i for i, row in enumerate(rows) if len(row) != width or row.strip("Xx1.0"))
        raise InputError(
            f"{source}: the row of object {at + 1} ({names[at]!r}) is {rows[at][:60]!r}, with "
            f"{len(rows[at])} characters. It must be {width} of X and '.'."
        )
    entries = np.frombuffer(bytearray(data), np.uint8).reshape(height, width)
    return Context(tuple(names[:height]), tuple(names[height:]), entries, source)

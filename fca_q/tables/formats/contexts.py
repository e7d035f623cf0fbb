"""A context as versioned JSON, the one format that holds any name."""

from __future__ import annotations

import os

import numpy as np

from fca_q.errors import InputError
from fca_q.tables.limits import check_shape
from fca_q.tables.options import FilePath
from fca_q.tables.values import Context
from fca_q.tables.writing import json_bytes, read_json

KIND = "fca-q context"


def context_json(context: Context) -> bytes:
    """The names, and for each object the places of its attributes, from 0."""
    rows = [np.flatnonzero(row) for row in context.entries]
    data = {"objects": context.objects, "attributes": context.attributes, "rows": rows}
    return json_bytes(data, KIND)


def read_context_json(path: FilePath) -> Context:
    """Read what `context_json` gives."""
    data, source = read_json(path, KIND), os.fspath(path)
    for key in ("objects", "attributes"):
        names = data.get(key)
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise InputError(f'{source}: "{key}" must be a list of names, each in quotes.')
    objects, attributes, rows = data["objects"], data["attributes"], data.get("rows")
    if not isinstance(rows, list) or len(rows) != len(objects):
        raise InputError(f'{source}: "rows" must hold {len(objects)} lists, one for each object.')
    width = len(attributes)
    check_shape(len(objects), width, source)
    entries = np.zeros((len(objects), width), np.uint8)
    for at, row in enumerate(rows):
        valid = isinstance(row, list) and all(type(k) is int and 0 <= k < width for k in row)
        if not valid or len(set(row)) < len(row):
            raise InputError(
                f"{source}: the row of {objects[at]!r} is {str(row)[:60]}. It must list the places "
                f"of its attributes, each once, counting from 0 and below {width}."
            )
        entries[at, row] = 1
    return Context(tuple(objects), tuple(attributes), entries, source)

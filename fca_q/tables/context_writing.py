"""Saving a formal context, in a form that is known to read back the same."""

from __future__ import annotations

import os
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fca_q.errors import InputError
from fca_q.tables.contexts import read_context
from fca_q.tables.formats.contexts import context_json
from fca_q.tables.formats.fimi import as_fimi, fimi_text
from fca_q.tables.options import FilePath
from fca_q.tables.values import Context, QMatrix
from fca_q.tables.writing import csv_bytes


def _as_cxt(context: Context) -> bytes:
    names = (*context.objects, *context.attributes)
    for name in names:
        if not name or name != name.strip() or "\n" in name or "\r" in name:
            raise InputError(f"the name {name!r} is blank, padded or on several lines")
    marks = np.frombuffer(b".X", np.uint8)[context.entries]
    rows = (row.tobytes().decode() for row in marks)
    lines = ("B", "", *map(str, marks.shape), "", *names, *rows)
    return "".join(f"{line}\n" for line in lines).encode()


def _as_csv(context: Context) -> bytes:
    return csv_bytes(QMatrix(context.objects, context.attributes, context.entries).to_frame())


def _as_fimi(context: Context) -> bytes:
    return fimi_text(context).encode()


_WRITERS: dict[str, Callable[[Context], bytes]] = {
    ".cxt": _as_cxt,
    ".csv": _as_csv,
    ".json": context_json,
    ".fimi": _as_fimi,
    ".dat": _as_fimi,
}


def context_format(path: FilePath) -> str:
    """The extension of `path`, if a context can be saved under it."""
    extension = Path(path).suffix.lower()
    if extension not in _WRITERS:
        raise InputError(f"Cannot tell the format of {path}. End it in {', '.join(_WRITERS)}.")
    return extension


def context_bytes(path: FilePath, context: Context) -> bytes:
    """A context in the format that `path` names; refused if it would read back otherwise."""
    extension = context_format(path)
    if _WRITERS[extension] is _as_fimi:
        context = as_fimi(context)
    with TemporaryDirectory() as folder:
        draft = Path(folder, f"draft{extension}")
        try:
            draft.write_bytes(_WRITERS[extension](context))
            _require_same(context, _read_back(draft))
        except UnicodeEncodeError as error:
            raise InputError(
                f"Cannot save {path}: a name holds {error.object[error.start]!r}, which is not "
                "valid Unicode. Rename it."
            ) from None
        except InputError as error:
            remedy = "" if extension == ".json" else " Save as .json, which holds any context."
            raise InputError(f"Cannot save {path}: {error}.{remedy}") from None
        return draft.read_bytes()


def _read_back(draft: Path) -> Context:
    try:
        return read_context(draft)
    except InputError as error:
        cause = str(error).replace(os.fspath(draft), "the file").split(". ")[0].rstrip(".")
        raise InputError(f"it could not be read again ({cause})") from None


def _require_same(context: Context, back: Context) -> None:
    for kind, names, found in (
        ("attribute", context.attributes, back.attributes),
        ("object", context.objects, back.objects),
    ):
        for name, other in zip_longest(names, found):
            if name is None:
                raise InputError(f"it would be read with an extra {kind}, {other!r}")
            if name != other:
                fate = "be lost" if other is None else f"be read as {other!r}"
                raise InputError(f"the {kind} {name!r} would {fate}")
    if not np.array_equal(context.entries, back.entries):
        raise InputError("its entries would be read differently")

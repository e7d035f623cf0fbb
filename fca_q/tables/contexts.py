"""Reading a formal context, and saving one in a form that is known to read back the same."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.columns import marks_of
from fca_q.tables.formats.contexts import context_json, parse_cxt, read_context_json
from fca_q.tables.formats.files import kind_of_file, read_noted_text
from fca_q.tables.formats.fimi import as_fimi, fimi_text, is_fimi, parse_fimi
from fca_q.tables.guessing.incidence import read_incidence
from fca_q.tables.guessing.loading import load
from fca_q.tables.guessing.q_matrices import step_column
from fca_q.tables.names import numbered
from fca_q.tables.options import DEFAULT, FilePath, Reading, Source
from fca_q.tables.q_matrices import read_q
from fca_q.tables.values import Context, QMatrix
from fca_q.tables.writing import csv_bytes


def read_context(source: Source, reading: Reading | None = None) -> Context:
    """Read a context, objects in rows: a .cxt, FIMI or JSON file, or whatever `read_q` takes.

    Names may repeat, and there may be no rows.

    Parameters
    ----------
    source
        A path, DataFrame, array or nested lists.
    reading
        How to read the tables, where they are ambiguous.

    Returns
    -------
    Context
        The objects, attributes and crosses.

    Examples
    --------
    >>> read_context([[1, 0], [1, 1]]).attributes
    ('A1', 'A2')
    """
    if isinstance(source, Context):
        return source
    if isinstance(source, QMatrix):
        return Context(source.items, source.attributes, source.entries, source.source, source.notes)
    reading = reading or DEFAULT
    if isinstance(source, str | os.PathLike) and (context := read_context_file(source, reading)):
        return context
    notes: list[str] = []
    blank: Sequence[int] = ()
    objects = attributes = entries = None
    called = "the context"
    if type(source) is np.ndarray and source.ndim == 2 and source.dtype.kind in "biuf":
        entries = np.ascontiguousarray(marks_of(source)).view(np.uint8)
    if entries is None or entries.max(initial=0) > 1:
        table = load(source, reading, "q", called)
        if (column := step_column(table, reading)) and max(column[1]) > 1:
            return read_context(read_q(source, reading))
        objects, attributes, entries, _, rows, untagged, *_ = read_incidence(table, reading)
        blank = rows if untagged else ()
        called, notes = table.source, table.notes
    if blank:
        names = [objects[at] if objects else str(at + 1) for at in blank]
        notes.append(f"Read the blank rows of {called} as all 0: {quoted(names)}.")
    if reading.q_layout == "attributes-in-rows":
        objects, attributes, entries = attributes, objects, np.ascontiguousarray(entries.T)
    height, width = entries.shape
    objects, attributes = objects or numbered("Item", height), attributes or numbered("A", width)
    return Context(objects, attributes, entries, called, tuple(notes))


def read_context_file(path: FilePath, reading: Reading) -> Context | None:
    """The context in a file of one of the formats for contexts; None for a table."""
    source = os.fspath(path)
    extension, kind = os.path.splitext(source)[1].lower(), kind_of_file(path)
    if kind == "Burmeister":
        extension = ".cxt"
    elif kind == "context":
        return read_context_json(path)
    elif kind != "text":
        return None
    if extension not in (".cxt", ".fimi", ".dat") or (extension == ".dat" and reading.q_layout):
        return None
    text, notes = read_noted_text(path, reading)
    if extension == ".dat" and not is_fimi(text):
        return None
    context = (parse_cxt if extension == ".cxt" else parse_fimi)(text, source)
    return replace(context, notes=(*notes, *context.notes))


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

"""Reading a formal context."""

from __future__ import annotations

import os
import re
from dataclasses import replace

import numpy as np

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.formats.contexts import read_context_json
from fca_q.tables.formats.files import read_noted_text
from fca_q.tables.formats.fimi import is_fimi, parse_fimi
from fca_q.tables.guessing.columns import load, marks_of
from fca_q.tables.guessing.incidence import read_incidence
from fca_q.tables.guessing.q_matrices import read_q
from fca_q.tables.guessing.step_rows import step_column
from fca_q.tables.limits import check_shape
from fca_q.tables.names import numbered
from fca_q.tables.options import DEFAULT, FilePath, Reading, Source
from fca_q.tables.values import Context, QMatrix

_CXT_HEAD = re.compile(
    r"\s*B[ \t]*\n(?:.*\n)??\s*(\d{1,18})\s+(\d{1,18})[ \t]*\n(?!\d+[ \t]*\n\s*\n)", re.I
)
_CXT_MARKS = bytes(1 if byte in b"Xx1" else 0 if byte in b".0" else 2 for byte in range(256))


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
    blank: tuple[int, ...] = ()
    objects = attributes = entries = None
    called = "the context"
    if type(source) is np.ndarray and source.ndim == 2 and source.dtype.kind in "biuf":
        entries = np.ascontiguousarray(marks_of(source)).view(np.uint8)
    if entries is None or entries.max(initial=0) > 1:
        table = load(source, reading, "q", called)
        if (column := step_column(table, reading)) and max(column[1]) > 1:
            return read_context(read_q(source, reading))
        objects, attributes, entries, _, blank, *_ = read_incidence(table, reading)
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
    extension = os.path.splitext(source)[1].lower()
    if extension == ".json":
        return read_context_json(path)
    if extension not in (".cxt", ".fimi", ".dat") or (extension == ".dat" and reading.q_layout):
        return None
    text, notes = read_noted_text(path, reading)
    if extension == ".dat" and not is_fimi(text):
        return None
    context = (_parse_cxt if extension == ".cxt" else parse_fimi)(text, source)
    return replace(context, notes=(*notes, *context.notes))


def _parse_cxt(text: str, source: str) -> Context:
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

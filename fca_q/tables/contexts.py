"""Reading a formal context."""

from __future__ import annotations

import os
from dataclasses import replace

import numpy as np

from fca_q.sentences import quoted
from fca_q.tables.formats.contexts import parse_cxt, read_context_json
from fca_q.tables.formats.files import read_noted_text
from fca_q.tables.formats.fimi import is_fimi, parse_fimi
from fca_q.tables.guessing.columns import load, marks_of
from fca_q.tables.guessing.incidence import read_incidence
from fca_q.tables.guessing.q_matrices import read_q, step_column
from fca_q.tables.names import numbered
from fca_q.tables.options import DEFAULT, FilePath, Reading, Source
from fca_q.tables.values import Context, QMatrix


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
    context = (parse_cxt if extension == ".cxt" else parse_fimi)(text, source)
    return replace(context, notes=(*notes, *context.notes))

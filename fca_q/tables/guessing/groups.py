"""Tell how a file lists sets of items, such as testlets."""

from __future__ import annotations

from fca_q.errors import InputError
from fca_q.tables.formats.cell_values import mark_of
from fca_q.tables.guessing.headers import read_cells
from fca_q.tables.guessing.headings import ITEM, heading
from fca_q.tables.options import FilePath, Reading
from fca_q.tables.values import MISSING


def groups_in_file(path: FilePath, option: str, reading: Reading | None) -> list | dict[str, str]:
    """A column of items beside a column of labels, or else a line of items for each set."""
    header, *rows = read_cells(path, reading, "families" if option == "families" else "testlets")
    named = [at for at, name in enumerate(header) if heading(name) in ITEM]
    if not named:
        return [[name for name in row if name] for row in (header, *rows)]
    others = [at for at, name in enumerate(header) if name and at != named[0]]
    if len(others) != 1:
        raise InputError(f"Give {path} two columns: the item, and a label for its set.")
    label = others[0]
    return {row[named[0]]: row[label] for row in rows if mark_of(row[label]) != MISSING}

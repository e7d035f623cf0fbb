"""Hierarchies as users write them: arrows, edge lists, adjacency matrices and graphs."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from fca_q.errors import InputError
from fca_q.structure.hierarchies import Hierarchy, require_known
from fca_q.tables import Reading, Source, read_cells, read_text
from fca_q.tables.formats.files import kind_of_file
from fca_q.tables.names import folded

if TYPE_CHECKING:
    import networkx as nx

HierarchySource: TypeAlias = "Hierarchy | Source | Iterable[Sequence[str]] | nx.DiGraph"
Edges = list[tuple[str, str]]
Cells = list[list[str]]

ARROW = re.compile(r"-+>|=+>|→|⟶|⇒")
BEFORE = {"before", "from", "source", "parent", "prerequisite", "prereq", "requires"}
AFTER = {"after", "to", "target", "child", "dependent", "attribute", "skill"}
MARK = re.compile(r"|0([.,]0*)?(e\+0+)?|false|no|(?P<edge>1([.,]0*)?(e\+0+)?|true|yes|x|✓)", re.I)
FORMS = (
    "Write chains such as 'a -> b -> c', a table with the columns 'before' and 'after', a square "
    "0/1 matrix, or the word 'independent'."
)


class Known(dict[str, None]):
    """The attributes, which may be typed in another case or spacing where that is unambiguous."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(dict.fromkeys(names))
        copies = Counter(map(folded, names))
        self._by_fold = {folded(name): name for name in names if copies[folded(name)] == 1}

    def spelt(self, text: str) -> str:
        """The attribute that `text` names, or else `text` without its quotes."""
        if (name := text.strip()) not in self:
            name = name.strip("\"'“”\u2018\u2019").strip()
        return name if name in self else self._by_fold.get(folded(name), name)


def read_hierarchy(
    source: HierarchySource, attributes: Iterable[str], reading: Reading | None = None
) -> Hierarchy:
    """A hierarchy over `attributes`; those that `source` does not mention get no edges.

    Parameters
    ----------
    source
        A Hierarchy, arrow text, the word "independent", (before, after) pairs, an edge table, an
        adjacency matrix whose rows come before its columns, a directed networkx graph, or the path
        of a file with arrows, a table or a matrix.
    attributes
        The attributes' names.
    reading
        How to read the tables, where they are ambiguous.

    Returns
    -------
    Hierarchy
        The order of the attributes.

    Examples
    --------
    >>> read_hierarchy("a -> b -> c; a -> d", "abcd").edges
    [('a', 'b'), ('a', 'd'), ('b', 'c')]
    """
    names = tuple(attributes)
    known = Known(names)
    if isinstance(source, Hierarchy):
        return source.over(names)
    if isinstance(source, list | tuple) and source and all(isinstance(s, str) for s in source):
        source = "\n".join(source)
    if isinstance(source, str) and not os.path.isfile(source):
        if source.strip().casefold() == "independent":
            return Hierarchy.independent(names)
        if ARROW.search(source):
            return Hierarchy.from_edges(names, _chains(source.splitlines(), known))
        if not os.path.exists(os.path.expanduser(source)):
            raise InputError(f"The hierarchy {source!r} is no file and has no arrow. {FORMS}")
    if isinstance(source, str | os.PathLike):
        return _from_file(Path(source), known, reading)
    if hasattr(source, "is_directed"):
        graph: nx.DiGraph = source
        if not graph.is_directed():
            raise InputError("The hierarchy's graph has no directions. Pass a networkx DiGraph.")
        require_known(map(str, graph.nodes), known)
        return Hierarchy.from_edges(names, [(str(a), str(b)) for a, b in graph.edges()])
    return Hierarchy.from_edges(names, _table(_cells(source), known))


def _from_file(path: Path, known: Known, reading: Reading | None) -> Hierarchy:
    text = read_text(path, reading) if kind_of_file(path) == "text" else ""
    if text.strip().casefold() == "independent":
        return Hierarchy.independent(known)
    cells = [] if ARROW.search(text) else read_cells(path, reading)
    lines = [cell for row in cells for cell in row] or text.splitlines()
    try:
        if any(map(ARROW.search, lines)):
            return Hierarchy.from_edges(known, _chains(lines, known))
        if all(cell.strip().casefold() in {"", *BEFORE, *AFTER} for cell in lines):
            raise InputError(f"The hierarchy is empty. {FORMS}")
        return Hierarchy.from_edges(known, _table(cells, known))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _chains(lines: Iterable[str], known: Known) -> Edges:
    """The edges in arrow text. A comma or semicolon inside an attribute's name is kept."""
    whole = sorted((name for name in known if re.search("[,;]", name)), key=len, reverse=True)
    chain = re.compile("(?:" + "|".join([*map(re.escape, whole), "[^,;]"]) + ")+")
    edges: Edges = []
    for line in map(str.strip, lines):
        if line.startswith("#") and not line.startswith(tuple(known)):
            continue
        chains = [
            [known.spelt(name) for name in ARROW.split(text)]
            for text in chain.findall(line)
            if known.spelt(text)
        ]
        for names in chains:
            if not all(names):
                raise InputError(f"In the hierarchy, an arrow lacks an attribute: {line!r}.")
            require_known(names, known)
            if len(names) == 1 and ARROW.search(line):
                raise InputError(
                    f"In the hierarchy, {names[0]!r} has no arrow in {line!r}. Commas separate "
                    "whole chains, so write each edge in full, as in 'a -> c, b -> c'."
                )
            edges += pairwise(names)
    return edges


def _cells(source: Any) -> Cells:
    """A DataFrame, an array or a list of rows as text, with whatever labels it has."""
    if hasattr(source, "columns"):
        import pandas as pd

        rows = source.astype(object).where(source.notna(), "").to_numpy().tolist()
        header = [] if isinstance(source.columns, pd.RangeIndex) else [list(source.columns)]
        named = set(source.index) == set(source.columns) or source.index.dtype.kind not in "iu"
        if header and named:
            rows = [[label, *row] for label, row in zip(source.index, rows, strict=True)]
            header = [[source.index.name or "", *header[0]]]
        source = header + rows
    elif isinstance(source, np.ndarray):
        source = source.tolist()
    rows = list(source) if isinstance(source, Iterable) else [source]
    if all(isinstance(row, Iterable) and not isinstance(row, str) for row in rows):
        return [[str(cell).strip() for cell in row] for row in rows]
    raise InputError(f"Cannot read a hierarchy from this {type(source).__name__}. {FORMS}")


def _table(cells: Cells, known: Known) -> Edges:
    """The edges in a matrix or an edge list."""
    size = len(known)
    if len(cells) == size and all(len(row) == size and _are_marks(row) for row in cells):
        return _matrix(
            [["", *known], *([k, *row] for k, row in zip(known, cells, strict=True))], known
        )

    rows = [list(map(known.spelt, row)) for row in cells if any(row)]
    while len(rows) > 1 and _is_title(rows[0], known):
        del rows[0]
    if not rows:
        return []
    width = max(map(len, rows))
    padded = zip(*(row + [""] * (width - len(row)) for row in rows), strict=True)
    rows = [list(row) for row in zip(*filter(any, padded), strict=True)]

    header, body = rows[0], rows[1:]
    titles = [cell.casefold() for cell in header]
    before = [i for i, title in enumerate(titles) if title in BEFORE and header[i] not in known]
    after = [i for i, title in enumerate(titles) if title in AFTER and header[i] not in known]
    if len(before) == len(after) == 1:
        return _pairs([(row[before[0]], row[after[0]]) for row in body], known)
    if len(body) == len(header) and all(map(_are_marks, body)):
        labelled = ([name, *row] for name, row in zip(header, body, strict=True))
        return _matrix([["", *header], *labelled], known)
    if len(header) > 2 and (known.keys() & header or all(_are_marks(row[1:]) for row in body)):
        return _matrix(_labels_first(header, body, known), known)
    if len(header) != 2:
        raise InputError(f"The hierarchy is not in a known form. {FORMS}")
    if body and all(name and name not in known and not name.isdecimal() for name in header):
        raise InputError(
            f"The hierarchy starts with {header[0]!r} and {header[1]!r}, which are not attributes. "
            "If they are headings, call them 'before' and 'after' to show the direction."
        )
    return _pairs(rows, known)


def _labels_first(header: list[str], body: Cells, known: Known) -> Cells:
    """A matrix with its row names in the first column, and without columns of remarks."""
    columns = range(len(header))
    first = max(columns, key=lambda i: sum(row[i] in known for row in body))
    labels = {row[first] for row in body}
    if header[first] in labels and not header[-1]:  # R's write.table leaves the corner out.
        header = ["", *header[:-1]]
    whole = bool(labels) and labels <= set(header)
    kept = [i for i in columns if i != first and (header[i] in known or not whole)]
    return [[row[i] for i in (first, *kept)] for row in (header, *body)]


def _is_title(row: Sequence[str], known: Known) -> bool:
    """One cell of text that is no attribute, even misspelt."""
    first, *others = filter(None, row)
    return not others and not get_close_matches(first, known, cutoff=0.8)


def _are_marks(cells: Sequence[str]) -> bool:
    return all(map(MARK.fullmatch, cells))


def _pairs(rows: Sequence[Sequence[str]], known: Known) -> Edges:
    """A row with one name is an attribute with no edge."""
    require_known((name for row in rows for name in row if name), known)
    edges = [(before, after) for before, after in rows if before and after]
    if rows and not edges:
        raise InputError(f"No row of the hierarchy names two attributes. {FORMS}")
    return edges


def _matrix(rows: Cells, known: Known) -> Edges:
    """The edges of a labelled matrix. The diagonal is ignored, so reachability reads as well."""
    columns, labels = rows[0][1:], [row[0] for row in rows[1:]]
    if not labels or all(map(_are_marks, rows)):
        raise InputError(
            f"A hierarchy matrix needs names, or exactly {len(known)} rows and columns. {FORMS}"
        )
    if not _are_marks([cell for row in rows[1:] for cell in row[1:]]):
        before, after, cell = next(
            (row[0], name, cell)
            for row in rows[1:]
            for name, cell in zip(columns, row[1:], strict=True)
            if not _are_marks([cell])
        )
        raise InputError(
            f"In the hierarchy matrix, row {before!r} and column {after!r} hold {cell!r}, which is "
            f"not 0 or 1. {FORMS}"
        )
    require_known([*columns, *labels], known)
    if sorted(columns) != sorted(set(labels)) or len(columns) != len(labels):
        raise InputError("A hierarchy matrix must name the same attributes, once, on both sides.")
    return [
        (before, after)
        for before, *marks in rows[1:]
        for after, mark in zip(columns, marks, strict=True)
        if (match := MARK.fullmatch(mark)) and match["edge"] and before != after
    ]

"""The named tables of one file: a workbook's sheets, an R workspace's objects, JSON's members."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from fca_q.errors import InputError
from fca_q.tables.formats.delimited import Grid
from fca_q.writing import SHEET


class Book(NamedTuple):
    """`grid` reads a table by its name, and `check` refuses one that must not be used."""

    names: list[str]
    grid: Callable[[str], Grid]
    hidden: Collection[str] = ()
    check: Callable[[str], None] = lambda name: None


def book_of(tables: Mapping[str, Any], grid: Callable[[Any, str], Grid], source: str) -> Book:
    """A book of `tables`, each of which `grid(table, source)` reads when it is wanted."""
    if not tables:
        raise InputError(f"{source} holds no table. Save a matrix or a data frame, or use CSV.")

    def read(name: str) -> Grid:
        return grid(tables[name], f"{source}{SHEET}{name!r}" if len(tables) > 1 else source)

    return Book(list(tables), read)


def leaves(value: Any, is_table: Callable[[Any], bool], name: str = "") -> dict[str, Any]:
    """The tables in nested mappings, each under its own key, or its path where keys repeat."""
    if is_table(value):
        return {name: value}
    found: dict[str, Any] = {}
    if isinstance(value, Mapping):
        parts = {str(key): leaves(part, is_table, str(key)) for key, part in value.items()}
        repeated = sum(map(len, parts.values())) > len(set().union(*parts.values()))
        for key, tables in parts.items():
            found |= {f"{key}${n}" if repeated and n != key else n: t for n, t in tables.items()}
    return found

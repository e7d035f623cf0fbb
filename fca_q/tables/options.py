"""The options that settle how a table is read."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from fca_q.errors import InputError
from fca_q.tables.named import Context, QMatrix, Responses

if TYPE_CHECKING:
    import pandas as pd

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = (
    "FilePath | pd.DataFrame | np.ndarray | Sequence[Sequence[Any]] | QMatrix | Responses | Context"
)

CHOICES = {
    "layout": ("people-in-rows", "items-in-rows", "log"),
    "q_layout": ("items-in-rows", "attributes-in-rows", "pairs", "lists"),
    "repeats": ("first", "last", "best", "worst"),
}


@dataclass(frozen=True)
class Reading:
    """How to read tables that do not explain themselves. Most need none of this.

    id_column: the column of the responses that names the people.
    ignore, q_ignore: columns of the responses and of the Q-matrix to leave out.
    raw: columns that are raw items, though their names look like something else.
    missing: codes for "no answer", besides a blank and NA.
    key: the right answers to letter responses: a mapping, a file, or text such as "ABDC".
    repeats: which answer counts where a log has several that differ.
    layout, q_layout: how the responses and the Q-matrix are laid out.
    log_columns: the person, item and score columns of a log.
    sheet, q_sheet: the sheet (its name, or its number from 1) of the responses and the Q-matrix.
    encoding: that of text files, such as "gbk" or "cp1252".

    >>> Reading(missing=[9, "omit"], ignore="class").missing
    ('9', 'omit')
    """

    id_column: str | None = None
    ignore: Sequence[str] = ()
    q_ignore: Sequence[str] = ()
    raw: Sequence[str] = ()
    missing: Sequence[str | float] = ()
    key: Mapping[str, Any] | FilePath | None = None
    repeats: Literal["first", "last", "best", "worst"] | None = None
    layout: Literal["people-in-rows", "items-in-rows", "log"] | None = None
    q_layout: Literal["items-in-rows", "attributes-in-rows", "pairs", "lists"] | None = None
    log_columns: Sequence[str] = ()
    sheet: str | int | None = None
    q_sheet: str | int | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for field in ("ignore", "q_ignore", "raw", "missing", "log_columns"):
            given = getattr(self, field)
            values = () if given is None else [given] if np.isscalar(given) else given
            object.__setattr__(self, field, tuple(str(value).strip() for value in values))
        for field, choices in CHOICES.items():
            if getattr(self, field) not in (None, *choices):
                raise InputError(
                    f"{option(field)} must be one of {', '.join(choices)}, "
                    f"not {getattr(self, field)!r}."
                )
        if len(self.log_columns) not in (0, 3):
            raise InputError(f"{option('log_columns')} takes three names: person, item and score.")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"{option('encoding', self.encoding)} names no encoding.") from None


DEFAULT = Reading()


def option(field: str, value: str | Sequence[str] | None = None) -> str:
    """An option as it is written in Python and on the command line.

    >>> print(option("id_column", "pupil"))
    Reading(id_column='pupil') or --id-column pupil
    """
    flag = "--" + field.replace("_", "-")
    if value is None:
        return f"Reading({field}=...) or {flag}"
    words = [value] if isinstance(value, str) else list(value)
    flags = " ".join(
        f'{flag} "{word}"' if set(word) & set(" *?#&;|<>()'") else f"{flag} {word}"
        for word in words
    )
    return f"Reading({field}={value if isinstance(value, str) else words!r}) or {flags}"

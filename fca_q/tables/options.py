"""The options that settle how a table is read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from fca_q.arguments import one_of
from fca_q.errors import InputError, LimitError
from fca_q.tables.names import require
from fca_q.tables.values import Context, Log, QMatrix, Responses, Scored
from fca_q.writing import FilePath as FilePath

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = (
    "FilePath | pd.DataFrame | np.ndarray | Sequence[Sequence[Any]] | QMatrix | Responses | Log"
    " | Context | Scored"
)
Text: TypeAlias = "FilePath | pd.Series | pd.DataFrame | Mapping[Any, Any]"

MAX_SCORE = 29  # so that an item has at most 30 categories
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
    max_score: the highest score of partial-credit items: one number for all, or one by item.
    key: the right answers to letter responses: a mapping, a file, or text such as "ABDC".
    repeats: which answer counts of several in a log, or which attempt in an export.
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
    max_score: int | Mapping[str, int] | None = None

    def __post_init__(self) -> None:
        for field in ("ignore", "q_ignore", "raw", "missing", "log_columns"):
            given = getattr(self, field)
            values = () if given is None else [given] if np.isscalar(given) else given
            object.__setattr__(self, field, tuple(str(value).strip() for value in values))
        object.__setattr__(self, "max_score", _max_score(self.max_score))
        for field, choices in CHOICES.items():
            if (given := getattr(self, field)) is not None:
                object.__setattr__(self, field, one_of(option(field), given, choices))
        if len(self.log_columns) not in (0, 3):
            raise InputError(f"{option('log_columns')} takes three names: person, item and score.")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"{option('encoding', self.encoding)} names no encoding.") from None


def _max_score(given: Any) -> int | dict[str, int] | None:
    """From a number, a mapping, or the command line's texts: one "N", or "ITEM=N" for each item."""
    if given is None:
        return None
    if hasattr(given, "items"):
        return {str(item).strip(): _top(top) for item, top in given.items()}
    texts = [str(text) for text in (given if isinstance(given, list | tuple) else [given])]
    if len(texts) == 1 and "=" not in texts[0]:
        return _top(texts[0])
    if not all("=" in text for text in texts):
        raise InputError(f"{option('max_score')} takes one number, or ITEM=N for each item.")
    return _max_score(dict(text.rsplit("=", 1) for text in texts)) or None


def _top(given: Any) -> int:
    text = str(given).strip().removesuffix(".0")
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f"{option('max_score')} takes whole numbers from 1, not {given!r}.")
    if int(text) > MAX_SCORE:
        raise LimitError(f"{option('max_score')} is {text}, and the limit is {MAX_SCORE}.")
    return int(text)


DEFAULT = Reading()


def declared_tops(responses: Responses, reading: Reading) -> dict[int, int]:
    """The highest score that `max_score` allows each item, by place."""
    if not isinstance(reading.max_score, Mapping):
        top = reading.max_score
        return {} if top is None else dict.fromkeys(range(len(responses.items)), top)
    names = list(reading.max_score)
    places = require(names, responses.items, responses.source, option("max_score"))
    return dict(zip(places, reading.max_score.values(), strict=True))


def max_score_option(item: str, top: int) -> str:
    """`max_score` for one item, as it is written in Python and on the command line."""
    flag = option("max_score", f"{item}={top}").rpartition(") or ")[2]
    return f"Reading(max_score={{{item!r}: {top}}}) or {flag}"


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

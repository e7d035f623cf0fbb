"""0/1 answers as a line of text for each person, for saved files."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fca_q.tables.values import Log, Responses

_MARKS = np.frombuffer(b".01", np.uint8)  # no answer, wrong, right


def log_lines(responses: Responses) -> list[str]:
    """The items that each person answered, numbered from 1, and negative if the answer is wrong.

    >>> log_lines(Responses(("a", "b", "c"), np.array([[1, -1, 0], [-1, -1, -1]], np.int8)))
    ['1 -3', '']
    """
    log = responses.log
    log = log.take(np.argsort(log.person.astype(np.int64) * len(log.items) + log.item))
    signed = np.where(log.score > 0, log.item + 1, -log.item - 1)
    starts = np.searchsorted(log.person, np.arange(log.n_people + 1)).tolist()
    return [" ".join(map(str, signed[a:b].tolist())) for a, b in pairwise(starts)]


def read_log_lines(lines: Sequence[str], items: tuple[str, ...]) -> Log:
    """The reverse of `log_lines`. Raises ValueError if the lines are damaged."""
    lengths = [len(line.split()) for line in lines]
    try:
        signed = np.fromiter((int(word) for line in lines for word in line.split()), np.int64)
    except OverflowError:
        raise ValueError("its answers and items do not match") from None
    person, item = np.repeat(np.arange(len(lines), dtype=np.int32), lengths), np.abs(signed) - 1
    in_order = (np.diff(item) > 0) | (np.diff(person) > 0)
    if not (in_order.all() and (item >= 0).all() and (item < len(items)).all()):
        raise ValueError("its answers and items do not match")
    return Log(None, len(lines), items, person, item.astype(np.int32), (signed > 0).view(np.int8))


def read_mark_lines(lines: Sequence[str], items: tuple[str, ...]) -> NDArray[np.int8]:
    """Scores from lines with a 0, a 1 or a full stop for each item. Raises ValueError likewise."""
    marks = np.array([np.frombuffer(line.encode(), np.uint8) for line in lines])
    if marks.shape[1:] != (len(items),) or not np.isin(marks, _MARKS).all():
        raise ValueError("its answers and items do not match")
    return (np.searchsorted(_MARKS, marks) - 1).astype(np.int8)

"""Large tables of one-digit scores and `MISSING`, as DataFrames and as CSV."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fca_q.latent.answers import Integers
from fca_q.tables import MISSING
from fca_q.tables.writing import csv_text

if TYPE_CHECKING:
    import pandas as pd

_BLOCK = 1 << 14  # people


def mastery_of(masks: Integers, attributes: int) -> NDArray[np.int8]:
    """(people, attributes), 0 or 1."""
    return np.array([(masks >> k & 1).astype(np.int8) for k in range(attributes)]).T


def score_frame(scores: NDArray[np.int8], columns: Sequence[str]) -> pd.DataFrame:
    """Bytes, or 32-bit floats with NaN where answers are missing."""
    import pandas as pd

    if scores.min() > MISSING:
        return pd.DataFrame(scores, columns=list(columns), copy=True)
    values = scores.astype(np.float32)
    for column, given in zip(values.T, scores.T, strict=True):
        column[given == MISSING] = np.nan
    return pd.DataFrame(values, columns=list(columns), copy=False)


def score_csv(scores: NDArray[np.int8], columns: Sequence[str]) -> bytes:
    """The file that `csv_bytes` would make with IDs P1, P2..., without a string per cell."""
    import pandas as pd

    parts = [csv_text(pd.DataFrame(columns=["id", *columns]), "\r\n").encode("utf-8-sig")]
    powers = 10 ** np.arange(len(str(len(scores))))[::-1]
    for first in range(0, len(scores), _BLOCK):
        block = scores[first : first + _BLOCK]
        text = np.full((len(block), len(powers) + 2 * len(columns) + 3), ord(","), np.uint8)
        numbers = np.arange(first + 1, first + len(block) + 1)[:, None]
        text[:, 0], text[:, -2:] = ord("P"), list(b"\r\n")
        text[:, 1 : len(powers) + 1] = numbers // powers % 10 + ord("0")
        text[:, len(powers) + 2 : -2 : 2] = np.where(block == MISSING, 0, block + ord("0"))
        parts.append(text[text != 0].tobytes())
    return b"".join(parts)

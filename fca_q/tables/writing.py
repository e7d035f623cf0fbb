"""Tables and data as the bytes of a file, safe for spreadsheets."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from fca_q.results import FORMAT_VERSION, opened, plain
from fca_q.tables.formats.cell_values import guarded
from fca_q.tables.formats.files import read_text
from fca_q.tables.options import FilePath

if TYPE_CHECKING:
    import pandas as pd


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """A CSV file that Excel opens rightly. A tuple of names becomes a list with semicolons."""
    return csv_text(frame, "\r\n").encode("utf-8-sig")


def csv_text(frame: pd.DataFrame, newline: str) -> str:
    """A table in which no text is a formula. An unnamed 0, 1, 2... index is left out."""
    import pandas as pd

    def safe(value: Any) -> Any:
        value = "; ".join(map(str, value)) if isinstance(value, tuple) else value
        return guarded(value) if isinstance(value, str) else value

    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        names = [str(name or "") for name in frame.index.names]
        frame = frame.rename_axis(index=names).reset_index(allow_duplicates=True)
    frame = frame.rename(columns=safe)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            frame.isetitem(place, frame.iloc[:, place].astype(object).map(safe).to_numpy())
    return frame.to_csv(index=False, lineterminator=newline)


def json_text(data: Mapping[str, Any]) -> str:
    """Strict JSON for a result, NumPy values included."""
    return json.dumps(plain(data), indent=2, ensure_ascii=False)


def json_bytes(data: Mapping[str, Any], kind: str | None = None) -> bytes:
    """A JSON file with a "version", and with `kind` as its "format" unless `data` has one."""
    stamp = {"format": kind} if kind else {}
    text = json_text({**stamp, "version": FORMAT_VERSION, **data})
    return f"{text}\n".encode()


def read_json(path: FilePath, kind: str, version: int = FORMAT_VERSION) -> dict[str, Any]:
    """Read a JSON file whose "format" is `kind` and whose "version" is at most `version`."""
    with opened(path, read_text(path), kind, version) as data:
        return data

"""The files that `--out` saves for `fca-q validate`, `estimate` and `calibrate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from fca_q.errors import LimitError
from fca_q.tables import FilePath, refuse_overwrite, write_csv, write_json

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.tagging.calibrated import CalibratedItems
    from fca_q.tagging.consensus import Agreement
    from fca_q.tagging.suggested import SuggestedQ


def suggestion_files(folder: FilePath) -> list[Path]:
    names = ("suggested_q.csv", "items.csv", "result.json", "changes.svg", "mesa.svg")
    return [Path(folder, name) for name in names]


def agreement_files(folder: FilePath) -> list[Path]:
    return [Path(folder, f"agreement.{kind}") for kind in ("csv", "json", "svg")]


def calibration_files(folder: FilePath) -> list[Path]:
    return [Path(folder, name) for name in ("new_q.csv", "new_items.csv", "calibration.json")]


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.map(lambda cell: "; ".join(cell) if isinstance(cell, tuple) else cell)


def save_suggestion(result: SuggestedQ, folder: FilePath) -> list[Path]:
    """Write `suggestion_files`; the mesa plot only if its model is within the limits."""
    q, items, record, changes, mesa = files = suggestion_files(folder)
    refuse_overwrite(files, result.inputs)
    written = [
        write_csv(q, result.q),
        write_csv(items, _flat(result.items)),
        write_json(record, result.to_dict(), "fca-q suggestion"),
        result.plot_changes().write(changes),
    ]
    try:
        return [*written, result.plot_mesa().write(mesa)]
    except LimitError:
        return written


def save_calibration(result: CalibratedItems, folder: FilePath) -> list[Path]:
    q, items, record = files = calibration_files(folder)
    refuse_overwrite(files, result.inputs)
    return [
        write_csv(q, result.q),
        write_csv(items, _flat(result.items)),
        write_json(record, result.to_dict(), "fca-q calibrated items"),
    ]


def save_agreement(found: Agreement, folder: FilePath) -> list[Path]:
    items, record, picture = files = agreement_files(folder)
    refuse_overwrite(files, next(iter(found.results.values())).inputs)
    return [
        write_csv(items, _flat(found.items)),
        write_json(record, found.to_dict(), "fca-q agreement"),
        found.plot().write(picture),
    ]

"""The result of `check` as a folder of files."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from fca_q.errors import InputError
from fca_q.progress import report
from fca_q.sufficiency.report import draw_diagrams, render_report
from fca_q.tables import FilePath, refuse_overwrite, write_bytes, write_csv, write_json

if TYPE_CHECKING:
    from fca_q.sufficiency.results import CheckResult

FILES = ("extended_q.csv", "result.json", "lattice.svg", "hierarchy.svg", "report.html")


def files_in(folder: FilePath) -> list[Path]:
    """The files that `save_check` would write."""
    if Path(folder).expanduser().is_file():
        raise InputError(f"{folder} is a file. Name a folder to save the results in.")
    return [Path(folder, name) for name in FILES]


def save_check(result: CheckResult, folder: FilePath) -> list[Path]:
    """Write the extended Q-matrix, the result, both diagrams and the report; return their paths."""
    files = files_in(folder)
    q_file, json_file, lattice_file, hierarchy_file, report_file = files
    refuse_overwrite(files, [result.q.source, *result.inputs])
    report("Drawing")
    lattice, hierarchy = diagrams = draw_diagrams(result)
    page = render_report(result, diagrams)
    write_csv(q_file, result.extended.q.to_frame())
    write_json(json_file, result.to_dict())
    write_bytes(lattice_file, lattice.encode())
    write_bytes(hierarchy_file, hierarchy.encode())
    write_bytes(report_file, page.encode())
    return files

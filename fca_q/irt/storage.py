"""Load a saved fit."""

from __future__ import annotations

from typing import Any

import numpy as np

from fca_q.irt.curves import Curves
from fca_q.irt.designs import model_name
from fca_q.irt.results import IrtFit
from fca_q.results import opened
from fca_q.saving import recalls_inputs
from fca_q.tables import FilePath
from fca_q.tables.formats.files import read_text
from fca_q.threads import threaded


@threaded
@recalls_inputs
def load(path: FilePath, *, threads: int | None = None) -> IrtFit:
    """Read what `IrtFit.save` wrote. It scores new people, simulates and plots.

    Parameters
    ----------
    path
        The file.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    IrtFit
        The fit, without anybody's answers.
    """
    with opened(path, read_text(path), IrtFit.FORMAT, remedy="Save the fit again.") as data:
        curves, columns = _curves(data), tuple(map(str, data["columns"]))
        if not set(curves.items) <= set(columns) or int(data["n_people"]) < 1:
            raise ValueError("it needs people, and a column for every item")
        return IrtFit(
            curves,
            float(data["loglik"]),
            bool(data["converged"]),
            int(data["n_iter"]),
            int(data["n_people"]),
            int(data["n_parameters"]),
            float(data["reliability"]),
            columns,
            bool(data["named"]),
            tuple(map(str, data["notes"])),
        )


def _curves(data: dict[str, Any]) -> Curves:
    model, rows, variance = model_name(data["model"]), data["items"], float(data["variance"])
    scores = tuple(tuple(map(int, row["scores"])) for row in rows)
    lines = np.zeros((2, len(rows), max(map(len, scores))))
    for at, (row, own) in enumerate(zip(rows, scores, strict=True)):
        given = [np.array(row[part], float) for part in ("slopes", "intercepts")]
        if len(own) < 2 or list(own) != sorted(set(own) & set(range(128))):
            raise ValueError(f"{row['item']!r} needs rising scores")
        if any(part.shape != (len(own),) for part in given) or not np.isfinite(given).all():
            raise ValueError(f"{row['item']!r} needs a slope and an intercept for each score")
        if model == "grm" and (np.diff(given[1][1:]) >= 0).any():
            raise ValueError(f"{row['item']!r} needs falling intercepts")
        lines[:, at, : len(own)] = given
    if not 0 <= variance < np.inf:
        raise ValueError("the variance cannot be negative")
    items = tuple(str(row["item"]) for row in rows)
    return Curves(model, items, scores, lines[0], lines[1], variance)

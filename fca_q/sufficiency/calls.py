"""`check` and `hierarchy`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from fca_q.lattices import Lattice
from fca_q.prerequisites.results import HierarchyResult
from fca_q.structure import read_hierarchy
from fca_q.sufficiency.calibration import Calibration
from fca_q.sufficiency.convergence import Distance
from fca_q.sufficiency.results import CheckResult
from fca_q.sufficiency.review import stated_hierarchy
from fca_q.sufficiency.settings import Settings
from fca_q.sufficiency.verdict import judge_structure
from fca_q.tables import Groups, Reading, Source, read_q


def check(
    q: Source,
    responses: Source | None = None,
    *,
    hierarchy: Any = None,
    families: Groups | None = None,
    testlets: Groups | None = None,
    method: str = "posterior",
    stop: str = "converged",
    max_steps: int | None = None,
    tolerance: float = 0.0,
    risk: float = 0.1,
    distance: Distance | None = None,
    reading: Reading | None = None,
) -> CheckResult:
    """Say whether an expert's Q-matrix is sufficient, and tag the raw items.

    `q` has a row per item and `responses` a column per item, as paths, DataFrames or arrays.
    Response columns with no row in `q` are the raw items. `hierarchy` gives prerequisites, such
    as "a -> b -> c". `testlets` are sets of items that share a passage, and `families` sets of
    clones, each as a list of lists of names.

    The lattice has converged when the chance that one more item moves it by more than
    `tolerance` is below `risk`. `distance(a, b)` measures a move, and `max_steps` caps the items
    added. `method="mle", stop="first"` is the published procedure.

    >>> check([[1, 1, 0], [1, 0, 1], [0, 1, 1]]).answers["complete"]
    'no'
    """
    settings = Settings(method, stop, max_steps, tolerance, risk, distance or Lattice.distance)
    if responses is not None:
        return Calibration(
            q,
            responses,
            hierarchy=hierarchy,
            families=families,
            testlets=testlets,
            reading=reading,
            **vars(settings),
        ).result
    table = read_q(q, reading)
    return judge_structure(
        table, None if hierarchy is None else read_hierarchy(hierarchy, table.attributes, reading)
    )


def hierarchy(
    q: Source,
    responses: Source | None = None,
    *,
    given: Any = None,
    families: Groups | None = None,
    testlets: Groups | None = None,
    reading: Reading | None = None,
) -> HierarchyResult:
    """The prerequisites among the attributes: `given`, implied by `q`, or inferred from responses.

    >>> import pandas as pd
    >>> hierarchy(pd.DataFrame({"add": [1, 1], "carry": [0, 1]})).edges
    [('add', 'carry')]
    """
    if responses is not None:
        loop = Calibration(
            q, responses, hierarchy=given, families=families, testlets=testlets, reading=reading
        )
        found, notes = loop.result.hierarchy, (*loop.result.alerts, *loop.notes)
    else:
        table = read_q(q, reading)
        order = None if given is None else read_hierarchy(given, table.attributes, reading)
        found, notes = stated_hierarchy(table, order), table.notes
    return replace(found, notes=(*notes, *found.notes))

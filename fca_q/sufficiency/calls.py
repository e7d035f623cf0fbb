"""`check` and `hierarchy`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from fca_q.prerequisites.results import HierarchyResult
from fca_q.saving import knows_inputs
from fca_q.structure import read_hierarchy
from fca_q.sufficiency.calibration import Calibration
from fca_q.sufficiency.convergence import Distance
from fca_q.sufficiency.edges import stated_hierarchy
from fca_q.sufficiency.results import CheckResult
from fca_q.tables import Groups, Reading, Source, Text, read_q
from fca_q.thresholds import ERROR


def check(
    q: Source,
    responses: Source | None = None,
    *,
    text: Text | None = None,
    text_model: str | None = None,
    error: float = ERROR,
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

    `text` gives the items' wording, as a file, a Series or a mapping; a column of prose in `q` is
    the default. An item with wording and no row is raw too. `text_model` names a sentence model or
    its folder. At most a share `error` of the accepted tags is wrong, as the expert's own rows
    measure it.

    The lattice has converged when the chance that one more item moves it by more than
    `tolerance` is below `risk`. `distance(a, b)` measures a move, and `max_steps` caps the items
    added. `method="mle", stop="first"` is the published procedure.

    >>> check([[1, 1, 0], [1, 0, 1], [0, 1, 1]]).answers["complete"]
    'no'
    """
    return Calibration(
        q,
        responses,
        text=text,
        text_model=text_model,
        error=error,
        hierarchy=hierarchy,
        families=families,
        testlets=testlets,
        method=method,
        stop=stop,
        max_steps=max_steps,
        tolerance=tolerance,
        risk=risk,
        distance=distance,
        reading=reading,
    ).result


@knows_inputs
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

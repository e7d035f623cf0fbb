"""`check` and `hierarchy`."""

from __future__ import annotations

from dataclasses import replace

from fca_q.arguments import hierarchy_or_given
from fca_q.prerequisites.results import HierarchyResult
from fca_q.saving import knows_inputs
from fca_q.structure import HierarchySource, read_hierarchy
from fca_q.sufficiency.calibration import Calibration
from fca_q.sufficiency.convergence import Distance
from fca_q.sufficiency.edges import stated_hierarchy
from fca_q.sufficiency.panel.reading import PanelSource
from fca_q.sufficiency.results import CheckResult
from fca_q.tables import Groups, PerPerson, Reading, Source, Text, read_q
from fca_q.threads import threaded
from fca_q.thresholds import ERROR


@threaded
def check(
    q: Source,
    responses: Source | None = None,
    *,
    text: Text | None = None,
    text_model: str | None = None,
    error: float = ERROR,
    hierarchy: HierarchySource | None = None,
    families: Groups | None = None,
    testlets: Groups | None = None,
    panel: PanelSource | None = None,
    method: str = "posterior",
    stop: str = "converged",
    max_steps: int | None = None,
    tolerance: float = 0.0,
    risk: float = 0.1,
    distance: Distance | None = None,
    people: Source | None = None,
    groups: PerPerson | None = None,
    weights: PerPerson | None = None,
    counts: PerPerson | None = None,
    reading: Reading | None = None,
    threads: int | None = None,
) -> CheckResult:
    """Say whether an expert's Q-matrix is sufficient, and tag the raw items.

    `method="mle", stop="first"` is the published procedure.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        The answers, a table with a column per item or a log. Items with no row in `q` are raw.
    text
        The items' wording: a file, Series or mapping; by default a column of prose in `q`. An item
        with wording and no row is raw too.
    text_model
        The name or folder of a sentence model.
    error
        The most of the accepted tags that may be wrong, as the expert's own rows measure it; at
        most 0.5.
    hierarchy
        Prerequisites, such as "a -> b -> c", kept even if the responses refute them. By default,
        those that `q` implies.
    families
        Sets of clones, as lists of item names or a file.
    testlets
        Sets of items that share a passage, in the same forms.
    panel
        What experts handed back, each a panel workbook or a whole Q-matrix: one, a list, or a
        mapping from expert to one or to several rounds. The outcome is in the result's `panel`.
    method
        How items are tagged: "posterior", or any other method of `calibrate`.
    stop
        "converged" goes through every item and then tests convergence; "first" stops at the first
        step within `tolerance`.
    max_steps
        The most items to add; the rest stay undecided.
    tolerance
        The largest distance that counts as no move.
    risk
        The allowed chance that one more item moves the lattice.
    distance
        A function of two lattices; by default the Jaccard distance between their sets of intents.
    people
        A table of people that holds the columns named below: matched by ID, or row for row.
    groups
        Each person's group: a column's name, or a value per row. A difference between the groups
        is then not taken for an attribute, or for a wrong row.
    weights
        Sampling weights, in the same forms. As evidence they count as the effective sample size.
    counts
        How many people each row stands for, in the same forms.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    CheckResult
        The `verdict`, its four `answers` with their `findings`, and a row per item in `items`.

    Examples
    --------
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
        panel=panel,
        method=method,
        stop=stop,
        max_steps=max_steps,
        tolerance=tolerance,
        risk=risk,
        distance=distance,
        people=people,
        groups=groups,
        weights=weights,
        counts=counts,
        reading=reading,
    ).result


@threaded
@knows_inputs
def hierarchy(
    q: Source,
    responses: Source | None = None,
    *,
    hierarchy: HierarchySource | None = None,
    given: HierarchySource | None = None,
    families: Groups | None = None,
    testlets: Groups | None = None,
    reading: Reading | None = None,
    threads: int | None = None,
) -> HierarchyResult:
    """The prerequisites among the attributes: `given`, implied by `q`, or inferred from responses.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        The answers, a table with a column per item or a log.
    hierarchy
        Known prerequisites, such as "a -> b -> c".
    given
        Another name for `hierarchy`.
    families
        Sets of clones, as lists of item names or a file.
    testlets
        Sets of items that share a passage, in the same forms.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    HierarchyResult
        The `edges`, their `evidence`, and the implied edges that were `dropped`.

    Examples
    --------
    >>> import pandas as pd
    >>> hierarchy(pd.DataFrame({"add": [1, 1], "carry": [0, 1]})).edges
    [('add', 'carry')]
    """
    given = hierarchy_or_given(hierarchy, given)
    if responses is not None:
        return Calibration(
            q, responses, hierarchy=given, families=families, testlets=testlets, reading=reading
        )._hierarchy()
    table = read_q(q, reading)
    order = None if given is None else read_hierarchy(given, table.attributes, reading)
    found = stated_hierarchy(table, order)
    return replace(found, notes=(*table.notes, *found.notes), items=len(table.items), people=0)

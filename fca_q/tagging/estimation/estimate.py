"""Find a Q-matrix, and its number of attributes, from responses alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from fca_q.arguments import Seed, require_whole, seed_number
from fca_q.errors import InputError, LimitError
from fca_q.progress import report
from fca_q.saving import knows_inputs
from fca_q.sentences import quoted
from fca_q.structure import Hierarchy, HierarchySource, read_hierarchy
from fca_q.structure.masks import transpose, union
from fca_q.tables import Bank, QMatrix, Reading, Source, read_bank, read_steps
from fca_q.tables.names import numbered
from fca_q.tagging import estimation
from fca_q.tagging.bank import PreparedBank
from fca_q.tagging.methods import method_named, options_of
from fca_q.tagging.problem import Problem, Suggestion, spread
from fca_q.tagging.suggested import SuggestedQ
from fca_q.threads import threaded

MOST_TRIED = 10
PATIENCE = 2  # numbers of attributes tried past the best


@threaded
@knows_inputs
def estimate(
    responses: Source,
    n_attributes: int | None = None,
    method: str | None = None,
    *,
    reference: Source | None = None,
    hierarchy: HierarchySource | None = None,
    seed: Seed = 0,
    reading: Reading | None = None,
    threads: int | None = None,
    **options: Any,
) -> SuggestedQ:
    """Estimate a Q-matrix. With no `n_attributes`, choose the number too.

    Parameters
    ----------
    responses
        The answers, a table with a column per item or a log.
    n_attributes
        How many attributes to find; by default it is chosen too.
    method
        posterior (the default), barnes, pca or penalized.
    reference
        A Q-matrix to name the columns after and compare with. It guides nothing else.
    hierarchy
        Prerequisites among the reference's attributes, or else among A1, A2...
    seed
        Fixes the random draws.
        A whole number, a NumPy Generator, or None to draw afresh.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.
    **options
        The method's own.

    Returns
    -------
    SuggestedQ
        The estimate in `q`, with each row's evidence in `items`.
    """
    name, module = method_named(estimation, method, options)
    seed = seed_number(seed)
    if n_attributes is not None:
        require_whole("n_attributes", n_attributes, 1)
    if reference is None:
        given, known = read_steps(responses, reading), None
        notes = [*given.notes]
    else:
        bank = read_bank(reference, responses, reading)
        given, known, notes = bank.responses, bank.q, [*bank.notes]
    prepared = PreparedBank.of(Bank(QMatrix.from_rows((), (), ()), given))
    judged, idle = prepared.varying(range(len(given.items)), "their rows are left empty")
    position = {item: at for at, item in enumerate(given.items)}
    places, notes = [position[prepared.items[column]] for column in judged], notes + idle
    order = _order(hierarchy, n_attributes, known, reading)

    def posed(size: int) -> Problem:
        if size > len(places):
            raise InputError(
                f"{len(places)} items with answers that vary cannot show {size} attributes. "
                "Ask for fewer."
            )
        free = Hierarchy.independent(numbered("A", size))
        return Problem.of(prepared, judged, order or free, seed)

    size = len(order.attributes) if order else n_attributes
    choice: list[dict[str, Any]] = []
    if size is None:
        most = min(MOST_TRIED, max(len(places) // 2, 1))
        size, found, choice = _choose(module, posed, most, options, notes)
    else:
        found = module.suggest(posed(int(size)), **options)
    problem = posed(int(size))
    rows = [0] * len(given.items)
    for place, row in zip(places, found.rows, strict=True):
        rows[place] = problem.order.close(row)
    matrix = QMatrix.from_rows(given.items, problem.order.attributes, rows)
    names = matrix.attributes
    if known is not None:
        names = named_after(matrix, known, problem.order, places, notes)
        problem = replace(problem, order=replace(problem.order, attributes=names))
        shown = [name for name in known.attributes if name in names]
        shown += [name for name in names if name not in shown]
        matrix = QMatrix(given.items, tuple(shown), matrix.entries[:, [*map(names.index, shown)]])
    if problem.chains:
        notes.append(
            "Read a later step's row as what it needs beyond the earlier steps: few people reach "
            "it without their attributes, so those entries are unsure."
        )
    return SuggestedQ(
        method=name,
        matrix=replace(matrix, steps=given.steps),
        original=known,
        order=problem.order.over(matrix.attributes),
        measure=found.measure,
        evidence=(spread(None, places, len(rows)), spread(found.suggested, places, len(rows))),
        notes=[*notes, *found.notes],
        details=found.details,
        problem=replace(problem, rows=[rows[j] or (1 << len(names)) - 1 for j in places]),
        places=places,
        estimated=True,
        choice=choice,
    )


def _order(
    hierarchy: HierarchySource | None,
    size: int | None,
    known: QMatrix | None,
    reading: Reading | None,
) -> Hierarchy | None:
    """The given hierarchy over sorted names. It fixes the number of attributes."""
    if hierarchy is None:
        return None
    if known is not None:
        names = known.attributes
    elif isinstance(hierarchy, Hierarchy):
        names = hierarchy.attributes
    elif size is None:
        raise InputError(
            "A hierarchy needs attributes to order. Give a reference Q-matrix that names them, or "
            'give their number and call them A1, A2 and so on, as in "A1 -> A2".'
        )
    else:
        names = numbered("A", size)
    if size not in (None, len(names)):
        raise InputError(
            f"The hierarchy is over {len(names)} attributes, not {size}. Leave the number out."
        )
    return read_hierarchy(hierarchy, names, reading).over(sorted(names))


def _choose(
    module: ModuleType,
    posed: Callable[[int], Problem],
    most: int,
    options: Mapping[str, Any],
    notes: list[str],
) -> tuple[int, Suggestion, list[dict[str, Any]]]:
    """The number of attributes, the suggestion for it, and a record for each number weighed."""
    if hasattr(module, "choose"):
        import pandas as pd

        own = {key: options[key] for key in options_of(module.choose) if key in options}
        size, table = module.choose(posed(1), **own)
        records: Any = pd.DataFrame(table).to_dict("records")
        return int(size), module.suggest(posed(int(size)), **options), records
    tried: list[Suggestion] = []
    best = 1
    for size in range(1, most + 1):
        report(f"Trying {size} attributes")
        try:
            tried.append(module.suggest(posed(size), **options))
        except LimitError:
            if not tried:
                raise
            break
        best = 1 + int(np.nanargmin(np.array([found.criterion for found in tried], float)))
        if size - best == PATIENCE:
            break
    if best == len(tried):
        notes.append(f"No more than {best} attributes could be tried, and more may fit better.")
    records = [{"n_attributes": k, "criterion": s.criterion} for k, s in enumerate(tried, 1)]
    return best, tried[best - 1], records


def named_after(
    found: QMatrix, reference: QMatrix, order: Hierarchy, judged: Sequence[int], notes: list[str]
) -> tuple[str, ...]:
    """A name for each column of `found`, such that the fewest entries differ in `judged` rows.

    The reference's items are the first of `found`. A column without a partner is set against an
    empty one, and named in `notes`. No renaming alters `order`.
    """
    from scipy.optimize import linear_sum_assignment

    names = sorted(reference.attributes)
    rows = [j for j in judged if j < len(reference.items)]
    theirs = reference.entries[rows][:, [*map(reference.attributes.index, names)]]
    if order.edges:
        closed = [order.close(row) for row in QMatrix((), (), theirs).rows]
        theirs = QMatrix.from_rows((), names, closed).entries
    # A pair saves two differences for each 1 that its columns share.
    shared = found.entries[rows].T.astype(float) @ theirs
    ours, partners = linear_sum_assignment(shared, maximize=True)
    if order.edges and not _keeps(order, partners.tolist()):
        before = order.prerequisites
        places = list(zip(before, transpose(before, len(names)), strict=True))
        alike = np.array([[a == b for b in places] for a in places])
        ours, partners = linear_sum_assignment(np.where(alike, shared, -np.inf), maximize=True)
    partner = {k: names[other] for k, other in zip(ours.tolist(), partners.tolist(), strict=True)}
    size = len(found.attributes)
    spare = (name for name in numbered("new", size) if name not in names)
    result = tuple(partner[k] if k in partner else next(spare) for k in range(size))
    if extra := [name for name in result if name not in names]:
        notes.append(f"Found, with no partner in the reference: {quoted(extra)}.")
    if lacking := [name for name in reference.attributes if name not in result]:
        notes.append(f"In the reference, with no partner among those found: {quoted(lacking)}.")
    return result


def _keeps(order: Hierarchy, partners: Sequence[int]) -> bool:
    """Whether moving each attribute to its partner's place leaves the hierarchy as it is."""
    moved = [1 << k for k in partners]
    return all(union(moved, mask) == order.reach[partners[k]] for k, mask in enumerate(order.reach))

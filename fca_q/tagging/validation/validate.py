"""Revise a provisional Q-matrix in the light of responses."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from fca_q.arguments import Seed, seed_number
from fca_q.models.estimates import order_over
from fca_q.saving import knows_inputs
from fca_q.sentences import quoted
from fca_q.structure import HierarchySource
from fca_q.structure.masks import union
from fca_q.tables import Design, PerPerson, QMatrix, Reading, Source, read_bank
from fca_q.tagging import validation
from fca_q.tagging.bank import PreparedBank
from fca_q.tagging.diagnostic.chains import earlier_steps
from fca_q.tagging.methods import method_named
from fca_q.tagging.problem import Problem, Suggestion, spread
from fca_q.tagging.suggested import SuggestedQ
from fca_q.threads import threaded

_WEIGH_DOUBT = ("posterior", "bayes")  # they keep an entry that few people can test
_UNWEIGHTED = ("chiu", "tmatrix", "bayes")  # they count the rows of the scores


@threaded
@knows_inputs
def validate(
    q: Source,
    responses: Source,
    method: str | None = None,
    *,
    hierarchy: HierarchySource | None = None,
    seed: Seed = 0,
    people: Source | None = None,
    weights: PerPerson | None = None,
    counts: PerPerson | None = None,
    reading: Reading | None = None,
    threads: int | None = None,
    **options: Any,
) -> SuggestedQ:
    """Suggest a row for each item of `q`, in which "?" marks an entry as unknown.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        The answers, a table with a column per item or a log.
    method
        posterior (the default), chiu, tmatrix, bayes, delta, gamma, pvaf, wald or hull.
    hierarchy
        Prerequisites, such as "a -> b -> c". Without any, every state is permitted.
    seed
        Fixes the random draws.
        A whole number, a NumPy Generator, or None to draw afresh.
    people
        A table of people that holds the columns named below: matched by ID, or row for row.
    weights
        Sampling weights: a column's name, or a value per row. They are rescaled to the people.
    counts
        How many people each row stands for, in the same forms.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.
    **options
        The method's own.

    Returns
    -------
    SuggestedQ
        The suggested `q`, its `changes`, and each row's evidence in `items`.
    """
    method_named(validation, method, options)
    design = Design(people, weights=weights, counts=counts)
    return Validation(q, responses, hierarchy, seed, reading, design).revised(method, **options)


class Validation:
    """The problem that a provisional Q-matrix poses, for any number of methods."""

    def __init__(
        self,
        q: Source,
        responses: Source,
        hierarchy: HierarchySource | None,
        seed: Seed,
        reading: Reading | None,
        design: Design | None = None,
    ) -> None:
        seed = seed_number(seed)
        bank = read_bank(q, responses, reading, unknown=True, design=design)
        self.q = given = bank.q
        names, place = given.attributes, {item: at for at, item in enumerate(given.items)}
        self.order = order_over(given, hierarchy, reading).over(names)
        prepared = PreparedBank.of(bank)
        judged, notes = prepared.varying(prepared.rows, "their rows stay as they are")
        self.places = places = [place[prepared.items[column]] for column in judged]
        marks = (given.entries + 2 * given.unknown_entries)[places]
        columns = sorted(range(len(names)), key=lambda k: (marks[:, k].tobytes(), names[k]))
        self.bits = [1 << k for k in columns]
        order = self.order.over(names[k] for k in columns)
        known, unknown = (
            QMatrix(given.items, order.attributes, (marks[:, columns] == mark).view(np.uint8)).rows
            for mark in (1, 2)
        )
        self.empty = [not (row | doubt) for row, doubt in zip(known, unknown, strict=True)]
        every = (1 << len(names)) - 1
        uncertain = [every if e else doubt for e, doubt in zip(self.empty, unknown, strict=True)]
        rows = [order.close(row or doubt) for row, doubt in zip(known, uncertain, strict=True)]
        written = QMatrix(
            given.items, order.attributes, given.entries[:, columns], steps=given.steps
        )
        prepared = replace(prepared, q=written, given=None if hierarchy is None else order)
        posed = Problem.of(prepared, judged, order, seed)
        self.problem = replace(posed, rows=rows, uncertain=uncertain)
        self.notes = [*bank.notes, *prepared.weighting_notes, *notes]
        if bank.raw_items:
            self.notes.append(f"Left out, having no row in the Q-matrix: {quoted(bank.raw_items)}.")
        if any(self.empty):
            empty = [given.items[j] for j in sorted(np.compress(self.empty, places))]
            self.notes.append(f"These rows were empty, so all of each is unknown: {quoted(empty)}.")

    def revised(self, method: str | None, **options: Any) -> SuggestedQ:
        name, module = method_named(validation, method, options)
        q, problem = self.q, self.problem
        if name in _UNWEIGHTED:
            problem.require_equal_weights(name)
        found = module.suggest(problem, **options)
        if any(self.empty) and not q.unknown_entries.any():
            # A method may revise only unknown entries where there are any, so ask again with none.
            filled = np.where(self.empty, found.rows, problem.rows).tolist()
            problem = replace(problem, rows=filled, uncertain=[0] * len(filled))
            first, found = found, module.suggest(problem, **options)
            found = replace(
                found,
                rows=np.where(self.empty, first.rows, found.rows).tolist(),
                suggested=np.where(self.empty, first.suggested, found.suggested),
            )
        if problem.chains and name not in _WEIGH_DOUBT:
            found = _beyond_earlier_steps(self.problem, found)
        before, after = (
            spread(v, self.places, len(q.items)) for v in (found.original, found.suggested)
        )
        before[q.unknown_entries.any(axis=1) | ~q.entries.any(axis=1)] = np.nan
        return SuggestedQ(
            method=name,
            matrix=replace(
                QMatrix.from_rows(q.items, q.attributes, self._as_written(list(found.rows))),
                steps=q.steps,
            ),
            original=q,
            order=self.order,
            measure=found.measure,
            evidence=(before, after),
            notes=[*self.notes, *found.notes],
            details=found.details,
            problem=problem,
            places=self.places,
        )

    def _as_written(self, suggested: list[int]) -> list[int]:
        """The rows in the user's order, spelling out prerequisites only if the user's all do."""
        order, rows = self.order, list(self.q.rows)
        spelt_out = all(order.close(row) == row for row in rows)
        for place, row in zip(self.places, suggested, strict=True):
            new = order.close(union(self.bits, int(row)))
            rows[place] = new if spelt_out else order.own(new) | new & rows[place]
        return rows


def _beyond_earlier_steps(problem: Problem, found: Suggestion) -> Suggestion:
    """Undo the changes to entries that only those who guessed an earlier step could test.

    Most methods take little variation in an attribute for no need of it.
    """
    rows, values = [int(row) for row in found.rows], found.suggested.copy()
    for step, earlier in earlier_steps(problem.chains).items():
        passed = reduce(or_, (rows[column] for column in earlier)) & ~problem.uncertain[step]
        written = problem.rows[step]
        row = problem.order.close(rows[step] & ~passed | written & passed) or written
        if row != rows[step]:
            rows[step], values[step] = row, np.nan
            if row == written and found.original is not None:
                values[step] = found.original[step]
    note = "A later step's entries stay as written for the attributes that an earlier step needs."
    return replace(found, rows=rows, suggested=values, notes=(*found.notes, note))

"""Give new items their rows and parameters, against a bank that stays fixed."""

from __future__ import annotations

import os
from dataclasses import replace
from math import isfinite
from typing import Any

from fca_q import progress
from fca_q.errors import InputError
from fca_q.models.anchors import Anchors, read_anchors
from fca_q.models.classes import MOST_CLASSES, permitted_states
from fca_q.models.em import Model, Smoothing, Solution
from fca_q.models.estimates import Curve, in_name_order, order_over
from fca_q.models.forms import MODELS, Item
from fca_q.models.results import Fit
from fca_q.models.storage import load_fit
from fca_q.saving import knows_inputs
from fca_q.sentences import name_order, quoted
from fca_q.structure import HierarchySource, inseparable, unused
from fca_q.tables import QMatrix, Reading, Source, names_in, read_bank
from fca_q.tagging import calibration
from fca_q.tagging.bank import PreparedBank
from fca_q.tagging.calibration.problem import Calibrated, Linked, NewItems
from fca_q.tagging.calibration.results import CalibratedItems, NewItem
from fca_q.tagging.methods import method_named
from fca_q.threads import one_blas_thread, threaded

FEW_PEOPLE = 30
_PSEUDO_ANSWERS = 2.0  # for each fitted slip and guess, so that none is 0
_PSEUDO_PEOPLE = 32.0  # at most, spread over the states, so that none is ruled out


@threaded
@knows_inputs
def calibrate(
    q: Source,
    responses: Source,
    method: str | None = None,
    *,
    parameters: Anchors | None = None,
    hierarchy: HierarchySource | None = None,
    reading: Reading | None = None,
    threads: int | None = None,
    **options: Any,
) -> CalibratedItems:
    """Estimate the row, slip and guess of each response column that has no row in `q`.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        The answers, a table with a column per item or a log.
    method
        posterior (the default, which gives the tags of `check`), or a published method: mle, mmle,
        intersection, jea, sie, sie-r-bic, rmsea-n or igeocm.
    parameters
        Of the bank's items: a fit, its saved file, or a table of item, guess and slip. Items
        without any are fitted under DINA. The new items never change them.
    hierarchy
        Prerequisites, such as "a -> b -> c"; by default, those of the fit in `parameters`.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.
    **options
        The method's own.

    Returns
    -------
    CalibratedItems
        The new rows in `q`, and each new item's parameters and evidence in `items`.
    """
    method_named(calibration, method, options)
    return FixedBank(q, responses, parameters, hierarchy, reading).calibrated(method, **options)


class FixedBank:
    """The fit that new items are calibrated against, made once for any number of methods."""

    def __init__(
        self,
        q: Source,
        responses: Source,
        parameters: Anchors | None = None,
        hierarchy: HierarchySource | None = None,
        reading: Reading | None = None,
    ) -> None:
        bank = read_bank(q, responses, reading)
        if not bank.raw_items:
            raise InputError(
                f"There is nothing to calibrate: every item in {bank.responses.source} has a row "
                f"in {bank.q.source}. Leave the new items out of the Q-matrix."
            )
        self.attributes, self.notes = bank.q.attributes, list(bank.notes)
        self.steps = bank.responses.steps
        self.written = {
            item: names_in(row, self.attributes)
            for item, row in zip(bank.q.items, bank.q.rows, strict=True)
        }
        self.raw, ordered = sorted(bank.raw_items, key=name_order), in_name_order(bank.q)
        if isinstance(parameters, str | os.PathLike) and str(parameters).lower().endswith(".json"):
            parameters = load_fit(parameters)
        self.order = order_over(bank.q, hierarchy, reading)
        if hierarchy is None and isinstance(parameters, Fit):
            earlier = parameters.estimates.order
            self.order = earlier if earlier.attributes == self.order.attributes else self.order
        fixed: dict[str, Curve] = {}
        if parameters is not None:
            models = dict.fromkeys(ordered.items, "dina")
            fixed, spare = read_anchors(parameters, ordered, self.order, models, reading)
            if spare:
                self.notes.append(f"Parameters of items with no row were ignored: {quoted(spare)}.")
        prepared = PreparedBank.of(
            replace(bank, q=ordered), self.order if self.order.edges else None
        )
        answers, items = prepared.answers, self._usable(ordered, prepared, fixed)
        self.n_given = sum(item.fixed is not None for item in items)
        states = permitted_states(self.order, MOST_CLASSES)
        self._model = Model(answers, sorted(items, key=lambda item: item.column), states)
        self._solution: Solution | None = None
        every = NewItems(
            self._model,
            self._fit,
            self.order,
            [prepared.column[name] for name in self.raw],
            replace(prepared, anchors={i.column: i for i in items if i.fixed is not None}),
        )
        self.links = dict(zip(self.raw, every.linked, strict=True))
        self.answered = dict(
            zip(self.raw, answers.counts[every.columns].sum(axis=1) > 0, strict=True)
        )
        varied = zip(every.columns, every.linked, strict=True)
        self.problem = replace(every, columns=[at for at, link in varied if link.varies])

    def _usable(self, q: QMatrix, bank: PreparedBank, fixed: dict[str, Curve]) -> list[Item]:
        """The bank's items that can say something of people's states."""
        items, idle, fitted = [], [], []
        varies, answered = bank.varied, bank.answers.counts.sum(axis=1) > 0
        for name, row in zip(q.items, q.rows, strict=True):
            column = bank.column[name]
            if row and name in fixed:
                items.append(Item(column, row, MODELS[fixed[name].model], fixed=fixed[name]))
            elif row and varies[column]:
                items.append(Item(column, row))
                fitted.append(name)
            else:
                idle.append(name)
        rows = {bank.items[i.column]: self.order.close(i.row) for i in items if answered[i.column]}
        if not rows:
            raise InputError(
                "No item of the bank has both a row and answers that vary, so nothing links the "
                "new items to the attributes. Add people who answer both."
            )
        if idle:
            self.notes.append(
                "Left out of the bank, for an empty row or answers that do not vary: "
                f"{quoted(idle)}."
            )
        if fixed and fitted:
            self.notes.append(f"Fitted, having no given parameters: {quoted(fitted)}.")
        used = QMatrix.from_rows(list(rows), q.attributes, list(rows.values()))
        if unmeasured := unused(used):
            self.notes.append(
                f"No answered item of the bank needs {quoted(unmeasured)}, so the rows say nothing "
                "of that."
            )
        for group in inseparable(used):
            self.notes.append(f"The bank never tells {' and '.join(group)} apart; nor do the rows.")
        return items

    @one_blas_thread()
    def _fit(self) -> Solution:
        """On demand, since the default method has a fit of its own."""
        if self._solution is None:
            progress.report("Fitting the bank")
            people = min(0.5, _PSEUDO_PEOPLE / len(self._model.states))
            smoothing = Smoothing(people, _PSEUDO_ANSWERS)
            self._solution = self._model.fit(smoothing=smoothing, tolerance=1e-3)
        return self._solution

    def calibrated(self, method: str | None = None, **options: Any) -> CalibratedItems:
        name, module = method_named(calibration, method, options)
        links, notes, measure = self.links, list(self.notes), None
        records = {item: self._without_row(item) for item in self.raw if not links[item].varies}
        if self.problem.columns:
            progress.report("Calibrating")
            with one_blas_thread():
                found = module.suggest(self.problem, **options)
            for at, item in enumerate(item for item in self.raw if links[item].varies):
                records[item] = self._record(item, links[item], found, at)
            notes, measure = [*notes, *found.notes], found.measure
        if self._solution and not self._solution.converged:
            notes.append("The fit of the bank did not converge.")
        if name != calibration.METHODS[0]:
            notes.append(f"The {name} method gives each item its best row, without testing it.")
        return CalibratedItems(
            method=name,
            attributes=self.attributes,
            rows=[self._after_earlier(records[item], records) for item in self.raw],
            steps=self.steps,
            measure=measure,
            hierarchy=sorted(self.order.edges),
            n_given=self.n_given,
            n_fitted=len(self.problem.bank_rows) - self.n_given,
            notes=notes,
            people=round(self.problem.answers.people),
        )

    def _after_earlier(self, new: NewItem, records: dict[str, NewItem]) -> NewItem:
        """Say which entries of a later step's row only those who guessed could test."""
        earlier = self.steps.before(new.item)
        rows = [records[s].row or () if s in records else self.written[s] for s in earlier]
        passed = [name for name in self.attributes if any(name in row for row in rows)]
        if not (new.row and passed):
            return new
        remark = f"Less sure, as only guessers reach it without them: {', '.join(passed)}."
        return new._replace(reason=f"{new.reason} {remark}".strip())

    def _without_row(self, item: str) -> NewItem:
        link = self.links[item]
        if link.people:
            score = "right" if link.right.all() else "wrong"
            reason = f"Everybody who links it to the bank got it {score}."
        elif self.answered[item]:
            reason = "No link: nobody who answered it also answered a usable item of the bank."
        else:
            reason = "No link: nobody answered it."
        return NewItem(item, None, None, None, link.people, None, reason)

    def _record(self, item: str, link: Linked, found: Calibrated, at: int) -> NewItem:
        remarks = [found.reasons[at]] if found.reasons else []
        if not found.rows[at]:
            return NewItem(item, None, None, None, link.people, None, "".join(remarks))
        slip, guess, value = (float(each[at]) for each in (found.slip, found.guess, found.values))
        if slip + guess >= 1:
            remarks.append("Masters of this row do no better than others: check the key.")
        if link.people < FEW_PEOPLE:
            remarks.append("Few people link it to the bank.")
        mask = int(found.rows[at])
        if extra := self.order.named(self.problem.widened(mask) & ~mask):
            remarks.append(f"It may also need {quoted(extra)}, which the bank never sets apart.")
        needed = self.order.named(mask)
        row = tuple(name for name in self.attributes if name in needed)
        evidence = value if isfinite(value) else None
        return NewItem(
            item, row, slip, guess, link.people, evidence, " ".join(filter(None, remarks))
        )

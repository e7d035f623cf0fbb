"""The loop as an object that scripts can step through, feed, correct, save and resume."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import Self

from fca_q.errors import InputError
from fca_q.lattices import Lattice
from fca_q.prerequisites.results import HierarchyResult
from fca_q.results import opened
from fca_q.saving import SavedAsFile, with_inputs
from fca_q.structure import HierarchySource
from fca_q.sufficiency.convergence import Distance
from fca_q.sufficiency.diagnose import diagnose, structure_found
from fca_q.sufficiency.grow import Growth, grow
from fca_q.sufficiency.judge import judge, judge_structure
from fca_q.sufficiency.panel.reading import PanelSource, panel_files, read_ballots
from fca_q.sufficiency.panel.results import Panel
from fca_q.sufficiency.prepare import prepare, read_record
from fca_q.sufficiency.record import SAVED_VERSION, Record
from fca_q.sufficiency.results import CheckResult, Step
from fca_q.sufficiency.settings import Settings
from fca_q.sufficiency.tag import Published, tag
from fca_q.tables import (
    Design,
    FilePath,
    Groups,
    PerPerson,
    Reading,
    Source,
    Text,
    json_bytes,
)
from fca_q.tables.banks import steps_and_sample
from fca_q.tables.formats.files import read_text
from fca_q.tagging.results import RawItem
from fca_q.tagging.tagger import Tagging
from fca_q.threads import KeepsThreads
from fca_q.thresholds import ERROR
from fca_q.writing import input_files, recorded_inputs

_KIND = "fca-q calibration"
_DERIVED_SETTINGS = ("distance", "text_model", "accept")


class Calibration(SavedAsFile, KeepsThreads):
    """Iterate over it to add the accepted raw items to the lattice, one `Step` at a time.

    Items come in the order of their names. `lattice` is the lattice so far, and `result` finishes
    the loop and gives the verdict.

    New answers and decisions settle every tag afresh, so the result does not depend on how the
    data came in. Iteration then goes on with the steps whose tags are new or changed.

    Parameters
    ----------
    q, responses, text, text_model, error, hierarchy, families, testlets, panel, method
        As for `check`.
    stop, max_steps, tolerance, risk, distance, people, groups, weights, counts, reading
        As for `check`.
    threads
        As for `check`.
    """

    KIND = "calibration"

    def __init__(
        self,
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
    ) -> None:
        self._settings = Settings(
            method,
            stop,
            max_steps,
            tolerance,
            risk,
            distance or Lattice.distance,
            error,
            text_model,
        )
        design = Design(people, groups, weights, counts)
        record = read_record(q, responses, text, hierarchy, families, testlets, reading, design)
        self._record = record.with_panel(read_ballots(panel, record.bank, reading))
        self.inputs = input_files(q, responses, text, hierarchy, families, testlets, reading)
        self.inputs += panel_files(panel) + input_files(people)
        self._told: dict[str, tuple[str, ...]] = {}  # the tags that iteration has given

    @cached_property
    def _tagging(self) -> Tagging | Published:
        return tag(prepare(self._record), self._settings)

    @cached_property
    def _growth(self) -> Growth:
        return grow(self._record, self._tagging, self._settings)

    @property
    def notes(self) -> tuple[str, ...]:
        """How the files were read."""
        return self._record.bank.notes

    @property
    def lattice(self) -> Lattice:
        """The lattice after the steps taken so far."""
        return self._growth.lattice

    @property
    def steps(self) -> tuple[Step, ...]:
        """The steps taken so far."""
        return tuple(self._growth.steps)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Step:
        for step in self._growth.remaining:
            if self._told.get(step.item) != step.attributes:
                self._told[step.item] = step.attributes
                return step
        raise StopIteration

    @cached_property
    def result(self) -> CheckResult:
        """The verdict, after any steps that remain."""
        record, settings = self._record, self._settings
        if not (record.bank.responses.n_people or record.bank.wording):
            return self._finished(judge_structure(record, settings), None)
        for _ in self:
            pass
        tagging = self._tagging.finished()
        found = diagnose(record, tagging, self._growth)
        return self._finished(judge(record, tagging, self._growth, found, settings), tagging)

    def _hierarchy(self) -> HierarchyResult:
        """The result's hierarchy with its alerts, without the audit."""
        bank = self._record.bank
        if bank.responses.n_people:
            for _ in self:
                pass
            tagging = self._tagging.finished()
            _, found, _, alerts = structure_found(self._record, tagging, self._growth)
            people = (tagging.bank.fielded or tagging.bank.answers).n_people
        else:
            found, alerts, people = self.result.hierarchy, self.result.alerts, self.result.people
        notes, items = (*alerts, *self.notes, *found.notes), len(bank.q.items) + len(bank.raw_items)
        return replace(found, notes=notes, items=items, people=people)

    def add_responses(
        self,
        responses: Source,
        reading: Reading | None = None,
        *,
        people: Source | None = None,
        groups: PerPerson | None = None,
        weights: PerPerson | None = None,
        counts: PerPerson | None = None,
    ) -> None:
        """Take in new people, new raw items, or more answers from people with known IDs.

        Parameters
        ----------
        responses
            The answers, a table with a column per item or a log.
        reading
            How to read the tables, where they are ambiguous.
        people, groups, weights, counts
            As for `check`. New people need those that the earlier ones have, with weights on the
            same scale.
        """
        design = Design(people, groups, weights, counts, partial=True)
        batch = steps_and_sample(responses, reading, self._record.bank.responses.steps, design)
        self._update(self._record.with_batch(*batch))
        self.inputs += input_files(responses, people, reading)

    def add_text(self, text: Text, reading: Reading | None = None) -> None:
        """Take in the wording of items, in place of any that they had. A new name is a raw item.

        Parameters
        ----------
        text
            The items' wording: a file, Series or mapping.
        reading
            How to read the tables, where they are ambiguous.
        """
        self._update(self._record.with_wording(text, reading))
        self.inputs += input_files(text)

    def most_needed(self, count: int | None = None) -> list[RawItem]:
        """The undecided items that more answers would settle, the most useful first.

        Those likeliest to move the lattice come first, since they hold up the verdict; then those
        that need the fewest more people.

        Parameters
        ----------
        count
            The most items to name.

        Returns
        -------
        list[RawItem]
            The undecided raw items, the most needed first.
        """
        waiting = [
            raw for raw in self.result.raw_items if raw.status == "undecided" and raw.more_people
        ]
        known = self.lattice.intents()

        def usefulness(raw: RawItem) -> tuple[float, float]:
            rows = self._growth.tags[raw.item].rows
            return round(
                sum(p for row, p in rows.items() if row in known), 1
            ), raw.more_people or inf

        return sorted(waiting, key=usefulness)[:count]

    def accept(self, item: str) -> None:
        """Decide, as an expert, that a raw item's best row is right: for one step, or for each.

        Parameters
        ----------
        item
            The item's name.
        """
        best = {raw.item: raw.attributes for raw in self.result.raw_items}
        names = self._record.items_named(item)
        for name in names:
            if not best.get(name):
                raise InputError(
                    f"{name} has no suggested row to accept. Give it one with override()."
                )
        for name in names:
            self.override(name, best[name])

    def override(self, item: str, attributes: Iterable[str]) -> None:
        """Decide a raw item's row, or correct a row of the Q-matrix; no file is changed.

        Name one step, such as "I7 step 2", or a whole item to give all its steps the row.

        Parameters
        ----------
        item
            The item's name.
        attributes
            The attributes' names.
        """
        row = [attributes] if isinstance(attributes, str) else list(attributes)
        for name in self._record.items_named(item):
            self._update(self._record.with_row(name, row))

    def _update(self, record: Record) -> None:
        self._record = record
        for name in ("_tagging", "_growth", "result"):
            vars(self).pop(name, None)

    def _finished(self, result: CheckResult, tagging: Tagging | None) -> CheckResult:
        if panel := Panel.of(self._record, tagging, self._settings):
            result = replace(result, panel=panel, alerts=(*panel.conflicts, *result.alerts))
        for part in (result.hierarchy, *(result.loop_lattices or ())):
            with_inputs(part, self.inputs)
        return replace(result, inputs=self.inputs)

    def _file(self, path: FilePath) -> bytes:
        """The answers, decisions, settings and progress as JSON."""
        told = {item: list(row) for item, row in self._told.items()}
        data = {"settings": self._settings.to_dict(), "told": told, **self._record.to_dict()}
        return json_bytes(data, _KIND)

    @classmethod
    def load(
        cls, path: FilePath, distance: Distance | None = None, text_model: str | None = None
    ) -> Self:
        """Resume a saved calibration. Pass a distance of your own, or a sentence model, again.

        A file never makes fca-q fetch a model by itself.

        Parameters
        ----------
        path
            The file.
        distance
            Your own distance, if the saved loop had one.
        text_model
            The name or folder of a sentence model.

        Returns
        -------
        Self
            The loop, as far as it had come.
        """
        loop = object.__new__(cls)
        with opened(path, read_text(path), _KIND, SAVED_VERSION, "Use an earlier copy.") as data:
            custom = data["settings"]["distance"] == "custom"
            saved = {k: v for k, v in data["settings"].items() if k not in _DERIVED_SETTINGS}
            loop._settings = Settings(
                **saved, distance=distance or Lattice.distance, text_model=text_model
            )
            loop._record, loop.inputs = Record.from_dict(data), recorded_inputs(path)
            loop._told = {item: tuple(row) for item, row in data["told"].items()}
        if custom and distance is None:
            raise InputError(f"{path} was run with a distance of your own. Pass it as distance=.")
        if (named := data["settings"].get("text_model")) and text_model is None:
            raise InputError(f"{path} was run with the model {named!r}. Pass it as text_model=.")
        return loop

"""The calibration loop: raw items join the lattice until it stops moving."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import Any, Self

from fca_q import progress
from fca_q.lattices import Lattice
from fca_q.structure import read_hierarchy
from fca_q.sufficiency.convergence import Distance, lattice_of
from fca_q.sufficiency.methods import METHODS, Method, NoEvidence
from fca_q.sufficiency.results import CheckResult, Step
from fca_q.sufficiency.settings import Settings
from fca_q.sufficiency.tags import Tag
from fca_q.sufficiency.verdict import Run, judge
from fca_q.tables import Groups, Reading, Source, read_bank, read_groups
from fca_q.tagging.results import RawItem
from fca_q.tagging.workbench import Workbench


class Calibration:
    """Iterate over it to add the accepted raw items to the lattice, one `Step` at a time.

    The arguments are those of `check`. Items come in the order of their names. `lattice` is the
    lattice so far, and `result` finishes the loop and gives the verdict.
    """

    def __init__(
        self,
        q: Source,
        responses: Source,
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
    ) -> None:
        self._settings = Settings(
            method, stop, max_steps, tolerance, risk, distance or Lattice.distance
        )
        self._bank = read_bank(q, responses, reading)
        attributes, items = self._bank.q.attributes, self._bank.responses.items
        self._bench = Workbench(
            self._bank,
            None if hierarchy is None else read_hierarchy(hierarchy, attributes),
            read_groups(families, items, "families"),
            read_groups(testlets, items, "testlets"),
        )
        sources = (q, responses, hierarchy)
        self._inputs = tuple(str(path) for path in sources if isinstance(path, str | PathLike))
        self._tags: dict[str, Tag] = {}
        self._steps: list[Step] = []
        self._stopped_at_first = False
        self._remaining = self._run()

    @cached_property
    def _method(self) -> Method:
        progress.report("Fitting the model")
        return (METHODS[self._settings.method] if self._bench.expert else NoEvidence)(self._bench)

    @cached_property
    def _start(self) -> Lattice:
        q = self._bank.q
        return lattice_of([self._method.order.close(row) for row in q.rows], q.attributes, q.items)

    @cached_property
    def lattice(self) -> Lattice:
        """The lattice after the steps taken so far."""
        return self._start.copy()

    @property
    def steps(self) -> tuple[Step, ...]:
        """The steps taken so far."""
        return tuple(self._steps)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Step:
        return next(self._remaining)

    def _run(self) -> Iterator[Step]:
        settings, method, raw = self._settings, self._method, self._bench.raw
        before = self.lattice.copy()
        for done, column in enumerate(raw):
            item = self._bench.items[column]
            if self._stopped_at_first or len(self._steps) == settings.max_steps:
                self._tags[item] = self._unreached(item)
                continue
            progress.report("Adding items", done, len(raw))
            tag = self._tags[item] = method.tag(item)
            if tag.report.status != "accepted":
                continue
            self.lattice.add(item, tag.report.attributes)
            moved = 0.0
            if len(self.lattice) != len(before) or settings.distance is not Lattice.distance:
                moved = float(settings.distance(before, self.lattice))
                before = self.lattice.copy()
            self._stopped_at_first = settings.stop == "first" and moved <= settings.tolerance
            self._steps.append(Step(item, tag.report.attributes, len(self.lattice), moved))
            yield self._steps[-1]

    def _unreached(self, item: str) -> Tag:
        reason = "The loop stopped before it came to this item."
        if not self._method.tags_ahead:
            return Tag(RawItem(item, "undecided", (), None, None, reason))
        tag = self._method.tag(item)
        if tag.report.status != "accepted":
            return tag
        return replace(
            tag, waiting=True, report=replace(tag.report, status="undecided", reason=reason)
        )

    @cached_property
    def result(self) -> CheckResult:
        """The verdict, after any steps that remain."""
        for _ in self:
            pass
        return judge(
            Run(
                self._bank,
                self._settings,
                self._method,
                self._start,
                self.lattice,
                self._tags,
                self.steps,
                self._stopped_at_first,
                self._inputs,
            )
        )

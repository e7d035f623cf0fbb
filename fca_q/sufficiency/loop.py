"""One pass of the loop: raw items join the lattice until it stops moving."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from fca_q import progress
from fca_q.lattices import Lattice
from fca_q.models.forms import CONJUNCTIVE
from fca_q.sufficiency.convergence import lattice_of
from fca_q.sufficiency.ledger import Ledger
from fca_q.sufficiency.methods import METHODS, Method, NoEvidence
from fca_q.sufficiency.results import Step
from fca_q.sufficiency.settings import Settings
from fca_q.sufficiency.tags import Tag
from fca_q.tables import names_in
from fca_q.tagging.results import RawItem
from fca_q.tagging.workbench import name_order


class Pass:
    """Draining `remaining` grows `lattice` from `start`, and fills `tags` and `steps`."""

    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self.bank, self.decided, self.settings = ledger.bank, ledger.decided, settings
        progress.report("Fitting the model")
        bench, q = ledger.workbench(), ledger.bank.q
        self.method: Method = (METHODS[settings.method] if bench.expert else NoEvidence)(bench)
        self.start = lattice_of(
            [self.method.order.close(row) for row in q.rows], q.attributes, q.items
        )
        self.lattice = self.start.copy()
        self.tags: dict[str, Tag] = {}
        self.steps: list[Step] = []
        self.stopped_at_first = False
        self.remaining = self._run()

    def _run(self) -> Iterator[Step]:
        settings, raw = self.settings, sorted(self.bank.raw_items, key=name_order)
        before = self.lattice.copy()
        for done, item in enumerate(raw):
            if self.stopped_at_first or len(self.steps) == settings.max_steps:
                self.tags[item] = self._unreached(item)
                continue
            progress.report("Adding items", done, len(raw))
            tag = self.tags[item] = self._tag(item)
            if tag.report.status != "accepted":
                continue
            self.lattice.add(item, tag.report.attributes)
            moved = 0.0
            if len(self.lattice) != len(before) or settings.distance is not Lattice.distance:
                moved = float(settings.distance(before, self.lattice))
                before = self.lattice.copy()
            self.stopped_at_first = settings.stop == "first" and moved <= settings.tolerance
            self.steps.append(Step(item, tag.report.attributes, len(self.lattice), moved))
            yield self.steps[-1]

    def _tag(self, item: str) -> Tag:
        if item not in self.decided:
            return self.method.tag(item)
        own, attributes = self.decided[item], self.bank.q.attributes
        row = self.method.order.close(own)
        report = RawItem(
            item,
            "accepted",
            names_in(row, attributes),
            CONJUNCTIVE,
            None,
            "An expert decided its row.",
            names_in(row & ~own, attributes),
        )
        return Tag(report, row, {row: 1.0})

    def _unreached(self, item: str) -> Tag:
        reason = "The loop stopped before it came to this item."
        if not (self.method.tags_ahead or item in self.decided):
            return Tag(RawItem(item, "undecided", (), None, None, reason))
        tag = self._tag(item)
        if tag.report.status != "accepted":
            return tag
        return replace(
            tag, waiting=True, report=replace(tag.report, status="undecided", reason=reason)
        )

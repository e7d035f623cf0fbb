"""The ways in which the loop gets its tags."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Protocol

from fca_q.models.em import Model, Solution
from fca_q.models.forms import CONJUNCTIVE, Item
from fca_q.models.residuals import residuals
from fca_q.structure import Finding, Hierarchy
from fca_q.sufficiency.review import (
    Review,
    item_groups,
    obstacle,
    review,
    shared_cause,
    stated_hierarchy,
    widened,
)
from fca_q.sufficiency.settling import implied_order, settle
from fca_q.sufficiency.tags import Tag, Tags
from fca_q.tables import QMatrix
from fca_q.tagging import calibration
from fca_q.tagging.calibration.problem import NewItems
from fca_q.tagging.catalogue import method_named
from fca_q.tagging.results import RawItem
from fca_q.tagging.workbench import Workbench
from fca_q.wording import conjoined


class Method(Protocol):
    """Tags raw items when asked, in turn. Rows are closed under `order`.

    If `tags_ahead`, an item's tag does not depend on which were asked for before it.
    """

    bench: Workbench
    order: Hierarchy
    tags_ahead: bool

    def tag(self, item: str) -> Tag: ...

    def review(self, extended: QMatrix) -> Review:
        """What the responses say, once the accepted items have extended the Q-matrix."""


class Posterior:
    """Every row weighed under each person's whole posterior, settled in rounds."""

    tags_ahead = True

    def __init__(self, bench: Workbench) -> None:
        self._settlement = settle(bench)
        self.bench = self._settlement.bench
        self.order = widened(self.bench, self._settlement.last.order)
        self._tags = Tags(self._settlement)

    def tag(self, item: str) -> Tag:
        return self._tags.of(item)

    def review(self, extended: QMatrix) -> Review:
        return review(self._settlement, extended)


class Published:
    """The published procedure: DINA states from the tagged items, then one more by `method`."""

    tags_ahead = False

    def __init__(self, bench: Workbench, method: str) -> None:
        self.bench = bench
        self._name, self._module = method_named(calibration, method)
        self._order = order = implied_order(bench)
        self.order, self._states = widened(bench, order), bench.states(order)
        self._items = [Item(column, row) for column, row in bench.expert.items()]

    def _fit(self) -> Solution:
        return Model(self.bench.answers, self._items, self._states).fit(tolerance=1e-3)

    def tag(self, item: str) -> Tag:
        bench, column = self.bench, self.bench.column[item]
        problem = NewItems(self._fit(), self._order, [column])
        (link,) = problem.linked
        if not link.varies:
            reason = "Its answers do not vary among those who also answered a tagged item."
            return Tag(RawItem(item, "undecided", (), None, None, reason, answers=link.people))
        found = self._module.suggest(problem)
        (row,) = found.rows
        self._items.append(Item(column, row))
        reason = f"The best row by {self._name}; this method does not test it."
        report = RawItem(
            item,
            "accepted",
            bench.named(row),
            CONJUNCTIVE,
            None,
            " ".join([reason, *found.reasons]).strip(),
            answers=link.people,
            guess=float(found.guess[0]),
            slip=float(found.slip[0]),
        )
        return Tag(report, bench.widen(row), {bench.widen(row): 1.0})

    def review(self, extended: QMatrix) -> Review:
        bench = self.bench
        columns = sorted(item.column for item in self._items)
        shared = residuals(self._fit(), columns, bench.related)
        groups = item_groups(bench, shared.groups(shared.strong, 3))
        note = (
            f"The {self._name} method accepts every best row untested. The default method is safer."
        )
        hierarchy = stated_hierarchy(extended, bench.stated)
        return Review(
            hierarchy,
            shared_cause(bench, shared, groups),
            obstacle(bench, groups),
            unexplained=groups,
            caveats=(note,),
        )


class NoEvidence:
    """Where no expert item is usable, nothing can be tagged."""

    tags_ahead = True
    _REASON = "no expert item has both a row and answers that vary"

    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
        self.order = stated_hierarchy(bench.q, bench.stated).structure

    def tag(self, item: str) -> Tag:
        return Tag(
            RawItem(item, "undecided", (), None, None, f"It cannot be tagged: {self._REASON}.")
        )

    def review(self, extended: QMatrix) -> Review:
        names = conjoined(self.bench.q.items)
        explained = Finding(
            "undecided",
            f"The responses cannot say: {self._REASON}.",
            f"Collect the answers of a few hundred people to {names}.",
        )
        return Review(stated_hierarchy(extended, self.bench.stated), explained, self._REASON)


METHODS: dict[str, Callable[[Workbench], Method]] = {
    name: Posterior if name == "posterior" else partial(Published, method=name)
    for name in calibration.METHODS
}

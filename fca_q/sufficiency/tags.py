"""The status of each raw item, and its reason."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from math import ceil, inf, log
from operator import or_

import numpy as np

from fca_q.latent.answers import Floats
from fca_q.models.forms import CONJUNCTIVE, DISJUNCTIVE, Item
from fca_q.structure.phrases import braced
from fca_q.sufficiency.settling import HANDFUL, Settlement
from fca_q.tagging.results import RawItem, Rival, Status
from fca_q.tagging.weighing import ACCEPT
from fca_q.wording import conjoined, counted

_RIVALS = 3
_WELL_MEASURED = 3
_NOTABLE = 1e-3
_ENOUGH_INFORMATION = 40  # answers x variance of mastery: a gap of 0.3 would then be 4 errors wide


@dataclass(frozen=True)
class Tag:
    """A raw item's report, with the rows that it may have, as masks over the attributes.

    What the probabilities in `rows` leave short of 1 belongs to rows unknown. A `waiting` item
    would have been accepted, had the loop come to it.
    """

    report: RawItem
    row: int = 0
    rows: Mapping[int, float] = field(default_factory=dict)
    waiting: bool = False


class Tags:
    """Reads the tags off a settlement."""

    def __init__(self, settlement: Settlement) -> None:
        self._settlement, self._bench = settlement, settlement.bench
        self._last, self._weighing = settlement.last, settlement.last.weighing
        self._shares: dict[tuple[int, tuple[int, ...]], float] = {}
        self._grouped = {column for group in settlement.unexplained for column in group}

    @cached_property
    def _shaky(self) -> int:
        """The skills of the expert's items that are in an unexplained group."""
        rows = (row for column, row in self._bench.expert.items() if column in self._grouped)
        return reduce(or_, map(self._last.order.own, rows), 0)

    def of(self, item: str) -> Tag:
        bench, weighing = self._bench, self._weighing
        column = bench.column[item]
        at = weighing.place[column]
        people = round(weighing.scores.people[at])
        status, reason, more = self._status(column, at, people)
        if status == "rejected" or not weighing.confidence[at]:
            return Tag(
                RawItem(item, status, (), None, None, reason, answers=people, more_people=more)
            )
        best, order = weighing.best(column), self._last.order
        notable = np.flatnonzero(weighing.probability[at] >= _NOTABLE)
        chances = zip(
            weighing.rows[at, notable].tolist(),
            weighing.probability[at, notable].tolist(),
            strict=True,
        )
        ranked = sorted(chances, key=lambda pair: -pair[1])
        report = RawItem(
            item,
            status,
            bench.named(best.row),
            best.form,
            float(weighing.confidence[at]),
            reason,
            inherited=bench.named(best.row & ~order.own(best.row)),
            rivals=tuple(Rival(bench.named(row), p) for row, p in ranked[1 : 1 + _RIVALS]),
            answers=people,
            guess=best.guess,
            slip=1 - best.top,
            more_people=more,
        )
        known = weighing.signal[at] and column not in self._grouped and not self._doubt(column)
        rows = {bench.widen(row): chance for row, chance in ranked} if known else {}
        return Tag(report, bench.widen(best.row), rows)

    def _status(self, column: int, at: int, people: int) -> tuple[Status, str, int | None]:
        """The status, its reason, and about how many more people would settle it."""
        bench, weighing = self._bench, self._weighing
        if column in self._grouped:
            return (
                "undecided",
                "It shares something with other items that no attribute explains.",
                None,
            )
        if weighing.backwards[at]:
            return "rejected", "Those who know more get it wrong more: check its key.", None
        if not weighing.signal[at]:
            return self._without_signal(column, at, people)
        confidence = float(weighing.confidence[at])
        if confidence < ACCEPT:
            odds = log(confidence / max(np.sort(weighing.probability[at])[-2], 1e-12))
            more = _rounded(people * max(log(ACCEPT / (1 - ACCEPT)) / max(odds, 0.35) - 1, 0.5))
            reason = f"Its best row has probability {confidence:.2f}, short of {ACCEPT}."
            return "undecided", self._beyond_earlier(column, at) or reason, more
        if doubt := self._doubt(column):
            return "undecided", doubt, None
        if twin := self._near_twin(column, people):
            return "undecided", self._beyond_earlier(column, at) or twin, _rounded(people)
        reason = f"Its row has probability {confidence:.3f} under the model."
        if weighing.best(column).form == DISJUNCTIVE:
            reason += " Any one of its attributes is enough."
        if column in bench.copy_of:
            reason += f" It is a copy of {bench.items[bench.copy_of[column]]}, and counts once."
        return "accepted", reason, None

    def _earlier(self, column: int) -> list[Item]:
        """The steps before one that depend on the attributes, each in its best row."""
        weighing = self._weighing
        steps = (c for c in self._bench.earlier.get(column, ()) if c in weighing.place)
        return [weighing.best(c) for c in steps if weighing.confidence[weighing.place[c]]]

    def _beyond_earlier(self, column: int, at: int) -> str | None:
        """What a step clearly adds to the earlier ones, where their attributes are in doubt."""
        bench, weighing = self._bench, self._weighing
        passed = reduce(or_, (item.row for item in self._earlier(column)), 0)
        added = weighing.best(column).row & ~passed
        chance = weighing.probability[at] @ (weighing.rows[at] & ~passed == added)
        if not passed or chance < ACCEPT:
            return None
        return (
            "Beyond the earlier steps it needs "
            f"{braced(bench.named(added)) if added else 'nothing'}. Too few people reach it "
            f"without {conjoined(bench.named(passed))} to show whether it needs that again."
        )

    def _without_signal(self, column: int, at: int, people: int) -> tuple[Status, str, int | None]:
        bench, weighing = self._bench, self._weighing
        if people and self._earlier(column):
            reason = (
                f"The {counted(people, 'answer')} of those who reach it show no need beyond the "
                "earlier steps, and cannot show which of their attributes it needs again."
            )
            return "undecided", reason, _rounded(max(self._enough - people, people))
        if not people:
            seen = bench.answers.counts[column].any()
            reason = (
                "Nobody who answered it also answered a tagged item."
                if seen
                else "Nobody answered it."
            )
            return "undecided", reason, _rounded(self._enough)
        if weighing.scores.baseline[at] >= weighing.needed_gain[at]:
            return "undecided", "No row predicts it clearly better than general ability does.", None
        if (
            people >= self._enough
            and not bench.unused
            and min(self._strength) >= _WELL_MEASURED
            and not self._settlement.cautious
        ):
            if not bench.varied[column]:
                return "rejected", f"It tells nothing: {bench.constant(column)}.", None
            if weighing.gain[at] < weighing.needed_gain[at] / 2 + 2:
                return "rejected", "Its answers are noise: no attribute predicts them.", None
        reason = (
            f"{counted(people, 'answer').capitalize()} cannot show which attributes it "
            "needs, if any."
        )
        return "undecided", reason, _rounded(max(self._enough - people, people))

    @cached_property
    def _strength(self) -> list[float]:
        """For each skill, the most that one of its expert items gains, over what is needed."""
        weighing, order = self._weighing, self._last.order
        gains = (weighing.gain + weighing.scores.baseline) / weighing.needed_gain
        own = [(order.own(row), gains[weighing.place[c]]) for c, row in self._last.expert.items()]
        return [
            max((gain for row, gain in own if row >> k & 1), default=inf)
            for k in range(len(order.reach))
        ]

    @cached_property
    def _enough(self) -> float:
        """How many answers would show any item that needs a known row to be more than noise."""
        support, fit = self._last.fit.support, self._last.fit
        weights = fit.model.answers.weights * support.mass
        states = fit.model.states[support.classes]
        owner = np.repeat(np.arange(len(weights)), np.diff(support.starts))
        least = 0.25
        for row in {*self._last.order.reach, *self._last.weighing.prior.known.values()}:
            held = np.bincount(owner, support.shares * (states & row == row), len(weights))
            least = min(
                least,
                float(np.average((held - np.average(held, weights=weights)) ** 2, weights=weights)),
            )
        return _ENOUGH_INFORMATION / max(least, 1e-3)

    def _near_twin(self, column: int, people: int) -> str | None:
        """A row next to the item's that only a handful of people would answer differently."""
        best, order = self._weighing.best(column), self._last.order
        if best.form != CONJUNCTIVE:
            return None
        own, held = order.own(best.row), self._holding(best.row, column)
        for k, reach in enumerate(order.reach):
            other = best.row & ~(1 << k) if own >> k & 1 else best.row | reach
            if (
                other not in (0, best.row)
                and people * abs(self._holding(other, column) - held) < HANDFUL
            ):
                return f"Too few people tell its best row from {braced(self._bench.named(other))}."
        return None

    def _holding(self, row: int, column: int) -> float:
        """The share of those who reach an item that hold every attribute of a row."""
        key = row, tuple(self._bench.earlier.get(column, ()))
        if key not in self._shares:
            states = self._last.fit.model.states
            self._shares[key] = float(self._reaching(column) @ (states & row == row))
        return self._shares[key]

    def _reaching(self, column: int) -> Floats:
        """The states' shares among those who reach an item."""
        fit = self._last.fit
        shares = fit.observed
        for step in self._earlier(column):
            shares = shares * np.where(
                fit.model.states & step.row == step.row, step.top, step.guess
            )
            shares /= shares.sum()
        return shares

    def _doubt(self, column: int) -> str | None:
        """A reason to withhold a tag that the model is sure of."""
        settlement, bench = self._settlement, self._bench
        if settlement.adrift:
            return (
                f"Most of the expert's items for {conjoined(bench.named(settlement.adrift))} are "
                "in doubt, so every tag is."
            )
        if shaky := self._shaky & self._weighing.best(column).row:
            return (
                f"Some of the expert's items for {conjoined(bench.named(shaky))} share an "
                "unexplained cause."
            )
        faint = sum(1 << k for k, strength in enumerate(self._strength) if strength < 0.5)
        if weak := faint & self._weighing.best(column).row:
            return (
                f"The expert's items measure {conjoined(bench.named(weak))} too weakly to tag with."
            )
        if column in settlement.unproven:
            return "Its row does not clearly add to what general ability predicts."
        for step in self._earlier(column):
            # The fit does not know that passing this step was a sign of its attributes.
            unseen = step.row & ~self._weighing.best(column).row
            if unseen and step.column not in self._last.evidence and settlement.cautious:
                return (
                    f"It may also need {conjoined(bench.named(unseen))}: nearly all who reach it "
                    "hold that, as an earlier step needs it."
                )
        for (before, after), items in settlement.contested.items():
            if column in items:
                return (
                    f"It may need {braced(bench.named(1 << after))} without "
                    f"{braced(bench.named(1 << before))}, against the hierarchy."
                )
        if hidden := [
            *bench.unused,
            *(
                name
                for name in bench.merged
                if name not in bench.named(self._weighing.best(column).row)
            ),
        ]:
            shared = settlement.residuals
            tops = [item.top for item in self._last.as_written.values()]
            linked = shared.significant[shared.columns == bench.echoes.get(column, column)].any()
            if linked or self._weighing.best(column).top < min(float(np.quantile(tops, 0.1)), 0.8):
                return f"It may also need {conjoined(hidden)}, which no expert item measures alone."
        return None


def _rounded(count: float) -> int:
    """Round an estimate up to two digits.

    >>> _rounded(3.2), _rounded(1234)
    (10, 1300)
    """
    unit = 10 ** max(len(str(ceil(count))) - 2, 1)
    return ceil(count / unit) * unit

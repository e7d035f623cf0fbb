"""Where the model holds: the status of each raw item, and its reason."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, reduce
from math import ceil, inf, log
from operator import or_
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fca_q import thresholds
from fca_q.latent.answers import Floats
from fca_q.models.forms import CONJUNCTIVE, DISJUNCTIVE, Item
from fca_q.sentences import braced, conjoined, counted
from fca_q.tagging.diagnostic.fitting import FittedModel
from fca_q.tagging.results import DIAGNOSTIC_MODEL, RawItem, Status, Tag

_FIRST_PATTERNS = 5000  # which nearly always hold enough people to tell two rows apart
KEYED_BACKWARDS = "Those who know more get it wrong more: check its key."


class Ruling(NamedTuple):
    """With about how many more people would settle it."""

    status: Status
    reason: str
    more_people: int | None = None


class ModelTags:
    """Reads the tags off a model. The `grouped` items share a cause outside the model."""

    def __init__(self, model: FittedModel, grouped: Collection[int], error: float) -> None:
        self._model, self._grouped = model, grouped
        self._last, self._weighing = model.last, model.last.weighing
        self._skills, self._bank = model.skills, model.skills.bank
        self._gaps: dict[tuple[int, int, int | None], Floats] = {}
        self._sure = thresholds.sure_chance(error)
        self.order = self._skills.widened(self._last.order)

    def of(self, column: int) -> Tag:
        item, weighing = self._bank.items[column], self._weighing
        at = weighing.place[column]
        people = round(weighing.scores.people[at])
        status, reason, more = self._ruling(column, at, people)
        if status == "rejected" or not weighing.confidence[at]:
            return Tag.blank(item, reason, status, answers=people, more_people=more)
        best, chances = weighing.best(column), weighing.probability[at]
        report = RawItem(
            item,
            status,
            (),
            best.form,
            None,
            reason,
            answers=people,
            guess=best.guess,
            slip=1 - best.top,
            more_people=more,
            sources=(DIAGNOSTIC_MODEL,),
        )
        ranked = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances > 1e-4)]
        rows = map(self._skills.widen, weighing.rows[at, ranked].tolist())
        tag = Tag.of_rows(
            report, list(zip(rows, chances[ranked].tolist(), strict=True)), self.order
        )
        if status == "accepted":
            return replace(tag, rows={tag.row: 1.0})
        known = weighing.signal[at] and column not in self._grouped and not self._doubt(column)
        return tag if known and not weighing.slight[at] else replace(tag, rows={})

    def _ruling(self, column: int, at: int, people: int) -> Ruling:
        bank, weighing, sure = self._bank, self._weighing, self._sure
        if column in self._grouped:
            return Ruling(
                "undecided", "It shares something with other items that no attribute explains."
            )
        if weighing.backwards[at]:
            return Ruling("rejected", KEYED_BACKWARDS)
        if not weighing.signal[at]:
            return self._without_signal(column, at, people)
        confidence = float(weighing.confidence[at])
        if confidence < sure:
            odds = log(confidence / max(np.sort(weighing.probability[at])[-2], 1e-12))
            more = rounded(people * max(log(sure / (1 - sure)) / max(odds, 0.35) - 1, 0.5))
            reason = f"Its best row has probability {confidence:.2f}, short of {sure:g}."
            return Ruling("undecided", self._beyond_earlier(column, at) or reason, more)
        if self._people_lacking:
            reason = "The people are too few for the model, which misses some of the expert's rows."
            return Ruling("undecided", reason, rounded(self._people_lacking))
        if weighing.slight[at]:
            return Ruling("undecided", "One attribute of its best row hardly moves its chance.")
        if doubt := self._doubt(column):
            return Ruling("undecided", doubt)
        if twin := self._near_twin(column):
            return Ruling("undecided", self._beyond_earlier(column, at) or twin, rounded(people))
        reason = f"Its row has probability {confidence:.3f} under the model."
        if weighing.best(column).form == DISJUNCTIVE:
            reason += " Any one of its attributes is enough."
        if (first := next((g[0] for g in bank.copies if column in g[1:]), None)) is not None:
            reason += f" It is a copy of {bank.items[first]}, and counts once."
        return Ruling("accepted", reason)

    def _earlier(self, column: int) -> list[Item]:
        """The steps before one that depend on the attributes, each in its best row."""
        weighing = self._weighing
        steps = (c for c in self._bank.earlier.get(column, ()) if c in weighing.place)
        return [weighing.best(c) for c in steps if weighing.confidence[weighing.place[c]]]

    def _beyond_earlier(self, column: int, at: int) -> str | None:
        """What a step clearly adds to the earlier ones, where their attributes are in doubt."""
        named, weighing = self._skills.named, self._weighing
        passed = reduce(or_, (item.row for item in self._earlier(column)), 0)
        added = weighing.best(column).row & ~passed
        chance = weighing.probability[at] @ (weighing.rows[at] & ~passed == added)
        if not passed or chance < self._sure:
            return None
        return (
            f"Beyond the earlier steps it needs {braced(named(added)) if added else 'nothing'}. "
            f"Too few people reach it without {conjoined(named(passed))} to show whether it needs "
            "that again."
        )

    def _without_signal(self, column: int, at: int, people: int) -> Ruling:
        bank, weighing, enough = self._bank, self._weighing, self._enough(column)
        if not people:
            reason = "Nobody who answered it also answered a tagged item."
            seen = bank.answers.counts[column].any()
            return Ruling("undecided", reason if seen else "Nobody answered it.", rounded(enough))
        more = rounded(max(enough - people, people))
        if self._earlier(column):
            reason = (
                f"The {counted(people, 'answer')} of those who reach it show no need beyond the "
                "earlier steps, and cannot show which of their attributes it needs again."
            )
            return Ruling("undecided", reason, more)
        if weighing.scores.baseline[at] >= weighing.needed_gain[at]:
            return Ruling(
                "undecided", "No row predicts it clearly better than general ability does."
            )
        measured = not self._skills.unused and min(self._strength) >= thresholds.WELL_MEASURED
        if people >= enough and measured:
            if not bank.varied[column]:
                return Ruling("rejected", f"It tells nothing: {bank.constant(column)}.")
            if weighing.gain[at] < weighing.needed_gain[at] / 2 + 2:
                return Ruling("rejected", "Its answers are noise: no attribute predicts them.")
        answers = counted(people, "answer").capitalize()
        return Ruling(
            "undecided", f"{answers} cannot show which attributes it needs, if any.", more
        )

    @cached_property
    def _people_lacking(self) -> float:
        """How many more people the model needs, unless all the expert's rows vouch for it.

        Its probabilities take its parameters as known, and so overstate where those are not.
        """
        model = self._last.fit.model
        answered = model.answers.counts.sum() / model.answers.people
        needed = max(2 * answered, thresholds.PEOPLE_TO_A_STATE * len(model.states))
        return 0 if self._last.self_check[0].all() else max(needed - model.answers.people, 0)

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
    def _variances(self) -> Floats:
        """For each item, the least variance of its people's chance of holding a known row."""
        known = np.array([*{*self._last.order.reach, *self._weighing.prior.known.values()}])
        held = self._last.posteriors @ (self._last.fit.model.states[:, None] & known == known)
        people = self._bank.audiences.sum(axis=1)[:, None]
        mean, square = (self._bank.audiences @ held**power / (people + 1e-9) for power in (1, 2))
        return np.where(people > thresholds.PAIR_PEOPLE, square - mean**2, held.var(axis=0)).min(
            axis=1
        )

    def _enough(self, column: int) -> float:
        """How many such answers would show an item in any known row to be more than noise."""
        return thresholds.ENOUGH_INFORMATION / max(float(self._variances[column]), 1e-3)

    def _near_twin(self, column: int) -> str | None:
        """A row next to the item's that too few of its people are known to answer differently."""
        best, order = self._weighing.best(column), self._last.order
        if best.form != CONJUNCTIVE:
            return None
        own = order.own(best.row)
        for k, reach in enumerate(order.reach):
            other = best.row & ~(1 << k) if own >> k & 1 else best.row | reach
            if other in (0, best.row):
                continue
            rows = best.row & other, best.row | other
            if not any(self._told_apart(column, *rows, count) for count in (_FIRST_PATTERNS, None)):
                return f"Too few people tell its best row from {braced(self._skills.named(other))}."
        return None

    def _told_apart(self, column: int, smaller: int, larger: int, count: int | None) -> bool:
        """Whether enough of an item's people, in the first patterns, hold only the smaller row."""
        if (smaller, larger, count) not in self._gaps:
            states, mass = self._last.fit.model.states, self._last.fit.support.mass
            inside = (states & smaller == smaller) & (states & larger != larger)
            posteriors = self._first_posteriors if count else self._last.posteriors
            self._gaps[smaller, larger, count] = posteriors @ inside * mass[:count]
        between, people = self._gaps[smaller, larger, count], self._bank.audiences
        first, last = people.indptr[column : column + 2]
        answered = slice(first, first + people.indices[first:last].searchsorted(len(between)))
        # Squared, or many people who are each unlikely to would pass for a few who do.
        telling = people.data[answered] @ between[people.indices[answered]] ** 2
        return bool(telling >= thresholds.TELLING_PEOPLE)

    @cached_property
    def _first_posteriors(self) -> sparse.csr_array:
        return self._last.posteriors[:_FIRST_PATTERNS]

    @cached_property
    def _shaky(self) -> int:
        """The skills of the expert's items that are in an unexplained group."""
        grouped = {column for group in self._model.unexplained for column in group}
        rows = (row for column, row in self._skills.expert.items() if column in grouped)
        return reduce(or_, map(self._last.order.own, rows), 0)

    @cached_property
    def _usual_top(self) -> float:
        """A chance of success that the masters of nearly all the expert's items reach."""
        return min(
            float(np.quantile([item.top for item in self._last.as_written.values()], 0.1)), 0.8
        )

    def _doubt(self, column: int) -> str | None:
        """A reason to withhold a tag that the model is sure of."""
        named, best = self._skills.named, self._weighing.best(column)
        if lost := self._last.unanchored:
            return (
                f"Most of the expert's items for {conjoined(named(lost))} are in doubt, so every "
                "tag is."
            )
        if shaky := self._shaky & best.row:
            names = conjoined(named(shaky))
            return f"Some of the expert's items for {names} share an unexplained cause."
        faint = sum(1 << k for k, gain in enumerate(self._strength) if gain < thresholds.FAINT)
        if weak := faint & best.row:
            return f"The expert's items measure {conjoined(named(weak))} too weakly to tag with."
        for (before, after), items in self._model.contested.items():
            if column in items:
                return (
                    f"It may need {braced(named(1 << after))} without "
                    f"{braced(named(1 << before))}, against the hierarchy."
                )
        merged = (name for group in self._skills.inseparable for name in group)
        if hidden := [
            *self._skills.unused,
            *(name for name in merged if name not in named(best.row)),
        ]:
            shared = self._last.residuals
            linked = self._bank.stand_ins.get(column, column) in shared.pairs[:, shared.significant]
            if linked or best.top < self._usual_top:
                return f"It may also need {conjoined(hidden)}, which no expert item measures alone."
        return None


def rounded(count: float) -> int:
    """Round an estimate up to two digits.

    >>> rounded(3.2), rounded(1234)
    (10, 1300)
    """
    unit = 10 ** max(len(str(ceil(count))) - 2, 1)
    return ceil(count / unit) * unit

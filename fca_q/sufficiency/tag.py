"""Step 2, tag: by the one tagger, or by a published method."""

from __future__ import annotations

from fca_q.errors import InputError
from fca_q.models.em import Model, Solution
from fca_q.models.forms import CONJUNCTIVE, Item
from fca_q.models.residuals import residuals
from fca_q.sufficiency.settings import DEFAULT_METHOD, Settings
from fca_q.tagging import calibration
from fca_q.tagging.bank import PreparedBank
from fca_q.tagging.calibration.problem import NewItems
from fca_q.tagging.diagnostic.skills import Skills
from fca_q.tagging.groups.causes import with_cause
from fca_q.tagging.methods import method_named
from fca_q.tagging.results import DIAGNOSTIC_MODEL, RawItem, Tag
from fca_q.tagging.sources.gathering import Sources
from fca_q.tagging.tagger import Tagging, tag_items


def tag(bank: PreparedBank, settings: Settings) -> Tagging | Published:
    """A published method tags each item only when the loop comes to it."""
    if settings.method != DEFAULT_METHOD and any(bank.wording) and not bank.answers.people:
        raise InputError(
            f"The {settings.method} method needs responses. To tag from wording, leave method out."
        )
    if settings.method != DEFAULT_METHOD and (skills := Skills(bank)).expert:
        return Published(skills, settings.method)
    return tag_items(bank, settings.error, settings.text_model)


class Published:
    """The published procedure: DINA states from the tagged items, then one more by `method`."""

    tags_ahead = False

    def __init__(self, skills: Skills, method: str) -> None:
        self._skills, self._implied = skills, skills.implied()
        self._name, module = method_named(calibration, method)
        self._suggest = module.suggest  # a module cannot be pickled
        self.order, self._states = skills.widened(self._implied), skills.states(self._implied)
        self._items = [Item(column, row) for column, row in skills.expert.items()]

    def _fit(self) -> Solution:
        return Model(self._skills.bank.answers, self._items, self._states).fit(tolerance=1e-3)

    def tag(self, item: str) -> Tag:
        column = self._skills.bank.column[item]
        fit = self._fit()
        problem = NewItems(fit.model, lambda: fit, self._implied, [column])
        (link,) = problem.linked
        if not link.varies:
            reason = "Its answers do not vary among those who also answered a tagged item."
            return Tag.blank(item, reason, answers=link.people)
        found = self._suggest(problem)
        (row,) = map(int, found.rows)
        self._items.append(Item(column, row))
        reason = f"The best row by {self._name}; this method does not test it."
        report = RawItem(
            item,
            "accepted",
            self._skills.named(row),
            CONJUNCTIVE,
            None,
            " ".join([reason, *found.reasons]).strip(),
            answers=link.people,
            guess=float(found.guess[0]),
            slip=float(found.slip[0]),
            sources=(DIAGNOSTIC_MODEL,),
        )
        return Tag(report, self._skills.widen(row), {self._skills.widen(row): 1.0})

    def finished(self) -> Tagging:
        """What the fit of the items tagged so far leaves over."""
        bank, columns = self._skills.bank, sorted(item.column for item in self._items)
        shared, sources = residuals(self._fit(), columns, bank.related), Sources(bank)
        groups = [with_cause(group, sources) for group in shared.groups()]
        left_out = self._skills.left_out
        return Tagging(
            sources, self.order, {}, groups, left_out, residuals=shared, untested=self._name
        )

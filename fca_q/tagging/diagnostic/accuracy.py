"""How well some items classify people, by the tagger's quick fits."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from fca_q import thresholds
from fca_q.models.classification import accuracy_without
from fca_q.models.em import Solution
from fca_q.models.forms import FREE, Item
from fca_q.models.population import mastery_table
from fca_q.models.smoothed import smoothed_fit
from fca_q.tagging.diagnostic.rounds import Round

_CLOSE = 2e-5  # log-likelihood for each answer: a step that gains less moves no shown digit


@dataclass(frozen=True, eq=False)
class Accuracy:
    """For each measured attribute, the share of people who are classified rightly."""

    last: Round

    @cached_property
    def _fit(self) -> Solution:
        """The round's fit, on no more people than the digits shown need."""
        fit = self.last.fit
        share = thresholds.ACCURACY_PEOPLE / fit.model.answers.people
        return fit.on(fit.model.answers.thinned(share)) if share < 0.5 else fit

    def from_items(self, columns: Collection[int]) -> dict[str, float]:
        """Under the round's own fit and order."""
        return self._under(self._fit, set(self.last.evidence).difference(columns))

    def of_rows(self, rows: Mapping[int, int]) -> dict[str, float]:
        """For items in these rows of attributes, with only the given hierarchy taken for true."""
        last, skills = self.last, self.last.skills
        masks = {c: skills.given.close(skills.narrow(row)) for c, row in sorted(rows.items())}
        known = {c: last.evidence.get(c) or Item(c, row, FREE) for c, row in masks.items() if row}
        items = [replace(item, row=masks[column]) for column, item in known.items()]
        if last.order == skills.given and all(last.evidence.get(i.column) == i for i in items):
            return self.from_items(rows)
        answers, states = self._fit.model.answers, skills.states(skills.given)
        tolerance = _CLOSE * answers.counts[list(known)].sum()
        return self._under(smoothed_fit(answers, items, states, tolerance=tolerance), ())

    def _under(self, fit: Solution, without: Collection[int]) -> dict[str, float]:
        skills = self.last.skills
        shares = accuracy_without(fit, mastery_table(fit.model.states, len(skills)), without)
        return {name: float(s) for k, s in enumerate(shares) for name in skills.named(1 << k)}

"""From an attribute's figures to the advice: report, merge, withhold or undecided."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, isfinite, pi, sin

from fca_q import thresholds
from fca_q.models.subscores.estimates import Estimate, Subscore, Subscores
from fca_q.models.subscores.partners import Partner, partners
from fca_q.models.subscores.results import MODEL, OWN_ITEMS, Advice, AttributeAdvice
from fca_q.sentences import counted, name_order

_VAGUE = 0.1  # an accuracy with this standard error could be anything from a coin's to the best
_Z = thresholds.ADVICE_ERRORS
_MOST_GROWTH = 10  # times the present items or people, past which a forecast means little


def advise(
    scores: Subscores, names: Sequence[str], accuracy: Mapping[str, float] | None = None
) -> tuple[AttributeAdvice, ...]:
    """The advice on each attribute, in the order of `names`. `accuracy` is a fitted model's."""
    twins = defaultdict(list)
    for k in sorted(range(len(names)), key=lambda k: name_order(names[k])):
        twins[scores.columns[k]].append(names[k])
    found, near = [], partners(scores.each, names)
    alone = sum(map(bool, twins)) == 1
    for k, name in enumerate(names):
        items = len(scores.columns[k])
        twin = next((other for other in twins[scores.columns[k]] if other != name), None)
        if twin or not items or not scores.each:
            found.append(_from_q(name, items, twin))
        else:
            case = _Case(name, scores.each[k], (accuracy or {}).get(name), alone)
            found.append(case.advice(near.get(k)))
    return tuple(found)


def _from_q(name: str, items: int, twin: str | None) -> AttributeAdvice:
    count, lacking = counted(items, "item"), thresholds.FEWEST_ITEMS - items
    if not items:
        return AttributeAdvice(name, "withhold", None, f"No item needs {name}.", more_items=lacking)
    if twin:
        reason = f"{name} and {twin} are on the very same {count}, so no answer tells them apart."
        return AttributeAdvice(name, "merge", twin, reason, items=items)
    reason = f"{name} has {count}, and only answers can show how well that measures it."
    if lacking > 0:
        reason += f" So few seldom do: write at least {lacking} more."
    more = lacking if lacking > 0 else None
    return AttributeAdvice(name, "undecided", None, reason, items=items, more_items=more)


@dataclass(frozen=True)
class _Case:
    """`modelled` is a model's accuracy. An attribute that is `alone` is the total score."""

    name: str
    score: Subscore
    modelled: float | None
    alone: bool

    @property
    def _measured(self) -> bool:
        enough = self.score.repeated >= thresholds.SUBSCORE_PEOPLE
        return enough and isfinite(sum(self.score.margin) + sum(self.score.accuracy))

    @property
    def _accuracy(self) -> Estimate:
        """A model's is taken to be as uncertain as the one from the items."""
        own = self.score.accuracy
        return own if self.modelled is None else own._replace(value=self.modelled)

    def advice(self, partner: Partner | None) -> AttributeAdvice:
        own = self._by_itself() if self._measured else self._unmeasured()
        if partner is None or (own.advice == "report" and partner.single):
            return own
        name, correlation = self.name, min(partner.correlation.value, 1.0)
        if partner.sure:
            how = "almost alike" if correlation >= thresholds.SAME_ATTRIBUTE else "much alike"
            reason = (
                f"{name} ({counted(self.score.items, 'item')}) and {partner.name} rank people "
                f"{how}: apart from chance errors they correlate at {correlation:.2f}. "
                "One score for both is more dependable."
            )
            if self._measured and self.score.margin.below(0, _Z):
                reason += f" The total score, too, says more about {name} than its own items do."
            return replace(self._said("merge", reason), with_=partner.name, correlation=correlation)
        if own.advice != "report":
            return own
        doubt = (
            f"{name} may be the same thing as {partner.name}: apart from chance errors they "
            f"correlate at {correlation:.2f}, give or take {_Z * partner.correlation.error:.2f}."
        )
        return self._undecided(doubt, partner.correlation, thresholds.RELATED, partner.errors)

    def _said(
        self, advice: Advice, reason: str, items: int | None = None, people: int | None = None
    ) -> AttributeAdvice:
        score, measured = self.score, self._measured
        # Where the items share next to nothing, correlations corrected for error pass 1 by chance.
        stated = measured and score.own.above(0, 1) and score.total.below(1, 2)
        stated = stated and score.accuracy.error < _VAGUE
        basis = MODEL if self.modelled is not None else OWN_ITEMS if stated else None
        return AttributeAdvice(
            self.name,
            advice,
            None,
            reason,
            self._accuracy.value if basis else None,
            basis,
            score.added_value if measured and not self.alone else None,
            score.items,
            score.own.value if measured else None,
            more_items=items,
            more_people=people,
        )

    def _unmeasured(self) -> AttributeAdvice:
        name, score = self.name, self.score
        count, lacking = counted(score.items, "item"), thresholds.FEWEST_ITEMS - score.units
        if score.units == 1:
            accurate = (self.modelled or 0) >= thresholds.LEAST_ACCURACY
            basis = count if score.items == 1 else f"{count} that amount to one"
            reason = (
                f"{name} rests on {basis}, so a slip or a lucky guess cannot be told from a real "
                f"difference. Write at least {lacking} more."
            )
            return self._said("undecided" if accurate else "withhold", reason, lacking)
        if not score.units:
            reason = f"{name} has {count}, with no answers or the same from everybody."
            return self._said("withhold", reason)
        more = max(2 * thresholds.SUBSCORE_PEOPLE - score.repeated, thresholds.SUBSCORE_PEOPLE)
        reason = (
            f"{name} has {count}, and {counted(score.repeated, 'person', 'people')} answered two "
            f"or more: too few to judge it. Have at least {more} more people answer several."
        )
        return self._said("undecided", reason, lacking if lacking > 0 else None, more)

    def _by_itself(self) -> AttributeAdvice:
        name, score, accuracy = self.name, self.score, self._accuracy
        margin, least = score.margin, thresholds.LEAST_ACCURACY
        worthwhile = (thresholds.ADDED_VALUE - 1) * score.total.value
        basis = "by the diagnostic model" if self.modelled else "from its own items and ability"
        right = f"{accuracy.value:.0%} of people are classified rightly on {name} ({basis})"
        explain = (
            f"its {counted(score.items, 'item')} explain {score.own.value:.0%} of how people "
            f"differ in it, where the total score explains {score.total.value:.0%}"
        )
        adds = self.alone or margin.above(0, _Z)
        if adds and accuracy.above(least, _Z):
            reason = f"{right}." if self.alone else f"{right}, and {explain}."
            if (lacking := thresholds.FEWEST_ITEMS - score.units) <= 0:
                return self._said("report", reason)
            reason += f" But so few items may share something else: write {lacking} more."
            return self._said("undecided", reason, lacking)
        if score.own.below(thresholds.LEAST_RELIABILITY, _Z):
            return self._withheld(
                f"The {counted(score.items, 'item')} of {name} say little about it: they explain "
                f"only {score.own.value:.0%} of how people differ in it."
            )
        if accuracy.below(least, _Z):
            return self._withheld(f"Only {right}; a report needs {least:.0%}.")
        if not adds and margin.below(worthwhile, _Z):
            return self._withheld(f"{name} adds little or nothing to the total score: {explain}.")
        if adds:
            doubt = f"About {right}, too near the {least:.0%} that a report needs to be sure."
            return self._undecided(doubt, accuracy, least, _Z)
        doubt = f"It is unclear whether {name} adds to the total score: {explain}."
        bar = 0 if margin.value > worthwhile / 2 else worthwhile
        return self._undecided(doubt, margin, bar, _Z)

    def _more_items(self) -> int | None:
        """For each person, by Spearman and Brown: to be accurate, and to add to the total."""
        score = self.score
        own, total = score.own.value, 0 if self.alone else score.total.value
        accurate = sin(pi * (thresholds.LEAST_ACCURACY + 0.05 - 0.5)) ** 2
        wanted = max(accurate, thresholds.ADDED_VALUE * total)
        if not 0 < own < wanted < 1:
            return None
        growth = wanted * (1 - own) / (own * (1 - wanted))
        return ceil((growth - 1) * score.answers) if growth <= _MOST_GROWTH else None

    def _withheld(self, reason: str) -> AttributeAdvice:
        if more := self._more_items():
            reason += f" It would take about {counted(more, 'more item')} for each person."
        return self._said("withhold", reason, more)

    def _undecided(self, doubt: str, figure: Estimate, bar: float, z: float) -> AttributeAdvice:
        """People are forecast for the figure to stay as it is, and its error to shrink."""
        room, items = ((figure.value - bar) / z) ** 2 - figure.lasting**2, self._more_items()
        sampling = figure.error**2 - figure.lasting**2
        if room * _MOST_GROWTH <= sampling:
            items = items or thresholds.FEWEST_ITEMS
            remedy = f"about {counted(items, 'more item')} for each person, on {self.name} alone"
            return self._said("undecided", f"{doubt} To settle it, add {remedy}.", items)
        people = int(float(f"{max(sampling / room - 1, 0.2) * self.score.people:.2g}"))
        remedy = f"About {people:,} more people"
        if items:
            remedy += f", or {counted(items, 'more item')} for each person,"
        return self._said("undecided", f"{doubt} {remedy} would settle it.", items, people)

"""Rounds of tagging: fit the tagged items, weigh every item's row, and tag again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fca_q import progress
from fca_q.irt.logistic import OneFactor, fit_one_factor
from fca_q.latent.answers import Floats
from fca_q.models.em import Model, Smoothing, Solution
from fca_q.models.forms import Item
from fca_q.models.population import carry_over, smooth
from fca_q.structure import Hierarchy
from fca_q.tagging.scoring import Search, score_rows
from fca_q.tagging.weighing import ACCEPT, RowPrior, Weighing
from fca_q.tagging.workbench import Workbench

Evidence = Mapping[int, Item]

_MOST_ROUNDS = 8
_SURE = 0.9  # rounds go on while an item is this sure of a row other than the one it was fitted in
_TOLERANCE = 0.05


@dataclass(frozen=True)
class Caution:
    """How far the model is believed: log-likelihoods are divided by `temperature`.

    With `beyond_ability`, a row counts only for what it adds to general ability.
    """

    temperature: float = 1.0
    beyond_ability: bool = False


@dataclass(frozen=True, eq=False)
class Round:
    """A fit of the `evidence` under `order`, and the rows weighed under that fit."""

    bench: Workbench
    order: Hierarchy
    evidence: Evidence
    fit: Solution
    weighing: Weighing

    @cached_property
    def expert(self) -> dict[int, int]:
        """The expert's rows, with their prerequisites."""
        return {column: self.order.close(row) for column, row in self.bench.expert.items()}

    @cached_property
    def suspects(self) -> list[int]:
        """The expert's items whose rows the answers contradict, despite the expert's word."""
        chances, signal = self.weighing.chance_of(self.expert), self.weighing.signal
        return [
            column
            for column, chance in zip(self.expert, chances, strict=True)
            if chance < 1 - ACCEPT and signal[self.weighing.place[column]]
        ]

    @cached_property
    def as_written(self) -> dict[int, Item]:
        """The expert's items in the expert's rows, each in the form that suits it."""
        rows = self.expert.items()
        return {c: self.weighing.in_row(c, row) for c, row in rows if c not in self.bench.copy_of}

    @cached_property
    def tags(self) -> dict[int, Item]:
        """The evidence for the next round: sound rows as written, other items in their best."""
        weighing, tags = self.weighing, {}
        for column, at in weighing.place.items():
            if column in self.bench.copy_of or weighing.backwards[at]:
                continue
            if column in self.expert and column not in self.suspects:
                tags[column] = self.as_written[column]
            elif weighing.signal[at]:
                tags[column] = weighing.best(column)
        return tags

    @property
    def settled(self) -> bool:
        sure = self.weighing.confidence >= _SURE
        return (
            all(
                column in self.evidence and self.order.close(self.evidence[column].row) == item.row
                for column, item in self.tags.items()
                if sure[self.weighing.place[column]]
            )
            and self.evidence.keys() >= self.expert.keys() & self.tags.keys()
        )


class Tagger:
    """Runs rounds on one workbench."""

    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
        usable = [*bench.expert, *(column for column in bench.raw if bench.varied[column])]
        self.distinct = sorted(column for column in usable if column not in bench.copy_of)

    @cached_property
    def one_factor(self) -> OneFactor:
        return fit_one_factor(self.bench.answers, self.distinct)

    @cached_property
    def ability(self) -> Floats:
        """For each answer, the chance of success that general ability gives."""
        return self.one_factor.predictions()

    @property
    def as_written(self) -> dict[int, Item]:
        """The expert's items, as conjunctive ones."""
        rows = self.bench.expert.items()
        return {
            column: Item(column, row) for column, row in rows if column not in self.bench.copy_of
        }

    def fit(
        self,
        evidence: Evidence,
        order: Hierarchy,
        after: Solution | None = None,
        correlated: bool = True,
    ) -> Solution:
        """Fit items, with the states' shares drawn towards a smooth version of those in `after`.

        The more states there are for each person, the harder they are drawn.
        """
        answers, states = self.bench.answers, self.bench.states(order)
        model = Model(
            answers, [evidence[column] for column in sorted(evidence)], states, careless=True
        )
        start = base = np.full(len(states), 1 / len(states))
        if after is not None:
            start = carry_over(after.observed, after.model.states, states)
            base = smooth(start, states, len(order.attributes), correlated)
        pull = len(states) / 2 * (1 + len(states) / answers.people)
        start = (answers.people * start + pull * base) if correlated else base
        return model.fit(
            start, smoothing=Smoothing(pull * base, 2), tolerance=_TOLERANCE, max_iter=300
        )

    def weigh(
        self,
        evidence: Evidence,
        order: Hierarchy,
        fit: Solution,
        caution: Caution = Caution(),  # noqa: B008
        columns: Sequence[int] | None = None,
    ) -> Round:
        """Weigh the rows of some items, by default all, under a fit of the evidence."""
        bench = self.bench
        columns = sorted([*bench.expert, *bench.raw]) if columns is None else columns
        progress.report("Weighing rows")
        known = {column: order.close(item.row) for column, item in evidence.items()}
        expert = {column: order.close(row) for column, row in bench.expert.items()}
        prior = RowPrior.learn(known, fit.model.states[1:], len(bench.skills), expert)
        search = Search(
            order,
            prior.candidates,
            prior.log,
            temperature=caution.temperature,
            ability=self.ability,
            insist=caution.beyond_ability,
        )
        seeds = {column: [known.get(column, 0), expert.get(column, 0)] for column in columns}
        scores = score_rows(fit, columns, search, seeds, bench.related)
        weighing = Weighing(scores, prior, len(bench.skills), caution.temperature)
        return Round(bench, order, evidence, fit, weighing)

    def settle(self, last: Round, order: Hierarchy) -> Round:
        """Go on from a round until the tags stop changing."""
        for _ in range(_MOST_ROUNDS):
            if not last.tags or (last.order == order and last.settled):
                break
            last = self.weigh(last.tags, order, self.fit(last.tags, order, last.fit))
        return last

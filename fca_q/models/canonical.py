"""A model in an order that its answers decide, so that no name can steer a random draw."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fca_q.latent.answers import Floats, Integers
from fca_q.models.classes import Classes
from fca_q.models.em import Model
from fca_q.models.forms import Item
from fca_q.models.sampling import pattern_scores
from fca_q.structure import Hierarchy


def _moved(masks: Integers, sources: Integers) -> Integers:
    """Masks whose bit k was bit `sources[k]`."""
    return np.sum([(masks >> source & 1) << k for k, source in enumerate(sources)], axis=0)


@dataclass(frozen=True, eq=False)
class Canonical:
    """The `model` and its `classes`; `places` has the original place of each of its items."""

    model: Model
    classes: Classes
    places: Integers
    _chances: Integers
    _shares: Integers

    @classmethod
    def of(cls, given: Model, order: Hierarchy) -> Self:
        answers = given.answers.effective
        scores = pattern_scores(answers, 0, len(answers))[:, given.mixture.items]
        right, rows = scores == 1, np.array([item.row for item in given.items])
        totals = right.sum(axis=1)
        moments = ((answers.weights * totals**power) @ right for power in range(3))
        keys = [np.bitwise_count(rows), *(np.round(each, 6) for each in moments)]
        places = np.lexsort(keys)
        sources = np.lexsort(rows[places, None] >> np.arange(len(order.attributes)) & 1)

        def moved(column: int, item: Item) -> Item:
            new = replace(item, column=column, row=int(_moved(np.array(item.row), sources)))
            if (fixed := item.fixed) is None:
                return new
            return replace(new, fixed=lambda states: fixed(_moved(states, sources.argsort())))

        items = [moved(column, given.items[at]) for column, at in enumerate(places)]
        classes = Classes.of(items, order.over([order.attributes[k] for k in sources]))
        own = answers.rescored(scores[:, places])
        model = Model(own, items, classes.least, monotone=given.monotone)
        shares = classes.class_of[classes.states.searchsorted(_moved(given.states, sources))]
        chances = np.full(len(given.start), len(model.start) - 1)
        chances[given.groups[places, : len(shares)]] = model.groups[:, shares]
        return cls(model, classes, places, chances, shares)

    def restore(self, success: Floats, prior: Floats) -> tuple[Floats, Floats]:
        """Chances and shares in the original model's order."""
        return success[self._chances], prior[..., self._shares]

"""A calibrated bank as the whole items that a form is chosen from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import LimitError
from fca_q.latent.answers import Floats
from fca_q.models.sequential import require_earlier_steps
from fca_q.simulation.pools import Calibrated
from fca_q.structure.partial_credit import cumulative_rows, whole_items

MOST_STATES = 1 << 12
MOST_CHANCES = 1 << 21  # states x rows


@dataclass(frozen=True, eq=False)
class Candidates:
    """Items and attributes are in name order, so that no order of input shows.

    `scores[j]` is (scores, states): the chance of each score on item j. Items with equal `needs`
    need the same attributes. `held` is (states, attributes).

    `isolates` is (items, attributes): whether the item needs that attribute and at
    most its prerequisites. A form is complete when it isolates every attribute.
    """

    items: tuple[str, ...]
    attributes: tuple[str, ...]
    scores: tuple[Floats, ...]
    needs: tuple[int, ...]
    isolates: NDArray[np.bool_]
    held: NDArray[np.bool_]
    prior: Floats

    def with_item(self, attribute: int, guess: float, slip: float) -> Candidates:
        """With one more item, which isolates this attribute."""
        return replace(
            self,
            items=(*self.items, ""),
            scores=(*self.scores, _scores([np.where(self.held[:, attribute], 1 - slip, guess)])),
            needs=(*self.needs, -1),
            isolates=np.vstack([self.isolates, np.arange(len(self.attributes)) == attribute]),
        )


def calibrated_items(bank: Calibrated) -> list[str]:
    """The items that have chances for all their steps."""
    require_earlier_steps(bank.q)
    rows = whole_items(bank.q)
    return [item for item in rows if all(bank.q.items[at] in bank.curves for at in rows[item])]


def candidates_of(bank: Calibrated, items: Sequence[str]) -> Candidates:
    """These items of the bank."""
    q, order, items = bank.q, bank.order, sorted(items)
    steps = [[n for n in q.steps.of.get(item, (item,)) if n in bank.curves] for item in items]
    states, rows = len(bank.states), sum(map(len, steps))
    if states > MOST_STATES or states * rows > MOST_CHANCES:
        raise LimitError(
            f"A form is assembled from at most {MOST_STATES:,} knowledge states and "
            f"{MOST_CHANCES:,} states x items, and this bank has {states:,} states and {rows:,} "
            "items or steps. Give a hierarchy, exclude items, or split the bank by topic."
        )
    attributes = sorted(q.attributes)
    held = bank.mastery(attributes).astype(bool)
    rank = np.lexsort(held.T)
    prior, ranked = np.exp(bank.log_prior)[rank], bank.states[rank]
    columns = [q.attributes.index(name) for name in order.attributes]
    needs = cumulative_rows(replace(q, attributes=order.attributes, entries=q.entries[:, columns]))
    closed = {name: order.close(row) for name, row in zip(q.items, needs, strict=True)}
    reach = [order.reach[order.attributes.index(name)] for name in attributes]
    isolates = [[any(closed[name] == mask for name in own) for mask in reach] for own in steps]
    return Candidates(
        tuple(items),
        tuple(attributes),
        tuple(_scores([bank.curves[name](ranked) for name in own]) for own in steps),
        tuple(closed[own[-1]] for own in steps),
        np.array(isolates, bool).reshape(len(items), len(attributes)),
        held[rank],
        prior / prior.sum(),
    )


def _scores(steps: Sequence[Floats]) -> Floats:
    """The chance of each score, from those of passing each step once it is reached."""
    at_least = np.cumprod([np.ones(len(steps[0])), *steps, np.zeros(len(steps[0]))], axis=0)
    return np.asarray(at_least[:-1] - at_least[1:])

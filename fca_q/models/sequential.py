"""Items scored in steps, where a step is answered only by those who passed the one before.

The likelihood takes that as it is. Margins and drawn answers must follow the sequence.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.latent.answers import Floats, Integers
from fca_q.sentences import quoted
from fca_q.tables import MISSING, Bank, QMatrix, Steps
from fca_q.tables.steps import spelt_steps

Chains: TypeAlias = Sequence[Sequence[int]]  # for each item with several steps, their places


def require_earlier_steps(q: QMatrix) -> None:
    """Who reaches a step depends on those before it, so a model cannot leave them out."""
    rows = set(q.items)
    absent = {step: None for name in q.items for step in q.steps.before(name) if step not in rows}
    if absent:
        raise InputError(
            f"{q.source} has no row for {quoted(list(absent))}, but has one for a later step, "
            "which only those who passed can reach. Add the row, or remove the later ones."
        )


def with_coded_steps(bank: Bank) -> Bank:
    """The bank, knowing the steps that came as columns of their own, named and filled as steps."""
    given, found = bank.responses, dict(bank.q.steps.of)
    place = {name: at for at, name in enumerate(given.items)}
    for item, names in spelt_steps(bank.q.items).of.items():
        if item not in found:
            scores = given.scores[:, [place[name] for name in names]]
            if np.array_equal(scores[:, 1:] != MISSING, scores[:, :-1] == 1):
                found[item] = names
    return replace(bank, q=replace(bank.q, steps=replace(bank.q.steps, of=found)))


def chains_of(steps: Steps, names: Sequence[str]) -> list[list[int]]:
    """Where each item's steps stand among `names`, first step first."""
    place = {name: at for at, name in enumerate(names)}
    chains = ([place[name] for name in own if name in place] for own in steps.of.values())
    return [chain for chain in chains if len(chain) > 1]


def links(chains: Chains) -> list[tuple[int, int]]:
    """Each (step, next step), in the order of the sequence."""
    return [link for chain in chains for link in pairwise(chain)]


def first_steps(chains: Chains, size: int) -> Integers:
    """For each of `size` places, that of its item's first step.

    >>> first_steps([[2, 0]], 3).tolist()
    [2, 1, 2]
    """
    first = np.arange(size)
    for chain in chains:
        first[list(chain)] = chain[0]
    return first


def later_steps(chains: Chains, size: int) -> NDArray[np.bool_]:
    """Which of `size` places hold a step that follows another."""
    return first_steps(chains, size) != np.arange(size)


def cumulative(table: Floats, chains: Chains) -> Floats:
    """The chance of passing each step and all before it, from (steps, classes) chances."""
    table = table.copy()
    for before, after in links(chains):
        table[after] *= table[before]
    return table


def fill_unreached(scores: NDArray[np.int8], chains: Chains) -> None:
    """Turn (people, steps) answers into the indicators of a score that high, in place."""
    for before, after in links(chains):
        scores[scores[:, before] == 0, after] = 0


def stop_at_failure(scores: NDArray[np.int8], chains: Chains) -> None:
    """Blank, in place, each of the (people, steps) answers to a step that was not reached."""
    for before, after in links(chains):
        scores[scores[:, before] != 1, after] = MISSING

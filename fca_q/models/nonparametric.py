"""Classification by the nearest ideal response pattern (Chiu and Douglas 2013).

The general method, GNPC, learns the ideal answers of partial mastery (Chiu, Sun and Bian 2018).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.latent.answers import Floats, Integers
from fca_q.models.choices import TITLES, Choice, models_for
from fca_q.models.classes import Classes
from fca_q.models.estimates import TWO_CHANCES, in_name_order, order_over
from fca_q.models.forms import CONJUNCTIVE, FREE, MODELS, Item, partition
from fca_q.models.people import left_out_note, state_table, untagged
from fca_q.models.sequential import chains_of, later_steps
from fca_q.structure import HierarchySource
from fca_q.tables import Reading, Source, read_bank
from fca_q.threads import threaded

if TYPE_CHECKING:
    import pandas as pd

_LEAST_VARIANCE = 0.0475  # that of an item which 5% or 95% get right
_SETTLED = 0.001  # GNPC stops when a smaller share of people moves, as its authors advise
_MOST_ROUNDS = 1000
_BLOCK_CELLS = 1 << 18  # people x patterns held at once


class Nearest(NamedTuple):
    """For each person: the first nearest pattern, its distance, and whether another is as near."""

    pattern: Integers
    distance: Floats
    tie: NDArray[np.bool_]


def item_weights(scores: NDArray[np.int8]) -> Floats:
    """One over each item's variance, capped."""
    mean = (scores == 1).sum(axis=0) / np.maximum((scores >= 0).sum(axis=0), 1)
    return 1 / np.maximum(mean * (1 - mean), _LEAST_VARIANCE)


def nearest_ideal(
    scores: NDArray[np.int8], ideal: NDArray[Any], weights: Floats | None = None
) -> Nearest:
    """The nearest of the `ideal` patterns (patterns, items) by weighted squared distance.

    For ideal answers of 0 and 1 that is Hamming's. `scores` is (people, items), negative where
    missing; missing answers add no distance.

    >>> nearest_ideal(np.array([[1, 1, 0], [-1, 0, 1]]), np.array([[0, 0, 0], [1, 1, 1]]))
    Nearest(pattern=array([1, 0]), distance=array([1., 1.]), tie=array([False,  True]))
    """
    weights = np.ones(scores.shape[1]) if weights is None else weights
    gain, size = (ideal * ideal * weights).T, len(scores)
    between = 2 * ((ideal * weights).T - gain) if ideal.dtype == float else None
    found = Nearest(np.empty(size, np.int64), np.empty(size), np.empty(size, bool))
    step, slack = max(_BLOCK_CELLS // max(ideal.shape), 16), 1e-11 * weights.sum()
    for start in range(0, size, step):
        block = slice(start, start + step)
        right, wrong = scores[block] == 1, scores[block] == 0
        # The distance from all-wrong, less what each ideal success takes off it.
        closer = (right.view(np.int8) - wrong.view(np.int8)).astype(float) @ gain
        if between is not None:
            closer += right @ between
        rows = np.arange(len(closer))
        most = closer[rows, closer.argmax(axis=1)]
        close = closer >= (most - slack)[:, None]
        found.pattern[block] = best = close.argmax(axis=1)
        found.distance[block] = np.maximum(right @ weights - most, 0)
        close[rows, best] = False
        found.tie[block] = close.any(axis=1)
    return found


def nearest_general(
    scores: NDArray[np.int8],
    items: Sequence[Item],
    states: Integers,
    start: NDArray[Any],
    found: Nearest,
) -> Nearest:
    """GNPC, from the people `found` nearest to the (states, items) ideal answers `start`.

    A free item's ideal answer with some of its attributes is the mean answer of the people who
    have just those. Means and people are updated in turn, so the total distance never grows.
    """
    ideal, people = start.astype(float), np.count_nonzero((scores >= 0).any(axis=1))
    free = [(at, item.row) for at, item in enumerate(items) if item.form == FREE]
    for _ in range(_MOST_ROUNDS):
        for at, row in free:
            patterns, group = np.unique(states & row, return_inverse=True)
            seen, right = (
                np.bincount(group[found.pattern], counted, len(patterns))[group]
                for counted in (scores[:, at] >= 0, scores[:, at] == 1)
            )
            learnt = (seen > 0) & ~np.isin(states & row, (0, row))
            ideal[:, at] = np.where(learnt, right / seen.clip(1), start[:, at])
        before, found = found, nearest_ideal(scores, ideal)
        if np.count_nonzero(found.pattern != before.pattern) <= _SETTLED * people:
            break
    return found


@threaded
def classify_nonparametric(
    q: Source,
    responses: Source,
    model: Choice = "dina",
    *,
    weighted: bool = True,
    hierarchy: HierarchySource | None = None,
    reading: Reading | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Give each person the state whose ideal answers are nearest. Any number of people will do.

    A tie is flagged, and goes to a state that holds none of its rivals. An item scored in steps is
    compared on the steps that the person reached.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        The answers, a table with a column per item or a log.
    model
        dina, dino or gdina, for all items or for each. With gdina this is the general method,
        GNPC, which starts from dina and learns what partial mastery of an item is worth.
    weighted
        Count a mismatch as one over the item's variance. GNPC does so only for its start.
    hierarchy
        Prerequisites, such as "a -> b -> c". Without any, every state is permitted.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    pd.DataFrame
        A row per person, with the state and its `distance`.
    """
    bank = read_bank(q, responses, reading)
    models, ordered = models_for(bank.q.items, model, bank.q.steps), in_name_order(bank.q)
    for name in set(models.values()):
        if MODELS.get(name) not in (*TWO_CHANCES, FREE):
            raise InputError(
                f"{TITLES.get(name, name)} has no ideal answers. Use dina or dino, or gdina for "
                "the general method."
            )
    order = order_over(bank.q, hierarchy, reading)
    column_of = {item: column for column, item in enumerate(bank.q.items)}
    items = [
        Item(column_of[name], row, MODELS[models[name]])
        for name, row in zip(ordered.items, ordered.rows, strict=True)
    ]
    classes = Classes.of(items, order)
    gates = [(item.row, CONJUNCTIVE if item.form == FREE else item.form) for item in items]
    ideal = np.column_stack([partition(*gate, classes.least)[0] for gate in gates])
    scores = bank.responses.scores.take([item.column for item in items], axis=1)
    found = nearest_ideal(scores, ideal, item_weights(scores) if weighted else None)
    if "gdina" in models.values():
        found = nearest_general(scores, items, classes.least, ideal, found)
    given = scores >= 0
    later = later_steps(chains_of(bank.q.steps, ordered.items), len(items))
    answered = given.sum(axis=1, where=~later)
    rows = np.broadcast_to(np.array(ordered.rows), scores.shape)
    measured = np.bitwise_or.reduce(rows, axis=1, where=given, initial=0)
    tie = (found.tie | (classes.sizes[found.pattern] > 1)) & (answered > 0)
    more = {"distance": np.where(answered > 0, found.distance, np.nan), "tie": tie}
    states = classes.least[found.pattern]
    frame = state_table(bank.q.attributes, bank.responses.people, states, measured, answered, more)
    frame.attrs["sizes"] = len(bank.q.items), len(bank.q.attributes)
    frame.attrs["notes"] = [
        *bank.notes,
        *([left_out_note(untagged(bank))] if bank.raw_items else []),
    ]
    return frame

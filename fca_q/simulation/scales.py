"""How many steps each simulated item has, and the scores that they add up to."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fca_q.arguments import require_whole
from fca_q.errors import InputError, LimitError
from fca_q.tables import Steps

MOST_STEPS = 9


def top_range(steps: Any) -> tuple[int, int]:
    """The lowest and highest top score, from one number, a pair or a `range`.

    >>> top_range(3), top_range(range(1, 4))
    ((3, 3), (1, 3))
    """
    given = [*steps[:1], *steps[-1:]] if isinstance(steps, range) else steps
    ends = [require_whole("steps", end, 1) for end in (given if np.iterable(given) else [given])]
    if len(ends) not in (1, 2) or ends[0] > ends[-1]:
        raise InputError(f"`steps` must be one top score, or a low and a high one, not {steps!r}.")
    if ends[-1] > MOST_STEPS:
        raise LimitError(f"A simulated item has at most {MOST_STEPS} steps. Lower `steps`.")
    return ends[0], ends[-1]


def draw_steps(items: Sequence[str], tops: tuple[int, int], rng: np.random.Generator) -> Steps:
    """Steps up to a random top score for each item."""
    drawn = rng.integers(*tops, len(items), endpoint=True).tolist()
    return Steps.up_to(dict(zip(items, drawn, strict=True)))


def item_scores(
    scores: NDArray[np.int8], steps: Steps, names: Sequence[str]
) -> tuple[NDArray[np.int8], list[str]]:
    """The number of steps passed on each item, and the items' names."""
    if not steps:
        return scores, list(names)
    items, place = steps.items_behind(names), {name: at for at, name in enumerate(names)}
    totals = np.empty((len(scores), len(items)), np.int8, "F")
    for total, item in zip(totals.T, items, strict=True):
        first, *later = steps.of.get(item, (item,))
        total[:] = scores[:, place[first]]
        for name in later:
            total += scores[:, place[name]] == 1
    return totals, items

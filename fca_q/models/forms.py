"""Item forms: which knowledge states share a chance of success."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fca_q.latent.answers import Floats, Integers

CONJUNCTIVE = "conjunctive"  # needs all of its attributes (DINA)
ADDITIVE = "additive"  # each attribute helps
DISJUNCTIVE = "disjunctive"  # needs any one (DINO)
FREE = "free"  # a chance for every pattern of its attributes (G-DINA)

FORMS = (CONJUNCTIVE, ADDITIVE, DISJUNCTIVE, FREE)  # those that rows are scored in

# An effect for each attribute, added on the scale of the chance, its logit or its logarithm.
ACDM, LLM, RRUM = LINKS = ("acdm", "llm", "rrum")

MODELS = {"dina": CONJUNCTIVE, "dino": DISJUNCTIVE, "gdina": FREE, ACDM: ACDM, LLM: LLM, RRUM: RRUM}


@dataclass(frozen=True)
class Item:
    """A column of the answers, its row as a bit mask, and starting values for its chances.

    An anchor item has `fixed`, which gives its chance of success in each of some states.
    """

    column: int
    row: int
    form: str = CONJUNCTIVE
    guess: float = 0.2
    top: float = 0.8
    fixed: Callable[[Integers], Floats] | None = None


def freed(items: Sequence[Item], places: Collection[int]) -> list[Item]:
    """The items, with a chance for every pattern in those at some places."""
    return [replace(item, form=FREE) if at in places else item for at, item in enumerate(items)]


def partition(row: int, form: str, states: Integers) -> tuple[Integers, Floats]:
    """Each state's group, and each group's level from 0 (guessing) to 1 (mastery).

    >>> partition(0b011, ADDITIVE, np.array([0b000, 0b001, 0b110, 0b111]))
    (array([0, 1, 1, 2]), array([0. , 0.5, 1. ]))
    """
    held, size = states & row, max(row.bit_count(), 1)
    if form == CONJUNCTIVE:
        return (held == row).astype(np.int64), np.array([0.0, 1.0])
    if form == DISJUNCTIVE:
        return (held != 0).astype(np.int64), np.array([0.0, 1.0])
    if form == ADDITIVE:
        return np.bitwise_count(held).astype(np.int64), np.arange(size + 1) / size
    patterns, groups = np.unique(held, return_inverse=True)
    levels = np.bitwise_count(patterns) / size
    return groups, levels if form in LINKS else (levels + (patterns == row)) / 2

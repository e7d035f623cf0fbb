"""The model behind a simulated bank: item curves, steps, people's states and their answers."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fca_q.arguments import require_whole
from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Integers
from fca_q.models.estimates import TWO_CHANCES, Curve, patterns_of
from fca_q.models.forms import FREE, LLM, MODELS, RRUM
from fca_q.structure import Hierarchy
from fca_q.tables import MISSING, Steps
from fca_q.threads import in_parallel

MOST_PATTERNS = 1 << 12  # of a G-DINA item
_THREADED_PEOPLE = 20_000  # with fewer, threads cost more than they save
POPULATIONS = ("uniform", "higher-order", "normal")
SLOPE = 1.5  # of mastery on general ability, in the higher-order population
CORRELATION = 0.5  # between the attributes' traits, in the normal population
MOST_STEPS = 9


def draw_curve(
    model: str, row: int, guess: float, slip: float, states: Integers, rng: np.random.Generator
) -> Curve:
    """A curve that rises from `guess` to 1 - `slip` by random positive effects."""
    if MODELS[model] in TWO_CHANCES:
        return Curve(model, row, np.array([0, row]), np.array([guess, 1 - slip]))
    patterns = patterns_of(model, row, states)
    if MODELS[model] != FREE:
        terms = np.array([1 << k for k in range(row.bit_length()) if row >> k & 1])
    elif len(patterns) <= MOST_PATTERNS:
        terms = patterns[1:]
    else:
        raise LimitError(
            f"A G-DINA item with {row.bit_count()} attributes has over {MOST_PATTERNS:,} "
            "chances. Use smaller rows or another model."
        )
    effects = rng.uniform(0.5, 1.5, len(terms))
    level = sum(e * (patterns & term == term) for e, term in zip(effects, terms, strict=True))
    level = level / np.max(level)
    if model not in (LLM, RRUM):
        return Curve(model, row, patterns, guess + (1 - slip - guess) * level)
    if guess == 0 or (model == LLM and slip == 0):
        raise InputError(f"The model {model} has no room for a guess or slip of 0. Raise it.")
    success = guess ** (1 - level) * (1 - slip) ** level
    if model == LLM:
        success /= success + (1 - guess) ** (1 - level) * slip**level
    return Curve(model, row, patterns, success)


def draw_scores(
    curves: Sequence[Curve], people: Integers, missing: Sequence[float], rng: np.random.Generator
) -> NDArray[np.int8]:
    """(people, items), with `MISSING`. Each item has its own stream, so threads do not show."""
    scores = np.empty((len(people), len(curves)), np.int8, "F")
    present, state_of = np.unique(people, return_inverse=True)
    streams = rng.spawn(len(curves))

    def fill(item: int) -> None:
        chance = curves[item](present).astype(np.float32)[state_of]
        scores[:, item] = streams[item].random(len(people), np.float32) < chance
        if missing[item]:
            scores[streams[item].random(len(people), np.float32) < missing[item], item] = MISSING

    if len(people) >= _THREADED_PEOPLE:
        in_parallel(fill, range(len(curves)))
    else:
        for item in range(len(curves)):
            fill(item)
    return scores


def draw_states(
    population: str, people: int, order: Hierarchy, states: Integers, rng: np.random.Generator
) -> Integers:
    """A mask per person among the permitted `states`, as in Tan et al. (2021).

    Later attributes are the harder ones.
    """
    if population == "uniform":
        return rng.choice(states, people)
    size, ability = len(order.attributes), rng.standard_normal(people)
    drawn = np.zeros(people, np.int64)
    for k in range(size):
        if population == "higher-order":
            difficulty = (2 * k - size + 1) / max(size - 1, 1)
            held = SLOPE * (ability - difficulty) > rng.logistic(size=people)
        else:
            own = (1 - CORRELATION) ** 0.5 * rng.standard_normal(people)
            held = CORRELATION**0.5 * ability + own > NormalDist().inv_cdf((k + 1) / (size + 1))
        drawn |= held.astype(np.int64) << k
    kept = np.zeros_like(drawn)
    for k, reach in enumerate(order.reach):
        kept |= (drawn & reach == reach).astype(np.int64) << k
    return kept


def top_range(steps: Any) -> tuple[int, int]:
    """The lowest and highest top score, from one number, a pair or a `range`.

    >>> top_range(3), top_range(range(1, 4))
    ((3, 3), (1, 3))
    """
    given = [*steps[:1], *steps[-1:]] if isinstance(steps, range) else steps
    ends = [require_whole("steps", end, 1) for end in (given if np.iterable(given) else [given])]
    if len(ends) not in (1, 2) or ends[0] > ends[-1]:
        raise InputError(f"steps must be one top score, or a low and a high one, not {steps!r}.")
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

"""True item curves, and answers drawn from them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Integers
from fca_q.models.estimates import TWO_CHANCES, Curve, patterns_of
from fca_q.models.forms import FREE, LLM, MODELS, RRUM
from fca_q.tables import MISSING
from fca_q.threads import in_parallel

MOST_PATTERNS = 1 << 12  # of a G-DINA item
_THREADED_PEOPLE = 20_000  # with fewer, threads cost more than they save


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

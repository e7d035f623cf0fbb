"""Bayesian validation (DeCarlo 2012): posterior means of uncertain entries under DINA."""

from __future__ import annotations

from typing import Any

import numpy as np
from _fca_q import gibbs
from numpy.typing import NDArray

from fca_q import progress
from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Floats
from fca_q.models.classes import WAYS_OUT
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.tagging.validation.covering import limited_states
from fca_q.threads import cores, in_parallel

MOST_WORK = 4e12  # people x items x states x sweeps
MOST_CELLS = 1 << 25  # tokens x states
_CALL_WORK = 3e8  # between chances to interrupt
_WORTH_A_THREAD = 5_000_000  # of one sweep's work
_DRIFT = 0.5  # between the halves of the chain, in an entry's mean


def suggest(
    problem: Problem, *, burn_in: int = 1000, draws: int = 4000, trust: float = 0.8
) -> Suggestion:
    """Sample the uncertain entries, and keep the attributes whose posterior mean is above 0.5.

    A marked entry has even prior odds. Where none is marked, all are sampled, and each has the
    prior probability `trust` of being as given.
    """
    if burn_in < 0 or draws < 2:
        raise InputError(f"bayes needs burn_in >= 0 and draws >= 2, not {burn_in} and {draws}.")
    if not 0 < trust < 1:
        raise InputError(f"trust must lie between 0 and 1, not {trust}.")
    states = limited_states(problem, "bayes")
    work = problem.scores.size * len(states)
    if work * (burn_in + draws) > MOST_WORK:
        raise LimitError(
            f"bayes can make {int(MOST_WORK // work):,} sweeps over a bank of this size, not "
            f"{burn_in + draws:,}. Lower burn_in and draws, or use a random sample of the people."
        )
    tokens, cells = _tokenize(problem.scores)
    if len(cells) * len(states) > MOST_CELLS:
        raise LimitError(
            f"{len(problem.rows):,} items are too many for bayes at {len(states):,} knowledge "
            f"states. {WAYS_OUT}"
        )
    rows, places = np.array(problem.rows, np.int64), np.arange(problem.n_attributes)
    given = (rows[:, None] >> places & 1).astype(bool)
    notes = []
    if any(problem.uncertain):
        uncertain, odds = np.array(problem.uncertain, np.int64), np.zeros(given.shape)
    else:
        uncertain = np.full(len(rows), (1 << len(places)) - 1, np.int64)
        odds = np.where(given, 1, -1) * np.log(trust / (1 - trust))
        notes.append(
            "No entry is marked with ?, so all were treated as uncertain, each with a prior "
            f"probability of {trust:g} of being as given."
        )
    turns = np.lexsort(tokens.T)  # neighbours then share tokens, which stay in the cache
    reach = np.array(problem.order.reach, np.int64)
    answers: dict[str, Any] = {
        "tokens": tokens[turns],
        "turns": turns.astype(np.int64),
        "cells": cells,
    }
    model: dict[str, Any] = {"states": states, "reach": reach, "uncertain": uncertain, "odds": odds}
    shards = max(min(cores(), work // _WORTH_A_THREAD), 1)
    success = np.tile([0.2, 0.8], (len(rows), 1))
    draw: dict[str, Any] = {"rows": rows, "success": success, "prior": np.ones(len(states))}
    rng, step = np.random.default_rng(problem.seed), max(int(_CALL_WORK // work), 1)

    def run(first: int, last: int) -> Floats:
        ones = np.zeros(given.shape)
        for done in range(first, last, step):
            progress.report("Sampling", done, burn_in + draws)
            sweeps, seed = min(step, last - done), int(rng.integers(1 << 63))
            ones += gibbs.sweep(
                **answers,
                **model,
                **draw,
                sweeps=sweeps,
                seed=seed,
                shards=shards,
                in_parallel=in_parallel,
            )
        return ones

    half = draws // 2
    run(0, burn_in)
    early, late = run(burn_in, burn_in + half), run(burn_in + half, burn_in + draws)
    means = (early + late) / draws
    if drifting := int((abs(early / half - late / (draws - half)) > _DRIFT).sum()):
        notes.append(
            f"The two halves of the chain disagree on {drifting} of the entries. "
            "Raise burn_in and draws."
        )
    found = [
        int((mean > 0.5) @ (1 << places)) or problem.order.close(1 << int(mean.argmax()))
        for mean in means
    ]
    kept = (np.array(found)[:, None] >> places & 1).astype(bool)
    return Suggestion(
        found,
        "posterior probability of the least likely entry",
        np.where(kept, means, 1 - means).min(axis=1),
        np.where(given, means, 1 - means).min(axis=1),
        notes=tuple(notes),
        details={"posterior_means": means.tolist()},
    )


def _tokenize(scores: NDArray[np.int8]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each person's token for each few items, and each token's cells.

    A cell is `2 * item + score`, or twice the number of items for a missing answer.
    """
    span, (people, items) = gibbs.TOKEN_ITEMS, scores.shape
    digits = np.pad(scores.clip(-1) + 1, ((0, 0), (0, -items % span))).reshape(people, -1, span)
    powers = 3 ** np.arange(span)
    codes = digits @ powers + 3**span * np.arange(digits.shape[1])
    seen, tokens = np.unique(codes, return_inverse=True)
    score = seen[:, None] // powers % 3 - 1
    item = seen[:, None] // 3**span * span + np.arange(span)
    cells = np.where(score < 0, 2 * items, 2 * item + score)
    return tokens.reshape(codes.shape).astype(np.int32, order="C"), cells.astype(np.int32)

"""Person fit: the standardised log-likelihood, lz, of each person's answers.

A state that is estimated from the same answers flatters them, and lz is skewed, so it is not
normal. Its p-value comes from simulated people, whose states are estimated in the same way.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fca_q.arguments import one_of
from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.models.estimates import Estimates
from fca_q.models.sampling import pattern_scores
from fca_q.models.sequential import Chains, chains_of, first_steps, later_steps, stop_at_failure
from fca_q.tables.people import person_index

if TYPE_CHECKING:
    import pandas as pd

_SIMULATED = 20_000  # for each band of lengths: a p of 0.05 then has an error of 0.0015
_BLOCK_CELLS = 1 << 21  # people x items, or x classes, held at once


def person_fit(
    estimates: Estimates, answers: Answers, people: Sequence[str] | None, method: str, seed: int
) -> pd.DataFrame:
    """The table of `Fit.person_fit`."""
    import pandas as pd
    from scipy.special import ndtri

    method, rng = one_of("method", method, ("mle", "map")), np.random.default_rng(seed)
    table, prior = estimates.table, estimates.prior / estimates.prior.sum()
    chains = chains_of(estimates.q.steps, list(estimates.curves))
    head_start = np.log(prior.clip(1e-300)) * (method == "map")
    scores = pattern_scores(answers, 0, len(answers))
    lengths = (scores >= 0).sum(axis=1, where=~later_steps(chains, len(table)))
    lz, p = np.full((2, len(answers) + 1), np.nan)  # the last is for people with no answers
    lz[:-1] = _lz(scores, table, head_start)
    bands = np.frexp(lengths)[1]  # within a band, nobody answered twice as many items as another
    for band in np.unique(bands):
        own = np.flatnonzero(bands == band)
        weights = answers.weights[own].clip(1e-9)  # people of weight 0 are tested too
        like = rng.choice(own, _SIMULATED, p=weights / weights.sum())
        drawn = _simulated(scores, like, table, prior, chains, rng)
        null = np.sort(np.concatenate([_lz(part, table, head_start) for part in drawn]))
        p[own] = (1 + null.searchsorted(lz[own] + 1e-9)) / (1 + len(null))
    corrected = ndtri(p.clip(max=_SIMULATED / (_SIMULATED + 1)))
    columns = {"answered": np.append(lengths, 0), "lz": lz, "lz_corrected": corrected, "p": p}
    index = person_index(people, len(answers.pattern_of))
    return pd.DataFrame({name: own[answers.pattern_of] for name, own in columns.items()}, index)


def _blocks(size: int, table: Floats) -> Iterator[slice]:
    step = max(_BLOCK_CELLS // max(table.shape), 1)
    return (slice(first, first + step) for first in range(0, size, step))


def _lz(scores: NDArray[np.int8], table: Floats, head_start: Floats) -> Floats:
    """Of (people, items) scores, each in its likeliest class of the (items, classes) `table`."""
    wrong, found = np.log1p(-table), np.empty(len(scores))
    logit = np.log(table) - wrong
    for block in _blocks(len(scores), table):
        right, seen = scores[block] == 1, scores[block] >= 0
        best = (right @ logit + seen @ wrong + head_start).argmax(axis=1)
        chance, weight = table.T[best], logit.T[best] * seen
        variance = (chance * (1 - chance) * weight**2).sum(axis=1)
        found[block] = ((right - chance) * weight).sum(axis=1) / np.sqrt(variance.clip(1e-12))
    return found


def _simulated(
    scores: NDArray[np.int8],
    like: Integers,
    table: Floats,
    prior: Floats,
    chains: Chains,
    rng: np.random.Generator,
) -> Iterator[NDArray[np.int8]]:
    """Blocks of new people's scores, on the items that the rows `like` of `scores` were given."""
    for block in _blocks(len(like), table):
        seen = scores[like[block]][:, first_steps(chains, len(table))] >= 0
        chance = table.T[rng.choice(len(prior), len(seen), p=prior)]
        drawn = np.where(seen, rng.random(chance.shape) < chance, np.int8(-1))
        stop_at_failure(drawn, chains)
        yield drawn

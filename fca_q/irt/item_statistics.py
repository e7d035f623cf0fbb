"""Item fit: observed against expected scores, in groups of people of like standing.

S-X2 (Orlando and Thissen 2000; Kang and Chen 2008) groups people by their total, which needs
complete answers. Rest-X2 groups them by the EAP score of their other answers, and expects what
those answers predict, whichever items they are.
"""

from __future__ import annotations

from statistics import NormalDist
from typing import Any

import numpy as np

from fca_q.irt.solution import Solution
from fca_q.latent.answers import Floats
from fca_q.latent.criteria import holm

_MOST_TOTAL = 600  # for S-X2
_CUTS = np.array([NormalDist().inv_cdf(k / 12) for k in range(1, 12)])
_LEAST_GROUP, _LEAST_CELL = 20, 3


def item_fit(solution: Solution) -> dict[str, Any]:
    """Columns with a row per item."""
    from scipy.special import chdtrc

    answers, design = solution.coded.answers.effective, solution.engine.design
    complete = len(answers.cells) == len(answers) * answers.n_items
    by_total = complete and (design.sizes - 1).sum() <= _MOST_TOTAL
    tables = _by_total(solution) if by_total else _by_rest(solution)
    chi2, cells = np.array([_pearson(*pair) for pair in zip(*tables, strict=True)]).T
    df = cells.astype(int) - design.own.sum(axis=1)
    chi2[df < 1] = np.nan
    df = df.clip(0)
    p, people = chdtrc(df.clip(1), chi2), answers.counts.sum(axis=1)
    return {
        "statistic": ["S-X2" if by_total else "rest-X2"] * len(p),
        "chi2": chi2,
        "df": df,
        "p": p,
        "p_holm": holm(p),
        "rmsea": np.sqrt((chi2 - df).clip(0) / (df * (people - 1)).clip(1)),
    }


def _by_total(solution: Solution) -> tuple[Floats, Floats]:
    """Observed and expected counts, (items, totals, categories)."""
    answers, chance = solution.coded.answers.effective, solution.chance
    items, width, _ = chance.shape
    size = int((solution.curves.sizes - 1).sum()) + 1
    scores = answers.cells % width
    totals = answers.spread(np.add.reduceat(scores, answers.starts[:-1]))
    places = ((answers.cells // width) * size + totals) * width + scores
    counts = np.bincount(places, answers.spread(answers.weights), items * size * width)
    observed = counts.reshape(items, size, width).astype(float)
    # The total's distribution is a convolution of the items', and so a product of their spectra.
    joint = np.zeros(observed.shape)
    for node, weight in enumerate(solution.engine.prior):
        spectra = np.fft.rfft(chance[:, :, node], size)
        others = np.ones_like(spectra)
        others[1:] = spectra[:-1].cumprod(axis=0)
        others[:-1] *= spectra[:0:-1].cumprod(axis=0)[::-1]
        rest = weight * np.fft.irfft(others, size).clip(1e-300)
        for score in range(width):
            joint[:, score:, score] += rest[:, : size - score] * chance[:, score, node, None]
    shares = joint / joint.sum(axis=2, keepdims=True)
    return observed, shares * observed.sum(axis=2, keepdims=True)


def _by_rest(solution: Solution) -> tuple[Floats, Floats]:
    """Observed and expected counts, (items, groups, categories)."""
    engine, coded, chance = solution.engine, solution.coded, solution.chance
    answers = coded.answers.effective
    giver = np.empty(len(answers) + 1, np.int64)  # somebody with each pattern
    giver[answers.pattern_of] = np.arange(len(answers.pattern_of))

    def count(block: slice, posterior: Floats, _: Floats) -> Floats:
        tables = np.zeros((2, len(chance), len(_CUTS) + 1, answers.width))
        for item, scores in enumerate(coded.categories[giver[block]].T):
            rows = np.flatnonzero(scores >= 0)
            rest = posterior[rows] / chance[item, scores[rows]]
            rest /= rest.sum(axis=1, keepdims=True)
            groups, weights = np.searchsorted(_CUTS, rest @ engine.nodes), answers.weights[block]
            np.add.at(tables[0, item], (groups, scores[rows]), weights[rows])
            np.add.at(tables[1, item], groups, rest @ chance[item].T * weights[rows, None])
        return tables

    blocks = engine.mixture.each_block(chance.reshape(-1, len(engine.nodes)), engine.prior, count)
    observed, expected = np.sum(blocks, axis=0)
    return observed, expected


def _runs(sizes: Floats, least: float) -> list[int]:
    """Where to cut a sequence into runs that each add up to `least`."""
    starts, held = [0], 0.0
    for at, size in enumerate(sizes.tolist()):
        held += size
        if held >= least:
            starts.append(at + 1)
            held = 0
    return starts[:-1] or [0]


def _pearson(observed: Floats, expected: Floats) -> tuple[float, int]:
    """The statistic and its free cells, after thin groups and cells join their neighbours."""
    groups = _runs(observed.sum(axis=1), _LEAST_GROUP)
    chi2, free = 0.0, 0
    for pair in np.add.reduceat(np.stack([observed, expected], axis=1), groups):
        seen, due = np.add.reduceat(pair, _runs(pair[1], _LEAST_CELL), axis=1)
        chi2 += float(((seen - due) ** 2 / due).sum())
        free += len(due) - 1
    return chi2, free

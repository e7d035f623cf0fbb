"""Keep differences between groups of people from being read as attributes, or as wrong rows.

A group may master the attributes more or less; the differences in its answers then follow the
factors that items share within groups. What those factors leave over is an item's own difference
(DIF). Where that is large, the item is another item for that group, whose answers are set aside.
Smaller ones are taken out of the residuals, by `Answers.group_effects`.
"""

from __future__ import annotations

from dataclasses import replace
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from fca_q import thresholds
from fca_q.latent.answers import Answers, Floats
from fca_q.latent.similarity import Similarity, by_item
from fca_q.tagging.bank import PreparedBank

_MOST_FACTORS = 40
_ITEMS_PER_FACTOR = 3  # with fewer, a factor can fit any one item's difference
_LARGE_SHARE = 0.25  # of each item's answers, which at most doubles the errors of the loadings
_AXIS_ROUNDS, _ROUNDS = 4, 12
_BIWEIGHT = 4.685  # standard errors past which an item has no say: Tukey's usual constant


def apart_from_groups(bank: PreparedBank) -> PreparedBank:
    """The bank with its people's groups allowed for, if it has any."""
    if bank.sample.groups is None or bank.varied.sum() < thresholds.GROUP:
        return bank
    log, codes = bank.responses.log, bank.sample.groups.codes
    mass = np.ones(len(codes)) if bank.sample.mass is None else bank.sample.mass
    size = len(bank.sample.groups.levels)
    # Groups are numbered by their answers, the most first, so that their names decide nothing.
    keys = [np.bincount(codes[log.person], mass[log.person] * v, size) for v in (log.score, 1)]
    group = np.lexsort(-np.round(keys, 6)).argsort()[codes]

    def stratified(bank: PreparedBank) -> PreparedBank:
        plain = Answers.from_responses(bank.responses, range(len(bank.items)))
        split = plain.split(group, size).weighted(bank.sample).effective
        return replace(bank, answers=replace(split, group=None, n_groups=1, strata=split.group))

    bank = stratified(bank)
    differs = _differing(bank)
    for chain in bank.chains:
        differs[:, chain] = differs[:, chain].any(axis=1, keepdims=True)
    differs &= ~differs.all(axis=0)
    if not differs.any():
        return bank
    kept = replace(bank.responses, held=log.take(~differs[group[log.person], log.item]))
    columns = tuple(np.flatnonzero(differs.any(axis=0)).tolist())
    return stratified(replace(bank, responses=kept, fielded=bank.answers, differing=columns))


def _differing(bank: PreparedBank) -> NDArray[np.bool_]:
    """(groups, items): where a group clearly differs from the one that most answered the item."""
    answers, varied = bank.answers, np.flatnonzero(bank.varied)
    item, weights = answers.cells >> 1, answers.spread(answers.weights)
    rates = answers.counts[:, 1] / answers.counts.sum(axis=1).clip(1e-9)
    residual = (answers.cells & 1) - rates[item]
    cell, people, sums = answers.by_stratum(residual)
    means, seen = sums / people.clip(1e-9), people.sum(axis=0).clip(1e-9)
    within = residual - means.ravel()[cell]
    spread = np.sqrt(np.bincount(item, weights * within**2, answers.n_items) / seen).clip(1e-3)

    loadings = _loadings(answers, within, people)
    errors = spread / np.sqrt(people.clip(1e-9))
    own = np.array([_left_over(*each, loadings) for each in zip(means, errors, strict=True)])

    reference = people.argmax(axis=0), np.arange(answers.n_items)
    gap, error = np.abs(own - own[reference]), np.hypot(errors, errors[reference])
    tested = people >= thresholds.PAIR_PEOPLE
    critical = -NormalDist().inv_cdf(thresholds.ERROR / 2 / max(tested.sum() - len(varied), 1))
    return tested & (gap > thresholds.LARGE_DIF) & (gap > critical * error)


def _loadings(answers: Answers, within: Floats, people: Floats) -> Floats:
    """(items, factors): how the chances move with the factors that stand above noise in a group.

    Groups whose curves differ would add a factor when pooled, so the first stands for all where it
    is large enough. General ability comes first, even where sparse answers do not show it.
    """
    from scipy.sparse.linalg import LinearOperator, eigsh

    weights, seen, size = answers.weights, people.sum(axis=0), answers.n_items
    if (people[0] >= _LARGE_SHARE * seen).all():
        weights, seen = weights * (answers.strata == 0), people[0]
    rows = by_item(answers, within * np.sqrt(answers.spread(weights)))
    spread = np.sqrt(rows.power(2).sum(axis=1) / seen.clip(1e-9))
    rows, unique = Similarity.cosine(rows).features, (spread > 0) / 2
    most = min(_MOST_FACTORS, np.count_nonzero(spread) // _ITEMS_PER_FACTOR)
    edge = 2 * np.sqrt(np.sum(1 / seen[spread > 0]))  # Wigner's
    found = np.empty((size, 0))
    for _ in range(_AXIS_ROUNDS if most else 0):  # principal axes: what is an item's alone is out
        reduced = LinearOperator(
            (size, size), lambda v, own=unique: rows @ (rows.T @ v) - own * v, dtype=float
        )
        values, vectors = eigsh(reduced, most, which="LA", v0=np.ones(size), tol=1e-3)
        clear = np.flatnonzero(values > edge * np.mean(unique[spread > 0]))[::-1]
        found = vectors[:, clear] * np.sqrt(values[clear])
        unique = (1 - np.square(found).sum(axis=1)).clip(0) * (spread > 0)
    general = found[:, :1] if found.size else spread[:, None]
    return (
        np.hstack([general, _varimax(found[:, :0] if found.shape[1] < 2 else found)])
        * spread[:, None]
    )


def _varimax(loadings: Floats) -> Floats:
    """Turned so that each factor has few items, as an attribute has."""
    turned = loadings
    for _ in range(3 * _ROUNDS if loadings.size else 0):
        left, _, right = np.linalg.svd(loadings.T @ (turned**3 - turned * (turned**2).mean(axis=0)))
        turned = loadings @ left @ right
    return turned


def _left_over(differences: Floats, errors: Floats, loadings: Floats) -> Floats:
    """One group's differences, less a fit that leaves few items far from it, by Tukey's biweight.

    The first factor is always in. Another joins only if it brings more than two items near, for
    with all of them a few items' own differences could pass for a difference in mastery.
    """
    scale = np.maximum(thresholds.LARGE_DIF, _BIWEIGHT * errors)

    def fit(factors: list[int]) -> tuple[float, list[int], Floats]:
        own, left = loadings[:, factors], scale
        for turn in range(2 * _ROUNDS):  # least absolute errors give the biweight its start
            far = np.abs(left / scale)
            root = (far.clip(0.1) ** -0.5 if turn < _ROUNDS else (1 - far**2).clip(0)) / scale
            left = differences - own @ np.linalg.lstsq(own * root[:, None], differences * root)[0]
        near = (2 - 3 * np.abs(left / scale)).clip(0, 1).sum()  # a small gap costs nothing
        return near - (thresholds.GROUP - 1) * len(factors), factors, left

    best = fit([0])
    while (np.abs(best[2]) > scale / 2).any():
        others = [k for k in range(loadings.shape[1]) if k not in best[1]]
        tried = [[*best[1], k] for k in others] + [[*best[1], *others]]
        better = max([best, *map(fit, tried)], key=lambda each: each[0])
        if better is best:
            break
        best = better
    return best[2]

"""How well answers are predicted, and how far diagnoses can be trusted (Li et al. 2024).

`diagnoses` is (people, skills), in the order of a log's people and a Q-matrix's attributes. A
measure that the data do not define is NaN.
"""

from __future__ import annotations

from math import nan

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fca_q.errors import InputError
from fca_q.tables import Log, QMatrix

Floats = NDArray[np.float64]
_IDS_WORK = 200_000_000  # differences taken, which is about a second


def accuracy(scores: ArrayLike, chances: ArrayLike) -> float:
    """The share of answers foreseen, with a chance of 0.5 or more taken as "right".

    Parameters
    ----------
    scores
        The 0/1 score of each answer.
    chances
        Each answer's predicted chance of being right.

    Returns
    -------
    float
        From 0 to 1; higher is better.

    Examples
    --------
    >>> accuracy([1, 0, 1, 0], [0.9, 0.2, 0.4, 0.1])
    0.75
    """
    right, chance = _paired(scores, chances)
    return float(np.mean((chance >= 0.5) == right))


def f1(scores: ArrayLike, chances: ArrayLike) -> float:
    """The harmonic mean of precision and recall for right answers.

    Parameters
    ----------
    scores
        The 0/1 score of each answer.
    chances
        Each answer's predicted chance of being right.

    Returns
    -------
    float
        From 0 to 1; higher is better.
    """
    right, chance = _paired(scores, chances)
    said = chance >= 0.5
    either = int(right.sum() + said.sum())
    return 2 * int((right & said).sum()) / either if either else nan


def rmse(scores: ArrayLike, chances: ArrayLike) -> float:
    """The root of the mean squared difference between chance and score.

    Parameters
    ----------
    scores
        The 0/1 score of each answer.
    chances
        Each answer's predicted chance of being right.

    Returns
    -------
    float
        From 0 to 1; lower is better.
    """
    right, chance = _paired(scores, chances)
    return float(np.sqrt(np.mean((chance - right) ** 2)))


def auc(scores: ArrayLike, chances: ArrayLike) -> float:
    """How often a right answer was given a higher chance than a wrong one. A tie counts half.

    Parameters
    ----------
    scores
        The 0/1 score of each answer.
    chances
        Each answer's predicted chance of being right.

    Returns
    -------
    float
        From 0 to 1; chance is 0.5.
    """
    right, chance = _paired(scores, chances)
    right, wrong = np.sort(chance[right]), np.sort(chance[~right])
    if not len(right) or not len(wrong):
        return nan
    twice = sum(int(wrong.searchsorted(right, side).sum()) for side in ("left", "right"))
    return twice / (2 * len(right) * len(wrong))


def doc(diagnoses: ArrayLike, q: QMatrix, log: Log) -> float:
    """Degree of consistency: how often, on an item's skills, one who was right is above one who
    was wrong. Ties and people with no diagnosis are left out, and items count equally.

    Parameters
    ----------
    diagnoses
        Learners by skills.
    q
        The Q-matrix, as from `read_answers`.
    log
        The learners' answers.

    Returns
    -------
    float
        From 0 to 1; chance is 0.5.
    """
    levels = _levels(diagnoses, log)
    if q.entries.shape != (len(log.items), levels.shape[1]):
        raise InputError(
            f"{q.source} needs a row for each of the log's {len(log.items)} items and a column "
            f"for each of the {levels.shape[1]} skills diagnosed. Read both with read_answers."
        )
    known = _diagnosed(levels)
    log = log if known.all() else log.take(known[log.person])
    # An answer is one number, (item, person, score), so that sorting needs no index.
    span = 2 * log.n_people
    answers = np.sort(log.item.astype(np.int64) * span + 2 * log.person + log.score)
    bounds = answers.searchsorted(np.arange(len(log.items) + 1) * span)
    answers %= max(span, 1)
    above, unequal = np.zeros((2, len(log.items)))
    for skill, needed in enumerate(q.entries.T):
        items = np.flatnonzero((needed > 0) & (np.diff(bounds) > 0))
        if len(items):
            rank = np.unique(levels[:, skill], return_inverse=True)[1]
            ranked = (2 * rank[:, None] + [0, 1]).ravel()
            keys = [ranked[answers[bounds[j] : bounds[j + 1]]] + j * span for j in items.tolist()]
            higher, different = _ordered_pairs(np.sort(np.concatenate(keys)), span)
            above[items] += higher
            unequal[items] += different
    return float(np.mean(above[unequal > 0] / unequal[unequal > 0])) if unequal.any() else nan


def _ordered_pairs(keys: NDArray[np.int64], span: int) -> tuple[NDArray, NDArray]:
    """By item, the (right, wrong) pairs in which right ranks higher, and those that do not tie.

    `keys` are `item * span + 2 * rank + score`, sorted.
    """
    ties = np.flatnonzero(np.diff(keys >> 1, prepend=-1))
    right = np.add.reduceat(keys & 1, ties)
    wrong = np.diff(ties, append=len(keys)) - right
    starts = np.flatnonzero(np.diff(keys[ties] // span, prepend=-1))
    below = wrong.cumsum() - wrong
    rights, wrongs, higher, tied = (
        np.add.reduceat(counts, starts) for counts in (right, wrong, right * below, right * wrong)
    )
    return higher - rights * below[starts], rights * wrongs - tied


def reo(doc_train: float, doc_test: float) -> float:
    """Rate of explainability overfitting: the share of DOC that held-out answers lose.

    Parameters
    ----------
    doc_train
        DOC on the training answers.
    doc_test
        DOC on the held-out answers.

    Returns
    -------
    float
        0 where nothing is lost.

    Examples
    --------
    >>> reo(0.8, 0.4)
    0.5
    """
    return 1 - doc_test / doc_train if doc_train else nan


def ids(diagnoses: ArrayLike, log: Log) -> float:
    """Identifiability score: the mean of 1 / (1 + L1 distance)² over people with equal answers.

    It is NaN if there are no two such people. Where very many share their answers and differ in
    diagnosis, each is compared with a random few, so it is still 1 only if none differ.

    Parameters
    ----------
    diagnoses
        Learners by skills.
    log
        The learners' answers.

    Returns
    -------
    float
        1 where equal answers give equal diagnoses; NaN if no two people answered alike.
    """
    levels = _levels(diagnoses, log)
    people, sizes = _alike(log, _diagnosed(levels))
    if not len(people):
        return nan
    levels, size = levels[people], sizes.repeat(sizes)
    first = (sizes.cumsum() - sizes).repeat(sizes)
    mixed = np.flatnonzero(np.isin(first, first[(levels != levels[first]).any(axis=1)]))
    rounds = np.minimum(size - 1, max(_IDS_WORK // max(len(mixed) * levels.shape[1], 1), 1))
    lost = np.zeros(len(people))
    for step in range(1, rounds[mixed].max(initial=0) + 1):
        mixed = mixed[rounds[mixed] >= step]
        other = first[mixed] + (mixed - first[mixed] + step) % size[mixed]
        lost[mixed] += 1 - (1 + np.abs(levels[mixed] - levels[other]).sum(axis=1)) ** -2
    return float(1 - np.average(lost / rounds, weights=size - 1))


def _alike(log: Log, wanted: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The people who share their answers with another, group by group, and the groups' sizes."""
    random = np.random.default_rng(0)
    tokens = random.integers(2**64, size=(len(log.items), 2), dtype=np.uint64)
    hashes = np.zeros(log.n_people, np.uint64)
    np.add.at(hashes, log.person, tokens[log.item, log.score])
    people = random.permutation(np.flatnonzero(wanted & (hashes != 0)))
    people = people[hashes[people].argsort(kind="stable")]
    sizes = np.unique(hashes[people], return_counts=True)[1]
    return people[(sizes > 1).repeat(sizes)], sizes[sizes > 1]


def _diagnosed(levels: Floats) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan(levels).any(axis=1))


def _paired(scores: ArrayLike, chances: ArrayLike) -> tuple[NDArray[np.bool_], Floats]:
    score, chance = np.asarray(scores), np.asarray(chances, float)
    if score.shape != chance.shape or not score.size:
        raise InputError(
            f"Give one chance for each of one or more scores, not {chance.shape} for {score.shape}."
        )
    if not ((score == 0) | (score == 1)).all() or not ((chance >= 0) & (chance <= 1)).all():
        raise InputError("Scores must be 0 or 1, and chances from 0 to 1. Leave out missing ones.")
    return score == 1, chance


def _levels(diagnoses: ArrayLike, log: Log) -> Floats:
    levels = np.asarray(diagnoses, float)
    if levels.ndim != 2 or len(levels) != log.n_people:
        raise InputError(
            f"The diagnoses need a row for each of the {log.n_people:,} people of {log.source} "
            f"and a column for each skill, but their shape is {levels.shape}."
        )
    return levels

"""A form for each item, chosen from the answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.models.constraints import Constraints
from fca_q.models.em import FLOOR
from fca_q.models.forms import CONJUNCTIVE, DISJUNCTIVE, FREE, LINKS, Item, partition
from fca_q.models.parameters import additive_basis
from fca_q.models.search import maximise
from fca_q.structure import Hierarchy

_CANDIDATES = (CONJUNCTIVE, DISJUNCTIVE, *LINKS, FREE)  # a tie goes to the first


def select_forms(
    answers: Answers,
    items: Sequence[Item],
    order: Hierarchy,
    *,
    monotone: bool = False,
    seed: int = 0,
    population: str = "saturated",
) -> list[Item]:
    """The items, each in the form with the best BIC on the expected counts of a G-DINA fit.

    Anchors stay as they are. An item that all forms fit alike is called conjunctive.

    Parameters
    ----------
    answers
        The answer patterns.
    items
        The items, with their rows.
    order
        The hierarchy.
    monotone
        No attribute may lower a chance of success.
    seed
        Fixes the random draws.
    population
        The form of the distribution of states.

    Returns
    -------
    list[Item]
        The items, each with its chosen form.
    """
    free = [item if item.fixed else replace(item, form=FREE) for item in items]
    solution, _ = maximise(
        answers.effective, free, order, monotone=monotone, seed=seed, population=population
    )
    model, chosen = solution.model, []
    counts = model.mixture.expect(*solution.parameters)[1]
    for place, item in enumerate(free):
        if item.fixed is None:
            first, last = model.offsets[place : place + 2]
            groups, size = model.groups[place, : model.n_classes] - first, model.n_classes
            cells = counts[2 * place : 2 * place + 2, :size]
            pooled = np.column_stack([np.bincount(groups, cell) for cell in cells]).astype(float)
            pooled += 1e-9
            forms = [replace(item, form=form) for form in _CANDIDATES]
            scores = np.array([_bic(form, model.patterns[first:last], pooled) for form in forms])
            item = forms[int(np.argmax(scores < scores.min() + 1e-3))]
        chosen.append(item)
    return chosen


def _bic(item: Item, patterns: Integers, counts: Floats) -> float:
    """An item's BIC on the (wrong, right) counts of each of its attribute patterns."""
    if item.form in LINKS:
        fitted, size = counts.copy(), additive_basis(patterns, item.row).shape[1]
        Constraints([item], np.array([0, len(patterns)]), patterns, False)(fitted.ravel())
    else:
        groups, _ = partition(item.row, item.form, patterns)
        fitted = np.column_stack([np.bincount(groups, cell)[groups] for cell in counts.T])
        size = len(np.unique(groups))
    chance = (fitted / fitted.sum(axis=1, keepdims=True)).clip(FLOOR, 1 - FLOOR)
    return float(size * np.log(max(counts.sum(), 2)) - 2 * (counts * np.log(chance)).sum())

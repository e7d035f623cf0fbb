"""A costly fit in rounds, each over only the classes that still matter.

A round leaves out the classes that have died, and for each pattern those that are unlikely. A
full E-step confirms the end, and brings back any class that would raise the likelihood.
"""

from __future__ import annotations

from dataclasses import replace
from math import inf, sqrt
from typing import TYPE_CHECKING

import numpy as np

from fca_q.latent.answers import Floats

if TYPE_CHECKING:
    from fca_q.models.em import Model, Smoothing, Solution

RAREST = 1e-14  # no class dies out altogether, so each can come back
_COSTLY = 1e6  # of `Mixture.cost`; a cheaper step is mostly Python's own time
_FEWEST_CLASSES = 64  # with fewer, no list is much shorter than all of them
_FIRST, _LONGEST = 4, 128  # steps in a round, which double unless classes are dying
_CRAWLING = 20  # steps, by which EM has usually ended
_UNLIKELY = 1e-5  # a posterior that is left out, unless the tolerance asks for less
_DEAD = 1e-3  # people in a class that is left out; less, if an even share is near that
_REVIVED = 10  # times as many are put in one that comes back
_NEARLY = 0.2  # a dead class that would keep this much of its share is looked at more often
_SHRUNK = 0.9  # of the classes; to leave out fewer does not repay new tables
_SETTLED = 10  # tolerances that may be gained between the last two full steps
_STALE = 20  # unlikely classes' worth of posterior that the lists may miss, for each person


def worth_rounds(model: Model, max_iter: float = inf) -> bool:
    """Whether the steps are costly enough, and may be many enough, to repay the lists."""
    large = model.mixture.cost >= _COSTLY and model.n_classes >= _FEWEST_CLASSES
    return large and max_iter > 2 * _FIRST


def in_rounds(
    model: Model,
    prior: Floats,
    success: Floats,
    coefficients: Floats | None,
    smoothing: Smoothing | None,
    weights: Floats | None,
    tolerance: float,
    max_iter: int,
    enough: float,
) -> Solution:
    """What `model.ascend` would find with the same arguments, sooner."""
    people, least = model.answers.by_group(weights)[:, None], min(_UNLIKELY, tolerance / 100)
    free, allowed = smoothing is None and model.population is None, prior > 0
    dead = np.minimum(_DEAD, people / model.n_classes / _REVIVED)
    part, live = judge, watched = whole = model, np.arange(model.n_classes)
    n_iter, steps, confirmed, stalled = 0, _FIRST, [-inf, -inf], False
    while True:
        if free:
            alive = (people * prior - dead).max(axis=0) > 0
            alive[len(model.states) :] = True
            dying = alive.sum() < _SHRUNK * len(live)
            if dying or alive.sum() > alive[live].sum():
                live = np.flatnonzero(alive)
                part = model.among(live)
            if dying and n_iter < _CRAWLING:
                steps = _FIRST
        mixture = part.mixture
        if n_iter or model.population is None:  # whose first shares are not `prior`
            mixture = mixture.sparse(part.chance(success), part.pad(prior[:, live]), least)
        steps = min(steps, max_iter - n_iter)
        given = success, coefficients, smoothing, weights, tolerance, steps
        found = part.ascend(prior[:, live], *given, mixture, n_iter >= _CRAWLING and not stalled)
        success, coefficients, prior = (
            found.success,
            found.coefficients,
            np.where(allowed, RAREST, 0),
        )
        prior[:, live], n_iter = found.shares, n_iter + found.n_iter
        stalled, steps = found.n_iter < steps and not found.converged, min(2 * steps, _LONGEST)
        if found.loglik > enough:  # with every class it is higher still
            max_iter = n_iter
        if not found.converged and n_iter < max_iter:
            continue
        if mixture is model.mixture:
            return replace(found, climb=replace(found.climb, n_iter=n_iter))

        # The classes that nearly came back are asked first, since that is far cheaper.
        for asked, places in [(judge, watched), whole][judge is model :]:
            shares = prior[:, places]
            loglik, _, totals = asked.mixture.expect(
                asked.chance(success), asked.pad(shares), weights
            )
            # A share would grow by this factor in a step, and gain about its excess squared.
            growth = np.zeros_like(prior)
            growth[:, places] = totals[:, : len(places)] / (people * shares + 1e-300)
            back = growth > 1 + sqrt(2 * tolerance / people.sum())
            back &= free & (people * prior <= dead)
            fresh = loglik - found.loglik < _STALE * least * people.sum()
            stuck = loglik - confirmed[asked is model] < _SETTLED * tolerance
            settled, confirmed[asked is model] = stuck or (fresh and not back.any()), loglik
            if not settled and n_iter < max_iter:
                break
        else:
            counts = np.full(model.n_classes, 1e-12)
            counts[live] = found.totals
            return replace(
                found,
                model=model,
                prior=(people / people.sum() * prior).sum(axis=0),
                totals=counts,
                loglik=loglik,
                climb=replace(found.climb, n_iter=n_iter, converged=settled and found.converged),
                by_group=None if found.by_group is None else prior,
            )
        near = growth.max(axis=0) > _NEARLY
        near[live] = True
        if asked is model and near.mean() < 0.5:
            watched = np.flatnonzero(near)
            judge = model.among(watched)
        elif asked is model:
            judge, watched = whole
        prior = np.where(back, _REVIVED * dead / (people + 1e-300), prior)

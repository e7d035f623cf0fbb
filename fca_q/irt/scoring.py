"""People's places on the trait, with their errors."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from fca_q.arguments import one_of
from fca_q.irt.coding import Coded
from fca_q.irt.curves import MOST_NODES, Curves
from fca_q.irt.em import normal_weights
from fca_q.irt.solution import Solution
from fca_q.latent.answers import Floats
from fca_q.latent.mixture import Mixture

_NODES = np.linspace(-8, 8, MOST_NODES)


def _mean(posterior: Floats, nodes: Floats) -> Floats:
    mean = posterior @ nodes
    return np.stack([mean, np.sqrt((posterior @ nodes**2 - mean**2).clip(0))], axis=1)


def _mode(posterior: Floats, nodes: Floats) -> Floats:
    """The top of the log posterior and the curvature there, from five nodes around it."""
    peak = posterior.argmax(axis=1).clip(2, len(nodes) - 3)
    near = np.take_along_axis(posterior, peak[:, None] + np.arange(-2, 3), axis=1)
    logs, spacing = np.log(near.clip(1e-300)), nodes[1] - nodes[0]
    bends = -np.diff(logs, 2)
    shift = ((logs[:, 3] - logs[:, 1]) / 2 / bends[:, 1].clip(1e-12)).clip(-1, 1)
    bend = (bends[:, 1] + shift * (bends[:, 2] - bends[:, 0]) / 2).clip(1e-12)
    return np.stack([nodes[peak] + shift * spacing, spacing / np.sqrt(bend)], axis=1)


_SUMMARIES = {"eap": _mean, "map": _mode}


def _by_pattern(
    mixture: Mixture, chance: Floats, nodes: Floats, summary: Callable[[Floats, Floats], Floats]
) -> Floats:
    blocks = mixture.each_block(
        chance.reshape(-1, len(nodes)), normal_weights(nodes), lambda _, p, __: summary(p, nodes)
    )
    return np.concatenate(blocks)


def person_scores(curves: Curves, coded: Coded, method: str) -> Floats:
    """(people, 2): the estimate and its error, or NaN for someone with no answers."""
    summary = _SUMMARIES[one_of("method", method, _SUMMARIES)]
    answers, found = coded.answers, np.full((1, 2), np.nan)
    if len(answers):
        mixture = Mixture(answers, range(len(curves.items)), len(_NODES))
        chance = curves.chances(_NODES * curves.deviation).clip(1e-40)
        found = np.vstack([_by_pattern(mixture, chance, _NODES, summary), found])
    return found[answers.pattern_of] * curves.deviation


def empirical_reliability(solution: Solution) -> float:
    """The variance of the EAP scores, as a share of that plus their mean squared error."""
    engine, weights = solution.engine, solution.coded.answers.weights
    score, error = _by_pattern(engine.mixture, solution.chance, engine.nodes, _mean).T
    spread = weights @ (score - np.average(score, weights=weights)) ** 2
    return float(spread / (spread + weights @ error**2))


def marginal_reliability(curves: Curves) -> float:
    """The population's mean of I / (I + 1 / variance), for the information I of all items."""
    nodes = _NODES[::4]
    information = curves.information(nodes * curves.deviation).sum(axis=0) * curves.variance
    return float(normal_weights(nodes) @ (information / (information + 1)))

"""The forward-backward pass over occasions, where each attribute changes by itself.

A state's number is its bit mask. `moves` is (intervals, attributes, 2): the chances of gaining and
of losing each attribute. No matrix of states by states is formed.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fca_q.latent.answers import Floats


class Smoothed(NamedTuple):
    """What all of each person's occasions say. People are on the last axis.

    `slopes[t, k, a, b]` is the derivative of the log-likelihood by the chance that attribute k
    goes from a to b in interval t, and `first` is that by each state's share at the start.
    """

    logliks: Floats
    posterior: Floats  # (occasions, states, people)
    first: Floats
    slopes: Floats


def matrices(moves: Floats) -> Floats:
    """(intervals, attributes, from, to).

    >>> matrices(np.array([[[0.25, 0.0]]])).tolist()
    [[[[0.75, 0.25], [0.0, 1.0]]]]
    """
    gain, loss = moves[..., 0], moves[..., 1]
    return np.stack([1 - gain, gain, loss, 1 - loss], axis=-1).reshape(*gain.shape, 2, 2)


def _along(matrix: Floats, k: int, values: Floats) -> Floats:
    """Multiply (states, people) by a 2 x 2 matrix along attribute k."""
    return (matrix @ values.reshape(-1, 2, values.shape[1] << k)).reshape(values.shape)


def smooth(likelihood: Floats, initial: Floats, moves: Floats) -> Smoothed:
    """`likelihood` is (occasions, states, people), and constant where an occasion was missed."""
    steps, (n_occasions, _, n_people) = matrices(moves), likelihood.shape
    forward, scale = np.empty(likelihood.shape), np.empty((n_occasions, n_people))
    partial: list[list[Floats]] = []  # the forward values before each attribute moves
    ahead = initial[:, None]
    for t in range(n_occasions):
        joint = ahead * likelihood[t]
        scale[t] = joint.sum(axis=0)
        forward[t] = ahead = joint / scale[t]
        partial.append([])
        for k, step in enumerate(steps[t] if t < len(steps) else ()):
            partial[t].append(ahead)
            ahead = _along(step.T, k, ahead)
    slopes, back = np.empty((*steps.shape, n_people)), likelihood[-1] / scale[-1]
    for t in reversed(range(len(steps))):
        for k in reversed(range(steps.shape[1])):
            split = (-1, 2, 1 << k, n_people)
            slopes[t, k] = np.einsum(
                "haln,hbln->abn", partial[t][k].reshape(split), back.reshape(split)
            )
            back = _along(steps[t, k], k, back)
        forward[t] *= back
        back *= likelihood[t] / scale[t]
    return Smoothed(np.log(scale).sum(axis=0), forward, back, slopes)

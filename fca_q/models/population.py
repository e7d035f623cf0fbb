"""Summaries and smooth versions of a distribution over knowledge states."""

import numpy as np

from fca_q.latent.answers import Floats, Integers


def mastery_table(states: Integers, n_attributes: int) -> Floats:
    """(states, attributes): 1 where the state holds the attribute."""
    return (states[:, None] >> np.arange(n_attributes) & 1).astype(float)


def smooth(shares: Floats, states: Integers, n_attributes: int, correlated: bool = True) -> Floats:
    """The distribution of most entropy with the same mastery rates.

    If `correlated`, it also keeps the share of people with each number of attributes, which
    carries what one general ability does to them. Fitted by iterative scaling.
    """
    shares = 0.99 * shares + 0.01 / len(states)
    keys = [states >> k & 1 for k in range(n_attributes)]
    if correlated:
        keys.append(np.bitwise_count(states).astype(np.int64))
    margins = [np.bincount(key, shares) for key in keys]
    fitted = np.full(len(states), 1 / len(states))
    for _ in range(4):
        for key, margin in zip(keys, margins, strict=True):
            fitted *= (margin / (np.bincount(key, fitted) + 1e-300))[key]
    return fitted


def carry_over(shares: Floats, states: Integers, onto: Integers) -> Floats:
    """A starting distribution over other states, in which none is empty.

    `states` must be closed under union. Each splits its share evenly among the new states of
    which it is the largest part.
    """
    inner = onto
    if not np.array_equal(states, onto):
        inner = np.zeros_like(onto)
        for k in range(int(states[-1]).bit_length()):
            least = np.bitwise_and.reduce(states[states >> k & 1 == 1])
            inner |= np.where(onto & least == least, least, 0)
    place = np.searchsorted(states, inner)
    carried = shares[place] / np.bincount(place)[place] + 0.01 / len(onto)
    return carried / carried.sum()

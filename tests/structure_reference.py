"""Random small designs, and what enumeration and linear algebra say about them."""

import numpy as np

from fca_q.structure import Hierarchy
from fca_q.tables import QMatrix

NAMES = "abcdefgh"


def q_of(text):
    """A Q-matrix from rows written as '110 011'."""
    rows = [int(row[::-1], 2) for row in text.split()]
    return q_from(rows, NAMES[: len(text.split()[0])])


def q_from(rows, attributes):
    return QMatrix.from_rows([f"i{j:03}" for j in range(len(rows))], attributes, rows)


def with_rows(q, named_rows):
    rows = [sum(1 << q.attributes.index(name) for name in row) for row in named_rows]
    return q_from([*q.rows, *rows], q.attributes)


def random_hierarchy(rng, size):
    order = rng.permutation(list(NAMES[:size])).tolist()
    density = rng.choice([0, 0.25, 0.5])
    pairs = [(a, b) for i, a in enumerate(order) for b in order[i + 1 :]]
    return Hierarchy.from_edges(NAMES[:size], [p for p in pairs if rng.random() < density])


def random_design(rng, most=4, extra=5):
    """Mostly complete designs, since those are the ones that are hard to judge."""
    size = int(rng.integers(1, most + 1))
    hierarchy = random_hierarchy(rng, size)
    rows = [row for row in hierarchy.reach if rng.random() < 0.93]
    rows += rng.integers(1, 1 << size, rng.integers(1, extra + 1)).tolist()
    return q_from(rng.permutation(rows).tolist(), hierarchy.attributes), hierarchy


def shuffled(rng, q):
    rows, columns = rng.permutation(len(q.items)), rng.permutation(len(q.attributes))
    return QMatrix(
        tuple(q.items[j] for j in rows),
        tuple(q.attributes[k] for k in columns),
        q.entries[np.ix_(rows, columns)],
    )


def naive_states(hierarchy):
    edges = [tuple(map(hierarchy.attributes.index, edge)) for edge in hierarchy.edges]
    everything = range(1 << len(hierarchy.attributes))
    return [s for s in everything if all(s >> a & 1 or not s >> b & 1 for a, b in edges)]


def ideal(q, state):
    return tuple(state & row == row for row in q.rows)


def full_rank(q, hierarchy, rng, uniform):
    """Whether DINA's map from parameters to response probabilities has a full-rank Jacobian."""
    masters = np.array([ideal(q, state) for state in naive_states(hierarchy)]).T
    items, states = masters.shape
    shares = np.ones(states) if uniform else rng.uniform(0.5, 2, states)
    high, low = rng.uniform(0.7, 0.9, (items, 1)), rng.uniform(0.1, 0.3, (items, 1))
    right = np.where(masters, high, low)
    patterns = (np.arange(1 << items)[:, None] >> np.arange(items) & 1)[:, :, None]
    factors = np.where(patterns, right, 1 - right)
    joint = factors.prod(axis=1)
    slopes = joint[:, None] / factors * (2 * patterns - 1) * shares
    jacobian = np.hstack([joint, (slopes * masters).sum(2), (slopes * ~masters).sum(2)])
    return np.linalg.matrix_rank(jacobian, tol=1e-9) == jacobian.shape[1]

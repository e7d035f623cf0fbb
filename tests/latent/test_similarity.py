"""`Similarity` and its kernels against dense products."""

import numpy as np
import pytest
from _fca_q import neighbours as kernel
from numpy.testing import assert_allclose
from scipy import sparse

from fca_q.latent import similarity
from fca_q.latent.similarity import Similarity

ITEMS = 70
GROUPS = np.arange(ITEMS) // 3
APART = GROUPS[:, None] != GROUPS
LISTS = np.random.default_rng(0).integers(-1, ITEMS, (40, 6))


def features(density, seed=0):
    """Item 0 has none, and column 0 is common."""
    rng = np.random.default_rng(seed)
    values = rng.random((ITEMS, 120)) * (rng.random((ITEMS, 120)) < density)
    values[:, 0], values[0] = rng.random(ITEMS) * (np.arange(ITEMS) % 2), 0
    return values


def cosines(values):
    unit = values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-20)
    return unit @ unit.T


def cosine(values):
    return Similarity.cosine(sparse.csr_array(values))


def among_lists(table):
    return np.pad(table, (0, 1))[LISTS[:, :, None], LISTS[:, None, :]]


@pytest.fixture(params=["table", "dense", "sparse"])
def values(request, monkeypatch):
    monkeypatch.setattr(similarity, "_CELLS", 2000)
    if request.param != "table":
        monkeypatch.setattr(similarity, "_TABLE", 10)
    return features(0.6 if request.param == "dense" else 0.03)


@pytest.mark.parametrize("count", [1, 5, 50])
def test_nearest_are_the_most_alike_of_other_groups(values, count):
    among, table = np.arange(0, ITEMS, 2), cosines(values)
    index, alike = cosine(values).nearest(among, GROUPS, count)
    expected = -np.sort(-(table * APART)[:, among])[:, :count]
    assert_allclose(alike[:, : len(among)], expected, atol=1e-5)
    assert ((index < 0) == (alike == 0)).all()
    item, place = np.nonzero(index >= 0)
    other = index[item, place]
    assert_allclose(table[item, other], alike[item, place], atol=1e-5)
    assert APART[item, other].all()
    assert set(other) <= set(among)


def test_within(values):
    assert_allclose(cosine(values).within(LISTS), among_lists(cosines(values)), atol=1e-5)


def test_sums_leave_out_an_items_own_group(values):
    marks = (np.random.default_rng(1).random((ITEMS, 4)) < 0.3).astype(np.float32)
    found = cosine(values).sums(sparse.csr_array(marks), GROUPS)
    assert_allclose(found, (cosines(values) * APART) @ marks, atol=1e-4)


def test_mixed_is_the_weighted_sum(values):
    other = features(0.05, seed=1)
    found = Similarity.mixed([cosine(values), cosine(other)], [0.7, 0.3])
    expected = 0.7 * cosines(values) + 0.3 * cosines(other)
    assert_allclose(found.within(LISTS), among_lists(expected), atol=1e-5)
    assert_allclose((found.features @ found.features.T).toarray(), expected, atol=1e-5)
    assert found.present.tolist() == expected.any(axis=1).tolist()


@pytest.mark.parametrize("budget", [3, 40, 10_000])
def test_the_shortlist_ranks_what_its_budget_lets_it_see(budget):
    rows = cosine(features(0.1)).features
    dense = rows.toarray()
    found = kernel.shortlist(rows, rows.T.tocsr(), GROUPS, 4, budget)
    for item, own in enumerate(dense):
        seen = [(c, other) for c in own.nonzero()[0] for other in dense[:, c].nonzero()[0]]
        sums = np.zeros(ITEMS + 1)
        for column, other in seen[:budget]:
            sums[other] += own[column] * dense[other, column] * APART[item, other]
        assert_allclose(sums[found[item]], -np.sort(-sums)[:4], atol=1e-6)


@pytest.mark.parametrize("leading", [1, 3, 6])
def test_products_of_the_leading_rows(leading):
    found = kernel.products(cosine(features(0.2)).features, LISTS, leading)
    assert_allclose(found, among_lists(cosines(features(0.2)))[:, :leading], atol=1e-5)


def test_moments_count_the_columns_that_both_rows_hold():
    rng = np.random.default_rng(2)
    rows = cosine(features(0.5) * rng.choice([-1, 1], (ITEMS, 120))).features
    weights, (first, second) = rng.random(120), rng.integers(8, size=(2, 60))
    x, y = rows.toarray()[first], rows.toarray()[second]
    terms = [1, x * y, (x * y) ** 2, x**2, y**2, x > 0, y > 0]
    expected = [(term * (x * y != 0)) @ weights for term in terms]
    assert_allclose(kernel.moments(rows, weights, first, second), expected, atol=1e-5)

import numpy as np
import pytest
from _fca_q import patterns
from latent_reference import indicators, random_scores, table_of

from fca_q.latent.answers import Answers


@pytest.mark.parametrize(
    ("items", "missing", "width"),
    [(1, 0.3, 2), (3, 0.5, 2), (8, 0, 2), (9, 0.8, 4), (16, 0.95, 2), (300, 0.2, 3)],
)
def test_patterns_are_the_distinct_rows_in_an_order_of_their_own(items, missing, width):
    rng = np.random.default_rng(items)
    scores = random_scores(rng, 200, items, missing, width)[rng.integers(200, size=500)]
    answers, seen = Answers.from_scores(scores, width), (scores >= 0).any(axis=1)
    assert len(answers) == len(np.unique(scores[seen], axis=0))
    assert np.array_equal(answers.pattern_of >= 0, seen)
    assert np.array_equal(table_of(answers)[answers.pattern_of[seen]], scores[seen])
    assert np.array_equal(answers.weights, np.bincount(answers.pattern_of[seen]))
    assert np.array_equal(answers.counts.ravel(), indicators(scores, width).sum(axis=0))
    shuffled = Answers.from_scores(rng.permutation(scores), width)
    assert np.array_equal(shuffled.cells, answers.cells)
    assert np.array_equal(shuffled.weights, answers.weights)


@pytest.mark.parametrize("shape", [(0, 3), (4, 0), (4, 3)])
def test_no_answers_make_no_patterns(shape):
    answers = Answers.from_scores(np.full(shape, -1, np.int8))
    assert (len(answers), answers.people) == (0, 0)


def test_a_score_past_the_width_is_refused():
    with pytest.raises(ValueError, match="below 2"):
        Answers.from_scores(np.array([[0, 2]], np.int8))


def test_halves_share_out_the_people():
    answers = Answers.from_scores(random_scores(np.random.default_rng(0), 2000, 5))
    first, second = answers.halves(1)
    assert np.array_equal(first.counts + second.counts, answers.counts)
    assert first.people == pytest.approx(1000, abs=100)


@pytest.mark.parametrize("missing", [0, 0.6])
def test_pair_sums_are_matrix_products(missing):
    rng = np.random.default_rng(1)
    answers = Answers.from_scores(random_scores(rng, 400, 9, missing))
    values, kept = rng.normal(size=len(answers.cells)).astype(np.float32), [7, 0, 3, 4]
    place = np.full(9, -1, np.int32)
    place[kept] = range(4)
    sums = patterns.pair_sums(answers.starts, place[answers.cells >> 1], values, answers.weights, 4)
    x, seen = table_of(answers, values, 0)[:, kept], table_of(answers)[:, kept] >= 0
    pairs = [(x, x), (x**2, x**2), (x**2, seen), (seen, seen)]
    assert np.allclose(sums, [(a.T * answers.weights) @ b for a, b in pairs], atol=1e-4)

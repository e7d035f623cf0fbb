from itertools import combinations, product

import numpy as np
import pytest

from fca_q.errors import InputError
from fca_q.neural import metrics
from fca_q.tables import read_answers


def case(seed, items, people=40):
    random = np.random.default_rng(seed)
    scores = random.choice([0, 1, np.nan], (people, items))
    q, log = read_answers(random.integers(0, 2, (items, 4)), scores)
    levels = random.integers(0, 4, (people, 4)) / 4
    levels[random.integers(people)] = np.nan
    return q, log.take(random.permutation(len(log))), scores, levels


@pytest.mark.parametrize("seed", range(8))
def test_doc_against_a_loop_over_pairs(seed):
    q, log, scores, levels = case(seed, 7, 5 + 5 * seed)
    shares = []
    for column, row in zip(scores.T, q.entries, strict=True):
        pairs = product(levels[column == 1], levels[column == 0])
        gaps = np.array([(right - wrong)[row == 1] for right, wrong in pairs])
        if unequal := (abs(gaps) > 0).sum():
            shares.append((gaps > 0).sum() / unequal)
    assert metrics.doc(levels, q, log) == pytest.approx(np.mean(shares))


def naive_ids(scores, levels):
    kept = [i for i, row in enumerate(scores) if (row >= 0).any() and levels[i, 0] >= 0]
    return np.mean(
        [
            1 / (1 + abs(levels[i] - levels[m]).sum()) ** 2
            for i, m in combinations(kept, 2)
            if np.array_equal(scores[i], scores[m], equal_nan=True)
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_ids_against_a_loop_over_pairs(seed):
    _, log, scores, levels = case(seed, 1 + seed % 3)
    levels[scores[:, 0] == 1] = 0.5
    assert metrics.ids(levels, log) == pytest.approx(naive_ids(scores, levels))


def test_ids_of_large_groups_is_estimated_and_misses_nobody(monkeypatch):
    monkeypatch.setattr(metrics, "_IDS_WORK", 8000)
    _, log, scores, levels = case(0, 1, 300)
    assert metrics.ids(levels, log) == pytest.approx(naive_ids(scores, levels), abs=0.01)
    levels[:] = 0.5
    assert metrics.ids(levels, log) == 1
    levels[log.person[0]] = 0.6
    assert metrics.ids(levels, log) < 1


def test_what_is_undefined_is_nan():
    q, log = read_answers([[1], [1]], np.array([[1, 0], [0, 1], [np.nan] * 2, [np.nan] * 2]))
    levels = np.full((4, 1), 0.5)
    found = [metrics.ids(levels, log), metrics.doc(levels, q, log), metrics.reo(0, 0.5)]
    found += [metrics.auc([1, 1], [0.2, 0.9]), metrics.f1([0], [0.1])]
    assert np.isnan([*found, metrics.doc(levels, q, log.take(log.score > 1))]).all()


def test_auc_against_a_loop_over_pairs():
    random = np.random.default_rng(0)
    scores, chances = random.integers(0, 2, 80), random.random(80).round(1)
    pairs = product(chances[scores == 1], chances[scores == 0])
    expected = np.mean([(right > wrong) + (right == wrong) / 2 for right, wrong in pairs])
    assert metrics.auc(scores, chances) == pytest.approx(expected)


def test_by_hand():
    scores, chances = [1, 1, 1, 0, 0], [1, 0.5, 0, 0.5, 0.5]
    assert metrics.accuracy(scores, chances) == 2 / 5
    assert metrics.f1(scores, chances) == 4 / 7
    assert metrics.rmse(scores, chances) == pytest.approx((1.75 / 5) ** 0.5)


@pytest.mark.parametrize("bad", [([1], [0.1, 0.2]), ([], []), ([-1], [0.5]), ([1], [np.nan])])
def test_bad_pairs_are_refused(bad):
    with pytest.raises(InputError):
        metrics.accuracy(*bad)


def test_diagnoses_of_another_shape_are_refused():
    q, log, _, levels = case(0, 3)
    for wrong in (levels[1:], levels[:, 1:]):
        with pytest.raises(InputError, match="a row for each"):
            metrics.doc(wrong, q, log)

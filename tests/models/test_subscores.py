"""Haberman's ratio against a dense reference, and the advice on simulated banks."""

import json
from itertools import combinations

import numpy as np
import pytest

from fca_q.latent.answers import Answers
from fca_q.models.subscores import advise, estimates, subscores

PURE = [1, 2, 4] * 8
EVERY_ROW = list(range(1, 8)) * 3
SHORT = [1, 2, 4] * 4


def dina(rows, people=800, rho=0.4, error=0.12, seen=1.0, seed=0):
    rng, rows = np.random.default_rng(seed), np.array(rows)
    size = int(rows.max()).bit_length()
    traits = rho**0.5 * rng.normal(size=(people, 1))
    traits = traits + (1 - rho) ** 0.5 * rng.normal(size=(people, size))
    masters = ((traits > 0) @ (1 << np.arange(size)))[:, None] & rows == rows
    guess, slip = rng.uniform(error / 2, 1.5 * error, (2, len(rows)))
    scores = (rng.random(masters.shape) < np.where(masters, 1 - slip, guess)).astype(np.int8)
    return np.where(rng.random(scores.shape) < seen, scores, -1)


def figures(scores, rows, once=()):
    size = max(rows).bit_length()
    return subscores(Answers.from_scores(scores), dict(enumerate(rows)), size, once)


def advice(scores, rows, once=(), accuracy=None):
    names = "abcdefgh"[: max(rows).bit_length()]
    return advise(figures(scores, rows, once), names, accuracy)


def kinds(found):
    return [each.advice for each in found]


def haberman(scores, own, units):
    """The two proportional reductions in mean squared error, from the covariance matrix."""
    covariance = np.cov(scores.T, bias=True)
    spread = np.sqrt(covariance.diagonal())
    pairs = [(i, j) for i, j in combinations(own, 2) if units[i] != units[j]]
    others = [j for j in range(scores.shape[1]) if j not in own]
    scale = spread[own].sum() ** 2 / sum(spread[i] * spread[j] for i, j in pairs)
    true = scale * sum(covariance[pair] for pair in pairs)
    with_total = true + covariance[np.ix_(own, others)].sum()
    return true / scores[:, own].sum(1).var(), with_total**2 / true / scores.sum(1).var()


@pytest.mark.parametrize("filled", [0, 2])
@pytest.mark.parametrize("once", [(), ([0, 3], [1, 4, 7])])
def test_the_ratio_is_habermans(once, filled, monkeypatch):
    monkeypatch.setattr(estimates, "_FILLED", filled)
    scores, units = dina(PURE), list(range(len(PURE)))
    for group in once:
        for item in group:
            units[item] = group[0]
    for k, found in enumerate(figures(scores, PURE, once).each):
        own, total = haberman(scores, list(range(k, len(PURE), 3)), units)
        assert (found.own.value, found.total.value) == pytest.approx((own, total))
        assert found.added_value == pytest.approx(own / total)


def test_errors_match_the_spread_over_samples():
    everyone = dina(SHORT, 12_000)
    found = [figures(part, SHORT).each[0].margin for part in np.split(everyone, 30)]
    values, errors, _ = np.transpose(found)
    assert 0.7 < errors.mean() / values.std() < 1.4


@pytest.mark.parametrize("rows", [PURE, EVERY_ROW, SHORT])
def test_a_well_measured_bank_is_reported(rows):
    found = advice(dina(rows), rows)
    assert kinds(found) == ["report"] * 3
    assert {each.accuracy_basis for each in found} == {"own items and ability"}


@pytest.mark.parametrize(
    ("rows", "people", "seen"),
    [(PURE, 800, 1), (EVERY_ROW, 800, 1), (SHORT, 200, 1), (PURE * 5, 1500, 0.15)],
)
@pytest.mark.parametrize("seed", range(3))
def test_the_halves_of_an_attribute_are_merged(rows, people, seen, seed):
    own = [item for item, row in enumerate(rows) if row & 1]
    moved = np.random.default_rng(seed).permutation(own)[: len(own) // 2]
    split = [row ^ 9 if item in moved else row for item, row in enumerate(rows)]
    found = advice(dina(rows, people, seen=seen, seed=seed), split)
    assert [each.with_ for each in found] == ["d", None, None, "a"]
    assert "and d rank people" in found[0].reason


def test_one_ability_is_not_reported_as_three():
    assert kinds(advice(dina(EVERY_ROW, rho=1), EVERY_ROW)) == ["merge"] * 3


def test_missing_answers_leave_the_correlations_and_lower_the_reliability():
    rows = PURE * 3
    whole, sparse = (figures(dina(rows, 3000, 0.7, seen=seen), rows).each[0] for seen in (1, 0.15))
    assert sparse.partners[1].value == pytest.approx(whole.partners[1].value, abs=0.06)
    assert sparse.own.value < whole.own.value - 0.1


def test_noisy_items_are_withheld_with_the_items_it_would_take():
    scores = dina(SHORT, 3000, rho=0)
    noise = np.random.default_rng(1).random((2, 3000, 4)) < 0.5
    scores[:, ::3] = np.where(noise[0], noise[1], scores[:, ::3])
    found = advice(scores, SHORT)
    assert kinds(found) == ["withhold", "report", "report"]
    assert found[0].more_items > 3


def test_clones_count_once():
    scores = dina(SHORT)
    scores[:, ::3] = scores[:, :1]
    found = advice(scores, SHORT, [[0, 3, 6, 9]])[0]
    assert found.advice == "withhold"
    assert "4 items that amount to one" in found.reason


def test_few_people_leave_it_undecided():
    found = advice(dina(PURE, 12), PURE)
    assert kinds(found) == ["undecided"] * 3
    assert all(each.more_people and each.accuracy is None for each in found)


def test_a_models_accuracy_is_used_and_labelled():
    found = advice(dina(PURE), PURE, accuracy={"a": 0.6, "b": 0.97})
    assert kinds(found) == ["withhold", "report", "report"]
    assert (found[1].accuracy, found[1].accuracy_basis) == (0.97, "diagnostic model")


def test_a_lone_attribute_needs_only_accuracy():
    (found,) = advice(dina([1] * 6), [1] * 6)
    assert (found.advice, found.added_value) == ("report", None)


def test_q_alone():
    found = advise(subscores(None, {0: 3, 1: 7, 2: 4}, 4), "abcd")
    assert kinds(found) == ["merge", "merge", "undecided", "withhold"]
    assert [each.to_dict()["with"] for each in found] == ["b", "a", None, None]


@pytest.mark.parametrize("seed", range(40))
def test_any_small_table_gets_advice(seed):
    rng = np.random.default_rng(seed)
    rows = [*rng.integers(0, 16, rng.integers(1, 9)).tolist(), 8]
    scores = dina(rows, int(rng.choice([1, 3, 60, 200])), seen=rng.choice([0.1, 1]), seed=seed)
    scores[:, rng.random(len(rows)) < 0.2] = rng.integers(-1, 2)
    once = [[0, 1]] * (seed % 2)
    text = json.dumps([each.to_dict() for each in advice(scores, rows, once)], allow_nan=False)
    assert "nan" not in text


def test_the_order_of_people_and_items_does_not_matter():
    scores = dina(EVERY_ROW, rho=0.8)
    first, second = advice(scores, EVERY_ROW), advice(scores[::-1, ::-1], EVERY_ROW[::-1])
    assert kinds(first) == kinds(second)
    assert [a.added_value for a in first] == pytest.approx([a.added_value for a in second])

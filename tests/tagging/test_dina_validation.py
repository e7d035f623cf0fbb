"""chiu, tmatrix and bayes, against naive references and simulated truths."""

from dataclasses import replace
from itertools import combinations, product
from math import factorial

import numpy as np
import pytest
from banks import mask_of, scores_of, simulate, subsets

from fca_q.errors import InputError, LimitError
from fca_q.models.nonparametric import item_weights
from fca_q.structure import Hierarchy
from fca_q.tagging.problem import Problem
from fca_q.tagging.validation import bayes, chiu, tmatrix
from fca_q.tagging.validation.covering import covering

METHODS = [chiu, tmatrix, bayes]
TWENTY = list("abcde") * 2 + ["ab", "bc", "cd", "de", "ae", "ac", "bd", "abc", "cde", "bde"]


def spoilt(rows, wrong=3, seed=0, edges=(), **options):
    """The true masks, and a problem in which `wrong` of them are replaced at random."""
    bank = simulate(rows, seed=seed, edges=edges, **options)
    order = Hierarchy.from_edges(bank.q.columns, edges)
    truth = [order.close(mask_of(row)) for row in rows]
    rng, given = np.random.default_rng(seed), list(truth)
    for item in rng.choice(len(rows), wrong, replace=False):
        given[item] = int(rng.choice([row for row in order.states()[1:] if row != truth[item]]))
    return truth, Problem(scores_of(bank.responses), order, given, seed=seed)


def naive_chiu(problem):
    scores, states, rows = problem.scores, problem.states, list(problem.rows)
    weights = item_weights(scores)
    noise = 1e-9 * np.random.default_rng(problem.seed).random((len(scores), len(states)))

    def missed(item, row, held):
        return (scores[:, item] >= 0) & (scores[:, item] != (held & row == row))

    def classify():
        far = [sum(weights[j] * missed(j, r, s) for j, r in enumerate(rows)) for s in states]
        return states[(np.transpose(far) - noise).argmin(axis=1)]

    while True:
        before, waiting = list(rows), list(range(len(rows)))
        while waiting:
            held = classify()
            item = max(waiting, key=lambda j: missed(j, rows[j], held).sum())
            waiting.remove(item)
            rows[item] = min([rows[item], *states[1:]], key=lambda r: missed(item, r, held).sum())
        if rows == before:
            return rows


@pytest.mark.parametrize("seed", range(4))
def test_chiu_follows_the_naive_algorithm(seed):
    rows = subsets("abc", 3) * 3
    _, problem = spoilt(rows, 6, seed, people=80, missing=0.2, noise=(0.2, 0.3))
    assert chiu.suggest(problem).rows == naive_chiu(problem) != problem.rows


def test_chiu_recovers_from_200_people():
    banks = [spoilt(subsets("abc", 3) * 3, 4, seed, people=200) for seed in range(10)]
    assert sum(chiu.suggest(problem).rows == truth for truth, problem in banks) >= 9


def test_t_matrix_distances_follow_the_definition():
    _, problem = spoilt(subsets("abc", 2), people=60, missing=0.3)
    scores, rng = problem.scores, np.random.default_rng(0)
    table, prior = rng.random((6, 8)), rng.dirichlet(np.ones(8))

    def squares(table, holding=None):
        total = 0
        for items in (list(c) for size in (1, 2, 3) for c in combinations(range(6), size)):
            full = scores[(scores[:, items] >= 0).all(axis=1)][:, items]
            if holding is None or holding in items:
                gap = table[items].prod(axis=0) @ prior - full.all(axis=1).mean()
                total += len(full) / len(scores) * gap**2
        return total

    moments, ideal = tmatrix.Moments(scores), covering(problem.states).astype(float)
    assert moments.distance(table, prior) ** 2 == pytest.approx(squares(table))
    guess, top = rng.random((2, 6, 7))
    screened = moments.replaced(table, prior, ideal, guess, top)
    for item, row in np.ndindex(6, 7):
        other = table.copy()
        other[item] = np.where(ideal[row], top[item, row], guess[item, row])
        assert screened[item, row] == pytest.approx(squares(other, item))


def test_tmatrix_recovers_three_wrong_rows():
    banks = [spoilt(TWENTY, 3, seed, people=2000, noise=(0.2, 0.2)) for seed in range(10)]
    assert sum(tmatrix.suggest(problem).rows == truth for truth, problem in banks) >= 9


def test_bayes_agrees_with_the_enumerated_posterior():
    scores = np.array([[1, 1, 1], [1, 0, 1], [0, 1, 0], [0, -1, 0], [1, 0, 1]], np.int8)
    nodes, weights = np.polynomial.legendre.leggauss(8)
    top, share = np.meshgrid((nodes + 1) / 2, (nodes + 1) / 2)
    guess, area = top * share, np.outer(weights, weights) * top
    mass = dict.fromkeys((1, 2, 3), 0.0)
    for held, row in product(product(range(4), repeat=5), mass):
        weight = np.prod([factorial(held.count(state)) for state in range(4)], dtype=float)
        for column, mask in zip(scores.T, (1, 2, row), strict=True):
            like = area
            for score, state in zip(column, held, strict=True):
                chance = top if state & mask == mask else guess
                like = like * (1 - chance, chance, 1)[score]
            weight *= like.sum()
        mass[row] += weight
    exact = np.array([mass[1] + mass[3], mass[2] + mass[3]]) / sum(mass.values())
    problem = Problem(scores, Hierarchy.independent("ab"), [1, 2, 3], [0, 0, 3])
    means = bayes.suggest(problem, draws=200_000).details["posterior_means"]
    assert means[:2] == [[1, 0], [0, 1]]
    assert means[2] == pytest.approx(exact, abs=0.01)


def test_bayes_recovers_marked_entries_and_leaves_the_others():
    truth, problem = spoilt(TWENTY, 0)
    marked = [0] * 10 + [0b00101] * 10
    given = [row ^ mask or row for row, mask in zip(truth, marked, strict=True)]
    given[0] = truth[0] = 0b10001  # wrong, but not marked
    found = bayes.suggest(replace(problem, rows=given, uncertain=marked), burn_in=200, draws=400)
    assert found.rows == truth
    assert not any("marked" in note for note in found.notes)


def test_bayes_takes_a_long_test_and_says_that_nothing_was_marked():
    truth, problem = spoilt(subsets("ab", 2) * 600, 5, people=200)
    found = bayes.suggest(problem, burn_in=20, draws=20)
    assert found.rows == truth
    assert "No entry is marked" in found.notes[0]


@pytest.mark.parametrize("method", METHODS)
def test_missing_answers_a_hierarchy_and_a_seed(method):
    rows = ["a", "b", "c", "d", "bc", "ad", "cd"] * 4
    truth, problem = spoilt(rows, 4, people=1500, missing=0.2, edges=["ab"], mastery=0.6)
    found = method.suggest(problem)
    assert found.rows == truth
    assert np.array_equal(found.suggested, method.suggest(problem).suggested)


@pytest.mark.parametrize("method", METHODS)
def test_one_attribute_leaves_nothing_to_change(method):
    truth, problem = spoilt(["a"] * 4, 0, people=50)
    assert method.suggest(problem).rows == truth


@pytest.mark.parametrize("method", METHODS)
def test_too_many_states_are_refused(method):
    _, problem = spoilt(list("abcdefghijklm"), 0, people=20)
    with pytest.raises(LimitError, match="4,096"):
        method.suggest(problem)


@pytest.mark.parametrize(
    ("method", "option"),
    [(chiu, "max_passes"), (tmatrix, "min_gain"), (tmatrix, "contenders"), (bayes, "trust")],
)
def test_bad_options_are_named(method, option):
    with pytest.raises(InputError, match=option):
        method.suggest(spoilt(TWENTY, people=20)[1], **{option: -1})

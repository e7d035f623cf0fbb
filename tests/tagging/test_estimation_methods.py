import json
from itertools import permutations
from math import log, prod
from threading import Event

import numpy as np
import pytest
from banks import scores_of, simulate, subsets
from scipy.optimize import approx_fprime

from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Answers
from fca_q.structure import Hierarchy
from fca_q.tagging.estimation import barnes, components, pca, penalized
from fca_q.tagging.problem import Problem

METHODS = [barnes, pca, penalized]
ROWS = [*"abc", *subsets("abc", 3) * 2]


def problem_of(bank, letters="abc", edges=(), seed=0):
    return Problem(scores_of(bank.responses), Hierarchy.from_edges(letters, edges), seed=seed)


def recovery(suggestion, bank):
    size = bank.q.shape[1]
    found = np.array(suggestion.rows)[:, None] >> np.arange(size) & 1
    return max((found[:, order] == bank.q.to_numpy()).mean() for order in permutations(range(size)))


def naive_ideal(row, state):
    return prod(1 - entry for k, entry in enumerate(row) if not state >> k & 1)


def naive_error(entries, scores, states):
    ideal = np.array([[naive_ideal(row, state) for row in entries] for state in states])
    return sum((np.abs(person - ideal) * (person >= 0)).sum(axis=1).min() for person in scores)


@pytest.mark.parametrize("states", [[0, 1, 2, 3], [0, 1, 3]])
def test_barnes_takes_the_steps_of_a_naive_climb(states):
    scores = scores_of(simulate("a b ab a b", people=270, missing=0.2).responses)
    start = np.random.default_rng(1).random((5, 2))
    signs = np.ascontiguousarray(np.where(scores < 0, 0, 1 - 2 * scores).T, np.int8)
    hill = barnes.Hill(signs, np.ones(len(scores)), np.array(states))
    summit = hill.climb(start, 0.1, 4, 0, Event())
    entries, error = start.copy(), naive_error(start, scores, states)
    for place in list(np.ndindex(5, 2)) * 4:
        for move in (0.1, -0.1):
            trial = entries.copy()
            trial[place] = np.clip(trial[place] + move, 0, 1)
            if (lower := naive_error(trial, scores, states)) < error - 1e-7:
                entries, error = trial, lower
                break
    assert summit.entries == pytest.approx(entries)
    assert summit.loss == pytest.approx(error)


def test_barnes_on_a_sample_reports_everyones_error_and_loses_nothing(monkeypatch):
    bank = simulate(ROWS, people=1500, missing=0.1)
    problem = problem_of(bank)
    whole = barnes.suggest(problem, starts=4)
    monkeypatch.setattr(barnes, "_SAMPLE_CELLS", 0)
    sampled = barnes.suggest(problem, starts=4)
    assert sampled.details["error"] == pytest.approx(whole.details["error"], rel=0.01)
    assert recovery(sampled, bank) >= recovery(whole, bank)


def test_each_sweep_with_held_states_lowers_the_naive_error():
    problem = problem_of(simulate("a b ab a b", people=270, missing=0.2), "ab")
    hill, start = barnes.Hill.of(problem), np.random.default_rng(1).random((5, 2))
    summits = [hill.slide(start, 0.1, sweeps, 0, Event()) for sweeps in range(4)]
    errors = [naive_error(summit.entries, problem.scores, problem.states) for summit in summits]
    assert [summit.loss for summit in summits] == pytest.approx(errors)
    assert (np.diff(errors) < 0).all()


def test_a_sample_follows_the_weights_and_not_the_order_of_people():
    scores = scores_of(simulate(ROWS, people=4000, missing=0.3).responses)
    order, weights = Hierarchy.independent("abc"), np.where(scores[:, 0] == 1, 3.0, 1.0)
    whole = Problem(scores, order, weights=weights)
    sample = whole.sample(500)
    assert sample.n_people < 1000
    found, true = (p.answers.counts[:, 1] / p.answers.counts.sum(axis=1) for p in (sample, whole))
    assert found == pytest.approx(true, abs=0.06)
    backwards = Problem(scores[::-1], order, weights=weights[::-1])
    assert np.array_equal(backwards.sample(500).scores, sample.scores)
    assert whole.sample(2000) is whole


def test_barnes_stops_at_the_bound():
    problem = problem_of(simulate(ROWS, people=300))
    early = barnes.suggest(problem, bound=0.3).details
    assert barnes.suggest(problem).details["error"] < early["error"]
    assert early["error_per_answer"] <= 0.3


def test_penalized_objective_and_gradient_match_the_formula():
    problem = problem_of(simulate(ROWS, people=40, missing=0.2), edges=["ab"])
    objective = penalized.Objective(problem, 9, 0.1, 0.2)
    point = np.random.default_rng(0).uniform(0.1, 0.9, 3 * len(ROWS) + len(problem.states))
    entries, shares = objective.split(point)
    success = np.array([[0.2 + 0.7 * naive_ideal(r, s) for r in entries] for s in problem.states])
    loglik = sum(
        log(shares @ np.where(person == 1, success, 1 - success)[:, person >= 0].prod(axis=1))
        for person in problem.scores
    )
    value, gradient = objective(point)
    assert value == pytest.approx(-2 * loglik + 9 * (entries * (1 - entries)).sum())
    assert gradient == pytest.approx(approx_fprime(point, lambda x: objective(x)[0]), abs=1e-3)


def test_correlations_are_pairwise_pearson():
    responses = simulate(ROWS, people=6000, missing=0.3).responses
    found = components.correlations(Answers.from_scores(scores_of(responses)))
    assert found == pytest.approx(responses.corr().to_numpy())


def test_varimax_beats_every_angle():
    def spread(loadings):
        return (loadings**2 / (loadings**2).sum(axis=1, keepdims=True)).var(axis=0).sum()

    loadings = np.random.default_rng(0).normal(size=(12, 2))
    rotated = components.rotate(loadings)
    turns = [[[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]] for a in np.linspace(0, 1.6, 500)]
    assert spread(rotated) >= max(spread(loadings @ turn) for turn in turns) - 1e-6
    assert rotated @ rotated.T == pytest.approx(loadings @ loadings.T)


def test_promax_undoes_a_correlation_of_the_components():
    pattern = np.kron(np.eye(2), [[0.8], [0.7], [0.6]]) * [1, 0.9]
    loadings = pattern @ np.linalg.cholesky([[1, 0.4], [0.4, 1]])
    assert components.rotate(loadings, oblique=True) == pytest.approx(pattern, abs=0.02)


def test_pca_finds_a_component_for_each_distinct_row():
    bank = simulate(["a", "b", "ab"] * 10, people=2000, noise=(0.02, 0.08))
    found = pca.suggest(problem_of(bank, "ab"))
    groups = found.details["group_of_item"]
    assert found.details["n_components"] == len(set(groups)) == 3
    assert groups == groups[:3] * 10
    assert "distinct rows" in found.notes[0]


@pytest.mark.parametrize(("items", "published"), [(30, 0.913), (15, 0.88)])
@pytest.mark.parametrize("penalty", [9, 11])
def test_penalized_reaches_the_published_recovery(items, published, penalty):
    bank = simulate((ROWS * 2)[:items], noise=(0.1, 0.1))
    assert recovery(penalized.suggest(problem_of(bank), penalty=penalty), bank) >= published


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("missing", [0, 0.25])
def test_a_simulated_q_matrix_is_recovered(method, missing):
    bank = simulate(ROWS, missing=missing)
    found = method.suggest(problem_of(bank))
    assert recovery(found, bank) >= 0.95
    assert json.loads(json.dumps(found.details)) == method.suggest(problem_of(bank)).details


@pytest.mark.parametrize("method", METHODS)
def test_the_criterion_is_lowest_at_the_true_number(method):
    bank = simulate(ROWS)
    criteria = [method.suggest(problem_of(bank, "abcd"[:k])).criterion for k in (1, 2, 3, 4)]
    assert np.argmin(criteria) == 2


@pytest.mark.parametrize("method", [barnes, penalized])
def test_a_hierarchy_names_the_columns(method):
    bank = simulate(["a", "ab", "c", "ac", "abc"] * 4, edges=["ab"])
    assert list(method.suggest(problem_of(bank, edges=["ab"])).rows) == [1, 3, 4, 5, 7] * 4


@pytest.mark.parametrize("method", [barnes, penalized])
def test_five_attributes_are_recovered_under_a_chain(method):
    edges = ["ab", "bc", "cd", "de"]
    order = Hierarchy.from_edges("abcde", edges)
    masks = [*order.reach * 2, *np.random.default_rng(0).choice(order.states()[1:], 20)]
    bank = simulate(["".join(order.named(mask)) for mask in masks], edges=edges, mastery=0.7)
    assert recovery(method.suggest(problem_of(bank, "abcde", edges)), bank) >= 0.98


@pytest.mark.parametrize("method", [barnes, penalized])
def test_the_seed_moves_the_starts(method):
    bank = simulate(ROWS, people=200)
    first, second = (method.suggest(problem_of(bank, "abcd", seed=seed)) for seed in (0, 1))
    assert first.details != second.details


def test_a_climb_that_is_told_to_stop_moves_nothing():
    hill = barnes.Hill(np.array([[1, -1], [-1, 1]], np.int8), np.ones(2), np.arange(4))
    start, stop = np.array([[0.6, 0.3], [0.3, 0.6]]), Event()
    assert hill.climb(start, 0.1, 50, 0, stop).entries != pytest.approx(start)
    stop.set()
    assert hill.climb(start, 0.1, 50, 0, stop).entries == pytest.approx(start)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (barnes, {"starts": 0}),
        (barnes, {"step": float("nan")}),
        (barnes, {"sweeps": 2.5}),
        (pca, {"share": 2}),
        (penalized, {"penalty": -1}),
        (penalized, {"slip": 0.5, "guess": 0.5}),
    ],
)
def test_a_bad_option_is_named(method, options):
    with pytest.raises(InputError, match=next(iter(options))):
        method.suggest(problem_of(simulate(ROWS, people=50)), **options)


def test_refusals():
    bank = simulate(ROWS)
    with pytest.raises(InputError, match="hierarchy"):
        pca.suggest(problem_of(bank, edges=["ab"]))
    with pytest.raises(InputError, match="1 to 2"):
        pca.suggest(problem_of(simulate("a b")))
    for method in (barnes, penalized):
        with pytest.raises(LimitError, match="fewer attributes"):
            method.suggest(problem_of(bank, "abcdefghijklmno"))

"""PVAF, Wald, hull, delta and gamma: naive references, published values and recovery."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from banks import mask_of, scores_of, simulate, subsets
from scipy.stats import chi2
from shared_data import DATA, needs_data, reference

from fca_q.errors import InputError, LimitError
from fca_q.models.forms import CONJUNCTIVE
from fca_q.structure import Hierarchy
from fca_q.tagging.problem import Problem
from fca_q.tagging.validation import delta, gamma, gdi, hull, pvaf, wald

METHODS = {
    "pvaf": pvaf.suggest,
    "pvaf_predicted_cutoff": partial(pvaf.suggest, cutoff="predicted"),
    "wald": wald.suggest,
    "hull": hull.suggest,
    "iterated hull": partial(hull.suggest, iterate=True),
    "delta": delta.suggest,
    "gamma": gamma.suggest,
}
THIRTY = [*"abcdeabcde", *subsets("abcde", 3)[5:]]  # ten each of one, two and three attributes


def problem_of(rows, edges=(), **options):
    bank = simulate(rows, edges=edges, **options)
    order = Hierarchy.from_edges(bank.q.columns, edges)
    return Problem(scores_of(bank.responses), order, [order.close(mask_of(row)) for row in rows])


def mistagged(problem, changes):
    rows = [mask_of(changes[j]) if j in changes else row for j, row in enumerate(problem.rows)]
    return replace(problem, rows=[problem.order.close(row) for row in rows])


@pytest.fixture(scope="module", params=[(), ("ab",)], ids=["independent", "hierarchy"])
def small(request):
    return problem_of(subsets("abc", 3) * 2, request.param, people=500, missing=0.15)


def posterior_of(expected):
    scores, table = expected.problem.scores, expected.fit.table
    joint = np.exp((scores == 1) @ np.log(table) + (scores == 0) @ np.log(1 - table))
    joint *= expected.fit.prior
    by_class = joint / joint.sum(axis=1, keepdims=True) / expected.classes.sizes
    return by_class[:, expected.classes.class_of]


def pooled(expected, item, row):
    """Patterns; each person's posterior over them, zero if unanswered; and the success rates."""
    states, given = expected.problem.states, expected.problem.scores[:, item]
    patterns = np.unique(states & row)
    weights = posterior_of(expected) @ ((states & row)[:, None] == patterns) * (given >= 0)[:, None]
    return patterns.tolist(), weights, (given == 1) @ weights / weights.sum(axis=0)


def test_pvaf_and_best_rows_match_the_definition(small):
    expected, candidates = gdi.Expected.of(small), small.states[1:].tolist()
    rows, values = gdi.best_by_size(small)
    for item in range(len(small.rows)):
        index = {}
        for row in candidates:
            _, weights, rates = pooled(expected, item, row)
            shares = weights.sum(axis=0) / weights.sum()
            index[row] = shares @ (rates - shares @ rates) ** 2
        assert expected.pvaf[item, 1:] == pytest.approx([v / index[7] for v in index.values()])
        best = [max((r for r in index if r.bit_count() == n), key=index.get) for n in (1, 2, 3)]
        assert rows[item].tolist() == best
        assert values[item] == pytest.approx([index[row] / index[7] for row in best])


def test_wald_tests_match_the_inverse_of_the_whole_information(small):
    expected, trials = gdi.Expected.of(small), [(0, 3), (0, 5), (4, 7), (9, 5)]

    def scores(item, row):
        _, weights, rates = pooled(expected, item, row)
        return weights * (small.scores[:, [item]] - rates) / (rates * (1 - rates))

    for (item, row), found in zip(trials, wald.WaldTests(expected).p_values(trials), strict=True):
        others = [scores(j, own) for j, own in enumerate(small.rows) if j != item]
        every = np.hstack([scores(item, row), *others])
        patterns, _, rates = pooled(expected, item, row)
        covariance = np.linalg.inv(every.T @ every)[: len(rates), : len(rates)]
        assert sum(1 << k for k in found) == small.order.own(row)
        for k, p in found.items():
            pairs = [(high, high ^ 1 << k) for high in patterns if high >> k & 1]
            contrast = np.array([[(g == a) - (g == b) for g in patterns] for a, b in pairs])
            effect = contrast @ rates
            statistic = effect @ np.linalg.inv(contrast @ covariance @ contrast.T) @ effect
            assert p == pytest.approx(chi2.sf(statistic, len(pairs)), rel=1e-3)


def test_deltas_and_effect_sizes_match_the_definitions(small):
    expected = gdi.Expected.of(small, CONJUNCTIVE)
    table = expected.fit.table
    assert delta.suggest(small).original == pytest.approx(table[:, -1] - table[:, 0], abs=1e-3)
    for item, effects in enumerate(gamma.effect_sizes(expected)):
        given = small.scores[:, item]
        gaps = [np.diff(pooled(expected, item, 1 << k)[2])[0] for k in range(3)]
        assert effects == pytest.approx(gaps / given[given >= 0].std())


@pytest.mark.parametrize(
    ("values", "point"),
    [
        ([0.97, 0.98, 0.99, 1], 0),
        ([0.3, 0.62, 0.99, 1], 2),  # the first point is under the hull
        ([0.1, 0.2, 0.4, 1], 3),  # no interior point
        ([0.97, 0.99, 1, 1], 0),  # a flat end is no elbow
    ],
)
def test_elbow(values, point):
    assert hull.elbow(np.array([2, 4, 8, 16]), np.array(values)) == point


@pytest.mark.parametrize("name", [name for name in METHODS if name != "gamma"])
def test_recovery_with_five_attributes_and_thirty_items(name):
    """Delta gets DINA items with guess and slip of 0.2; the others get mixed forms."""
    method = METHODS[name]
    if name == "delta":
        method = partial(method, threshold=0.1)  # 0.02 is within the noise of a long row's delta
        truth = problem_of(THIRTY, people=5000, noise=(0.2, 0.2))
    else:
        forms = {f"E{j:02}": ("additive", "disjunctive")[j % 2] for j in range(11, 21)}
        truth = problem_of(THIRTY, people=2000, noise=(0.1, 0.1), forms=forms)
    given = mistagged(truth, {0: "ab", 10: "a", 20: "abd"})
    found = method(given)
    assert list(found.rows) == truth.rows
    assert found.suggested[10] > found.original[10]


def test_wald_keeps_its_power_with_few_people():
    truth = problem_of(THIRTY, people=200, noise=(0.1, 0.2))
    found = wald.suggest(mistagged(truth, {0: "ab", 10: "a", 20: "abd"}))
    assert np.count_nonzero(np.array(found.rows) != truth.rows) <= 3
    assert "too few people" in found.notes[0]


def test_gamma_mends_a_missing_and_a_spare_attribute():
    truth = problem_of(THIRTY, people=1000, noise=(0.05, 0.15))
    assert gamma.suggest(mistagged(truth, {0: "ab", 10: "a"})).rows == truth.rows


@pytest.mark.parametrize("name", METHODS)
def test_recovery_with_a_hierarchy_and_missing_answers(name):
    rows = ["a", "ab", "c", "ac", "abc"] * 4
    truth = problem_of(rows, ["ab"], people=3000, missing=0.2, mastery=0.6, noise=(0.05, 0.12))
    found = METHODS[name](mistagged(truth, {1: "a", 2: "ac"})).rows
    assert all(truth.order.close(row) == row for row in found)
    # The hull cannot choose the full row while it has an interior point.
    kept = [j for j, row in enumerate(rows) if row != "abc" or "hull" not in name]
    assert [found[j] for j in kept] == [truth.rows[j] for j in kept]


@pytest.mark.parametrize("name", METHODS)
def test_an_unused_attribute_is_not_handed_out(name):
    truth = problem_of(list("abc") * 5, noise=(0.05, 0.1))
    wider = replace(truth, order=Hierarchy.independent("abcd"))
    assert list(METHODS[name](wider).rows) == truth.rows


@pytest.mark.parametrize("name", METHODS)
def test_one_attribute(name):
    assert list(METHODS[name](problem_of(["a"] * 5)).rows) == [1] * 5


@pytest.mark.parametrize(
    ("method", "option", "value"),
    [
        (pvaf, "cutoff", 95),
        (pvaf, "cutoff", "auto"),
        (hull, "iterate", "no"),
        (delta, "threshold", -1),
    ],
)
def test_bad_options(small, method, option, value):
    with pytest.raises(InputError, match=option):
        method.suggest(small, **{option: value})


def test_wald_refuses_too_many_parameters():
    order = Hierarchy.independent("abcdefghijk")
    with pytest.raises(LimitError, match="pvaf"):
        wald.suggest(Problem(np.eye(2, dtype=np.int8), order, [2047, 2047]))


@pytest.fixture(scope="module")
def ecpe():
    q = pd.read_csv(DATA / "ecpe" / "q.csv", index_col=0)
    scores = scores_of(pd.read_csv(DATA / "ecpe" / "responses.csv"))
    return Problem(scores, Hierarchy.independent(q.columns), (q @ np.array([1, 2, 4])).tolist())


@needs_data
@pytest.mark.parametrize("name", ["pvaf", "pvaf_predicted_cutoff", "wald", "hull"])
def test_ecpe_changes(ecpe, name):
    published = reference("ecpe")["q_validation"][name]["suggested_q"]
    assert METHODS[name](ecpe).rows == [int(row[::-1], 2) for row in published.values()]


@needs_data
def test_ecpe_pvaf_values(ecpe):
    """The published fit stopped short of the maximum, which moves a few values."""
    published = pd.DataFrame(reference("ecpe")["q_validation"]["pvaf"]["pvaf"]).T
    found = gdi.Expected.of(ecpe).pvaf[:, [int(row[::-1], 2) for row in published.columns]]
    errors = np.abs(found - published.to_numpy())
    assert np.median(errors) < 0.002
    assert errors.max() < 0.04

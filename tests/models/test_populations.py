"""Higher-order and log-linear populations."""

import json

import numpy as np
import pandas as pd
import pytest

import fca_q
from fca_q.errors import InputError, LimitError
from fca_q.models.classes import Classes
from fca_q.models.forms import Item
from fca_q.models.populations.choice import TITLES, population_over
from fca_q.structure import Hierarchy
from tests.shared_data import DATA, needs_data

STRUCTURED = list(TITLES)[1:]


@pytest.fixture(scope="module")
def bank():
    return fca_q.simulate(attributes=4, items=16, people=1500, population="higher-order", seed=1)


@pytest.mark.parametrize("name", STRUCTURED)
@pytest.mark.parametrize("edges", [[], [("a", "c"), ("d", "b")]])
def test_the_m_step_and_derivatives_match_the_shares(name, edges):
    order = Hierarchy.from_edges("abcd", edges)
    classes = Classes.of([Item(0, row) for row in (1, 3, 4, 12)], order)
    form = population_over(name, classes, order)
    true = form.start + np.random.default_rng(0).normal(0, 0.4, len(form.start))
    shares, found = form.shares(true), form.start
    assert shares.sum() == pytest.approx(1)
    moved = [form.shares(true + 1e-6 * move) - shares for move in np.eye(len(true))]
    assert form.derivatives(true) == pytest.approx(np.array(moved).T / 1e-6, abs=1e-5)
    for _ in range(150):
        found = form.improve(found, 1000 * shares)
    assert form.shares(found) == pytest.approx(shares, abs=2e-3)


@pytest.mark.parametrize(("name", "size"), list(zip(STRUCTURED, (8, 5, 4, 10), strict=True)))
def test_a_fit_counts_tests_and_keeps_its_population(bank, name, size, tmp_path):
    fit = fca_q.fit(bank.q, bank.responses, population=name)
    assert (fit.population, fit.n_parameters) == (name, 32 + size)
    assert fit.statistics.m2.df == 136 - 32 - size
    assert (fit.population_parameters["se"] > 0).all()
    fit.save(tmp_path / "fit.json")
    loaded = fca_q.load_fit(tmp_path / "fit.json")
    assert loaded.population == name
    assert loaded.diagnose(bank.responses).to_numpy() == pytest.approx(fit.diagnose().to_numpy())


def test_slopes_are_recovered_and_the_fit_is_nested_in_the_saturated_one(bank):
    fit = fca_q.fit(bank.q, bank.responses, population="higher-order")
    slopes = fit.population_parameters.loc["slope"]
    assert (abs(slopes["estimate"] - 1.5) < 3 * slopes["se"]).all()
    ability = fit.ability()
    assert ability["ability"].var() + (ability["se"] ** 2).mean() == pytest.approx(1, abs=0.02)
    free = fca_q.fit(bank.q, bank.responses)
    loglinear = fca_q.fit(bank.q, bank.responses, population="loglinear")
    assert fca_q.compare(fit, free, loglinear)["df"].dropna().tolist() in ([7, 5], [5, 7])
    with pytest.raises(InputError, match="higher-order"):
        free.ability()
    with pytest.raises(InputError, match="loglinear"):
        fca_q.fit(bank.q, bank.responses, population="normal")


@needs_data
@pytest.mark.parametrize("data", ["ecpe", "fraction"])
def test_the_log_likelihoods_of_r_are_reached(data):
    path = DATA / f"operational/{data}.json"
    tables = [DATA / data / name for name in ("q.csv", "responses.csv")]
    for model, fits in json.loads(path.read_text())["models"].items():
        for name in fits.keys() - {"saturated"}:
            fit = fca_q.fit(*tables, model, population=name)
            assert fit.loglik > max(entry["loglik"] for entry in fits[name].values()) - 0.1
            assert fit.n_parameters == fits[name]["GDINA"]["n_parameters"]


def one_to_an_item(size, people):
    """Simulated answers, some blank, to four items an attribute; one slope is negative."""
    rng = np.random.default_rng(2)
    slopes = np.where(np.arange(size) == 1, -1, 1.5)
    held = rng.normal(size=(people, 1)) * slopes > rng.logistic(size=(people, size))
    scores = (rng.random((people, 4 * size)) < 0.15 + 0.7 * held.repeat(4, axis=1)).astype(float)
    scores[rng.random(scores.shape) < 0.1] = scores[0] = scores[1, :4] = np.nan
    return np.eye(size, dtype=int).repeat(4, axis=0), scores


@pytest.mark.parametrize("name", STRUCTURED[:2])
def test_a_fit_without_a_list_of_states_is_the_listed_fit(name, monkeypatch):
    q, scores = one_to_an_item(5, 600)
    given = {"population": name, "weights": 1 + np.arange(600) % 3}
    listed = fca_q.fit(q, scores, **given)
    monkeypatch.setattr("fca_q.models.populations.unlisted_fit.MOST_LISTED", 0)
    fit = fca_q.fit(q, scores, **given)
    assert (listed.estimates.listed, fit.estimates.listed) == (True, False)
    assert (fit.loglik, fit.bic) == pytest.approx((listed.loglik, listed.bic), abs=0.01)
    assert fit.sampling == listed.sampling
    tables = ["items", "probabilities", "mastery", "standard_errors", "population_parameters"]
    pairs = [[getattr(each, table) for each in (fit, listed)] for table in tables]
    for call in ("diagnose", "predict", "ability"):
        pairs.append([getattr(each, call)() for each in (fit, listed)])
    for method in ("map", "eap", "mle"):
        pairs.append([each.classify(method=method)[1:] for each in (fit, listed)])
    for one, other in pairs:
        pd.testing.assert_frame_equal(one, other, atol=5e-3)
    assert fit.accuracy.to_numpy() == pytest.approx(listed.accuracy.to_numpy(), abs=1e-3)


def test_thirty_attributes_are_fitted_saved_and_anchored(tmp_path):
    q, scores = one_to_an_item(30, 400)
    with pytest.raises(LimitError, match="--population higher-order"):
        fca_q.fit(q, scores)
    fit = fca_q.fit(q, scores, population="higher-order")
    assert fit.n_parameters == 300
    assert "higher-order" in repr(fit)
    assert any("rarer at higher ability" in note for note in fit.notes)
    for refused in (lambda: fit.states, fit.reliability):
        with pytest.raises(LimitError, match="list of the knowledge states"):
            refused()
    fit.save(tmp_path / "fit.json")
    loaded = fca_q.load_fit(tmp_path / "fit.json")
    pd.testing.assert_frame_equal(loaded.classify(scores), fit.classify())
    again = fca_q.fit(q, scores, population="higher-order", anchors=loaded)
    assert (again.n_parameters, again.loglik) == (60, pytest.approx(fit.loglik, abs=0.01))


def test_each_group_has_its_own_curves_and_a_saved_fit_keeps_them(bank, tmp_path):
    groups = np.arange(1500) % 2
    fit = fca_q.fit(bank.q, bank.responses, population="higher-order", groups=groups)
    assert fit.n_parameters == 32 + 2 * 8
    assert fit.population_parameters["se"].notna().sum() == 16
    fit.save(tmp_path / "fit.json")
    loaded = fca_q.load_fit(tmp_path / "fit.json").population_parameters
    assert loaded["estimate"].equals(fit.population_parameters["estimate"])
    with pytest.raises(InputError, match="own scale"):
        fit.ability()


def test_replicate_weights_keep_the_states_listed(monkeypatch):
    monkeypatch.setattr("fca_q.models.populations.unlisted_fit.MOST_LISTED", 0)
    design = np.arange(200) % 3, np.arange(200) % 2
    fit = fca_q.fit(*one_to_an_item(3, 200), population="higher-order-rasch", jackknife=design)
    assert fit.sampling["replicates"] == 3
    assert fit.estimates.listed


def test_a_population_counts_for_no_more_than_a_saturated_one():
    q, scores = one_to_an_item(2, 200)
    assert fca_q.fit(q, scores, population="higher-order").n_parameters == 16 + 3

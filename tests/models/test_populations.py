"""Higher-order and log-linear populations."""

import json

import numpy as np
import pytest

import fca_q
from fca_q.errors import InputError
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

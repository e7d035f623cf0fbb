from dataclasses import replace

import numpy as np
import pytest

import fca_q
from fca_q.latent import mixture
from fca_q.latent.answers import Answers
from fca_q.models import gibbs, rounds
from fca_q.models.em import Model, Smoothing
from fca_q.models.forms import CONJUNCTIVE, FREE, Item


@pytest.fixture(scope="module")
def bank():
    return fca_q.simulate(people=400, items=42, attributes=7, singles=4, seed=1)


def model_of(bank, form=CONJUNCTIVE, groups=1, **options):
    answers = Answers.from_scores(bank.responses.to_numpy(np.int8))
    if groups > 1:
        answers = answers.split(np.arange(400) % groups, groups)
    answers = replace(answers, weights=answers.weights * np.linspace(0.5, 1.5, len(answers)))
    rows = (bank.q.to_numpy() @ (1 << np.arange(7))).tolist()
    items = [Item(column, row, form) for column, row in enumerate(rows)]
    return Model(answers, items, np.arange(128), **options)


@pytest.mark.parametrize(
    ("options", "smoothing"),
    [
        ({}, None),
        ({"groups": 2}, None),
        ({"careless": True}, None),
        ({"form": FREE, "monotone": True}, None),
        ({"careless": True}, Smoothing(0.5, 2)),
    ],
    ids=str,
)
def test_rounds_end_as_high_as_plain_em(monkeypatch, bank, options, smoothing):
    model = model_of(bank, **options)
    plain = model.fit(smoothing=smoothing)
    monkeypatch.setattr(rounds, "_COSTLY", 0)
    monkeypatch.setattr(rounds, "_CRAWLING", 8)
    monkeypatch.setattr(mixture, "_SPARSE", 1)
    quick = model.fit(smoothing=smoothing)
    assert quick.converged
    assert quick.model is model
    assert quick.loglik > plain.loglik - 0.02
    assert quick.loglik == pytest.approx(model.mixture.expect(*quick.parameters)[0], abs=1e-6)
    assert quick.totals.sum() == pytest.approx(model.answers.people)


def test_a_dead_class_comes_back_but_an_excluded_one_does_not(monkeypatch, bank):
    monkeypatch.setattr(rounds, "_COSTLY", 0)
    model = model_of(bank)
    prior = model.fit().prior.copy()
    dead, excluded = prior.argsort()[-2:]
    prior[dead], prior[excluded] = 1e-12, 0
    found = model.fit(prior)
    assert found.totals[dead] > 1
    assert found.prior[excluded] == 0


def test_a_sparse_step_is_near_the_full_one(monkeypatch, bank):
    monkeypatch.setattr(mixture, "_SPARSE", 1)
    model = model_of(bank, groups=2)
    at = model.fit(max_iter=4).parameters
    sparse = model.mixture.sparse(*at, 1e-8)
    assert sparse is not model.mixture
    for near, exact in zip(sparse.expect(*at), model.mixture.expect(*at), strict=True):
        assert np.allclose(near, exact, atol=1e-4)


def test_means_classify_as_well_as_draws_where_classes_outnumber_people(monkeypatch):
    bank = fca_q.simulate(people=100, items=30, attributes=10, singles=2, seed=2)
    drawn = fca_q.fit(bank.q, bank.responses, starts=1).diagnose().to_numpy()
    monkeypatch.setattr(gibbs, "_TOO_DEAR", 0)
    means = fca_q.fit(bank.q, bank.responses, starts=1).diagnose().to_numpy()
    assert 0 < np.abs(means - drawn).mean() < 0.05


def test_a_bootstrap_that_stops_early_gives_the_same_answer(monkeypatch):
    q = fca_q.simulate(people=1, items=24, attributes=4, singles=3, seed=3).q
    responses = fca_q.simulate(q, people=600, hierarchy="A1 -> A2", seed=4).responses
    plain = fca_q.test_hierarchy(q, responses, "A1 -> A2", replications=9)
    monkeypatch.setattr(rounds, "_COSTLY", 0)
    monkeypatch.setattr(rounds, "_FEWEST_CLASSES", 0)
    quick = fca_q.test_hierarchy(q, responses, "A1 -> A2", replications=9)
    assert quick.likelihood_ratio == pytest.approx(plain.likelihood_ratio, abs=0.05)
    assert quick.p_bootstrap == pytest.approx(plain.p_bootstrap, abs=0.11)

import numpy as np
import pandas as pd
import pytest
from banks import mask_of, scores_of, simulate
from latent_reference import expert_model, fitted_posteriors, table_of
from shared_data import DATA, needs_data, reference

from fca_q.irt.logistic import fit_one_factor
from fca_q.latent.answers import Answers
from fca_q.models.em import Model, Smoothing
from fca_q.models.forms import FORMS, Item
from fca_q.models.population import carry_over, mastery_table, smooth
from fca_q.models.residuals import residuals

ROWS = "a b c a b c a b c ab ac bc abc"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("careless", [False, True])
@pytest.mark.parametrize("smoothing", [None, Smoothing(0.5, 2)], ids=["plain", "smoothed"])
def test_em_never_lowers_the_likelihood_and_reports_the_true_one(form, careless, smoothing):
    bank = simulate(ROWS, people=300, missing=0.3, correlation=0.4)
    fit = expert_model(bank, form, careless).fit(smoothing=smoothing)
    assert fit.climb.converged
    assert np.diff(fit.climb.trace).min() > -1e-7
    _, logliks = fitted_posteriors(fit, scores_of(bank.responses))
    assert fit.loglik == pytest.approx(logliks.sum(), abs=1e-6)


def test_the_fit_is_a_fixed_point_of_textbook_em():
    bank = simulate(ROWS, missing=0.2)
    fit, scores = expert_model(bank).fit(tolerance=1e-9), scores_of(bank.responses)
    posterior, _ = fitted_posteriors(fit, scores)
    assert np.allclose(fit.prior, posterior.mean(axis=0), atol=1e-5)
    for j, row in enumerate(map(mask_of, ROWS.split())):
        masters = np.arange(8) & row == row
        for group in (masters, ~masters):
            weight = posterior[:, group].sum(axis=1) * (scores[:, j] >= 0)
            rate = weight @ scores[:, j] / weight.sum()
            assert np.allclose(fit.table[j, group], rate, atol=1e-4)


def test_a_fit_that_is_cut_short_says_so():
    assert not expert_model(simulate(ROWS)).fit(max_iter=2).climb.converged


def test_a_class_that_starts_at_zero_stays_there():
    assert expert_model(simulate(ROWS)).fit(1.0 * (np.arange(8) != 2)).prior[2] == 0


def test_random_responders_fall_into_the_careless_class():
    bank = simulate(ROWS.split() * 3, people=2000)
    bank.responses.iloc[:200] = np.random.default_rng(0).integers(2, size=(200, 39))
    assert expert_model(bank, careless=True).fit().prior[-1] == pytest.approx(0.1, abs=0.025)


@needs_data
@pytest.mark.parametrize("name", ["ecpe", "fraction", "dtmr"])
def test_dina_reaches_the_best_reference_likelihood(name):
    q = pd.read_csv(DATA / name / "q.csv", index_col=0)
    answers = Answers.from_scores(scores_of(pd.read_csv(DATA / name / "responses.csv")[q.index]))
    rows = q.to_numpy() @ (1 << np.arange(q.shape[1]))
    items = [Item(j, row) for j, row in enumerate(rows.tolist())]
    best = max(run["loglik"] for run in reference(name)["models"]["dina"].values())
    fit = Model(answers, items, np.arange(1 << q.shape[1])).fit()
    assert fit.loglik == pytest.approx(best, abs=0.1)


def test_residual_correlations_match_the_definition_and_find_a_shared_cause():
    bank = simulate(ROWS, "d d d", missing=0.2)
    fit, scores = expert_model(bank).fit(), scores_of(bank.responses)
    found = residuals(fit, range(16))
    left = scores[:, :13] - fitted_posteriors(fit, scores)[0] @ fit.table.T
    x, y = left[(scores[:, [0, 9]] >= 0).all(axis=1)][:, [0, 9]].T
    (at,) = np.flatnonzero((found.pairs.T == (0, 9)).all(axis=1))
    assert found.correlation[at] == pytest.approx(x @ y / np.sqrt(x @ x * (y @ y)), abs=1e-5)
    assert found.groups(found.strong, 3) == [[13, 14, 15]]
    assert not residuals(fit, range(16), excused=[[13, 14, 15]]).strong.any()


def test_smoothing_keeps_the_mastery_rates():
    states, shares = np.arange(16), np.random.default_rng(0).dirichlet(np.ones(16))
    table = mastery_table(states, 4)
    assert np.allclose(smooth(shares, states, 4) @ table, shares @ table, atol=0.02)


def test_a_share_is_split_among_the_states_that_it_covers():
    carried = carry_over(np.array([0.4, 0.35, 0.25]), np.array([0, 1, 3]), np.arange(4))
    assert np.allclose(carried, [0.2, 0.35, 0.2, 0.25], atol=0.005)


def test_one_factor_predictions_are_near_the_truth_and_leave_the_answer_out():
    rng = np.random.default_rng(0)
    truth = 1 / (1 + np.exp(1.5 * (np.linspace(-1, 1, 12) - rng.normal(size=(3000, 1)))))
    answers = Answers.from_scores((rng.random(truth.shape) < truth).astype(np.int8))
    predicted = table_of(answers, fit_one_factor(answers, range(12)).predictions())
    assert np.abs(predicted[answers.pattern_of] - truth).mean() < 0.12
    _, others = np.unique(table_of(answers)[:, 1:], axis=0, return_inverse=True)
    assert np.bincount(others).max() == 2
    assert np.allclose(
        predicted[:, 0], (np.bincount(others, predicted[:, 0]) / np.bincount(others))[others]
    )

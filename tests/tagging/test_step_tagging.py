"""Scoring, calibration, validation and estimation on partial-credit items."""

import numpy as np
import pytest

import fca_q
from fca_q.irt.logistic import fit_one_factor
from fca_q.latent.answers import Answers
from fca_q.models.em import Model
from fca_q.models.forms import Item
from fca_q.models.sequential import chains_of
from fca_q.structure import Hierarchy
from fca_q.tables import read_bank
from fca_q.tagging import calibration, estimation, validation
from fca_q.tagging.diagnostic.chains import ability_predictions
from fca_q.tagging.diagnostic.scoring import Search, score_rows
from fca_q.tagging.validation.tmatrix import Moments


def fitted(people):
    made = fca_q.simulate(items=6, attributes=2, people=people, steps=3)
    bank = read_bank(made.q, made.responses)
    items = [Item(column, row) for column, row in enumerate(bank.q.rows)]
    scores = bank.responses.scores
    fit = Model(Answers.from_scores(scores), items, np.arange(4)).fit()
    return scores, fit, chains_of(bank.q.steps, bank.q.items)


def test_a_step_is_weighed_without_itself_and_the_later_steps():
    _, fit, chains = fitted(1000)
    search = Search(Hierarchy.independent("ab"), np.arange(1, 4), exhaustive=True)
    for onward in (chains[0], chains[0][1:]):
        found = score_rows(fit, onward[:1], search, chains=chains).gain.max()
        without = score_rows(fit, onward[:1], search, related=[onward]).gain.max()
        assert found == pytest.approx(without, abs=1)
    leaky = score_rows(fit, chains[0][:1], search).gain.max()
    assert leaky > score_rows(fit, chains[0][:1], search, chains=chains).gain.max() + 3


def test_ability_predicts_a_step_without_the_later_steps():
    scores, fit, chains = fitted(200)
    answers = fit.model.answers
    model = fit_one_factor(answers, range(answers.n_items))
    predicted, right = ability_predictions(model, chains), model.chance[1::2]
    for person, row in enumerate(scores[:20]):
        chance = np.where(row[:, None] == 1, right, np.where(row[:, None] == 0, 1 - right, 1))
        posterior = model.prior * np.delete(chance, chains[0], axis=0).prod(axis=0)
        first = predicted[answers.starts[answers.pattern_of[person]]]
        assert first == pytest.approx(posterior @ right[0] / posterior.sum(), abs=1e-3)


def test_the_t_matrix_of_the_true_model_matches_the_scores():
    scores, fit, chains = fitted(20_000)
    moments = Moments(scores, chains)
    assert moments.distance(fit.table, fit.prior) < 0.05
    ideal = np.array([[0, 1, 0, 1], [0, 0, 1, 1], [0, 0, 0, 1]], float)
    guess, top = np.full((2, len(fit.table), 3), [[[0.2]], [[0.7]]])
    screened, step = moments.replaced(fit.table, fit.prior, ideal, guess, top), chains[1][2]
    table = fit.table.copy()
    table[step] = 0.2 + 0.5 * ideal[1]
    assert screened[step, 1] == pytest.approx(moments.by_item(table, fit.prior)[step] ** 2)


@pytest.mark.parametrize("method", validation.METHODS)
def test_validation_mends_a_step_and_spoils_next_to_nothing(method):
    made = fca_q.simulate(items=12, attributes=3, people=1500, steps=2)
    truth, q = made.true_q, made.q.copy()
    first, second = (truth[truth.index.str.endswith(step)].to_numpy() for step in "12")
    item, lost = np.argwhere((second > first) & (second.sum(axis=1, keepdims=True) == 2))[0]
    q.iloc[2 * item + 1, lost] = 0
    found = fca_q.validate(q, made.responses, method).q
    assert list(found.index) == list(truth.index)
    assert found.iloc[2 * item + 1, lost] == 1
    assert (found != truth).to_numpy().sum() <= 1


@pytest.mark.parametrize("method", estimation.METHODS)
def test_estimation_gives_each_step_a_row_that_reads_back(method, tmp_path):
    made = fca_q.simulate(items=12, attributes=3, people=1000, steps=2)
    found = fca_q.estimate(made.responses, 3, method, reference=made.q)
    assert (found.q == made.true_q).to_numpy().mean() > (0.75 if method == "pca" else 0.95)
    assert "24 steps of 12 items" in repr(found)
    path = tmp_path / "q.csv"
    found.q.to_csv(path)
    assert read_bank(path, made.responses).q.to_frame().equals(found.q)


@pytest.mark.parametrize("method", calibration.METHODS)
def test_calibration_finds_what_each_step_adds(method):
    made = fca_q.simulate(items=15, attributes=3, people=1500, steps=2, raw=5)
    found = fca_q.calibrate(made.q, made.responses, method)
    rows, truth = found.q.to_numpy(), made.true_q.loc[found.q.index].to_numpy()
    assert (rows[0::2] == truth[0::2]).all()
    assert (rows[1::2] | rows[0::2] == truth[1::2] | truth[0::2]).all()
    assert ["only guessers" in new.reason for new in found.rows] == [False, True] * 5


def test_an_error_about_parameters_speaks_of_no_anchors():
    made = fca_q.simulate(items=6, attributes=2, people=100, raw=1)
    with pytest.raises(fca_q.InputError, match="The item 'Item1' needs a guess"):
        fca_q.calibrate(made.q, made.responses, parameters={"Item1": (2, 0.1)})

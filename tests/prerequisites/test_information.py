import numpy as np
import pytest
from banks import mask_of, scores_of, simulate

from fca_q.latent.answers import Answers
from fca_q.models import information as module
from fca_q.models.em import Model
from fca_q.models.forms import FREE, Item
from fca_q.models.information import information
from fca_q.models.sampling import draw_answers, pattern_scores


def fitted(rows="a b a b a b ab", careless=False, form=FREE, people=600):
    bank = simulate(rows, people=people, missing=0.2, seed=1)
    scores = scores_of(bank.responses)
    items = [Item(j, mask_of(row), form) for j, row in enumerate(rows.split())][::-1]
    return Model(Answers.from_scores(scores), items, np.arange(4), careless).fit(), scores


@pytest.mark.parametrize("careless", [False, True])
def test_information_matches_numerical_scores(careless, monkeypatch):
    monkeypatch.setattr(module, "_BLOCK_CELLS", 500)
    fit, scores = fitted(careless=careless)
    found, model = information(fit), fit.model
    given, split = scores[:, model.mixture.items, None], len(found.chances)

    def logliks(point):
        success = fit.success.copy()
        success[found.chances] = point[:split]
        prior = np.insert(point[split:], found.reference, 1 - point[split:].sum())
        table = success[model.groups[:, : model.n_classes]]
        return np.log(np.where(given < 0, 1, np.where(given, table, 1 - table)).prod(1) @ prior)

    point = np.append(fit.success[found.chances], np.delete(fit.prior, found.reference))
    steps = 1e-7 * np.eye(len(point))
    slopes = np.array([(logliks(point + h) - logliks(point - h)) / 2e-7 for h in steps])
    assert found.matrix == pytest.approx(slopes @ slopes.T, rel=1e-3, abs=1e-2)
    inverse = np.linalg.inv(found.matrix)
    errors = np.append(
        found.success_errors[found.chances], np.delete(found.prior_errors, found.reference)
    )
    assert errors == pytest.approx(np.sqrt(np.diag(inverse)))
    assert found.prior_errors[found.reference] ** 2 == pytest.approx(inverse[split:, split:].sum())


def test_shares_of_states_that_answer_alike_have_no_standard_error():
    fit, _ = fitted("a a a ab ab ab", form="conjunctive")
    assert np.isinf(information(fit).prior_errors).tolist() == [True, False, True, False]


def test_drawn_answers_keep_the_missing_pattern_and_follow_the_fit():
    fit, scores = fitted(people=20_000)
    drawn = draw_answers(fit, np.random.default_rng(0))
    table = np.repeat(pattern_scores(drawn, 0, len(drawn)), drawn.weights.astype(int), axis=0)
    real = scores[(scores >= 0).any(axis=1)]
    assert sorted(map(bytes, table < 0)) == sorted(map(bytes, real < 0))
    again = Model(drawn, fit.model.items, fit.model.states).fit()
    assert again.prior == pytest.approx(fit.prior, abs=0.03)
    assert again.table == pytest.approx(fit.table, abs=0.04)

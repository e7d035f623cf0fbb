"""What the answers leave unsettled shows in a fit."""

import numpy as np
import pandas as pd
import pytest

import fca_q
from fca_q.models import classification

ROWS = [[1, 0, 0], [0, 1, 0], [0, 0, 1]] * 2 + [[1, 1, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1]] * 2
Q = pd.DataFrame(ROWS, [f"i{j:02d}" for j in range(len(ROWS))], list("abc"))


def drawn(people, seed=0, any_one=False):
    rng = np.random.default_rng(seed)
    held = rng.normal(size=(people, 3)) + rng.normal(size=(people, 1)) > 0
    counts = held @ Q.to_numpy().T
    able = counts > 0 if any_one else counts == Q.sum(axis=1).to_numpy()
    right = rng.random(able.shape) < np.where(able, 0.78, 0.22)
    return pd.DataFrame(right.astype(float), columns=Q.index), held


@pytest.mark.parametrize(("people", "any_one", "banks"), [(30, False, 10), (500, True, 1)])
def test_sure_calls_are_right_and_accuracy_is_honest(people, any_one, banks):
    chances, truth = [], []
    for seed in range(banks):
        x, held = drawn(people, seed, any_one)
        chances.append(fca_q.fit(Q, x).diagnose().to_numpy())
        truth.append(held)
    p = np.vstack(chances)
    claimed, right = np.maximum(p, 1 - p), (p > 0.5) == np.vstack(truth)
    assert right[claimed >= 0.97].mean() >= 0.95
    assert claimed.mean() == pytest.approx(right.mean(), abs=0.05)


def test_many_people_need_no_draws_unless_the_form_is_wrong():
    assert fca_q.fit(Q, drawn(5000)[0]).training.draws is None
    assert len(fca_q.fit(Q, drawn(5000, any_one=True)[0]).training.draws.prior) == 1


@pytest.mark.parametrize("model", [None, "rrum", "gdina"])
def test_a_loaded_fit_classifies_alike_in_any_slices(model, tmp_path, monkeypatch):
    x = drawn(40)[0]
    fit = fca_q.fit(Q, x, model, monotone=True)
    assert fit.loglik == fca_q.fit(Q, x, model, monotone=True, plug_in=True).loglik
    people, chances = fit.classify(), fit.predict()
    fit.save(tmp_path / "fit.json")
    monkeypatch.setattr(classification, "_HELD", 100)
    loaded = fca_q.load_fit(tmp_path / "fit.json")
    pd.testing.assert_frame_equal(loaded.classify(x), people)
    pd.testing.assert_frame_equal(loaded.predict(x), chances)


def test_a_maximum_found_once_is_not_called_converged():
    bank = fca_q.simulate(items=20, attributes=6, people=60, seed=1)
    fit = fca_q.fit(bank.q, bank.responses, "gdina", starts=3, plug_in=True)
    assert not fit.repeated
    assert not fit.converged
    assert "Converged" not in repr(fit)


def test_an_attribute_with_too_few_items_is_not_identified():
    q = Q.iloc[[0, 1, 2, 3, 4, 5, 6]]
    assert fca_q.fit(q, drawn(200)[0]).mastery["identified"].tolist() == [True, True, False]


def test_check_gives_the_accuracy_of_fit():
    x = drawn(400)[0]
    assert fca_q.check(Q, x).accuracy == pytest.approx(fca_q.fit(Q, x).accuracy.to_dict())


def test_new_items_take_the_anchors_model_and_need_a_link():
    x = drawn(300)[0]
    x.iloc[:50, :-1] = x.iloc[50:, -1] = np.nan
    fit = fca_q.fit(Q, x, anchors=fca_q.fit(Q.iloc[:-2], x, "gdina"))
    assert fit.items.loc["i12", "model"] == "gdina"
    assert fit.unlinked == ("i13",)
    assert pd.isna(fit.items.loc["i13", "guess"])
    assert any("unlinked" in note and "i13" in note for note in fit.notes)


def test_a_blank_row_without_ids_keeps_its_place(tmp_path):
    x = drawn(30)[0]
    x.iloc[[0, 7]] = np.nan
    x.to_csv(tmp_path / "x.csv", index=False)
    fit = fca_q.fit(Q, tmp_path / "x.csv")
    assert np.flatnonzero(fit.classify()["answered"] == 0).tolist() == [0, 7]
    assert any("no answers" in note and "2" in note for note in fit.notes)


def test_irt_says_that_an_unused_score_shifts_the_columns():
    scores = np.random.default_rng(0).integers(0, 4, (80, 4))
    scores[scores[:, 0] == 1, 0] = 0
    assert any("shifted" in note for note in fca_q.irt.fit(scores).notes)

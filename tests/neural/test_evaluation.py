import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_data

import fca_q
from fca_q.errors import InputError, LimitError
from fca_q.neural import metrics
from fca_q.neural.evaluation import evaluate
from fca_q.tables import read_answers

ROWS = np.tile([[1, 0], [0, 1], [1, 1]], (2, 1))
Q = pd.DataFrame(ROWS, [f"Q{j}" for j in range(6)], ["sums", "carry"])


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    able = random.integers(0, 2, (400, 2)) @ ROWS.T == ROWS.sum(axis=1)
    wide = pd.DataFrame(random.random(able.shape) < 0.1 + 0.8 * able, columns=Q.index).astype(int)
    log = wide.rename_axis("user").reset_index().melt("user", var_name="item", value_name="score")
    log = log.sample(frac=1, random_state=0)
    return fca_q.fit(Q, log[:1800]), log[:1800], log[1800:]


def test_the_table_is_that_of_the_full_predictions(data):
    fit, train, test = data
    table = evaluate(fit, train, test)
    assert list(table.index) == ["dina", "item means"]
    full = fit.predict(train)
    chances = [full.loc[str(user), item] for user, item, _ in test.to_numpy()]
    means = test["item"].map(train.groupby("item").score.mean())
    for name, expected in (("dina", chances), ("item means", means)):
        assert table.rmse[name] == pytest.approx(metrics.rmse(test.score, expected))
    for column, part in (("doc", test), ("doc_train", train)):
        q, log = read_answers(Q, part)
        levels = fit.diagnose(train).loc[list(log.people)]
        assert table[column]["dina"] == pytest.approx(metrics.doc(levels, q, log))
    assert table.ids["dina"] == 1
    assert table.reo["dina"] == pytest.approx(1 - table.doc["dina"] / table.doc_train["dina"])
    assert table.auc["dina"] > table.auc["item means"] + 0.1


def test_the_order_of_items_and_attributes_does_not_matter(data):
    fit, train, test = data
    table = evaluate({"a": fit, "b": fca_q.fit(Q.iloc[::-1, ::-1], train)}, train, test)
    assert np.allclose(table.loc["a"], table.loc["b"])


def test_no_fit_is_shown_a_held_out_score(data):
    fit, train, test = data
    shown = []
    spy = SimpleNamespace(
        q=fit.q,
        diagnose=lambda log: shown.append(len(log)) or fit.diagnose(log),
        predict_answers=lambda known, asked: shown.append(len(known)) or asked.score * 1.0,
    )
    assert evaluate(spy, train, test).auc["fit"] == 0.5
    assert shown == [len(train)] * 2


def test_overlap_is_refused(data):
    fit, train, test = data
    user, item, _ = train.iloc[5]
    with pytest.raises(InputError, match=rf"\(1 of them\).*'{user}' to '{item}'"):
        evaluate(fit, train, pd.concat([test, train[5:6]]))


def test_wide_tables_without_ids_go_by_row(data):
    fit, train, test = data
    wide = [
        part.pivot(index="user", columns="item", values="score").reindex(range(400)).to_numpy()
        for part in (train, test)
    ]
    assert np.allclose(evaluate(fit, *wide), evaluate(fit, train, test), equal_nan=True)
    with pytest.raises(InputError, match="matched by row"):
        evaluate(fit, wide[0], wide[1][1:])
    with pytest.raises(InputError, match="Only one"):
        evaluate(fit, wide[0], test)


def test_new_learners_unseen_items_and_no_twins_are_noted(data):
    head = ["user", "item", "score"]
    train = [head, ["al", "Q0", 1], ["bo", "Q0", 0], ["al", "Q1", 1]]
    table = evaluate(data[0], train, [head, ["cy", "Q0", 1], ["bo", "Q1", 0], ["bo", "Q5", 0]])
    notes = " ".join(table.attrs["notes"])
    assert np.isnan(table.ids["dina"])
    for words in ("Nobody answered 'Q5'", "no training answers (1 of 2)", "no two learners"):
        assert words in notes


def test_what_cannot_be_compared_is_refused(data):
    fit, train, test = data
    for fits, words in (
        ({}, "Give evaluate a fit"),
        ("fit.json", "Give evaluate a fit"),
        ({"item means": fit}, "baseline"),
        ({"a": fit, "b": fca_q.fit(Q[1:], train)}, "has 'Q0'"),
    ):
        with pytest.raises(InputError, match=words):
            evaluate(fits, train, test)


def test_a_classical_fit_diagnoses_and_predicts_single_answers(data, tmp_path):
    fit, train, _ = data
    saved = fca_q.load_fit(fit.save(tmp_path / "fit.json"))
    _, log = read_answers(Q, train)
    assert np.allclose(saved.diagnose(log), fit.classify(train)[["p_sums", "p_carry"]])
    assert fca_q.fit(Q, log).loglik == pytest.approx(fit.loglik)
    assert np.allclose(saved.predict(log), fit.predict(train))
    blank = fit.diagnose(np.full((1, 6), np.nan))
    assert blank.attrs["unanswered"] == [0]
    stranger = fit.predict_answers(log, [["user", "item", "score"], ["zed", "Q2", 1]])
    assert stranger == pytest.approx(fit.predict(np.full((1, 6), np.nan))["Q2"].to_numpy())


@pytest.mark.parametrize("job", ["fit", "calibrate", "validate"])
@pytest.mark.parametrize("size", [30, 120])
def test_too_many_states_points_here(job, size):
    scores = np.random.default_rng(0).integers(0, 2, (200, size + 1))
    with pytest.raises(LimitError, match=r"fca_q\.neural \(fca-q neural\)"):
        getattr(fca_q, job)(
            np.eye(size), scores, {"calibrate": "sie", "validate": "pvaf"}.get(job, "dina")
        )


def test_torch_is_not_imported():
    code = "import sys; from fca_q.neural import evaluate; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@needs_data
def test_dina_beats_item_means_on_math1():
    q, train, test = (DATA / "math1" / f"{name}.csv" for name in ("q_matrix", "train", "test"))
    table = evaluate(fca_q.fit(q, train, starts=1), train, test)
    assert table.loc["item means", ["accuracy", "rmse"]].round(3).tolist() == [0.738, 0.410]
    assert table.rmse["dina"] < 0.405

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_data, reference

import fca_q
from fca_q import InputError

SAVED = Path(__file__).parents[1] / "saved_by_0.1.0" / "fit.json"
STATES = np.array(list(product((0, 1), repeat=3)))
ROWS = np.vstack([STATES[1:], np.eye(3, dtype=int), np.eye(3, dtype=int)])
Q = pd.DataFrame(ROWS, [f"i{j}" for j in range(len(ROWS))], ["c", "a", "b"])


def simulate(people=600, seed=0):
    rng = np.random.default_rng(seed)
    able = rng.integers(0, 2, (people, 3)) @ ROWS.T == ROWS.sum(axis=1)
    scores = (rng.random(able.shape) < np.where(able, 0.9, 0.15)).astype(float)
    scores[rng.random(able.shape) < 0.1] = np.nan
    return pd.DataFrame(scores, [f"p{i}" for i in range(people)], Q.index)


X = simulate()


@pytest.fixture(scope="module")
def dina():
    return fca_q.fit(Q, X, plug_in=True)


def published():
    for name in ("ecpe", "dtmr", "fraction", "timss07") if DATA.is_dir() else ():
        for key, q in (("models", "q.csv"), ("models_q7", "q7.csv")):
            for model, fits in reference(name).get(key, {}).items():
                best = max(fits.values(), key=lambda fit: fit["loglik"])
                yield pytest.param(name, q, model, best, id=f"{name}-{q}-{model}")


@needs_data
@pytest.mark.parametrize(("name", "q", "model", "best"), list(published()))
def test_reaches_the_published_maximum(name, q, model, best):
    files = DATA / name / q, DATA / name / "responses.csv"
    fit = fca_q.fit(*files, model.split("_")[0], monotone="monotone" in model)
    assert fit.converged or (name, model[:5], fit.repeated) == ("fraction", "gdina", False)
    assert fit.loglik > best["loglik"] - 0.1
    if name in ("ecpe", "dtmr") or (name, model) == ("fraction", "dina"):
        for column in ("guess", "slip"):
            assert fit.items[column].to_dict() == pytest.approx(best[column], abs=0.005)
    if name in ("ecpe", "dtmr"):
        assert fit.n_parameters == best["n_parameters"]


def test_classification_and_prediction_follow_bayes_rule(dina):
    able = ROWS.sum(axis=1) == STATES @ ROWS.T
    chance = np.where(able, 1 - dina.items.slip, dina.items.guess)
    x = X.to_numpy()[:, None]
    likelihood = np.where(x == 1, chance, np.where(x == 0, 1 - chance, 1)).prod(axis=2)
    joint = likelihood * dina.states.share.to_numpy()
    posterior = joint / joint.sum(axis=1, keepdims=True)
    mastery = posterior @ STATES
    assert dina.loglik == pytest.approx(np.log(joint.sum(axis=1)).sum())
    assert dina.bic == pytest.approx(np.log(600) * (26 + 7) - 2 * dina.loglik)
    calls = {
        "map": STATES[joint.argmax(1)],
        "mle": STATES[likelihood.argmax(1)],
        "eap": mastery > 0.5,
    }
    for method, expected in calls.items():
        people = dina.classify(method=method)
        assert list(people.index) == list(X.index)
        assert (people[Q.columns].to_numpy() == expected)[~people.tie].all()
        assert people.tie.mean() < 0.05
        assert np.allclose(people[["p_c", "p_a", "p_b"]], mastery, atol=1e-6)
    assert np.allclose(dina.predict(X), posterior @ chance, atol=1e-6)
    assert np.allclose(dina.accuracy, np.maximum(mastery, 1 - mastery).mean(axis=0))


@pytest.mark.parametrize("model", ["DINO", "G-DINA", "a-cdm", "auto"])
def test_order_silent_people_and_raw_items_change_nothing(model):
    one = fca_q.fit(Q, X, model)
    moved = X.reindex([*X.index[::-1], "absent"]).iloc[:, ::-1].assign(r1=1)
    other = fca_q.fit(Q.iloc[::-1, ::-1], moved, model)
    assert (other.loglik, other.bic, other.left_out) == (one.loglik, one.bic, ("r1",))
    assert list(other.items.index) == list(other.statistics.items.index) == list(Q.index[::-1])
    assert other.items.guess.to_dict() == one.items.guess.to_dict()
    assert other.standard_errors.loc[Q.index].equals(one.standard_errors)
    assert other.classify().loc[X.index, Q.columns].equals(one.classify()[Q.columns])


def test_models_per_item_and_comparison(dina):
    models = ["gdina", "dina", "llm"] * 4 + ["rrum"]
    mixed = fca_q.fit(Q, X, models)
    assert list(mixed.items.model) == models
    assert fca_q.fit(Q, X, mixed.items.model[::-1].to_dict()).loglik == mixed.loglik
    assert set(fca_q.fit(Q, X, "auto").items.model) == {"dina"}
    assert fca_q.compare(dina, fca_q.fit(Q, X, "gdina")).df[1] == 3 * 2 + 6


def test_lack_of_evidence_is_flagged(dina):
    new = pd.DataFrame({"i0": [1, np.nan]}, ["ann", "bo"])
    people = dina.classify(new)
    assert list(people.no_evidence) == ["c; a", "c; a; b"]
    assert people.loc["bo", ["state", "a"]].isna().all()
    assert people.p_a["bo"] == pytest.approx(dina.mastery.rate["a"])
    assert dina.classify(new, "mle").tie["ann"]
    assert dina.classify(new.loc[["bo"]]).answered["bo"] == 0
    with pytest.raises(InputError, match="no responses"):
        dina.classify(X.rename(columns={"i3": "j3"}))


def test_what_is_not_identified_is_flagged():
    fit = fca_q.fit(Q[(Q.c == 0) | (Q.a == 1)], X, plug_in=True)
    assert list(fit.mastery.identified) == [False, True, True]
    assert fit.mastery.low["c"] < fit.mastery.rate["c"] < fit.mastery.high["c"]
    people = fit.classify()
    assert list(people.tie) == list(people.a == 0)
    assert "not identified" in repr(fit)
    assert b"not identified" in fit.plot_mastery().pipe("svg")
    ordered = fca_q.fit(Q[(Q.c == 0) | (Q.a == 1)], X, hierarchy="a -> c")
    assert ordered.mastery.identified.all()
    assert len(ordered.states) == 6


@pytest.mark.parametrize("model", ["dina", "dino", "gdina", "rrum"])
def test_a_saved_fit_classifies_and_anchors(model, tmp_path):
    fit, new = fca_q.fit(Q, X.assign(i2=np.nan), model, hierarchy="c -> b"), simulate(200, 1)
    assert np.isnan(fit.items.guess["i2"])
    loaded = fca_q.load_fit(path := fit.save(tmp_path / "fit.json"))
    assert loaded.to_dict() == fit.to_dict()
    pd.testing.assert_frame_equal(loaded.classify(new), fit.classify(new))
    linked = fca_q.fit(Q.iloc[:, ::-1], new, hierarchy="c -> b", anchors=path, model="dina")
    assert np.allclose(linked.items.slip.drop("i2"), fit.items.slip.drop("i2"))
    assert linked.n_parameters == 2 + 5
    with pytest.raises(InputError, match="holds nobody's answers"):
        loaded.classify()


def test_version_1_loads_and_damage_is_named(tmp_path):
    fit = fca_q.load_fit(SAVED)
    assert list(fit.classify([["i0", "i1", "i6"], [1, 1, 1], [0, 0, 0]]).state) == ["11", "00"]
    data = json.loads(SAVED.read_text())
    data["items"][0]["probabilities"][0]["success"] = 2
    (tmp_path / "bad.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match=r"damaged.*i0"):
        fca_q.load_fit(tmp_path / "bad.json")


def test_anchors_from_tables(dina, tmp_path):
    dina.items[:3].to_csv(tmp_path / "items.csv")
    pairs = {item: (row.guess, row.slip) for item, row in dina.items[:3].iterrows()}
    for anchors in (dina.items[:3], tmp_path / "items.csv", pairs):
        fit = fca_q.fit(Q, simulate(200, 2), anchors=anchors)
        assert fit.items.anchored.sum() == 3
        assert np.allclose(fit.items[["guess", "slip"]][:3], list(pairs.values()))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "rasch"}, "no model 'rasch'"),
        ({"model": ["dina"]}, "1 models for 13"),
        ({"model": {"i0": "dina"}}, "No model is given"),
        ({"starts": 0}, "at least 1"),
        ({"anchors": {"i0": (20, 10)}}, "from 0 to 1"),
        ({"anchors": {"x": (0.1, 0.1)}}, "No item with given parameters"),
        ({"anchors": {"i2": (0.1, 0.1)}, "model": "gdina"}, "do not settle"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        fca_q.fit(Q, X, **arguments)


def test_arrays_and_awkward_names():
    dina = fca_q.fit(Q, X)
    fit = fca_q.fit(ROWS, X.to_numpy())
    assert list(fit.classify(X.to_numpy()).state) == list(dina.classify().state)
    odd = fca_q.fit(Q.set_axis(["state", "<b>", "tie"], axis=1), X)
    assert list(odd.classify().state_) == list(dina.classify().state)
    assert "&lt;b&gt;" in odd._repr_html_()
    assert "<b>" not in odd._repr_html_()


@pytest.mark.parametrize(("model", "weighted"), [("dina", True), ("dino", False)])
def test_nonparametric_states_are_the_nearest(model, weighted):
    ideal = (ROWS.sum(axis=1) if model == "dina" else 1) <= STATES @ ROWS.T
    weights = (1 / (X.mean() * (1 - X.mean()))).to_numpy() if weighted else 1
    distance = np.nansum(np.abs(X.to_numpy()[:, None] - ideal) * weights, axis=2)
    nearest = np.isclose(distance, distance.min(axis=1, keepdims=True))
    found = fca_q.classify_nonparametric(Q, X, model, weighted=weighted)
    assert np.allclose(found.distance, distance.min(axis=1))
    assert nearest[range(len(X)), [int(state, 2) for state in found.state]].all()
    assert list(found.tie) == list(nearest.sum(axis=1) > 1)


@pytest.mark.parametrize("model", ["dina", "dino", "llm"])
def test_an_item_that_needs_nothing_has_its_mean(model):
    fit = fca_q.fit(Q.mul(Q.index != "i12", axis=0), X, model)
    assert fit.items.guess["i12"] == pytest.approx(X.i12.mean())
    assert "need no attribute" in fit.notes[0]

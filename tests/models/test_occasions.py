"""The latent transition model, against every path listed and against simulated truth."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_data

import fca_q
from fca_q import InputError, LimitError, fit_occasions
from fca_q.cli import main

ROWS = np.array([[1, 0], [0, 1]] * 4 + [[1, 1]] * 2)
Q = pd.DataFrame(ROWS, [f"i{j}" for j in range(len(ROWS))], ["add", "carry"])
GAIN, LOSS = np.array([0.5, 0.25]), np.array([0.1, 0.2])
BANKS = DATA.parent / "banks"


def simulated(people, occasions=2, seed=0):
    """A table for each occasion, and the true (occasions, people, attributes) mastery."""
    rng = np.random.default_rng(seed)
    held, tables, truth = rng.random((people, 2)) < rng.random((people, 1)), [], []
    ids = pd.Index([f"p{n}" for n in range(people)], name="id")
    for _ in range(occasions):
        able = held @ ROWS.T == ROWS.sum(axis=1)
        right = rng.random(able.shape) < np.where(able, 0.87, 0.15)
        tables.append(pd.DataFrame(right.astype(int), ids, Q.index))
        truth.append(held)
        held = rng.random(held.shape) < np.where(held, 1 - LOSS, GAIN)
    return tables, np.array(truth)


def by_paths(scores, guess, slip, initial, moves):
    """Each person's log-likelihood and probabilities, from every path of states."""
    total, held = 0, 0
    for path in product(range(4), repeat=len(scores)):
        has = np.array([[state & 1, state >> 1] for state in path])
        change = np.where(has[:-1], moves[..., 1], moves[..., 0])
        chance = initial[path[0]] * np.where(has[1:] != has[:-1], change, 1 - change).prod()
        right = np.where(has @ ROWS.T == ROWS.sum(axis=1), 1 - slip, guess)[:, None]
        chance *= np.where(scores == 1, right, np.where(scores == 0, 1 - right, 1)).prod((0, 2))
        total, held = total + chance, held + chance[:, None, None] * has
    return np.log(total), held / total[:, None, None]


@pytest.fixture(scope="module")
def tables():
    return simulated(300)[0]


@pytest.fixture(scope="module")
def fitted(tables):
    return fit_occasions(Q, tables)


def test_likelihood_probabilities_and_errors_are_those_of_every_path():
    given = simulated(400, 3)[0]
    ids = given[0].index
    given[1], given[2] = given[1].iloc[60:], given[2].iloc[:, 3:]
    fit = fit_occasions(Q, given)
    scores = np.array([table.reindex(index=ids, columns=Q.index) for table in given], float)
    moves = fit.transitions[["gain", "loss"]].to_numpy().reshape(2, 2, 2).swapaxes(0, 1)
    parts = fit.items.guess, fit.items.slip, fit._solution.items.prior[1:], moves.ravel()
    point = np.concatenate(parts)

    def naive(at):
        guess, slip, shares, rest = np.split(at, [10, 20, 23])
        return by_paths(scores, guess, slip, [1 - shares.sum(), *shares], rest.reshape(2, 2, 2))

    logliks, chances = naive(point)
    assert fit.loglik == pytest.approx(logliks.sum(), abs=1e-4)
    assert fit.n_parameters == len(point)
    assert fit.people[["add", "carry"]].to_numpy() == pytest.approx(
        chances.reshape(-1, 2), abs=1e-6
    )
    assert fit.people.loc[("p0", "2"), "answers"] == 0
    slopes = np.array([naive(point + h)[0] - logliks for h in 1e-7 * np.eye(len(point))]) / 1e-7
    assert np.abs(slopes.sum(axis=1)).max() < 0.2
    errors = np.sqrt(np.diag(np.linalg.inv(slopes @ slopes.T)))[23:].reshape(2, 2, 2)
    found = fit.transitions[["gain_se", "loss_se"]].to_numpy()
    assert found == pytest.approx(errors.swapaxes(0, 1).reshape(-1, 2), rel=1e-3)


@pytest.mark.parametrize(("model", "steady"), [("dina", False), ("gdina", True), ("llm", True)])
def test_simulated_truth_is_recovered(model, steady):
    given, truth = simulated(2000, 3, seed=1)
    fit = fit_occasions(Q, given, model, steady=steady, starts=1)
    moves = fit.transitions
    for name, true in (("gain", GAIN), ("loss", LOSS)):
        assert (abs(moves[name] - true.repeat(2)) < 3 * moves[f"{name}_se"]).all()
    assert moves.gain_se.max() < 0.03
    assert moves.gain.nunique() == (2 if steady else 4)
    assert fit.mastery.mastery.to_numpy() == pytest.approx(truth.mean(axis=1).T.ravel(), abs=0.02)
    called = fit.people[["add", "carry"]].to_numpy().reshape(-1, 3, 2).swapaxes(0, 1) > 0.5
    assert (called == truth).mean() > 0.94


def test_intervals_cover_the_simulated_truth():
    covered = []
    for seed in range(200):
        moves = fit_occasions(Q, simulated(500, seed=seed)[0], starts=1).transitions
        miss = moves[["gain", "loss"]].to_numpy() - np.column_stack([GAIN, LOSS])
        covered.append(abs(miss) < 1.96 * moves[["gain_se", "loss_se"]].to_numpy())
    print(shares := np.mean(covered, axis=0))
    assert shares == pytest.approx(0.95, abs=0.035)


def test_without_loss_nobody_goes_back(tables, fitted):
    fit = fit_occasions(Q, tables, loss=False)
    assert (fit.transitions.loss == 0).all()
    assert fit.n_parameters == fitted.n_parameters - 2
    assert np.diff(fit.people["add"].to_numpy().reshape(-1, 2)).min() > -1e-9


def test_every_layout_and_order_gives_the_same_fit(tables, fitted):
    long = pd.concat({"post": tables[1], "pre": tables[0]}, names=["wave"]).reset_index()
    log = long.melt(["id", "wave"], var_name="item", value_name="score")
    for one in (long, long.set_index(["id", "wave"]), log.sample(frac=1, random_state=0)):
        fit = fit_occasions(Q.iloc[::-1], one, occasion="wave")
        assert fit.occasions == ("pre", "post")
        assert fit.transitions.to_numpy(float) == pytest.approx(fitted.transitions.to_numpy(float))
    bare = fit_occasions(ROWS, [table.to_numpy() for table in tables])
    assert bare.loglik == pytest.approx(fitted.loglik, abs=1e-3)


def test_change_is_identified_only_where_something_links_the_occasions(tables):
    early = np.isin(np.arange(10), [0, 1, 2, 3, 8])
    merged = tables[0].where(np.tile(early, (300, 1)), tables[1])
    one_row = pd.DataFrame([2 - early], columns=Q.index)
    fit = fit_occasions(Q, merged, schedule=one_row)
    assert not fit.transitions.identified.any()
    assert "no item that needs them links" in " ".join(repr(fit).split())
    assert b"change not identified" in fit.plot().pipe("svg")

    shared = [tables[0].loc[:, early], tables[1].loc[:, ~early | (Q.index == "i0")]]
    assert fit_occasions(Q, shared).transitions.identified.tolist() == [True, False]
    anchors = pd.DataFrame({"guess": 0.15, "slip": 0.13}, ["i8", "i9"])
    assert fit_occasions(Q, merged, schedule=one_row, anchors=anchors).transitions.identified.all()

    first = early ^ (np.arange(300) % 2 == 0)[:, None]
    schedule = pd.DataFrame(2 - first, merged.index, Q.index).iloc[::-1]
    rotated = fit_occasions(Q, tables[0].where(first, tables[1]), schedule=schedule)
    assert rotated.transitions.identified.all()
    apart = fit_occasions(Q, [tables[0].where(first), tables[1].where(~first)])
    assert rotated.loglik == pytest.approx(apart.loglik)


def test_weights_act_as_copies_but_add_no_evidence(tables):
    weights = pd.Series(1 + 2 * (np.arange(300) < 100), tables[0].index, name="w")
    fit = fit_occasions(Q, tables, people=weights.reset_index(), weights="w").transitions
    copies = fit_occasions(Q, [table.to_numpy().repeat(weights, axis=0) for table in tables])
    assert fit.gain.to_numpy() == pytest.approx(copies.transitions.gain.to_numpy(), abs=1e-3)
    assert (fit.gain_se > 1.3 * copies.transitions.gain_se).all()


def test_bad_input_is_named(tables):
    long = pd.concat({"spring": tables[0], "autumn": tables[1]}, names=["term"]).reset_index()
    gap = pd.DataFrame([[1] * 5 + [2] * 4 + [None]], columns=Q.index)
    for responses, options, message in [
        (long, {}, "one of three ways"),
        (long, {"occasion": "term"}, "in which order"),
        (long, {"occasion": "term", "order": ["spring", "fall"]}, "Name each"),
        (long, {"occasion": "trem"}, "term"),
        (long.drop(columns="id"), {"occasion": "term"}, "no column of IDs"),
        (tables[:1], {}, "two or more"),
        ([tables[0], tables[1].rename(index="x{}".format)], {}, "same ID"),
        ([tables[0], tables[1].iloc[[0, 0, 1]]], {}, "Duplicate IDs.*p0"),
        ([tables[0], tables[1].reset_index(drop=True)], {}, "no IDs at '2'"),
        (tables[0], {"schedule": gap}, "'i9': no occasion"),
        (tables, {"weights": "w"}, "table of people"),
        (tables, {"model": "auto"}, "auto"),
    ]:
        with pytest.raises(InputError, match=message):
            fit_occasions(Q, responses, **options)
    with pytest.raises(InputError, match="fit_occasions"):
        fca_q.fit(Q, long)
    with pytest.raises(LimitError, match="12 attributes"):
        fit_occasions(np.eye(12, dtype=int), [np.eye(12, dtype=int)] * 2)


def test_the_command_saves_and_spares_its_inputs(tables, fitted, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Q.to_csv("q.csv", index_label="item")
    tables[0].to_csv("pre.csv")
    tables[1].to_csv("people.csv")
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["occasions", "q.csv", "pre.csv", "people.csv", "--json", "--out", "out"])
    data = json.loads(capsys.readouterr().out)
    assert data["occasions"] == ["pre", "people"]
    assert data["loglik"] == pytest.approx(fitted.loglik)
    assert len(pd.read_csv("out/people.csv")) == 600
    with pytest.raises(InputError, match=r"people\.csv"):
        fit_occasions("q.csv", {1: "pre.csv", 2: "people.csv"}).save(".", overwrite=True)


@needs_data
def test_parallel_items_under_their_own_names_are_no_link():
    folder = BANKS / "probability"
    fit = fit_occasions(folder / "q_wave.csv", [folder / "pre.csv", folder / "post.csv"])
    assert (fit.n_people, fit.converged) == (504, True)
    assert fit.transitions.identified.any()
    names = pd.read_csv(folder / "q.csv").item
    schedule = pd.DataFrame([names.str[1].tolist()], columns=names)
    apart = fit_occasions(folder / "q.csv", folder / "responses.csv", schedule=schedule, starts=1)
    assert not apart.transitions.identified.any()

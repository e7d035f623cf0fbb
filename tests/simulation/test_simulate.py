from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import multivariate_normal, norm

import fca_q
from fca_q import InputError, LimitError, simulate
from fca_q.structure import read_hierarchy
from fca_q.tables import read_q, read_responses

Q = pd.DataFrame([[1, 0], [0, 1], [1, 1]] * 4, [f"i{n}" for n in range(12)], ["sum", "carry"])
SCALES = {"acdm": np.asarray, "llm": logit, "rrum": np.log}


@pytest.mark.parametrize("model", ["dina", "dino", "gdina", *SCALES])
def test_answers_follow_the_model_and_a_fit_recovers_it(model):
    bank = simulate(Q, model=model, people=30_000, guess=0.1, slip=0.2)
    rates = bank.responses["i2"].groupby([bank.states["sum"], bank.states["carry"]]).mean()
    assert rates.iloc[[0, 3]].tolist() == pytest.approx([0.1, 0.8], abs=0.02)
    middle = rates.iloc[1:3].tolist()
    if model in ("dina", "dino"):
        assert middle == pytest.approx([0.1 if model == "dina" else 0.8] * 2, abs=0.02)
    else:
        true = bank.probabilities.loc["i2", "success"]
        assert middle == pytest.approx([true["carry"], true["sum"]], abs=0.02)
        assert all(0.12 < rate < 0.78 for rate in middle)
        interaction = SCALES.get(model, np.asarray)(true.to_numpy()) @ [1, -1, -1, 1]
        assert (abs(interaction) < 1e-9) == (model in SCALES)
    found = fca_q.fit(bank.q, bank.responses, model).items
    assert np.allclose(found[["guess", "slip"]], bank.items[["guess", "slip"]], atol=0.02)


def test_each_item_may_have_its_own_model():
    models = ["dino", "llm"] * 7
    assert simulate(Q, raw=2, model=models).items["model"].tolist() == models
    assert simulate(items=60, model="mixed").items["model"].nunique() == 6


def test_even_rows_follow_the_published_design():
    bank = simulate(items=300, attributes=6, even=True, raw=24, people=1)
    for rows, each in ((bank.q, 100), (bank.true_q.loc[bank.raw_items], 8)):
        assert Counter(rows.sum(axis=1)) == {1: each, 2: each, 3: each}
    for size, vectors in ((1, 6), (2, 15), (3, 20)):
        counts = bank.q[bank.q.sum(axis=1) == size].value_counts()
        assert len(counts) == vectors
        assert counts.max() - counts.min() <= 1
    assert bank.items[["guess", "slip"]].stack().between(0.05, 0.25).all()


def test_singles_come_first_and_sizes_govern_the_rest():
    q = simulate(items=20, attributes=["x", "y", "z"], singles=3, sizes=2).q
    assert (q[:9].to_numpy() == np.tile(np.eye(3), (3, 1))).all()
    assert (q[9:].sum(axis=1) == 2).all()


@pytest.mark.parametrize("population", ["uniform", "higher-order", "normal"])
@pytest.mark.parametrize(
    ("shape", "states"),
    [("linear", 7), ("convergent", 8), ("divergent", 16), ("unstructured", 33), ("A2 -> A1", 48)],
)
def test_states_and_rows_respect_the_hierarchy(shape, states, population):
    bank = simulate(attributes=6, hierarchy=shape, population=population, raw=9)
    assert len(bank.order.states()) == states
    for before, after in bank.hierarchy:
        assert (bank.states[before] >= bank.states[after]).all()
        assert (bank.true_q[before] >= bank.true_q[after]).all()


def test_generated_dino_rows_leave_out_prerequisites():
    assert (simulate(hierarchy="linear", model="dino", raw=5).true_q.sum(axis=1) == 1).all()


def test_populations_match_their_definitions():
    def states(population):
        return simulate(items=6, attributes=6, people=60_000, population=population).states

    assert np.allclose(states("uniform").value_counts(normalize=True), 1 / 64, atol=0.003)
    ability = norm.ppf((np.arange(2000) + 0.5) / 2000)[:, None]
    chances = expit(1.5 * (ability - np.array([-1, -0.6, -0.2, 0.2, 0.6, 1])))
    higher = states("higher-order")
    assert np.allclose(higher.mean(), chances.mean(axis=0), atol=0.01)
    assert higher.all(axis=1).mean() == pytest.approx(chances.prod(axis=1).mean(), abs=0.01)
    normal = states("normal")
    assert np.allclose(normal.mean(), 1 - np.arange(1, 7) / 7, atol=0.01)
    both = multivariate_normal(cov=[[1, 0.5], [0.5, 1]]).cdf(-norm.ppf([3 / 7, 4 / 7]))
    assert (normal["A3"] & normal["A4"]).mean() == pytest.approx(both, abs=0.01)


def test_gaps_and_mistakes_change_nothing_else():
    clean, rough = simulate(raw=5, seed=3), simulate(raw=5, seed=3, missing=0.3, wrong=0.2)
    assert rough.responses.isna().to_numpy().mean() == pytest.approx(0.3, abs=0.01)
    assert rough.responses.fillna(clean.responses).eq(clean.responses).all(axis=None)
    assert rough.true_q.equals(clean.true_q)
    assert (rough.q != clean.q).to_numpy().sum() == 30
    assert rough.q.any(axis=1).all()


def test_the_seed_settles_the_result():
    seed = np.random.SeedSequence(4)
    assert simulate(seed=seed).responses.equals(simulate(seed=seed).responses)
    assert not simulate(seed=1).responses.equals(simulate(seed=2).responses)


def test_saved_files_read_back(tmp_path):
    q = Q.rename(index={"i0": "Raw1", "i1": "=1+1", "i2": "é, b"})
    bank = simulate(q, people=17_000, raw=2, missing=0.6, hierarchy="linear")
    bank.save(tmp_path)
    found = read_responses(tmp_path / "responses.csv")
    assert found.items == (*q.index, "Raw2", "Raw3")
    assert np.array_equal(found.scores, bank.scores)
    assert read_q(tmp_path / "q.csv").to_frame().equals(bank.q)
    states = pd.read_csv(tmp_path / "true_states.csv", index_col="id")
    assert list(states.index) == list(found.people)
    assert np.array_equal(states, bank.states)
    assert read_hierarchy(tmp_path / "true_hierarchy.csv", q.columns).edges == [("sum", "carry")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"people": 0}, "people must"),
        ({"missing": 10}, "missing must"),
        ({"guess": (0.3, 0.1)}, "guess must"),
        ({"guess": 0.6, "slip": 0.5}, "add up"),
        ({"model": "auto"}, "for fitting"),
        ({"model": "llm", "slip": 0}, "no room"),
        ({"population": "odd"}, "higher-order"),
        ({"hierarchy": "linaer"}, "unstructured"),
        ({"items": 5, "singles": 2}, "Raise `items`"),
        ({"hierarchy": "linear", "sizes": 2}, "Lower `sizes`"),
        ({"attributes": 1, "wrong": 0.5}, "Lower `wrong`"),
        ({"q": Q, "items": 4}, "`items`"),
        ({"q": Q.mul([1, 0])}, "i1"),
        ({"n_people": 4}, "no argument"),
        ({"seed": -1}, "seed must"),
    ],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(InputError, match=words):
        simulate(**arguments)


@pytest.mark.parametrize(
    "arguments", [{"people": 10**9}, {"attributes": 40}, {"attributes": 10**9}]
)
def test_limits(arguments):
    with pytest.raises(LimitError):
        simulate(**arguments)

import json

import numpy as np
import pandas as pd
import pytest
from banks import mask_of, q_frame, simulate
from scipy.optimize import minimize

import fca_q
from fca_q.tagging.calibration import METHODS, igeocm
from fca_q.tagging.calibration.calibrate import FixedBank
from fca_q.tagging.calibration.criteria import among_masters

PUBLISHED = METHODS[1:]
STATES, ROWS = range(8), sorted(range(1, 8), key=int.bit_count)
HOLDS = {row: np.array([state & row == row for state in STATES]) for row in ROWS}


@pytest.fixture(scope="module")
def bank():
    return simulate("a b c a b c a b c ab bc ac", "a ab bc abc c", missing=0.15, people=900)


def rows_of(result):
    return {new.item: "".join(sorted(new.row)) for new in result.rows if new.row}


def raw_rows(bank):
    return {item: row for item, row in bank.rows.items() if item.startswith("R")}


@pytest.mark.parametrize("method", METHODS)
def test_rows_and_parameters_are_recovered_in_any_order(bank, method):
    result = fca_q.calibrate(bank.q, bank.responses, method)
    assert rows_of(result) == raw_rows(bank)
    assert result.items[["slip", "guess"]].stack().between(0.03, 0.33).all()
    turned = fca_q.calibrate(bank.q.iloc[::-1, ::-1], bank.responses.iloc[::-1, ::-1], method)
    pd.testing.assert_frame_equal(turned.q[result.q.columns], result.q)
    pd.testing.assert_frame_equal(
        turned.items.drop(columns="row"), result.items.drop(columns="row")
    )


@pytest.mark.parametrize("method", PUBLISHED)
def test_every_method_drives_the_loop(bank, method):
    loop = fca_q.Calibration(bank.q, bank.responses, method=method)
    assert {step.item: "".join(step.attributes) for step in loop} == raw_rows(bank)
    assert all(method in raw.reason for raw in loop.result.raw_items)


def loglik(held, x, slip, guess):
    chance = guess + (1 - slip - guess) * held
    return np.log(np.where(x, chance, 1 - chance)).sum()


def fitted(held, x):
    found = minimize(lambda p: -loglik(held, x, *p), [0.15, 0.15], bounds=[(0.001, 0.999)] * 2)
    return -found.fun, *found.x


def naive(method, x, posterior, state, prior):
    """Each row's criterion, the larger the better."""
    hard = {row: HOLDS[row][state] for row in ROWS}
    soft = {row: posterior @ HOLDS[row] for row in ROWS}
    if method in ("mle", "mmle"):
        return {row: loglik((hard if method == "mle" else soft)[row], x, 0.1, 0.2) for row in ROWS}
    if method == "jea":
        slip, guess = 0.1, 0.2
        for _ in range(20):
            values = {row: loglik(hard[row], x, slip, guess) for row in ROWS}
            held = hard[max(values, key=values.get)]
            slip, guess = np.clip([1 - x[held].mean(), x[~held].mean()], 0.001, 0.999)
        return values
    if method == "igeocm":
        return {
            row: np.mean([np.log(np.mean(x[h == h[i]] == x[i])) for i in range(len(x))])
            for row, h in hard.items()
        }
    values, observed = {}, x @ posterior / posterior.sum(axis=0)
    for row in ROWS:
        top, slip, guess = fitted(soft[row], x)
        expected = np.where(HOLDS[row], 1 - slip, guess)
        gap = expected / expected.sum() - observed / observed.sum()
        bic = -2 * top + 2 * np.log(len(x))
        values[row] = {"sie": top, "sie-r-bic": -bic, "rmsea-n": -np.sqrt(prior @ gap**2)}[method]
    return values


@pytest.mark.parametrize("method", [name for name in PUBLISHED if name != "intersection"])
def test_criteria_match_a_naive_reference(method):
    bank = simulate("a b c ab", "a ab bc abc", people=90, missing=0.2, noise=(0.15, 0.3), seed=3)
    table = pd.DataFrame({"guess": [0.1, 0.2, 0.15, 0.22], "slip": 0.17}, bank.q.index)
    seeded = FixedBank(bank.q, bank.responses, table)
    presets = {"slip": 0.1, "guess": 0.2} if method in ("mle", "mmle", "jea") else {}
    result, prior = seeded.calibrated(method, **presets), seeded.problem.fit.prior
    likelihood = np.ones((90, 8))
    for item, (guess, slip) in table.iterrows():
        chance = np.where(HOLDS[mask_of(bank.rows[item])], 1 - slip, guess)
        x = bank.responses[[item]].to_numpy()
        likelihood *= np.where(x == 1, chance, np.where(x == 0, 1 - chance, 1))
    posterior = likelihood * prior / (likelihood @ prior)[:, None]
    for new in result.rows:
        kept = bank.responses[new.item].notna() & bank.responses[table.index].notna().any(axis=1)
        x, row = bank.responses[new.item][kept].to_numpy(), mask_of(new.row)
        values = naive(method, x, posterior[kept], likelihood[kept].round(12).argmax(axis=1), prior)
        assert (row, new.people) == (max(values, key=values.get), kept.sum())
        assert abs(new.evidence) == pytest.approx(-values[row], rel=0.01)
        if method != "jea":
            wanted = fitted(posterior[kept] @ HOLDS[row], x)[1:]
            assert (new.slip, new.guess) == pytest.approx(wanted, abs=0.005)


def noiseless():
    q = q_frame({name: name for name in "abc"}, "abc")
    responses = pd.DataFrame([[s >> k & 1 for k in range(3)] for s in STATES], columns=q.index)
    return q, responses.assign(new=responses["a"]), dict.fromkeys("abc", (0, 0))


def test_igeocm_gives_the_entropies_of_its_worked_example():
    entropies = igeocm.entropies(FixedBank(*noiseless()).problem)[:, 0]
    assert entropies[[mask_of("a") - 1, mask_of("bc") - 1]] == pytest.approx([0, np.log(2)])


def test_intersection_names_every_survivor():
    q, responses, table = noiseless()
    responses["new"] = [0, None, None, 1, None, None, None, 1]
    (new,) = fca_q.calibrate(q, responses, "intersection", parameters=table).rows
    assert (new.row, new.evidence) == (("a",), 3)
    assert "a+b" in new.reason


@pytest.mark.parametrize("hierarchy", [None, "c -> a -> b", "b -> a; c -> a"])
def test_sums_over_masters_follow_the_hierarchy(bank, hierarchy):
    problem = FixedBank(bank.q, bank.responses, hierarchy=hierarchy).problem
    values, rows = np.random.default_rng(0).random(len(problem.states)), problem.candidates[:, None]
    assert among_masters(problem, values) == pytest.approx((problem.states & rows == rows) @ values)


@pytest.mark.parametrize("method", METHODS)
def test_an_item_with_no_link_is_named_and_changes_nothing(bank, method):
    apart = pd.DataFrame({"apart": [0, 1] * 20})
    responses = pd.concat([bank.responses.assign(easy=1), apart], ignore_index=True)
    result = fca_q.calibrate(bank.q, responses, method)
    assert result.uncalibrated == ("apart", "easy")
    assert list(result.items.people[["apart", "easy"]]) == [0, 900]
    assert rows_of(result) == raw_rows(bank)
    assert "No link" in repr(result)
    assert fca_q.calibrate(bank.q, responses[[*bank.q.index, "apart"]], method).q.shape == (0, 3)


@pytest.mark.parametrize("method", ["mle", "jea", "igeocm"])
def test_a_tie_left_by_an_incomplete_bank_is_settled_by_the_posteriors(method):
    bank = simulate("a a a ab ab ab", "ab", people=2000, edges=["ab"])
    assert rows_of(fca_q.calibrate(bank.q, bank.responses, method)) == {"R01": "ab"}


def test_given_parameters_stay_fixed(bank, tmp_path):
    fit = fca_q.fit(bank.q, bank.responses, hierarchy="a -> b")
    fit.save(tmp_path / "fit.json")
    for given in (fit, tmp_path / "fit.json"):
        seeded = FixedBank(bank.q, bank.responses[:50], given)
        assert sorted(seeded.problem.bank_guess) == pytest.approx(sorted(fit.items["guess"]))
        assert seeded.calibrated("sie").hierarchy == [("a", "b")]
    partly = fca_q.calibrate(bank.q, bank.responses, "sie", parameters={"E01": (0.1, 0.1)})
    assert (partly.n_given, partly.n_fitted) == (1, 11)


def test_bad_input_is_refused(bank):
    for method, options, words in [
        ("nope", {}, "no method"),
        ("sie", {"slip": 0.1}, "no option"),
        ("mle", {"slip": 0.9}, "less than 1"),
    ]:
        with pytest.raises(fca_q.InputError, match=words):
            fca_q.calibrate(bank.q, bank.responses, method, **options)
    with pytest.raises(fca_q.InputError, match="nothing to calibrate"):
        fca_q.calibrate(bank.q, bank.responses[bank.q.index])


def test_the_command_saves_its_result_but_never_over_an_input(bank, tmp_path, capsys):
    from fca_q.cli import main

    def run(q):
        with pytest.raises(SystemExit) as stopped:
            main(["calibrate", q, str(tmp_path / "x.csv"), "--out", str(tmp_path), "--json"])
        return stopped.value.code

    bank.q.to_csv(tmp_path / "q.csv", index_label="item")
    bank.responses.to_csv(tmp_path / "x.csv", index=False)
    result = fca_q.calibrate(bank.q, bank.responses)
    assert run(str(tmp_path / "q.csv")) == 0
    assert json.loads(capsys.readouterr().out) == result.to_dict()
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "new_q.csv", index_col=0), result.q)
    assert run(str(tmp_path / "new_q.csv")) == 2
    assert "overwritten" in capsys.readouterr().err

"""Counts are the expanded rows, and a sampling weight never inflates the evidence."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import fca_q
from fca_q.cli.app import COMMANDS, application
from fca_q.latent.answers import Answers
from fca_q.tables import Sample

ROWS = [[1, 0], [0, 1], [1, 1]] * 3
Q = pd.DataFrame(ROWS, [f"I{j}" for j in range(1, 10)], ["a", "b"])


def dina(people, seed, q=Q, noise=0.15):
    rng = np.random.default_rng(seed)
    able = (rng.random((people, q.shape[1])) < 0.55) @ q.to_numpy().T == q.sum(axis=1).to_numpy()
    return pd.DataFrame((able ^ (rng.random(able.shape) < noise)).astype(int), columns=q.index)


def rounded(result):
    return json.loads(json.dumps(result.to_dict()), parse_float=lambda x: round(float(x), 8))


@pytest.fixture(scope="module")
def patterns():
    """The rows, and their table of patterns, with one that nobody gave."""
    rows = dina(500, 0)
    table = rows.value_counts().rename("n").reset_index()
    table.loc[len(table) - 1, "n"] = 0
    return table.loc[table.index.repeat(table.n)].drop(columns="n").reset_index(drop=True), table


def test_counts_fit_as_the_expanded_rows(patterns):
    rows, table = patterns
    plain, counted = fca_q.fit(Q, rows), fca_q.fit(Q, table, counts="n")
    assert (counted.n_people, counted.bic) == (499, pytest.approx(plain.bic))
    assert np.allclose(counted.standard_errors, plain.standard_errors)
    assert counted.statistics.m2.statistic == pytest.approx(plain.statistics.m2.statistic)
    assert np.allclose(counted.diagnose().iloc[table.index.repeat(table.n)], plain.diagnose())


def test_counts_in_irt_are_the_expanded_rows(patterns):
    rows, table = patterns
    plain, counted = fca_q.irt.fit(rows), fca_q.irt.fit(table, counts="n")
    assert (counted.n_people, counted.bic) == (499, pytest.approx(plain.bic))
    assert np.allclose(counted.standard_errors, plain.standard_errors)
    assert np.allclose(counted.item_fit["chi2"], plain.item_fit["chi2"])


def test_counts_check_as_the_expanded_rows(patterns):
    rows, table = patterns
    counted, plain = fca_q.check(Q[:7], table, counts="n"), fca_q.check(Q[:7], rows)
    assert rounded(counted) == rounded(plain)


@pytest.mark.parametrize("method", ["posterior", "chiu", "wald"])
def test_counts_validate_as_the_expanded_rows(patterns, method):
    rows, table = patterns
    counted = fca_q.validate(Q, table, method, counts="n")
    assert counted.to_dict() == fca_q.validate(Q, rows, method).to_dict()


def test_whole_weights_estimate_as_counts_but_are_less_sure():
    rows, weights = dina(300, 1), np.tile([1, 1, 7], 100)
    weighted, counted = fca_q.fit(Q, rows, weights=weights), fca_q.fit(Q, rows, counts=weights)
    assert (weighted.n_people, weighted.loglik) == (300, pytest.approx(counted.loglik / 3))
    assert np.allclose(weighted.items.guess, counted.items.guess, atol=1e-3)
    assert "count as 159" in str(weighted)


def test_errors_and_tests_hold_under_weights():
    rng, found = np.random.default_rng(0), []
    for seed in range(40):
        rows, weights = dina(600, seed), rng.choice([1, 10], 600, p=[0.85, 0.15])
        fit = fca_q.fit(Q, rows, weights=weights, plug_in=True, starts=1)
        z = (fit.items.guess - 0.15) / fit.standard_errors.guess
        found.append([np.mean(z**2), fit.statistics.m2.p < 0.05])
    spread, rejected = np.mean(found, axis=0)
    assert 0.7 < spread < 1.45  # about 3 if weights were taken for people
    assert rejected <= 0.15


def test_irt_errors_grow_with_the_design_effect():
    items = {"a": [1.5] * 6, "b1": np.linspace(-1, 1, 6)}
    rows, weights = fca_q.irt.simulate(items, 4000, seed=0), np.tile([1, 1, 1, 9], 1000)
    ratio = (
        fca_q.irt.fit(rows, weights=weights).standard_errors / fca_q.irt.fit(rows).standard_errors
    )
    assert np.median(ratio) == pytest.approx((21 / 9) ** 0.5, rel=0.15)


def test_no_item_counts_for_more_people_than_answered_it():
    scores = np.array([[1, -1]] * 90 + [[0, 1]] * 10, np.int8)
    answers = Answers.from_scores(scores).weighted(Sample(np.repeat([1.0, 30], [90, 10]))).effective
    assert answers.counts[1].sum() == pytest.approx(10)
    first, second = answers.halves(0)
    assert np.allclose(first.weights + second.weights, answers.weights)
    assert first.n_people + second.n_people == 100


def test_extreme_weights_accept_no_wrong_tag():
    q, accepted = pd.DataFrame(ROWS * 2, [f"I{j}" for j in range(18)], ["a", "b"]), 0
    for seed in range(4):
        weights = np.random.default_rng(seed).lognormal(0, 1 + seed / 2, 1500)
        for raw in fca_q.check(q[:9], dina(1500, seed, q, 0.25), weights=weights).raw_items:
            if raw.status == "accepted":
                accepted += 1
                assert list(raw.attributes) == list(q.columns[q.loc[raw.item] > 0])
    assert accepted >= 5


def test_methods_that_count_rows_refuse_weights():
    with pytest.raises(fca_q.InputError, match="chiu method takes no sampling weights"):
        fca_q.validate(Q, dina(90, 0), "chiu", weights=np.arange(90))


def test_a_calibration_keeps_its_weights_through_batches_and_files(tmp_path):
    rows = dina(400, 2).assign(w=np.repeat([2, 5], 200), arm=["x", "y"] * 200)
    loop = fca_q.Calibration(Q[:7], rows[:200], weights="w", groups="arm")
    loop = fca_q.Calibration.load(loop.save(tmp_path / "loop.json"))
    later = rows[200:].reset_index(drop=True)
    with pytest.raises(fca_q.InputError, match="earlier people have groups and weights"):
        loop.add_responses(later[Q.index])
    loop.add_responses(later, weights="w", groups="arm")
    whole = fca_q.check(Q[:7], rows, weights="w", groups="arm")
    assert loop.result.people == 400
    pd.testing.assert_frame_equal(loop.result.items, whole.items)
    assert "count as 338" in json.dumps(loop.result.to_dict())


@pytest.mark.parametrize("command", ["fit", "check", "validate", "irt"])
def test_the_flags(command, tmp_path):
    q, rows, people = (str(tmp_path / name) for name in ("q.csv", "r.csv", "people.csv"))
    Q.to_csv(q)
    dina(200, 3).assign(n=2).to_csv(rows, index=False)
    pd.DataFrame({"w": [1, 3] * 100}).to_csv(people, index=False)
    files = [rows] if command == "irt" else [q, rows]
    flags = ["--people", people, "--weights", "w", "--counts", "n", "--json"]
    done = CliRunner().invoke(application(*COMMANDS), [command, *files, *flags])
    assert "400 people have sampling weights, and as evidence they count as 320" in done.output

import json
from pathlib import Path

import pytest
from banks import simulate


@pytest.fixture(autouse=True)
def files(tmp_path):
    bank = simulate("a b a b a b ab ab", noise=(0.05, 0.12))
    bank.q.loc["E07", "b"] = 0
    bank.q.to_csv(tmp_path / "q.csv")
    bank.responses.to_csv(tmp_path / "r.csv", index=False)


def test_validate_with_an_option(command):
    arguments = ("validate", "q.csv", "r.csv", "--method", "pvaf", "--json")
    assert json.loads(command(*arguments)[1])["changes"] == ["E07"]
    assert "E08" in json.loads(command(*arguments, "--set", "cutoff=.1")[1])["changes"]
    status, _, error = command(*arguments, "--set", "seed=1")
    assert status == 2
    assert "cutoff" in error


def test_several_methods(command):
    methods = ("--method", "chiu", "--method", "pvaf")
    status, text, _ = command("validate", "q.csv", "r.csv", *methods, "--out", "out")
    assert status == 0
    assert "2 of 2: chiu, pvaf" in text
    assert "chiu" in Path("out/agreement.svg").read_text("utf-8")


def test_estimate(command):
    status, text, _ = command("estimate", "r.csv", "-k", 2, "--reference", "q.csv", "--out", "out")
    assert status == 0
    assert "differs from the reference in 1 of 8 rows" in text
    assert "E07,1,1" in Path("out/suggested_q.csv").read_text("utf-8")

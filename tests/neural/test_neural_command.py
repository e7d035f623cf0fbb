import io
import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fca_q
from fca_q.cli import main

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="the neural extra is not installed")
FRACTIONS = Path(__file__).parents[2] / "examples" / "fractions"


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bank = fca_q.simulate(items=15, attributes=3, people=300)
    bank.q.to_csv("q.csv")
    log = bank.responses.rename_axis(index="user", columns="item").stack().rename("score")
    held = np.random.default_rng(0).random(len(log)) < 0.2
    log[~held].to_csv("train.csv")
    log[held].to_csv("test.csv")

    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main(["neural", *line.split()])
        return stopped.value.code, *capsys.readouterr()

    return run


@needs_torch
def test_train_save_diagnose_and_evaluate(command):
    status, out, _ = command("q.csv train.csv --epochs 3 --test test.csv --profile 7 --out run")
    assert status == 0
    assert "On the held-out answers" in out
    assert {path.stem for path in Path("run").glob("[!.]*")} == {
        *("model", "history", "diagnoses", "evaluation", "map", "profile")
    }

    status, out, _ = command("train.csv --fit run/model.safetensors")
    printed, saved = pd.read_csv(io.StringIO(out)), pd.read_csv("run/diagnoses.csv")
    assert list(printed.columns) == ["id", "A1", "A2", "A3", "answered"]
    pd.testing.assert_frame_equal(printed, saved, atol=1e-6)

    status, out, _ = command("train.csv --fit run/model.safetensors --test test.csv --json")
    ours, means = json.loads(out)["evaluation"]
    assert ours["rmse"] == pytest.approx(pd.read_csv("run/evaluation.csv")["rmse"][0])
    assert ours["rmse"] < means["rmse"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train.csv", "Give Q and RESPONSES"),
        ("train.csv --fit q.csv --seed 0", "leave out --seed"),
        ("q.csv train.csv --profile 7", "--out"),
        ("q.csv history.csv --out .", "would be overwritten"),
        pytest.param("train.csv --fit q.csv", "not a saved neural model", marks=needs_torch),
        pytest.param("q.csv train.csv --device abacus", "the device", marks=needs_torch),
    ],
)
def test_bad_input_is_named(command, line, words):
    Path("history.csv").write_text("user,item,score\n")
    status, _, err = command(line)
    assert status == 2
    assert words in err


@needs_torch
def test_defaults_suit_a_small_wide_table():
    fit = fca_q.neural.fit(FRACTIONS / "q.csv", FRACTIONS / "responses.csv")
    assert list(fit.predict(FRACTIONS / "responses.csv").columns) == list(fit.q.items)
    assert fit.training.loss < 0.8 * fit.training.baseline_loss
    assert "'R01'" in repr(fit)


def test_without_torch_it_says_what_to_install():
    script = """
import sys
sys.modules["torch"] = None
import fca_q, fca_q.neural.metrics
from fca_q.cli import main
for name in fca_q.neural.__all__:
    getattr(fca_q.neural, name)
for call in (lambda: fca_q.neural.fit("q", "r"), lambda: fca_q.neural.load("model")):
    try:
        call()
    except fca_q.FcaQError as error:
        print(error)
main(["neural", "q.csv", "r.csv"])
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ran.returncode == 2
    assert (ran.stdout + ran.stderr).count('pip install ".[neural]"') == 3

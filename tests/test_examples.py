"""The scripts in examples/ run, and find what was simulated."""

import json
import re
import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
BANK = EXAMPLES / "fractions"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run_script(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        return runpy.run_path(str(EXAMPLES / name), run_name="__main__"), capsys.readouterr().out

    return run_script


def test_the_script_makes_a_bank_like_the_saved_one(run):
    run("make_bank.py", "bank")  # NumPy does not promise the same draws in every version
    assert Path("bank/q.csv").read_text() == (BANK / "q.csv").read_text()
    for name in ("responses.csv", "true_raw_rows.csv"):
        made, saved = (pd.read_csv(folder / name, index_col=0) for folder in (Path("bank"), BANK))
        assert made.index.equals(saved.index)
        assert made.columns.equals(saved.columns)
        assert made.mean(axis=None) == pytest.approx(saved.mean(axis=None), abs=0.1)


def test_check_finds_the_q_matrix_too_thin_and_recovers_the_true_rows(run):
    _, printed = run("check_q_matrix.py")
    assert "INSUFFICIENT" in printed
    assert json.loads(Path("results/result.json").read_text("utf-8"))["maximal"] is False
    truth = pd.read_csv(BANK / "true_raw_rows.csv", index_col=0)
    tagged = pd.read_csv("results/extended_q.csv", index_col=0).filter(like="R", axis=0)
    assert len(tagged) >= 0.9 * len(truth)
    assert tagged.equals(truth.loc[tagged.index])


def test_the_hierarchy_is_the_simulated_one(run):
    simulated, _ = run("make_bank.py", "bank")
    found, _ = run("draw_hierarchy.py")
    assert set(found["hierarchy"].edges) == set(simulated["PREREQUISITES"])
    assert len(list(Path("results").glob("*.svg"))) == 2


def test_the_loop_moves_the_lattice_and_converges(run):
    _, printed = run("calibration_loop.py")
    assert "the lattice moved by" in printed
    assert printed.endswith("converged: True\n")


def test_the_live_calibration_ends_with_everyone_and_every_item(run):
    found, printed = run("live_calibration.py")
    assert "more people" in printed
    assert (found["loop"].result.people, len(found["loop"].result.raw_items)) == (1000, 72)


@pytest.mark.parametrize("name", ["lattice.svg", "hierarchy.svg"])
def test_the_readme_shows_the_diagrams_that_are_drawn(run, name):
    def words(path):  # of nodes and edges; their places and line breaks depend on the fonts
        svg = path.read_text("utf-8")
        return sorted(" ".join(re.findall(r">([^<]*)</(?:title|text)>", svg)).split())

    run("draw_readme.py", "drawn")
    assert words(Path("drawn", name)) == words(EXAMPLES.parent / "docs" / "images" / name)

"""The example bank, and the command that checks it."""

import subprocess
import sys

import pytest

import fca_q


def test_the_demo_leaves_the_bank_beside_its_results(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    command = [sys.executable, "-m", "fca_q", "demo", "--out", tmp_path / "demo"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert ran.stdout.split()[1:] == str(fca_q.check(*fca_q.example_bank())).split()[1:]
    assert {"q.csv", "responses.csv", "report.html"} < {p.name for p in tmp_path.glob("demo/*")}


def test_the_bank_can_be_copied_twice(tmp_path):
    fca_q.example_bank(tmp_path)
    copies = fca_q.example_bank(tmp_path)
    assert copies.q == tmp_path / "q.csv"
    assert [p.read_bytes() for p in copies] == [p.read_bytes() for p in fca_q.example_bank()]


def test_a_file_of_the_user_is_not_replaced(tmp_path):
    own = tmp_path / "responses.csv"
    own.write_text("id,Q1\nann,1\n")
    with pytest.raises(fca_q.InputError, match=r"responses\.csv exists"):
        fca_q.example_bank(tmp_path)
    assert own.read_text() == "id,Q1\nann,1\n"
    assert list(tmp_path.iterdir()) == [own]

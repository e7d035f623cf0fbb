import dataclasses
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import fca_q
from fca_q import progress
from fca_q.cli.options import READING_FLAGS
from fca_q.tables import Reading

BANK = Path(__file__).parents[2] / "examples" / "fractions"
Q, RESPONSES = BANK / "q.csv", BANK / "responses.csv"
SMALL_Q = "item,a,b\ni1,1,0\ni2,0,1\n"


def test_version(command):
    assert command("--version") == (0, f"fca-q {fca_q.__version__}\n", "")


def test_help_loads_no_numerical_library():
    line = [sys.executable, "-X", "importtime", "-m", "fca_q", "--help"]
    ran = subprocess.run(line, capture_output=True, check=True)
    assert b"hierarchy" in ran.stdout
    assert b"typer" in ran.stderr
    assert b"numpy" not in ran.stderr


def test_every_reading_option_is_a_flag():
    assert set(READING_FLAGS) == {field.name for field in dataclasses.fields(Reading)}


def test_check_prints_what_it_saves_and_reads_it_back(command):
    status, out, err = command("check", Q, RESPONSES, "--json", "--out", "out")
    result = json.loads(out)
    assert (status, result["verdict"]) == (0, "insufficient")
    assert result == json.loads(Path("out/result.json").read_text("utf-8"))
    assert "id" not in [raw["item"] for raw in result["raw_items"]]
    assert "lattice.svg" in err
    strictly = ("check", "out/extended_q.csv", "--strict")
    edges = "; ".join(map(" -> ".join, result["hierarchy"]))
    assert (command(*strictly)[0], command(*strictly, "--hierarchy", edges)[0]) == (1, 0)


def test_strict_exits_1_unless_sufficient(command):
    Path("q.csv").write_text(SMALL_Q)
    assert command("check", "q.csv")[0] == 0
    status, out, _ = command("check", "q.csv", "--strict")
    assert status == 1
    assert "The Q-matrix is INSUFFICIENT (structure only)" in out


def test_loop_and_reading_flags_reach_the_library(command):
    flags = ["--json", "--method", "mle", "--max-steps", "2", "--ignore", "R01", "--ignore", "R02"]
    result = json.loads(command("check", Q, RESPONSES, *flags)[1])
    assert len(result["steps"]) == 2
    assert not {"R01", "R02"} & {raw["item"] for raw in result["raw_items"]}


def test_hierarchy(command):
    status, out, _ = command("hierarchy", Q, "--json", "--out", "h.dot")
    assert status == 0
    assert ["mixed numbers", "borrow"] in json.loads(out)["hierarchy"]
    assert Path("h.dot").read_text().startswith("digraph")
    assert "given" in command("hierarchy", Q, "--hierarchy", "subtract -> simplify")[1]


def test_lattice(command):
    status, out, _ = command("lattice", Q, "--implications", "--out", "l.svg")
    assert status == 0
    assert "6 concepts" in out
    assert "borrow" in Path("l.svg").read_text("utf-8")
    assert command("lattice", Q, "--max-concepts", 5)[0] == 2
    data = json.loads(command("lattice", Q, "--json", "--implications")[1])
    assert (len(data["concepts"]), len(data["edges"])) == (6, 7)
    assert {"premise": [], "conclusion": ["subtract"]} in data["implications"]
    for upper, lower in data["edges"]:
        assert set(data["concepts"][upper]["intent"]) < set(data["concepts"][lower]["intent"])


@pytest.mark.parametrize(
    ("q", "responses", "flags", "named"),
    [
        (SMALL_Q, "id,i1,i2\np1,1,0\np2,0,7\n", [], "i2"),
        (SMALL_Q, "id,i1,other\np1,1,0\np2,0,1\n", [], "i2"),
        ("item,a,b\ntwin,1,0\ntwin,0,1\n", None, [], "twin"),
        (SMALL_Q, None, ["--hierarchy", "a -> b -> a"], "cycl"),
        ("", None, [], "empty"),
        (SMALL_Q, None, ["absent.csv"], "absent.csv"),
        (SMALL_Q, None, ["--out", "q.csv"], "is a file"),
        (SMALL_Q, None, ["--layout", "sideways"], "--layout"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(command, q, responses, flags, named):
    Path("q.csv").write_text(q)
    if responses:
        Path("r.csv").write_text(responses)
    status, out, err = command("check", "q.csv", *(["r.csv"] if responses else []), *flags)
    assert (status, out) == (2, "")
    assert err.startswith("fca-q: ")
    assert named in err


@pytest.mark.parametrize(
    "arguments",
    [
        ("check", "q.csv", "--hierarchy", "result.json", "--out", "."),
        ("hierarchy", "q.csv", "--hierarchy", "h.dot", "--out", "h.dot"),
        ("lattice", "h.dot", "--out", "./h.dot"),
    ],
)
def test_no_input_is_overwritten(command, arguments):
    Path("q.csv").write_text(SMALL_Q)
    for name in ("result.json", "h.dot"):
        Path(name).write_text("a -> b")
    status, _, err = command(*arguments)
    assert status == 2
    assert "is an input" in err
    assert Path("result.json").read_text() == Path("h.dot").read_text() == "a -> b"


def test_chinese_names_survive_an_ascii_terminal(tmp_path):
    (tmp_path / "q.csv").write_text("item,分数,b\ni1,1,0\ni2,0,1\n", "utf-8")
    line = [sys.executable, "-m", "fca_q", "lattice", tmp_path / "q.csv"]
    options = {"env": {**os.environ, "PYTHONIOENCODING": "cp1252"}}
    assert b"\\u5206" in subprocess.check_output(line, **options)
    assert (
        json.loads(subprocess.check_output([*line, "--json"], **options))["attributes"][0] == "分数"
    )


@pytest.mark.parametrize(("quiet", "shown"), [(0, True), (60, False)])
def test_a_terminal_shows_the_progress_of_long_work_only(monkeypatch, quiet, shown):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    terminal = Terminal()
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet)
    monkeypatch.setenv("TERM", "xterm")
    with progress.progress_bar():
        progress.report("Tagging [red]", 1, 4)
        progress.report("Tagging [red]", 3, 4)
    assert ("Tagging [red]" in terminal.getvalue()) is shown
    assert ("75%" in terminal.getvalue()) is shown


@pytest.mark.parametrize(("flag", "value"), [("--error", "5"), ("--text-model", "")])
def test_a_bad_tagging_flag_is_named(command, flag, value):
    status, out, err = command("check", Q, RESPONSES, flag, value)
    assert (status, out) == (2, "")
    assert flag[2:] in err.replace("_", "-")

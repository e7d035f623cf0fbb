import re
from dataclasses import replace

import pandas as pd
import pytest
from rich.cells import cell_len

import fca_q
from fca_q.cli.app import main
from fca_q.sufficiency import actions, overview
from fca_q.sufficiency.pages import check_page
from fca_q.tagging.shuffles import Shuffles
from tests.shared_data import DATA, needs_data

JARGON = re.compile(r"Ding|Tatsuoka|DINA|divided by|at most \d|\bp [<=]")


def ring(size):
    """Each item needs an attribute and the next two, so that every list of names is long."""
    rows = [[int((k - at) % size < 3) for k in range(size)] for at in range(size)]
    return pd.DataFrame(rows, [f"i{k}" for k in range(size)], [f"s{k}x" for k in range(size)])


def assert_one_plain_screen(result):
    lines = repr(result).splitlines()
    assert len(lines) <= 35
    assert max(map(cell_len, lines)) <= 100
    assert not JARGON.search(" ".join(lines))
    assert "--full" in lines[-1]


@pytest.fixture(autouse=True)
def columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")


@pytest.mark.parametrize(
    ("path", "name"),
    [("algebra/q.csv", "algebra"), ("x/year_7_q.csv", "year 7"), ("data/Q.csv", "Q-matrix check")],
)
def test_a_test_is_named_after_its_file_or_its_folder(path, name):
    assert overview.title(replace(fca_q.check(ring(4)), inputs=(path,))) == name


def test_rows_that_do_not_beat_shuffles_are_said_first():
    shuffles = Shuffles(False, 0.4, None, "answers", "", None, 4, 100)
    result = replace(fca_q.check(ring(4)), shuffles=shuffles, alerts=(shuffles.sentence(),))
    assert overview.verdict_sentence(result).startswith(
        "By the answers, these rows are not clearly"
    )
    assert actions.to_do(result, 2)[0] == shuffles.remedy()
    assert_one_plain_screen(result)


def test_attributes_that_need_action_come_first():
    q = pd.DataFrame({"a": [1, 0], "b": [0, 1], "c": [0, 1]})
    rows = overview.attribute_rows(fca_q.check(q))
    assert [row.advice for row in rows] == ["merge with c", "merge with b", "undecided"]


def test_notes_on_reading_are_seen_on_a_crowded_screen():
    notes = tuple(f"Left out column {n}." for n in range(8))
    result = replace(fca_q.check(ring(60)), reading_notes=notes)
    assert_one_plain_screen(result)
    assert all(note in repr(result) for note in notes)


def test_full_holds_every_name(tmp_path, capsys):
    q = ring(60)
    q.to_csv(tmp_path / "q.csv")
    with pytest.raises(SystemExit):
        main(["check", str(tmp_path / "q.csv"), "--full"])
    text = " ".join(capsys.readouterr().out.split())
    assert not re.search(r"(?i)(and |\+)[\d,]+ more(?! item)|…", text)
    why = text[text.index("Complete: ") : text.index("Identifiable: ")]
    assert all(name in why for name in q.columns)
    cut = fca_q.check(q)
    assert text.count("always need") > len(cut.implications) > 50
    assert "55 more" in cut.findings["complete"].why
    assert not JARGON.search(check_page(cut, full=True).text().partition("\nMethod\n")[0])


@needs_data
@pytest.mark.parametrize("bank", ["data/fraction", "data/timss07", "banks/dbe_kt22", "banks/spi27"])
def test_real_banks_fit_one_screen(bank):
    folder = DATA.parent / bank
    assert_one_plain_screen(fca_q.check(folder / "q.csv", folder / "responses.csv"))

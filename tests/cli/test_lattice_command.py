import json
from pathlib import Path

import pytest

from fca_q import Lattice


@pytest.fixture
def lattice(command):
    Path("q.csv").write_text("item,a,b\ni1,1,0\ni2,1,0\ni3,0,1\ni4,1,1\n")
    Path("old.csv").write_text("item,a,b\ni1,1,0\ni4,1,1\n")
    return lambda *flags: command("lattice", "q.csv", *flags)


def test_json_holds_what_was_asked_for(lattice):
    flags = ("--min-confidence", 0.7, "--iceberg", 0.75, "--stability", "--diff", "old.csv")
    data = json.loads(lattice(*flags, "--json")[1])
    assert [(r["premise"], r["conclusion"]) for r in data["rules"]] == [([], ["a"])]
    assert [data["concepts"][k]["intent"] for k in data["iceberg"]] == [[], ["a"]]
    assert data["concepts"][data["iceberg"][1]]["stability"] == 0.75
    assert data["diff"]["added_objects"] == ["i2", "i3"]
    text = lattice(*flags)[1]
    assert all(part in text for part in ("0.750", "1 association rule", "added items: i2, i3"))


@pytest.mark.parametrize(
    ("flag", "kept"), [("--clarify", ("i1", "i3", "i4")), ("--reduce", ("i1", "i3"))]
)
def test_saves_what_is_left(lattice, flag, kept):
    assert lattice(flag, "--save", "new.cxt")[0] == 0
    assert Lattice("new.cxt").objects == kept


def test_states_follow_the_hierarchy(lattice):
    data = json.loads(lattice("--states", "--hierarchy", "a -> b", "--json")[1])
    assert sorted(c["state"] for c in data["concepts"]) == [[], ["a"], ["a", "b"]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--save", "q.csv"), "is an input"),
        (("--diff", "old.csv", "--save", "old.csv"), "is an input"),
        (("--states", "--rules"), "cannot go with"),
        (("--hierarchy", "a -> b"), "Add --states"),
    ],
)
def test_refusals(lattice, flags, message):
    status, _, errors = lattice(*flags)
    assert status == 2
    assert message in errors


def test_notes_go_to_standard_error(command):
    Path("a.dat").write_text("1 2\n\n2 3\n")
    _, text, errors = command("lattice", "a.dat", "--json")
    assert len(json.loads(text)["objects"]) == 3
    assert "as FIMI" in errors
    assert "blank line" in errors

import io
import json
from pathlib import Path

import pandas as pd
import pytest

BANK = Path(__file__).resolve().parents[2] / "examples" / "fractions"
Q, RESPONSES = BANK / "q.csv", BANK / "responses.csv"


def test_fit_saves_what_classify_and_anchors_read(command):
    status, out, _ = command("fit", Q, RESPONSES, "--out", "out")
    assert status == 0
    assert "SRMSR" in out
    status, out, _ = command("classify", "out/fit.json", RESPONSES)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), pd.read_csv("out/people.csv"))
    status, out, _ = command("classify", "out/fit.json", RESPONSES, "--json", "--method", "EAP")
    assert len(json.loads(out)["people"]) == 1000
    for anchors in ("out/fit.json", "out/items.csv"):
        status, out, _ = command("fit", Q, RESPONSES, "--anchors", anchors, "--json")
        assert all(item["anchored"] for item in json.loads(out)["items"])
    status, _, error = command("fit", Q, RESPONSES, "--anchors", "out/fit.json", "--out", "out")
    assert status == 2
    assert "is an input" in error


def test_partial_credit_from_simulation_to_classification(command):
    command("simulate", "--out", "bank", "--items", "8", "--attributes", "2", "--steps", "1,3")
    status, out, _ = command("fit", "bank/q.csv", "bank/responses.csv", "--out", "out")
    assert status == 0
    assert "Sequential DINA" in out
    assert "Not computed" not in out
    chances = pd.read_csv("out/categories.csv").filter(like="score_")
    assert chances.shape[1] == 4
    assert (chances.sum(axis=1).round(3) == 1).all()
    _, out, _ = command("classify", "out/fit.json", "bank/responses.csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), pd.read_csv("out/people.csv"))


def test_classify_says_what_it_read_and_prints_no_control_character(command):
    command("fit", Q, RESPONSES, "--out", "out")
    table = pd.read_csv(RESPONSES).head(2)
    table.iloc[:, 0] = ["a\x1b[2Jb", "c\x9bd"]
    table.assign(name=["Ann\x1b[2J", "Bo"]).to_csv("new.csv", index=False)
    for flags in ((), ("--json",)):
        _, out, error = command("classify", "out/fit.json", "new.csv", *flags)
        assert error.startswith("Read 2 people, 15 items, 5 attributes.")
        assert not {"\x1b", "\x9b"} & set(out)
    assert [row["person"] for row in json.loads(out)["people"]] == list(table.iloc[:, 0])


@pytest.mark.parametrize("name", ["hierarchy", "calibrate"])
def test_a_command_says_what_it_read(command, name):
    assert "Read 1,000 people, 87 items" in command(name, Q, RESPONSES)[1]


def test_groups_from_the_fit_to_new_people(command):
    pd.DataFrame({"sex": ["f", "m"] * 500}).to_csv("people.csv", index=False)
    pd.read_csv(RESPONSES).filter(pd.read_csv(Q).iloc[:, 0]).to_csv("x.csv", index=False)
    grouped = "x.csv", "--people", "people.csv", "--groups", "sex"
    status, out, _ = command("fit", Q, *grouped, "--plug-in", "--dif", "--out", "out")
    assert status == 0
    assert "Differences in mastery" in out
    assert not pd.read_csv("out/dif.csv")["flagged"].any()
    found = pd.read_csv(io.StringIO(command("classify", "out/fit.json", *grouped)[1]))
    assert found["probability"].equals(pd.read_csv("out/people.csv")["probability"])
    assert "--groups" in command("fit", Q, RESPONSES, "--dif")[2]

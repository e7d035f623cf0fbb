import json
from pathlib import Path

import pytest
from banks import simulate

from fca_q import Calibration, InputError, check

SAVED = Path(__file__).parents[1] / "saved_by_0.1.0" / "calibration.json"


@pytest.fixture(scope="module")
def bank():
    made = simulate("a b c " * 3, "ab ac bc a b c abc ab", people=600)
    made.responses.index = [f"p{number}" for number in range(600)]
    return made


def test_batches_give_the_result_of_all_the_data_at_once(bank):
    x = bank.responses
    loop = Calibration(bank.q, x.iloc[:100, :12])
    first = [step.item for step in loop]
    loop.add_responses(x.iloc[100:])
    loop.add_responses(x.iloc[:100, 12:].rename(columns=str.lower))
    assert sorted(first + [step.item for step in loop]) == list(x.columns[9:])
    assert loop.result.to_dict() == check(bank.q, x).to_dict()


def test_people_without_ids_are_always_new(bank):
    x = bank.responses.reset_index(drop=True)
    loop = Calibration(bank.q, x[:200])
    loop.add_responses(x[:300])
    assert loop.result.people == 500


def test_a_changed_answer_is_refused_and_nothing_is_lost(bank):
    loop = Calibration(bank.q, bank.responses)
    with pytest.raises(InputError, match=r"'p0' to E01"):
        loop.add_responses(1 - bank.responses[:2])
    assert loop.result.to_dict() == check(bank.q, bank.responses).to_dict()


def test_items_with_few_answers_are_needed_and_can_be_decided(bank):
    x = bank.responses.copy()
    x.iloc[8:, -1] = None
    loop = Calibration(bank.q, x)
    assert [raw.item for raw in loop.most_needed()] == ["R08"]
    loop.override("R08", ["a", "b"])
    assert [(step.item, step.attributes) for step in loop] == [("R08", ("a", "b"))]
    assert loop.most_needed() == []
    assert loop.result.q.items == tuple(bank.q.index)


def test_a_decision_that_the_answers_contradict_is_suspect(bank):
    loop = Calibration(bank.q, bank.responses)
    loop.accept("R02")
    loop.override("R01", ["c"])
    assert [(row.item, row.suggested) for row in loop.result.suspect_rows] == [("R01", ("a", "b"))]


def test_a_decision_can_break_an_implied_edge():
    thin = simulate("a ab " * 3, "a ab b")
    loop = Calibration(thin.q, thin.responses)
    loop.override("R03", ["b"])
    assert loop.result.hierarchy.edges == []
    assert loop.result.answers["complete"] == "no"


@pytest.mark.parametrize(
    ("item", "row", "message"), [("R99", ["a"], "R99"), ("R01", ["z"], "'z'"), ("R01", [], "need")]
)
def test_bad_decisions_are_named(bank, item, row, message):
    with pytest.raises(InputError, match=message):
        Calibration(bank.q, bank.responses).override(item, row)


def test_a_saved_loop_resumes_where_it_was(bank, tmp_path):
    loop = Calibration(bank.q, bank.responses, risk=0.2, testlets=[["R01", "R02"]])
    loop.override("R03", ["b", "c"])
    next(loop)
    resumed = Calibration.load(loop.save(tmp_path / "loop.json"))
    assert list(resumed) == list(loop)
    assert resumed.result.to_dict() == loop.result.to_dict()


def test_version_1_opens_and_damage_is_named(tmp_path):
    result = Calibration.load(SAVED).result
    assert (result.people, result.raw_items[0].attributes) == (60, ("a", "b"))
    data = json.loads(SAVED.read_text())
    data["answers"][3] = "01"
    (tmp_path / "bad.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match="damaged"):
        Calibration.load(tmp_path / "bad.json")

"""Where simple rules are confidently wrong, the wrong tag or edge is not accepted."""

import json
import os
from functools import cache

import numpy as np
import pytest
from banks import simulate
from shared_data import DATA, needs_data
from situations import EXPERT, GROUP, MISFITS, SITUATIONS, accepted

from fca_q import check

pytestmark = pytest.mark.filterwarnings("error")

SEED = int(os.environ.get("FCA_Q_TEST_SEED", "0"))


@cache
def run(name, offset=0):
    case = SITUATIONS[name](SEED + offset)
    return case, case.check()


@pytest.mark.parametrize("name", SITUATIONS)
def test_nothing_false_is_claimed(name):
    case, result = run(name)
    errors = case.errors(result)
    errors.pop("false convergence", None)  # allowed in 5% of banks, so tested as a rate
    assert errors == {}


def test_false_convergence_is_as_rare_as_the_bound_allows():
    runs = [run("nothing amiss", offset) for offset in range(40)]
    false = sum("false convergence" in case.errors(result) for case, result in runs)
    assert false <= 6  # the 99th percentile of 40 trials at 5%


def test_a_raw_item_that_parts_two_merged_attributes_does_not_lose_them():
    runs = [run("two attributes together in Q", offset) for offset in range(6)]
    assert [tag for case, result in runs for tag in case.errors(result).get("wrong tags", [])] == []


@pytest.mark.parametrize(
    "name",
    ["nothing amiss", "testlet, declared", "three broken expert items", "clones, declared"],
)
def test_caution_still_leaves_most_items_tagged(name):
    _, result = run(name)
    assert len(accepted(result)) >= 0.8 * len(result.raw_items)


def test_one_ability_is_said_first_and_nothing_rests_on_it():
    _, result = run("one ability")
    assert "general ability" in result.alerts[0]
    assert not accepted(result)
    assert result.answers["explained"] != "yes"


@pytest.mark.parametrize("offset", [6, 7, 8])
def test_one_ability_is_no_missing_attribute(offset):
    assert run("one ability", offset)[1].unexplained == ()


def test_wrong_rows_are_listed_and_never_repaired():
    case, result = run("10% of entries wrong")
    named = {entry.item for entry in (*result.suspect_rows, *result.left_out)}
    assert len(named & set(case.spoilt)) >= len(case.spoilt) / 2
    assert list(result.q.rows) == list(case.bank.q @ [1, 2, 4, 8])
    assert result.verdict != "sufficient"


@pytest.mark.parametrize("where", ["Q", "people"])
def test_attributes_always_together_are_one(where):
    _, result = run(f"two attributes together in {where}")
    assert result.hierarchy.inseparable == (("c", "d"),)
    assert any("treated as one" in alert for alert in result.alerts)
    assert not {("c", "d"), ("d", "c")} & set(result.hierarchy.edges)
    assert all(("c" in raw.attributes) == ("d" in raw.attributes) for raw in accepted(result))


def test_an_unused_attribute_is_named_and_blocks_convergence():
    _, result = run("attribute in no expert item")
    assert result.hierarchy.unused == ("d",)
    assert not result.converged


@pytest.mark.parametrize("offset", range(6))
def test_items_of_a_rare_attribute_are_not_rejected(offset):
    _, result = run("attribute held by 2%", offset)
    assert [raw.item for raw in result.raw_items if raw.status == "rejected"] == []
    assert result.maximal is not True


@pytest.mark.parametrize("name", ["exact copies", "clones, declared", "clones, undeclared"])
def test_five_items_in_eight_versions_do_not_converge(name):
    assert not run(name)[1].converged


@pytest.mark.parametrize("name", ["testlet, undeclared", "attribute missing from Q"])
def test_an_undeclared_shared_cause_is_found(name):
    case, result = run(name)
    assert case.tally(result)["missed groups"] == 0
    assert result.answers["explained"] == "no"
    assert not result.converged


@pytest.mark.parametrize("offset", range(4))
def test_near_copies_are_no_missing_attribute(offset):
    assert run("clones, undeclared", offset)[1].answers["explained"] != "no"


def test_a_shared_passage_is_no_missing_attribute_where_the_wording_shows_it():
    case, _ = run("testlet, undeclared")
    rng = np.random.default_rng(SEED)
    text = {item: " ".join(map(str, rng.integers(10**5, size=4))) for item in case.bank.rows}
    text |= {item: f"Read the story of the fox and the crow. {text[item]}" for item in GROUP}
    result = check(case.bank.q, case.bank.responses, text=text)
    assert result.answers["explained"] == "undecided"
    assert "testlet" in result.findings["explained"].remedy


@pytest.mark.parametrize("name", ["testlet, declared", "expert's testlet, declared"])
def test_a_declared_testlet_is_no_unlisted_attribute(name):
    assert [run(name, offset)[1].unexplained for offset in range(5)] == [()] * 5


def test_random_responders_hide_no_edge():
    assert sorted(run("20,000 people, 3% at random")[1].hierarchy.edges) == [("a", "b"), ("b", "c")]


def test_broken_expert_items_are_left_out():
    case, result = run("three broken expert items")
    assert tuple(entry.item for entry in result.left_out) == case.spoilt


def defined(bank, responses):
    """The result, once it has been shown to print and to hold no NaN."""
    result = check(bank.q, responses)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["verdict"] == result.verdict
    assert result.verdict in repr(result).lower()
    return result


def test_one_person_settles_nothing():
    bank = simulate(EXPERT, "a bc", people=1, seed=SEED)
    result = defined(bank, bank.responses)
    assert [raw.status for raw in result.raw_items] == ["undecided"] * 2
    assert result.answers["maximal"] == result.answers["explained"] == "undecided"
    assert not result.hierarchy.edges
    assert not result.suspect_rows


def test_one_attribute_is_maximal_outright():
    bank = simulate("a a a a", "a a", seed=SEED)
    result = defined(bank, bank.responses)
    assert [raw.attributes for raw in accepted(result)] == [("a",)] * 2
    assert result.verdict == "sufficient"


@pytest.mark.parametrize(
    ("score", "seen", "status"),
    [
        (1, 1000, "rejected"),
        (0, 1000, "rejected"),
        (None, 3, "undecided"),
        (1, 3, "undecided"),
        (0, 3, "undecided"),
    ],
)
def test_a_raw_item_without_information_is_not_tagged(score, seen, status):
    bank = simulate(EXPERT, "ad bc", seed=SEED)
    if score is not None:
        bank.responses["R01"] = float(score)
    bank.responses.loc[seen:, "R01"] = np.nan
    empty, other = defined(bank, bank.responses).raw_items
    assert empty.status == status
    assert empty.reason
    assert (other.status, other.attributes) == ("accepted", ("b", "c"))


def test_no_overlap_between_expert_and_raw_items_tags_nothing():
    bank = simulate(EXPERT, "a b c d " * 8, seed=SEED)
    answers = bank.responses
    answers.loc[:499, ~answers.columns.isin(bank.q.index)] = np.nan
    answers.loc[500:, bank.q.index] = np.nan
    result = defined(bank, answers)
    assert {(raw.status, raw.answers) for raw in result.raw_items} == {("undecided", 0)}
    assert result.answers["maximal"] == "undecided"
    assert not result.unexplained


@needs_data
@pytest.mark.parametrize(
    ("name", "edges"),
    [("ecpe", {("lexical", "cohesive"), ("cohesive", "morphosyntactic")}), ("dtmr", set())],
)
def test_published_hierarchies_with_no_missing_attribute(name, edges):
    result = check(DATA / name / "q.csv", DATA / name / "responses.csv")
    assert set(result.hierarchy.edges) == edges
    assert not result.unexplained
    assert result.answers["explained"] != "no"


@pytest.mark.parametrize("name", MISFITS)
def test_the_promise_holds_where_the_model_is_off(name):
    cases = [MISFITS[name](SEED + offset) for offset in range(4)]
    results = [case.check() for case in cases]
    wrong = sum(case.tally(r)["wrong tags"] for case, r in zip(cases, results, strict=True))
    assert wrong <= max(0.05 * sum(len(accepted(result)) for result in results), 2)
    assert [r.item for result in results for r in result.raw_items if r.status == "rejected"] == []


def test_hurrying_is_no_missing_attribute_and_leaves_items_tagged():
    result = MISFITS["30% hurry"](SEED).check()
    assert result.answers["explained"] != "no"
    assert len(accepted(result)) >= 12


def test_a_forgotten_attribute_that_goes_with_the_others_is_found():
    case = MISFITS["attribute forgotten, correlated at 0.7"](SEED)
    result = case.check()
    assert case.tally(result)["missed groups"] == 0
    assert result.verdict != "sufficient"

"""Advice survives being followed, and no answer rests on an unconfirmed edge."""

import re
import shlex

import pandas as pd
import pytest
from banks import q_frame, simulate
from shared_data import DATA, needs_data

import fca_q
from fca_q.prerequisites.pages import hierarchy_flag
from fca_q.structure import read_hierarchy
from fca_q.sufficiency.pages import check_page

NESTED = "a a a ab ab ab"
SINGLES = "a a a b b b c c c"


def table(rows, attributes="ab"):
    return q_frame({f"E{j}": row for j, row in enumerate(rows.split())}, attributes)


def structural(result):
    return result.answers["complete"], result.answers["identifiable"]


def pasted(result):
    """The hierarchy in the flag that the result prints, as a shell would read it."""
    lines = check_page(result, full=True).text().splitlines()
    (words,) = {tuple(shlex.split(line)) for line in lines if line.strip().startswith("--hier")}
    _, value = words
    return value


def test_a_yes_that_rests_on_an_unconfirmed_edge_is_undecided():
    result = fca_q.check(table(NESTED))
    assert structural(result) == ("undecided", "undecided")
    assert "0 new items if the unconfirmed prerequisites hold, else 1" in (
        result.findings["complete"].remedy
    )
    (edge,) = result.hierarchy.evidence
    assert (edge.confirmed, edge.items) == (False, ("E3", "E4", "E5"))
    assert "unconfirmed" in result.hierarchy.draw().source


def test_the_published_method_assumes_the_edges():
    bank = simulate(NESTED, "a ab", edges=["ab"])
    for responses in None, bank.responses:
        assert structural(fca_q.check(bank.q, responses, method="mle")) == ("yes", "yes")


@pytest.mark.parametrize(
    ("raw", "people", "confirmed"),
    [
        ("", 1000, False),
        ("ab " * 3, 1000, False),
        ("ab " * 14, 60, False),
        ("ab " * 14, 1000, True),
    ],
)
def test_only_responses_with_power_confirm_an_edge(raw, people, confirmed):
    bank = simulate(NESTED, raw, edges=["ab"], people=people)
    result = fca_q.check(bank.q, bank.responses)
    assert [edge.confirmed for edge in result.hierarchy.evidence] == [confirmed]
    assert result.answers["complete"] == ("yes" if confirmed else "undecided")


@pytest.mark.parametrize("rows", [NESTED, "a ab abc", "a ab ac ac abc", "ab bc ac"])
def test_either_way_of_repairing_passes(rows):
    attributes = sorted(set(rows) - {" "})
    result = fca_q.check(table(rows, attributes))
    assert structural(fca_q.check(result.repair.q)) == ("yes", "yes")
    witness = result.findings["identifiable"].witness
    if "unconfirmed" in witness:
        assert witness["items_otherwise"] == len(result.repair.write)
        few = ["".join(row) for row in witness.get("repair", {}).get("write", [])]
        again = fca_q.check(table(" ".join([rows, *few]), attributes), hierarchy=pasted(result))
        assert structural(again) == ("yes", "yes")


def test_raw_items_that_repair_q_do_so():
    bank = simulate("a a a b b b ac bc abc", "c c c ab")
    result = fca_q.check(bank.q, bank.responses)
    assert result.repair.use
    assert structural(fca_q.check(result.repair.q, bank.responses)) == ("yes", "yes")


def test_the_extended_q_matrix_is_as_sufficient_as_promised():
    q, responses = fca_q.example_bank()
    result = fca_q.check(q, responses)
    again = fca_q.check(result.extended.q, responses, hierarchy=pasted(result))
    assert (again.verdict, again.alerts) == (result.extended.verdict, ()) == ("sufficient", ())


def test_an_inferred_edge_that_is_advised_stands_when_given():
    bank = simulate("a a a a b b b b ac ac bc bc", edges=["ac"], people=3000, mastery=0.85)
    result = fca_q.check(bank.q, bank.responses)
    assert result.answers["complete"] == "no"
    again = fca_q.check(bank.q, bank.responses, hierarchy=pasted(result))
    assert (again.answers["complete"], again.alerts) == ("yes", ())


@pytest.mark.parametrize("names", [("it's", "a, b"), ('say "x"', "$HOME `id`"), ("a;b", "c!")])
def test_the_flag_survives_a_shell(names):
    _, value = shlex.split(hierarchy_flag([names]))
    assert read_hierarchy(value, names).edges == [names]


def test_a_refuted_edge_can_be_withdrawn():
    bank = simulate(SINGLES)
    result = fca_q.check(bank.q, bank.responses, hierarchy="a -> b")
    assert result.alerts
    assert not any(edge.confirmed for edge in result.hierarchy.evidence)
    assert fca_q.check(bank.q, bank.responses).verdict == "sufficient"


def test_a_suspect_row_can_be_corrected():
    bank = simulate(f"{SINGLES} a b c ab")
    q = bank.q.copy()
    q.loc["E10"] = [0, 1, 0]
    (row,) = fca_q.check(q, bank.responses).suspect_rows
    q.loc[row.item] = [int(name in row.suggested) for name in q]
    assert fca_q.check(q, bank.responses).verdict == "sufficient"


def test_items_that_share_a_cause_can_be_declared():
    bank = simulate(SINGLES, "ad ad ad ad ab bc a b c")
    q = bank.q.drop(columns="d")
    groups = fca_q.check(q, bank.responses).unexplained
    assert groups
    assert not fca_q.check(q, bank.responses, testlets=groups).unexplained


def test_an_unmeasured_attribute_can_be_tagged():
    bank = simulate("a a a b b b", "c c c ab")
    assert "tag a few items that need c" in " ".join(
        str(fca_q.check(bank.q, bank.responses)).split()
    )
    q = pd.concat([bank.q, q_frame(dict.fromkeys(["R01", "R02", "R03"], "c"), "abc")])
    assert not fca_q.check(q, bank.responses).hierarchy.unused


def test_as_many_more_people_as_advised_are_enough():
    bank = simulate(f"{SINGLES} ab bc ac")
    more = fca_q.check(bank.q, bank.responses[:100]).findings["explained"].witness["more_people"]
    assert fca_q.check(bank.q, bank.responses[: 100 + more]).answers["explained"] == "yes"


def test_as_many_more_raw_items_as_advised_are_enough():
    expert = "a a a b b b c c c"
    few = simulate(expert, "a b c")
    more = fca_q.check(few.q, few.responses).findings["maximal"].witness["more_items"]
    bank = simulate(expert, (["a", "b", "c"] * more)[: 3 + more])
    assert fca_q.check(bank.q, bank.responses).answers["maximal"] == "yes"


def test_dropping_the_spare_items_costs_next_to_no_accuracy():
    bank = simulate("a " * 12 + "b " * 4, people=2000)
    result = fca_q.check(bank.q, bank.responses)
    assert result.droppable.items
    assert all(bank.rows[item] == "a" for item in result.droppable.items)
    kept = list(result.droppable.kept)
    again = fca_q.check(bank.q.loc[kept], bank.responses[kept])
    assert again.answers == result.answers
    assert again.accuracy == pytest.approx(result.accuracy, abs=0.01)
    assert not fca_q.check(bank.q).droppable.items


@needs_data
def test_the_flag_for_fraction_raises_no_alert():
    files = DATA / "fraction" / "q.csv", DATA / "fraction" / "responses.csv"
    assert not fca_q.check(*files, hierarchy=pasted(fca_q.check(*files))).alerts


def test_the_search_and_the_test_explain_each_other():
    bank = simulate("a a a a b b b b", edges=["ab"], people=2000)
    assert re.search(r"--test\s+asks", str(fca_q.hierarchy(bank.q, bank.responses)))
    tested = fca_q.test_hierarchy(bank.q, bank.responses, "b -> a", replications=19)
    assert re.search(r"% of people are in forbidden states", str(tested))

"""The rules by which raw items are tagged and the loop converges."""

import numpy as np
import pytest
from banks import mask_of, simulate, subsets
from lattice_reference import intents
from scipy.stats import beta

from fca_q import Calibration, check

SINGLES = "a b c d " * 3


def tags(result, status="accepted"):
    return {raw.item: "".join(raw.attributes) for raw in result.raw_items if raw.status == status}


def raw_rows(bank):
    return {item: row for item, row in bank.rows.items() if item not in bank.q.index}


def test_distance_is_jaccard_between_successive_sets_of_intents():
    bank = simulate(SINGLES, "ab a bcd ab abc cd")
    steps = list(Calibration(bank.q, bank.responses))
    assert [step.item for step in steps] == list(raw_rows(bank))
    rows = [1, 2, 4, 8]
    for step in steps:
        before = intents(rows, 4)
        rows.append(mask_of(step.attributes))
        after = intents(rows, 4)
        assert step.concepts == len(after)
        assert step.distance == pytest.approx(1 - len(before & after) / len(before | after))


@pytest.mark.parametrize("trouble", [{}, {"missing": 0.3}, {"correlation": 0.5}], ids=str)
def test_true_rows_are_accepted(trouble):
    bank = simulate(SINGLES, subsets("abcd", 3), people=2000, **trouble)
    result = check(bank.q, bank.responses)
    assert tags(result) == raw_rows(bank)
    assert min(raw.probability for raw in result.raw_items) >= 0.97
    assert result.hierarchy.edges == []


def test_few_people_leave_items_undecided_with_their_rivals():
    bank = simulate(SINGLES, subsets("abcd", 3), people=80)
    result = check(bank.q, bank.responses)
    assert tags(result).items() <= raw_rows(bank).items()
    assert any(raw.rivals for raw in result.raw_items if raw.status == "undecided")
    assert not tags(result, "rejected")
    assert not result.converged


def test_noise_and_backward_keys_are_rejected_and_every_item_has_a_reason():
    bank = simulate(SINGLES, "a b ab c d")
    responses = bank.responses.assign(
        R01=np.random.default_rng(1).integers(2, size=1000), R02=1 - bank.responses["R02"], R04=1
    )
    responses.loc[5:, "R05"] = np.nan
    raws = check(bank.q, responses).raw_items
    assert [raw.status for raw in raws] == [
        "rejected",
        "rejected",
        "accepted",
        "rejected",
        "undecided",
    ]
    assert "noise" in raws[0].reason
    assert "key" in raws[1].reason
    assert all(raw.reason for raw in raws)


def test_each_item_has_its_own_form():
    forms = {"R01": "conjunctive", "R02": "additive", "R03": "disjunctive", "R04": "free"}
    bank = simulate(SINGLES, "ab bc cd ad", forms=forms, people=4000)
    result = check(bank.q, bank.responses)
    assert tags(result) == raw_rows(bank)
    assert {raw.item: raw.form for raw in result.raw_items} == forms


def test_a_wrong_expert_row_does_not_prove_itself_and_is_not_repaired():
    bank = simulate(SINGLES + "ab cd", "ac bd a")
    bank.q.loc["E13"] = [1, 0, 1, 0]
    result = check(bank.q, bank.responses)
    assert [(row.item, row.suggested) for row in result.suspect_rows] == [("E13", ("a", "b"))]
    assert result.extended.q.rows[12] == mask_of("ac")
    assert tags(result) == raw_rows(bank)


def test_an_implied_edge_is_dropped_when_raw_items_break_it():
    bank = simulate("a a a c c c ab ab ab", "b b bc ac")
    assert check(bank.q).hierarchy.edges == [("a", "b")]
    result = check(bank.q, bank.responses)
    assert result.hierarchy.edges == []
    assert [(edge.before, edge.after) for edge in result.hierarchy.dropped] == [("a", "b")]
    assert tags(result) == raw_rows(bank)
    assert result.answers["complete"] == "no"


@pytest.mark.parametrize(("edges", "refuted"), [((), True), (["ab"], False)])
def test_a_given_edge_is_kept_and_reported_if_refuted(edges, refuted):
    bank = simulate(SINGLES, "a b cd", edges=edges)
    (edge,) = check(bank.q, bank.responses, hierarchy="a -> b").hierarchy.evidence
    assert (edge.before, edge.after, edge.basis, edge.refuted) == ("a", "b", "given", refuted)


def test_an_omitted_prerequisite_is_inferred_and_inherited():
    bank = simulate(SINGLES, "b bc a d", edges=["ab"], people=2000)
    result = check(bank.q, bank.responses)
    assert [(e.before, e.after, e.basis) for e in result.hierarchy.evidence] == [
        ("a", "b", "inferred")
    ]
    assert (result.raw_items[1].attributes, result.raw_items[1].inherited) == (tuple("abc"), ("a",))


def test_no_edge_is_inferred_from_a_handful_of_people():
    bank = simulate(SINGLES, "b bc a d", edges=["ab"], people=60)
    assert check(bank.q, bank.responses).hierarchy.edges == []


@pytest.mark.parametrize(("count", "answer"), [(28, "undecided"), (29, "yes")])
def test_convergence_takes_29_quiet_items(count, answer):
    bank = simulate(SINGLES, (list("abcd") * 8)[:count])
    result = check(bank.q, bank.responses)
    assert result.risk_bound == pytest.approx(beta.ppf(0.95, 1, count))
    assert (result.answers["maximal"], result.converged) == (answer, answer == "yes")


def test_only_an_item_whose_removal_moves_the_lattice_counts_against_convergence():
    bank = simulate(SINGLES, "a b c d " * 3 + "ab ab cd")
    assert check(bank.q, bank.responses).risk_bound == pytest.approx(beta.ppf(0.95, 2, 14))


def test_copies_count_once():
    bank = simulate(SINGLES, "a b c")
    copies = {f"copy{k}": bank.responses["R01"] for k in range(30)}
    result = check(bank.q, bank.responses.assign(**copies))
    assert result.risk_bound == pytest.approx(beta.ppf(0.95, 1, 3))
    assert result.unexplained == ()


def test_a_lattice_with_every_row_is_maximal_outright():
    bank = simulate(subsets("abc", 3) * 3, "ab")
    assert check(bank.q, bank.responses).maximal is True
    chain = simulate("a ab abc " * 3, "ab", edges=["ab", "bc"], mastery=0.7)
    assert check(chain.q, chain.responses, hierarchy="a -> b -> c").maximal is True
    assert check(chain.q, chain.responses).maximal is None


def test_a_missing_attribute_is_unexplained_and_blocks_convergence():
    bank = simulate(SINGLES, "e e e e " + "a b c d " * 9)
    result = check(bank.q.drop(columns="e"), bank.responses)
    assert result.unexplained == (("R01", "R02", "R03", "R04"),)
    assert (result.answers["explained"], result.converged) == ("no", False)


def test_an_attribute_in_no_expert_item_is_named_and_blocks_convergence():
    bank = simulate(SINGLES, "ae be " + "a b c d " * 9)
    result = check(bank.q, bank.responses)
    assert (result.hierarchy.unused, result.hierarchy.edges) == (("e",), [])
    assert not result.converged
    assert tags(result).items() <= raw_rows(bank).items()


def test_unusable_expert_items_are_named_and_left_out():
    bank = simulate(SINGLES * 2, "ab cd")
    bank.q.loc["E03"] = 0
    result = check(bank.q, bank.responses.assign(E01=1 - bank.responses["E01"], E02=1))
    assert [entry.item for entry in result.left_out] == ["E01", "E02", "E03"]
    assert tags(result) == raw_rows(bank)

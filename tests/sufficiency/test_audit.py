"""The audit, as `check` reports it."""

import json

import numpy as np
import pandas as pd
import pytest
from banks import simulate, traits
from shared_data import DATA, needs_data
from situations import EXPERT, missing_attribute

from fca_q import check


@pytest.mark.parametrize("attributes", [5, 24])
def test_swapped_rows_are_suspect_with_the_true_row_and_its_evidence(attributes):
    q, responses = traits(1, attributes)
    assert not check(q, responses).suspect_rows
    q.loc[["i0", "i1"]] = q.loc[["i2", "i3"]].to_numpy()
    result = check(q, responses)
    assert {r.item: r.suggested for r in result.suspect_rows} == {"i0": ("k0",), "i1": ("k1",)}
    assert [row.item for row in result.expert_rows] == list(q.index)
    first, _, *rest = result.expert_rows
    assert first.probability < 0.05 < 0.8 < min(row.probability for row in rest)
    assert "shared residuals" in first.sources
    assert q.loc[list(first.similar), "k0"].all()
    assert set(result.ask_next) == {"i0", "i1"}
    assert result.items.loc["i0", "probability"] == first.probability
    assert result.verdict != "sufficient"


def test_suspects_stay_when_other_items_come_and_go():
    q, responses = traits(2)
    q.loc["i0"] = q.loc["i1"].to_numpy()
    for seed in range(4):
        gone = np.random.default_rng(seed).choice(q.index[1:], 4, replace=False)
        found = check(q.drop(gone), responses.drop(columns=gone)).suspect_rows
        assert [row.item for row in found] == ["i0"]


def test_under_the_model_every_row_has_a_probability():
    bank = simulate(EXPERT, seed=3)
    bank.q.loc["E13"] = [0, 0, 1, 1]
    bank.responses["E02"] = 1
    rows = {row.item: row for row in check(bank.q, bank.responses).expert_rows}
    wrong, constant = rows.pop("E13"), rows.pop("E02")
    assert wrong.probability < 0.01
    assert wrong.suggested == wrong.model_row == ("a", "b")
    assert wrong.likelihood_ratio > 100
    assert constant.probability == pytest.approx(0.94)
    assert min(row.probability for row in rows.values()) > 0.95


def test_a_shuffled_q_matrix_is_never_sufficient_and_the_verdict_says_so_first():
    q, responses = traits(4)
    real = check(q, responses)
    assert (real.beats_shuffled, real.verdict) == (True, "sufficient")
    assert real.shuffles.explained > 0.8
    result = check(q.set_axis(np.random.default_rng(0).permutation(q.index)), responses)
    assert result.beats_shuffled is False
    assert result.verdict != "sufficient"
    assert "\n\nBy the answers, these rows are not clearly better than random" in repr(result)


def test_with_q_alone_the_audit_has_saturation_and_merges():
    q = pd.DataFrame([[1, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 1]], columns=list("abc"))
    data = json.loads(json.dumps(check(q).to_dict()))
    assert (data["beats_shuffled"], data["expert_rows"], data["ask_next"]) == (None, [], [])
    assert data["saturation"]["chance"] == 0.75
    assert data["merges"]["groups"] == [["a", "b"]]
    assert {each["advice"] for each in data["attribute_advice"]} == {"undecided"}
    assert "with" in data["attribute_advice"][0]


def test_the_proposed_q_matrix_is_saved_and_needs_no_further_attribute(tmp_path):
    case = missing_attribute(0)
    result = case.check()
    assert set(result.to_dict()["proposed_attributes"][0]["items"]) == set(case.groups[0])
    result.save(tmp_path)
    assert (tmp_path / "proposed_lattice.svg").exists()
    again = check(tmp_path / "proposed_q.csv", case.bank.responses)
    assert not any(proposal.sure for proposal in again.proposed_attributes)


@needs_data
def test_e9_is_the_most_doubted_row_of_ecpe():
    result = check(DATA / "ecpe" / "q.csv", DATA / "ecpe" / "responses.csv")
    row = min(result.expert_rows, key=lambda row: row.probability)
    assert (row.item, row.model_row) == ("E9", ("morphosyntactic", "lexical"))
    assert row.likelihood_ratio > 30
    assert {each.advice for each in result.attribute_advice} != {"report"}

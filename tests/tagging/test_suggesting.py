"""`validate`, `estimate` and `agreement`: all that surrounds the methods."""

import json

import numpy as np
import pandas as pd
import pytest
from banks import simulate

import fca_q
from fca_q import InputError
from fca_q.tables import read_q
from fca_q.tagging import estimation, validation

BANK = simulate("a b c a b c a b c ab ac bc abc", people=1200, noise=(0.05, 0.12))
WRONG = BANK.q.copy()
WRONG.loc["E01", "b"], WRONG.loc["E10", "a"] = 1, 0


def shuffled(frame, seed=1):
    return frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)


def test_the_default_repairs_wrong_rows_and_reports_them():
    result = fca_q.validate(WRONG, BANK.responses)
    assert (result.q == BANK.q).all(axis=None)
    changes = result.changes
    assert changes[["added", "removed"]].T.to_dict("list") == {
        "E01": [(), ("b",)],
        "E10": [("a",), ()],
    }
    assert (changes.suggested_evidence > changes.original_evidence).all()
    assert result.distance == fca_q.Lattice(WRONG).distance(fca_q.Lattice(BANK.q))
    assert "changing 2 of 13 rows" in repr(result)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["changes"] == ["E01", "E10"]


@pytest.mark.parametrize("method", validation.METHODS)
def test_no_order_of_input_changes_a_validation(method):
    responses, q = BANK.responses[:200], shuffled(WRONG)
    first = fca_q.validate(WRONG, responses, method)
    second = fca_q.validate(q, shuffled(responses, 2), method)
    assert second.q.equals(first.q.loc[q.index, q.columns])
    evidence = first.items.suggested_evidence[q.index]
    np.testing.assert_allclose(second.items.suggested_evidence, evidence)


@pytest.mark.parametrize("method", estimation.METHODS)
def test_no_order_of_input_changes_an_estimate(method):
    responses = BANK.responses[:200]
    first = fca_q.estimate(responses, 3, method).q
    assert fca_q.estimate(shuffled(responses), 3, method).q.loc[first.index].equals(first)


@pytest.mark.parametrize("sideways", [False, True])
@pytest.mark.parametrize("marks", [{}, {0: "", 1: "x"}])
def test_unknown_entries_are_filled_in_and_refused_elsewhere(tmp_path, sideways, marks):
    q, path = BANK.q.astype(object).replace(marks), tmp_path / "q.csv"
    q.loc["E10", "a"] = q.loc["E10", "c"] = q.loc["E01", :] = "?"
    (q.T if sideways else q).to_csv(path)
    result = fca_q.validate(path, BANK.responses, "bayes")
    assert (result.q == BANK.q).all(axis=None)
    assert result.changes.status.to_dict() == {"E01": "filled", "E10": "filled"}
    assert result.items.unknown["E10"] == ("a", "c")
    for reader in (read_q, fca_q.Lattice, fca_q.check):
        with pytest.raises(InputError, match="Only validate"):
            reader(path)


@pytest.mark.parametrize("method", ["posterior", "bayes", "chiu"])
def test_constant_unanswered_empty_and_raw_items(method):
    q = WRONG.copy()
    q.loc["E05"] = 0
    responses = BANK.responses.assign(E11=1, E12=np.nan, extra=BANK.responses.E02)
    result = fca_q.validate(q, responses, method)
    assert (result.q == BANK.q).all(axis=None)
    assert set(result.items.status[["E11", "E12"]]) == {"not judged"}
    assert all(name in " ".join(result.notes) for name in ("E05", "E11", "E12", "extra"))


def test_prerequisites_left_out_are_no_change():
    bank = simulate("a b c a b c a b c ac bc", edges=["ab"], mastery=0.6)
    result = fca_q.validate(bank.q, bank.responses, hierarchy="a -> b")
    assert result.changes.empty
    assert result.distance == 0
    assert (result.q == bank.q).all(axis=None)
    found = fca_q.estimate(bank.responses, reference=bank.q, hierarchy="a -> b")
    assert found.changes.empty
    assert found.items.suggested["E02"] == ("a", "b")


def test_the_number_of_attributes_is_chosen_and_the_columns_named():
    reference = BANK.q[["c", "a", "b"]][:-1]
    result = fca_q.estimate(BANK.responses, reference=reference)
    assert list(result.q.columns) == ["c", "a", "b"]
    assert (result.q[["a", "b", "c"]] == BANK.q).all(axis=None)
    assert (result.distance, result.items.status["E13"]) == (0, "new")
    assert len(result.choice) > 3
    assert "Why 3 attributes" in repr(result)


def test_a_reference_with_another_number_of_attributes():
    fewer = fca_q.estimate(BANK.responses, 3, reference=BANK.q[["a", "c"]])
    assert list(fewer.q.columns) == ["a", "c", "new1"]
    assert (fewer.q.new1 == BANK.q.b).all()
    more = fca_q.estimate(BANK.responses, 3, reference=BANK.q.assign(d=[1] + [0] * 12))
    assert more.changes.removed.to_dict() == {"E01": ("d",)}
    assert more.distance > 0
    assert b"reference" in more.plot_mesa("E02").pipe("svg")
    assert b"reference" not in more.plot_mesa("E01").pipe("svg")  # a row with d has no PVAF


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: fca_q.validate(WRONG, r, "gdi"), "posterior, chiu"),
        (lambda r: fca_q.validate(WRONG, r, "pvaf", cut=1), "options are cutoff"),
        (lambda r: fca_q.validate(WRONG, r, "chiu", max_passes="x"), "max_passes"),
        (lambda r: fca_q.validate(WRONG, r * 0), "Fewer than two"),
        (lambda r: fca_q.validate(WRONG, r, "chiu").plot_mesa("E99"), "E99"),
        (lambda r: fca_q.estimate(r, 0), "n_attributes"),
        (lambda r: fca_q.estimate(r, 14), "Ask for fewer"),
        (lambda r: fca_q.estimate(r, hierarchy="a -> b"), "reference"),
        (lambda r: fca_q.agreement(WRONG, r, []), "No method"),
    ],
)
def test_bad_input_names_a_remedy(call, message):
    with pytest.raises(InputError, match=message):
        call(BANK.responses)


def test_agreement_counts_what_each_method_says_alone():
    methods = ["posterior", "chiu", "hull"]
    found = fca_q.agreement(WRONG, BANK.responses, methods)
    alone = [fca_q.validate(WRONG, BANK.responses, method).items for method in methods]
    assert found.items[methods].T.to_numpy().tolist() == [list(a.suggested) for a in alone]
    assert list(found.items.changing) == list(sum(a.status == "changed" for a in alone))


def test_saving_keeps_names_as_text_and_spares_the_input(tmp_path):
    name = "=<b>$x$"
    q, responses = WRONG.rename({"E01": name}), BANK.responses.rename(columns={"E01": name})
    result = fca_q.validate(q, responses, "chiu")
    saved, items, _, changes, mesa = result.save(tmp_path)
    assert read_q(saved).to_frame().equals(result.q)
    assert pd.read_csv(items).item[0] == f"'{name}"
    for text in (changes.read_text("utf-8"), mesa.read_text("utf-8"), result._repr_html_()):
        assert "=&lt;b&gt;$x$" in text
    with pytest.raises(InputError, match="is an input"):
        fca_q.validate(saved, responses, "chiu").save(tmp_path)

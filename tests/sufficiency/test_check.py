import json

import numpy as np
import pandas as pd
import pytest
from banks import simulate, subsets
from shared_data import DATA, needs_data

from fca_q import LimitError, check, hierarchy

SINGLES = "a b c d " * 3
QUESTIONS = ["complete", "identifiable", "maximal", "explained"]
KEYS = {
    "raw_items": {"item", "status", "attributes", "form", "probability", "reason"},
    "suspect_rows": {"item", "attributes", "suggested", "probability"},
    "steps": {"item", "concepts", "distance"},
    "edge_evidence": {"before", "after", "basis", "against", "stability"},
    "hierarchy": None,
    "unexplained": None,
}


def assert_plain(value):
    assert type(value) in (dict, list, str, int, float, bool, type(None)), repr(value)
    if isinstance(value, dict | list):
        for entry in [*value, *value.values()] if isinstance(value, dict) else value:
            assert_plain(entry)


def assert_sound(result):
    found = result.to_dict()
    assert_plain(found)
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    for key, fields in KEYS.items():
        assert all(fields is None or fields <= entry.keys() for entry in found[key])
    assert found["maximal"] is {"yes": True, "no": False}.get(found["answers"]["maximal"])
    assert type(found["converged"]) is bool
    for judged in (result, result.extended):
        answers = judged.answers.values()
        assert list(judged.answers) == QUESTIONS
        rule = "undecided" if "undecided" in answers else "sufficient"
        assert judged.verdict == ("insufficient" if "no" in answers else rule)
        assert all(f.remedy for f in judged.findings.values() if f.answer in ("no", "undecided"))
    assert result.verdict in repr(result).lower()


@pytest.mark.parametrize(
    ("expert", "raw", "answers", "extended"),
    [
        (SINGLES, "", "yes yes not_asked yes", "yes yes not_asked yes"),
        (SINGLES, "a b c d " * 8, "yes yes yes yes", "yes yes yes yes"),
        (SINGLES, "a b", "yes yes undecided yes", "yes yes undecided yes"),
        (SINGLES, "ab cd a b " * 8, "yes yes no yes", "yes yes yes yes"),
        ("a b ac bc " * 3, "c c c", "no no undecided yes", "yes yes undecided yes"),
    ],
    ids=["no raw items", "sufficient", "too few", "thin", "incomplete"],
)
def test_the_four_answers_before_and_after_extending(expert, raw, answers, extended):
    bank = simulate(expert, raw)
    result = check(bank.q, bank.responses)
    assert_sound(result)
    assert list(result.answers.values()) == answers.split()
    assert list(result.extended.answers.values()) == extended.split()
    assert result.extended.q.items == tuple(bank.rows)


def test_an_inferred_edge_never_turns_a_no_into_a_yes():
    bank = simulate("a b ac bc " * 4, "a b ac", edges=["ac"], mastery=0.9, people=3000)
    result = check(bank.q, bank.responses)
    assert result.hierarchy.edges == hierarchy(bank.q, bank.responses).edges == [("a", "c")]
    assert result.answers["complete"] == "no"
    assert any("a -> c" in note for note in result.findings["complete"].notes)


def summary(result):
    raws = {r.item: (r.status, set(r.attributes), r.form, r.probability) for r in result.raw_items}
    steps = [(step.item, step.concepts, step.distance) for step in result.steps]
    edges = sorted((e.before, e.after, e.against, e.stability) for e in result.hierarchy.evidence)
    return result.answers, result.extended.answers, raws, steps, edges, result.risk_bound


@pytest.mark.parametrize("method", ["posterior", "mle"])
@pytest.mark.parametrize("people", [120, 800])
def test_the_order_of_people_items_and_attributes_does_not_matter(method, people):
    bank = simulate(SINGLES, subsets("abcd", 3), edges=["ab"], missing=0.2, people=people)
    q, responses = (
        table.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
        for table in (bank.q, bank.responses)
    )
    as_given = check(bank.q, bank.responses, method=method)
    assert_sound(as_given)
    assert summary(check(q, responses, method=method)) == summary(as_given)


@pytest.mark.parametrize("method", ["posterior", "mle"])
@pytest.mark.parametrize("people", [1, 2, 5, 20])
@pytest.mark.parametrize("expert", ["a", "ab", "a b ab", SINGLES])
def test_tiny_banks_are_never_called_maximal_on_evidence(expert, people, method):
    bank = simulate(expert, "a a", people=people, missing=0.1 * (people > 2))
    result = check(bank.q, bank.responses, method=method)
    assert_sound(result)
    assert result.risk_bound > 0.1
    assert len(result.raw_items) == 2


def test_structure_alone_takes_100_attributes():
    q = np.tile(np.eye(100, dtype=int), (3, 1))
    result = check(q)
    assert_sound(result)
    assert list(result.answers.values()) == ["yes", "yes", "not_asked", "not_asked"]
    assert result.scope == "structure only"
    assert check(q[:200]).answers["identifiable"] == "no"


@pytest.mark.parametrize("size", [17, 40, 100])
def test_only_published_methods_refuse_too_many_states(size):
    responses = np.random.default_rng(0).integers(2, size=(50, size))
    with pytest.raises(LimitError, match=rf"{size} attributes.*hierarchy"):
        check(np.eye(size, dtype=int), responses, method="mle")
    assert_sound(check(np.eye(size, dtype=int), responses))


@needs_data
@pytest.mark.parametrize("removed", [0, 4])
@pytest.mark.parametrize("name", ["ecpe", "fraction", "dtmr", "timss07"])
def test_public_data_whole_and_with_rows_removed(name, removed):
    q = pd.read_csv(DATA / name / ("q7.csv" if name == "timss07" else "q.csv"), index_col=0)
    hidden = q.index[1::5][:removed]
    result = check(q.drop(hidden), DATA / name / "responses.csv")
    assert_sound(result)
    assert [raw.item for raw in result.raw_items] == list(hidden)
    for raw in result.raw_items:
        assert raw.status != "rejected"
        if raw.status == "accepted":
            own, written = set(raw.attributes) - set(raw.inherited), q.columns[q.loc[raw.item] == 1]
            assert own <= set(written) <= set(raw.attributes)

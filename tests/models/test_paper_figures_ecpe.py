"""The figures of a paper on ECPE, beside those of R's GDINA, CDM and cdmTools."""

import json
from functools import cache

import pytest
from shared_data import DATA, needs_data

import fca_q

pytestmark = needs_data
FILES = DATA / "ecpe" / "q.csv", DATA / "ecpe" / "responses.csv"


@cache
def fitted(model="gdina"):
    return fca_q.fit(*FILES, model, plug_in=True)


def theirs(*keys):
    found = json.loads((DATA / "operational" / "ecpe.json").read_text(encoding="utf-8"))
    for key in keys:
        found = found[key]
    return found


def saturated(*keys):
    return theirs("saturated_gdina", *keys)


def flat(nested):
    return {(item, key): value for item, own in nested.items() for key, value in own.items()}


def test_the_likelihoods_are_reached():
    assert fitted().loglik > theirs("models", "gdina", "saturated", "CDM", "loglik") - 0.01
    assert fitted("rrum").loglik > theirs("rrum", "GDINA", "loglik") - 0.01


def test_coefficients():
    found = fitted().coefficients()["estimate"].to_dict()
    assert found == pytest.approx(flat(saturated("delta", "values")), abs=0.002)
    due = saturated("lcdm", "GDINA", "values")
    del due["E12"]  # a chance is at the bound, and the bounds differ
    logits = fitted().coefficients("logit")
    assert logits["estimate"].drop("E12", level=0).to_dict() == pytest.approx(flat(due), abs=0.02)
    assert {item for item, _ in logits.index[logits["se"].isna()]} == {"E12"}


def test_reduced_rum():
    found, due = fitted("rrum").rrum_parameters()["estimate"], theirs("rrum", "GDINA")
    assert found.xs("pi_star", level=1).to_dict() == pytest.approx(due["pi_star"], abs=0.001)
    for (item, name), value in flat(due["r_star"]).items():
        assert found[item, f"r_star:{name}"] == pytest.approx(value, abs=0.002)


@pytest.mark.parametrize("kind", [2, 3])
def test_wald_tests(kind):
    found = fitted().wald_tests(known_shares=kind == 2)
    due = saturated("wald", f"SE_type_{kind}", "items")
    assert set(found.attrs["selected"]) == set(due)
    for item, own in due.items():
        for model, value in own["statistic"].items():
            row = found.loc[item, model.lower()]
            assert row["df"] == own["df"][model]
            if item != "E12" or model not in ("LLM", "RRUM"):
                assert row["statistic"] == pytest.approx(value, rel=0.02, abs=0.01), (item, model)
        if item != "E12":
            assert found.attrs["selected"][item] == own["selected"].lower()


def test_accuracy_and_consistency():
    for method in ("map", "eap"):
        due = saturated("classification", f"GDINA_{method.upper()}")
        due = {"whole profile": due["pattern_accuracy"], **due["attribute_accuracy"]}
        assert fitted().reliability(method)["accuracy"].to_dict() == pytest.approx(due, abs=0.0005)
    for key, due in saturated("classification", "CDM", "values").items():
        method, name = key.replace("patt", "whole profile").split("_")
        found = fitted().reliability(method.lower()).loc[name]
        assert list(found) == pytest.approx([due["Pa_est"], due["Pc_est"]], abs=0.001), key


def test_correlations():
    found = fitted().attribute_correlations()
    for pair, value in saturated("tetrachoric", "exact", "values").items():
        assert found.loc[tuple(pair.split(":"))] == pytest.approx(value, abs=0.0005)


def test_discrimination():
    found, due = fitted().discrimination(), saturated("discrimination")
    for name, source in {
        "p1_minus_p0": "GDINA",
        "gdi": "GDINA",
        "idi": "CDM",
        "cdi": "CDM_kli",
    }.items():
        kept = found[name].drop(["E12"] * (name == "cdi"))
        assert kept.to_dict() == pytest.approx(
            {j: due[source][name][j] for j in kept.index}, abs=0.002
        )
    found = fitted().discrimination(by_attribute=True).drop("E12", level=0)
    for name, source in {"idi": "CDM", "cdi": "CDM_kli"}.items():
        own = flat(due[source]["item_attribute"])
        assert found[name].to_dict() == pytest.approx(
            {key: own[key] for key in found.index}, abs=0.003
        )


def test_gnpc():
    found = fca_q.classify_nonparametric(*FILES, "gdina")["state"].value_counts().to_dict()
    assert found == theirs("gnpc", "runs")[0]["profile_counts"]


@pytest.mark.parametrize("method", ["mle", "map"])
def test_person_fit(method):
    due = saturated("person_fit", method.upper(), "statistic", "lz")
    assert list(fitted().person_fit(method=method)["lz"][:20]) == pytest.approx(due, abs=0.005)

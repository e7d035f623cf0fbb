"""Groups with their own populations, DIF, and standard errors from replicates."""

import json

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_data

import fca_q
from fca_q import InputError

ROWS = np.array([[1, 0], [0, 1], [1, 1]] * 4)
Q = pd.DataFrame(ROWS, [f"i{j}" for j in range(12)], ["a", "b"]).rename_axis("item")
RATES = {"x": (0.7, 0.5), "y": (0.4, 0.5), "z": (0.55, 0.5)}


def simulated(size=500):
    """Three groups that differ in attribute a. Item i2 is easier to guess in group z."""
    rng, group = np.random.default_rng(0), np.repeat(list(RATES), size)
    held = rng.random((len(group), 2)) < np.repeat(list(RATES.values()), size, axis=0)
    chance = np.where(held @ ROWS.T == ROWS.sum(axis=1), 0.85, 0.15)
    chance[group == "z", 2] = chance[group == "z", 2].clip(0.45)
    return pd.DataFrame((rng.random(chance.shape) < chance) * 1, columns=Q.index), group


X, GROUP = simulated()


@pytest.fixture(scope="module")
def fit():
    return fca_q.fit(Q, X, groups=GROUP)


def test_each_group_has_its_own_rates(fit):
    found = fit.groups.mastery
    truth = [RATES[group]["ab".index(name)] for name, group in found.index]
    assert ((found["rate"] - truth).abs() < 3 * found["se"]).all()
    assert (fit.groups.tests["p_adjusted"] < 0.01).tolist() == [True, False]
    assert fit.n_parameters == 24 + 3 * 3
    assert fit.mastery["rate"].tolist() == pytest.approx(found["rate"].groupby(level=0).mean())


def test_people_are_judged_under_their_own_group(fit):
    own = fit.diagnose(X.iloc[[0, 0], :1], groups=["x", "y"])["a"].tolist()
    pooled = fit.diagnose(X.iloc[:1, :1])
    assert own[0] > pooled["a"].iloc[0] > own[1]
    assert "pooled" in pooled.attrs["notes"][-1]
    with pytest.raises(InputError, match="row 2: the fit has no group 'w'"):
        fit.classify(X.iloc[:2], groups=["x", "w"])


@pytest.mark.parametrize("population", ["saturated", "higher-order-rasch"])
def test_a_saved_fit_opens_whole(population, tmp_path):
    weights = 1 + np.arange(len(X)) % 3
    fit = fca_q.fit(Q, X, groups=GROUP, weights=weights, population=population)
    fit.save(tmp_path / "fit.json")
    again = fca_q.load_fit(tmp_path / "fit.json")
    assert again.to_dict()["version"] == 2
    assert (again.sampling, again.population) == (fit.sampling, population)
    pd.testing.assert_frame_equal(again.groups.differences, fit.groups.differences)
    pd.testing.assert_frame_equal(again.diagnose(X, groups=GROUP), fit.diagnose())
    assert fit.dif().flagged == ["i2"]


def test_a_plain_fit_keeps_version_1_and_refuses_dif():
    plain = fca_q.fit(Q, X, "dina", plug_in=True)
    assert (plain.to_dict()["version"], plain.groups) == (1, None)
    with pytest.raises(InputError, match="DIF needs groups"):
        plain.dif()


@pytest.mark.parametrize("anchors", [None, "all", ["i0", "i1", "i3", "i4"]])
def test_dif_finds_the_item_and_the_group(fit, anchors):
    dif = fit.dif(anchors)
    assert dif.flagged == ["i2"]
    assert dif.items.loc["i2", ["favours", "df", "size"]].tolist() == ["z", 4, "large"]
    assert dif.parameters.loc[("i2", "z"), "guess"] == pytest.approx(0.45, abs=0.06)


@pytest.mark.parametrize(("model", "df"), [("gdina", 8), ("rrum", 6), ("llm", 6)])
def test_dif_under_other_models_and_with_an_item_that_one_group_saw(model, df):
    gaps = X.assign(i0=X["i0"].where(GROUP == "x"), i1=X["i1"].where(GROUP != "x"))
    dif = fca_q.fit(Q, gaps, model, groups=GROUP).dif()
    assert (dif.flagged, dif.items["df"][["i1", "i2"]].tolist()) == (["i2"], [2, df])
    assert "'i0'" in dif.notes[-1]
    assert b"flagged" in dif.plot().pipe("svg")


def test_replicates_see_the_clusters_that_the_model_does_not(fit):
    # Everybody is there four times, in one half of one zone.
    zone, half = np.random.default_rng(1).integers([40, 2], size=(len(X), 2)).T
    given = {"groups": GROUP, "counts": np.full(len(X), 4)}
    zoned = fca_q.fit(Q, X, jackknife=(zone, half), **given)
    weights = np.where(zone[:, None] == np.arange(40), 2 * half[:, None], 1)
    listed = fca_q.fit(Q, X, replicates=weights, replicate_factor=1, **given)
    assert np.allclose(zoned.standard_errors, listed.standard_errors)
    assert np.allclose((zoned.standard_errors / fit.standard_errors).mean(), 1, atol=0.15)
    ratios = zoned.groups.differences["se"] / fit.groups.differences["se"]
    assert ratios.mean() == pytest.approx(1, abs=0.2)
    assert zoned.dif().flagged == ["i2"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"jackknife": "zone"}, "two columns"),
        ({"jackknife": (GROUP, np.arange(len(X)))}, "row 3: the half is 2"),
        ({"jackknife": (GROUP, np.zeros(len(X))), "groups": GROUP}, "no weight to anyone"),
        ({"replicates": np.ones((len(X), 3))}, "need replicate_factor"),
        ({"replicate_factor": 1}, "needs jackknife or replicates"),
    ],
)
def test_bad_replicates_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        fca_q.fit(Q, X, **given)


@needs_data
def test_dif_agrees_with_gdina():
    folder = DATA / "operational"
    known = json.loads((folder / "dif.json").read_text())
    fit = fca_q.fit(folder / "dif/q.csv", folder / "dif/responses.csv", groups="group")
    assert fit.loglik == pytest.approx(known["models"]["shared_items"]["loglik"], abs=0.01)
    free, singly = fit.dif(), fit.dif("all")
    assert free.flagged == singly.flagged == ["I3", "I10", "I14"]
    found = {"wald_SE_type_3": free.items["wald"], "lr": free.items["lr"]}
    for name, column in (found | {"lr_other_items_shared": singly.items["lr"]}).items():
        assert column.to_dict() == pytest.approx(known["tests"][name]["statistic"], abs=0.02)


@needs_data
def test_timss_agrees_with_cdm():
    known = json.loads((DATA / "operational/timss11.json").read_text())
    q, x, people = (DATA.parent / f"banks/timss11/{n}.csv" for n in ("q", "responses", "people"))
    given = {"people": people, "weights": "weight"}
    grouped = fca_q.fit(q, x, groups="female", **given)
    expected = known["models"]["groups_weighted"]["CDM_dina"]
    assert grouped.loglik == pytest.approx(expected["loglik"], abs=0.01)
    assert grouped.n_parameters == expected["n_parameters"]
    errors = fca_q.fit(q, x, jackknife=("jk_zone", "jk_rep"), **given).mastery_errors()
    assert errors["se"].to_dict() == pytest.approx(known["jackknife"]["se"], abs=5e-5)

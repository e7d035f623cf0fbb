import json

import irt_reference as naive
import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from fca_q import InputError, irt
from fca_q.irt.designs import TITLES
from fca_q.irt.item_statistics import _by_total
from fca_q.irt.parameters import curves_from

every_model = pytest.mark.parametrize("model", TITLES)


def test_the_partial_credit_chances_of_a_worked_example():
    curves = curves_from({"b1": [-2], "b2": [0], "b3": [1.5]}, "pcm", 1)
    chances = curves.chances(np.zeros(1)).ravel()
    assert chances == pytest.approx([0.0574, 0.4240, 0.4240, 0.0946], abs=1e-4)


@every_model
def test_probabilities_and_information_follow_the_formulas(model, bank):
    fit, theta = irt.fit(bank(model), model), np.linspace(-3, 3, 7)
    at, above, below = (
        naive.chances(model, fit.items.loc["Item2"], theta + h) for h in (0, 1e-5, -1e-5)
    )
    assert pytest.approx(at) == fit.probabilities(theta)["Item2"].to_numpy().T
    information = (((above - below) / 2e-5) ** 2 / at).sum(axis=0)
    assert fit.information(theta)["Item2"].to_numpy() == pytest.approx(information, rel=1e-5)


@pytest.mark.parametrize("model", ["grm", "gpcm", "pcm"])
def test_standard_errors_match_the_curvature_of_the_naive_likelihood(model, bank):
    scores = bank(model, items=3, width=3, missing=0.1)
    scores["Item1"] = scores["Item1"].clip(upper=1)
    fit = irt.fit(scores, model)
    free = fit.standard_errors.notna().to_numpy()
    point, errors = fit.items.to_numpy()[free], fit.standard_errors.to_numpy()[free]
    if model == "pcm":
        point = np.append(point, fit.variance)
        errors = np.append(errors, fit.standard_errors.attrs["variance"])

    def loglik(at):
        table = fit.items.to_numpy().copy()
        table[free] = at[: free.sum()]
        items = pd.DataFrame(table, fit.items.index, fit.items.columns)
        return naive.loglik(model, items, at[-1] if model == "pcm" else 1, scores, naive.GRID[::16])

    steps, hessian = 1e-3 * np.eye(len(point)), np.zeros((len(point),) * 2)
    for i, j in zip(*np.triu_indices(len(point)), strict=True):
        corners = [
            s * t * loglik(point + s * steps[i] + t * steps[j]) for s in (1, -1) for t in (1, -1)
        ]
        hessian[i, j] = hessian[j, i] = sum(corners) / 4e-6
    assert errors == pytest.approx(np.sqrt(np.diag(np.linalg.inv(-hessian))), rel=0.005)


@every_model
def test_person_scores_match_the_naive_posterior(model, bank):
    scores = bank(model, people=150, missing=0.1, variance=2)
    fit, grid = irt.fit(scores, model), np.linspace(-8, 8, 8001)
    joint = naive.log_joint(model, fit.items, fit.variance, scores, grid)
    theta, posterior = grid * fit.variance**0.5, softmax(joint, axis=1)
    mean = posterior @ theta
    error = np.sqrt(posterior @ theta**2 - mean**2)
    assert fit.scores().iloc[:, :2].to_numpy() == pytest.approx(np.c_[mean, error], abs=1e-6)
    assert fit.reliability == pytest.approx(mean.var() / (mean.var() + (error**2).mean()), 1e-4)
    peak = joint.argmax(axis=1)
    bend = -np.diff(joint, 2)[np.arange(len(peak)), peak - 1] / (theta[1] - theta[0]) ** 2
    modes = fit.scores(method="MAP").iloc[:, :2].to_numpy()
    assert modes == pytest.approx(np.c_[theta[peak], bend**-0.5], abs=0.003)


def test_new_people_are_scored_by_name_and_in_order(bank):
    scores = bank()
    fit = irt.fit(scores)
    new = scores.iloc[[5, 2, 9], ::-1].assign(id=["z", "a", "m"])
    found = fit.scores(new)
    assert found.index.tolist() == ["z", "a", "m"]
    assert found.to_numpy() == pytest.approx(fit.scores().iloc[[5, 2, 9]].to_numpy())
    unnamed = fit.scores(scores.iloc[:1].to_numpy())
    assert unnamed.iloc[0, 0] == pytest.approx(fit.scores().iloc[0, 0])
    assert fit.scores(new.drop(columns="Item1"))["answered"].tolist() == [5] * 3
    with pytest.raises(InputError, match="no responses to 'Item1'"):
        fit.scores(new.rename(columns={"Item1": "Itme1"}))
    with pytest.raises(InputError, match="from 1 to 4"):
        irt.fit(scores + 1).scores(scores)
    with pytest.raises(InputError, match="eap, map"):
        fit.scores(method="wle")


def test_a_score_with_no_category_counts_as_the_nearest(bank):
    scores = bank()
    capped = scores.assign(Item1=scores["Item1"].clip(upper=2))
    fit = irt.fit(capped)
    found = fit.scores(scores)
    assert found.to_numpy() == pytest.approx(fit.scores().to_numpy())
    assert "'Item1' (3)" in found.attrs["notes"][-1]


def test_s_x2_expects_what_all_patterns_add_up_to(bank):
    fit = irt.fit(bank(items=4, width=3))
    patterns = pd.DataFrame(np.indices([3] * 4).reshape(4, -1).T, columns=fit.items.index)
    chance = np.exp(naive.log_joint("grm", fit.items, 1, patterns)).sum(axis=1)
    shares = pd.crosstab(patterns.sum(axis=1), patterns["Item2"], chance, aggfunc="sum").fillna(0)
    observed, expected = (table[1] for table in _by_total(fit._solution))
    due = shares.div(shares.sum(axis=1), axis=0).to_numpy() * observed.sum(axis=1)[:, None]
    assert expected == pytest.approx(due, abs=1e-4)


@pytest.mark.parametrize(("missing", "statistic"), [(0, "S-X2"), (0.3, "rest-X2")])
def test_item_fit_passes_sound_items_and_finds_a_bent_one(missing, statistic, bank):
    sound = irt.fit(bank(items=40, people=2000, missing=missing)).item_fit
    assert set(sound["statistic"]) == {statistic}
    assert sound["chi2"].sum() / sound["df"].sum() == pytest.approx(1, abs=0.12)
    scores = bank(items=12, people=2000, missing=missing)
    scores.loc[scores.iloc[:, 1:].mean(axis=1) > 2.5, "Item1"] *= 0
    assert irt.fit(scores).item_fit["rmsea"].idxmax() == "Item1"
    assert irt.fit(scores).item_fit.loc["Item1", "p_holm"] < 1e-6


@every_model
def test_a_saved_fit_scores_and_simulates_as_before(model, bank, tmp_path):
    scores = bank(model, missing=0.1).assign(Item7=1)
    fit = irt.fit(scores, model)
    loaded = irt.load(fit.save(tmp_path / "fit.json"))
    assert loaded.to_dict() == fit.to_dict()
    assert repr(loaded) == repr(fit)
    pd.testing.assert_frame_equal(loaded.scores(scores), fit.scores())
    again = irt.simulate(fit.items, 50, model, variance=fit.variance, seed=1)
    pd.testing.assert_frame_equal(loaded.simulate(50, seed=1), again)
    with pytest.raises(InputError, match="need the responses"):
        loaded.scores()


@pytest.mark.parametrize(
    "damage", [{"scores": [1, 0, 2, 3]}, {"slopes": [0, 1]}, {"intercepts": [0, -1, 0, 1]}]
)
def test_a_damaged_file_is_refused(damage, bank, tmp_path):
    data = irt.fit(bank()).to_dict()
    data["items"][0] |= damage
    (tmp_path / "fit.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match=r"damaged .*Item1"):
        irt.load(tmp_path / "fit.json")


@pytest.mark.parametrize(
    ("parameters", "model", "message"),
    [
        ({"a": [1], "b1": [1], "b2": [0]}, "grm", "b1 < b2"),
        ({"a": [1], "b1": [None], "b2": [0]}, "gpcm", "blanks only"),
        ({"a": [2], "b1": [0]}, "pcm", "a = 1"),
        ({"slope": [1], "b": [0]}, "grm", "columns"),
        ({"a": ["x"], "b": [0]}, "grm", "table of numbers"),
    ],
)
def test_impossible_parameters_are_refused(parameters, model, message):
    with pytest.raises(InputError, match=message):
        irt.simulate(parameters, 10, model)


def test_plots_draw_the_fitted_curves_and_keep_names_as_text(bank):
    name = "_$1 <b>$"
    fit = irt.fit(bank().rename(columns={"Item1": name}))
    lines = fit.plot_categories(name).axes[0].lines
    chances = fit.probabilities(lines[0].get_xdata())[name].to_numpy().T
    assert np.array([line.get_ydata() for line in lines]) == pytest.approx(chances)
    first = fit.plot_operating(name).axes[0].lines[0]
    assert first.get_ydata() == pytest.approx(1 - chances[0])
    plot = fit.plot_information()
    test = plot.axes[1].lines[0]
    assert test.get_ydata() == pytest.approx(fit.information(test.get_xdata()).sum(axis=1))
    assert b"_$1 &lt;b&gt;$" in plot.pipe("svg")
    assert "<b>" not in fit._repr_html_()
    with pytest.raises(InputError, match="Cannot plot"):
        fit.plot_categories(["Item99"])

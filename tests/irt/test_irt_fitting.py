from itertools import pairwise

import irt_reference as naive
import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_data, reference

from fca_q import InputError, LimitError, irt
from fca_q.irt.designs import TITLES, starting_table
from fca_q.irt.logistic import fit_one_factor
from fca_q.latent.acceleration import climb
from fca_q.latent.answers import Answers
from fca_q.tables import Reading

every_model = pytest.mark.parametrize("model", TITLES)


def noted(fit, *words):
    return any(all(word in note for word in words) for note in fit.notes)


@needs_data
@pytest.mark.parametrize("name", ["science", "sequential"])
def test_fits_match_mirt(name):
    for model, known in reference(name)["irt"].items():
        fit = irt.fit(DATA / name / "responses.csv", model)
        assert fit.loglik == pytest.approx(known["loglik"], abs=0.001)
        assert fit.variance == pytest.approx(known["latent_variance"], abs=0.001)
        assert fit.n_parameters == known["n_parameters"]
        for item, values in known["items_irt"].items():
            renamed = {"b": "b1"} | ({"a1": "a"} if model == "rsm" else {})
            values = {renamed.get(k, k): v for k, v in values.items() if k not in ("g", "u")}
            assert fit.items.loc[item].dropna().to_dict() == pytest.approx(values, abs=0.005)


@every_model
def test_the_estimates_maximise_the_naive_likelihood(model, bank):
    scores = bank(model, people=400, missing=0.15)
    if model != "rsm":
        scores["Item2"] = scores["Item2"].clip(upper=1)
    fit = irt.fit(scores, model)
    assert fit.converged
    assert fit.loglik == pytest.approx(naive.loglik(model, fit.items, fit.variance, scores))
    nudge = np.random.default_rng(0).normal(0, 0.003, fit.items.shape)
    if model in ("pcm", "rsm"):
        nudge[:, 0] = 0
    if model == "rsm":
        nudge[:, :-1] = nudge[0, :-1]
    for sign in (1, -1):
        assert naive.loglik(model, fit.items + sign * nudge, fit.variance, scores) < fit.loglik


@every_model
def test_simulated_parameters_come_back(model):
    truth = naive.parameters(model, 10)
    fit = irt.fit(irt.simulate(truth, 6000, model, seed=0), model)
    errors = fit.standard_errors.to_numpy()
    found = fit.items.to_numpy()
    if model == "nrm" and (found[:, :4] * truth.to_numpy()[:, :4]).sum() < 0:
        found = found * np.repeat([-1, 1], 4)  # unordered categories do not orient the trait
    assert np.nanmax(np.abs(found - truth.to_numpy()) / errors) < 4
    assert np.nanmax(errors) < 0.15


@every_model
def test_the_likelihood_never_falls(model, bank):
    solution = irt.fit(bank(model), model)._solution
    design = solution.engine.design
    start = design.pack(starting_table(model, design, solution.coded.answers.counts))
    trace = climb(solution.engine.careful_step, start, 1e-6, 200).trace
    assert all(later > earlier - 1e-6 for earlier, later in pairwise(trace))


@pytest.mark.parametrize(("model", "items", "variance"), [("gpcm", 110, 1), ("pcm", 25, 25)])
def test_the_grid_is_fine_enough_for_sharp_tests(model, items, variance):
    truth = naive.parameters(model, items, slopes=(2, 3))
    scores = irt.simulate(truth, 500, model, variance=variance, seed=0)
    fit = irt.fit(scores, model)
    assert fit.converged
    assert fit.variance == pytest.approx(variance, rel=0.25)
    fine = naive.loglik(model, fit.items, fit.variance, scores)
    assert fit.loglik == pytest.approx(fine, abs=0.02)


def test_right_or_wrong_items_are_a_special_case(bank):
    scores = bank(items=8, width=2)
    logliks = [irt.fit(scores, model).loglik for model in ("grm", "gpcm", "nrm")]
    assert logliks == pytest.approx([logliks[0]] * 3)
    rival = fit_one_factor(Answers.from_scores(scores.to_numpy()), range(8))
    assert rival.loglik == pytest.approx(logliks[0], abs=0.2)


@every_model
def test_scores_may_start_at_one(model, bank):
    scores = bank(model)
    shifted = irt.fit(scores + 1, model)
    pd.testing.assert_frame_equal(shifted.items, irt.fit(scores, model).items)
    assert shifted.categories["Item1"] == (1, 2, 3, 4)
    assert set(shifted.simulate(500, seed=0)["Item1"]) == {1, 2, 3, 4}


@every_model
def test_an_unused_category_is_reported(model, bank):
    scores = bank(model)
    scores["Item3"] = scores["Item3"].replace(1, 2)
    fit = irt.fit(scores, model)
    assert noted(fit, "nobody got", "'Item3' (1)")
    assert fit.categories["Item3"] == ((0, 1, 2, 3) if model == "rsm" else (0, 2, 3))
    assert fit.loglik == pytest.approx(naive.loglik(model, fit.items, fit.variance, scores))


def test_a_rating_scale_closes_up_around_a_score_that_nobody_got(bank):
    fit = irt.fit(bank("rsm").replace(2, 1), "rsm")
    assert fit.categories["Item1"] == (0, 1, 3)
    assert noted(fit, "Nobody got 2 on any item")


def test_constant_items_and_silent_people_are_left_out(bank):
    scores = bank()
    padded = scores.assign(Item7=2).reindex(range(603))
    fit = irt.fit(padded)
    assert fit.loglik == pytest.approx(irt.fit(scores).loglik)
    assert (fit.left_out, fit.n_people) == (("Item7",), 600)
    assert noted(fit, "Left out", "Item7")
    assert noted(fit, "no answers", "3")
    assert fit.scores()["theta"].isna().tolist() == [False] * 600 + [True] * 3


@pytest.mark.parametrize("model", ["grm", "gpcm", "pcm", "rsm"])
def test_a_reversed_item_is_named(model, bank):
    scores = bank(model)
    assert not noted(irt.fit(scores, model), "lower trait")
    scores["Item4"] = 3 - scores["Item4"]
    assert noted(irt.fit(scores, model), "lower trait on 'Item4'.")


@pytest.mark.parametrize("model", ["grm", "gpcm"])
def test_reversing_half_of_the_items_fits_as_well(model, bank):
    scores = bank(model)
    mixed = scores.copy()
    mixed.iloc[:, ::2] = 3 - mixed.iloc[:, ::2]
    assert irt.fit(mixed, model).loglik == pytest.approx(irt.fit(scores, model).loglik)


@pytest.mark.parametrize("model", ["grm", "gpcm", "nrm"])
def test_copied_items_have_runaway_slopes_and_no_errors(model, bank):
    scores = bank(people=300)
    fit = irt.fit(scores.assign(Item7=scores["Item1"]), model)
    assert noted(fit, "ran away", "'Item1', 'Item7'")
    assert np.isfinite(fit.items.to_numpy()).all()
    assert fit.standard_errors.isna().all(axis=None)
    assert "not at a maximum" in fit.standard_errors.attrs["reason"]


def test_an_unfinished_fit_says_so(bank):
    fit = irt.fit(bank(), max_iter=2)
    assert not fit.converged
    assert "NOT converged" in repr(fit)


def test_unidentified_models_are_refused(bank):
    scores = bank()
    with pytest.raises(InputError, match="at least 3 items"):
        irt.fit(scores.iloc[:, :2], "grm")
    with pytest.raises(InputError, match="at least 2 items"):
        irt.fit(scores.iloc[:, :1], "pcm")
    with pytest.raises(InputError, match="more than one item"):
        irt.fit(scores.where(np.arange(600)[:, None] % 6 == np.arange(6)))
    assert set(irt.compare(scores.iloc[:, :2]).fits) == {"pcm", "rsm"}
    apart = pd.concat([scores, scores[["Item1"]].add_prefix("Lone")], ignore_index=True)
    assert noted(irt.fit(apart), "LoneItem1", "not identified")


def test_bad_arguments_are_refused(bank):
    with pytest.raises(InputError, match="no IRT model"):
        irt.fit(bank(), "3pl")
    with pytest.raises(InputError, match="max_iter"):
        irt.fit(bank(), max_iter=0)
    with pytest.raises(InputError, match="nothing to fit"):
        irt.fit(np.ones((20, 4), int))
    wide = np.random.default_rng(0).integers(0, 40, (900, 4))
    with pytest.raises(LimitError):
        irt.fit(wide, reading=Reading(max_score=39))


@every_model
def test_bic_finds_the_model_that_made_the_scores(model, bank):
    found = irt.compare(bank(model, items=10, people=2500))
    assert found.best.model == found.table.index[0] == model
    assert f"BIC prefers {model}" in repr(found)

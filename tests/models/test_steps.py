"""The sequential model: fits, classification, and statistics that follow the sequence."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_data, reference

import fca_q
from fca_q.errors import InputError
from fca_q.models.residuals import residuals
from fca_q.models.sampling import draw_answers, pattern_scores
from fca_q.models.sequential import chains_of
from fca_q.tables import Reading


@pytest.fixture(scope="module")
def bank():
    return fca_q.simulate(items=10, attributes=3, steps=(1, 3), raw=2, people=3000, missing=0.05)


@pytest.fixture(scope="module")
def fit(bank):
    return fca_q.fit(bank.q, bank.responses)


def longest(fit):
    return max(fit.steps, key=lambda item: len(fit.steps[item]))


@needs_data
@pytest.mark.parametrize("model", ["dina", "gdina"])
def test_matches_gdina(model):
    folder = DATA / "sequential"
    expected = reference("sequential")["models"][f"sequential_{model}"]["GDINA"]
    found = fca_q.fit(folder / "q_steps.csv", folder / "responses.csv", model)
    assert found.loglik == pytest.approx(expected["loglik"], abs=0.01)
    assert found.n_parameters == expected["n_parameters"]


def test_the_likelihood_is_that_of_the_categories(bank, fit):
    scores, total = bank.responses.drop(columns=list(fit.left_out)), 0
    for state, share in fit.states["share"].items():
        held = [name for name, digit in zip(bank.q.columns, state, strict=True) if digit == "1"]
        chance = np.ones(len(scores))
        for item, given in scores.items():
            table = fit.categories(item)
            needs = table.index[-1].split("; ")
            row = table.loc["; ".join(name for name in held if name in needs)]
            chance *= given.map(row).fillna(1).to_numpy()
        total += share * chance
    assert np.log(total).sum() == pytest.approx(fit.loglik, abs=0.01)


def test_recovers_the_steps_and_says_so(bank, fit):
    errors = fit.items[["guess", "slip"]] - bank.items[["guess", "slip"]]
    assert (errors.abs() / fit.standard_errors).max().max() < 4
    assert repr(fit).startswith(f"Sequential DINA model: 10 items in {len(bank.q)} steps")
    assert fit.left_out == ("Raw1", "Raw2")
    assert fit.classify()["answered"].tolist() == bank.responses.iloc[:, :10].count(axis=1).tolist()
    with pytest.raises(InputError, match="Choose among 'Item1'"):
        fit.categories(fit.steps[longest(fit)][0])


def test_an_items_row_serves_all_its_steps():
    q = pd.DataFrame(np.tile([[1, 0], [0, 1], [1, 1]], (2, 1)), list("uvwxyz"), ["a", "b"])
    bank = fca_q.simulate(q, steps=2)
    assert bank.q.loc["w step 2"].tolist() == [1, 1]
    assert fca_q.fit(q, bank.responses).loglik == fca_q.fit(bank.q, bank.responses).loglik


def test_models_and_anchors_go_by_item_or_step(bank, fit):
    item = longest(fit)
    first, second, third = fit.steps[item]
    models = dict.fromkeys(bank.responses.columns, "dina") | {item: "dino", second: "gdina"}
    anchors = {item: (0.1, 0.2), third: (0.15, 0.25)}
    mixed = fca_q.fit(bank.q, bank.responses, models).items["model"]
    assert mixed[[first, second, third]].tolist() == ["dino", "gdina", "dino"]
    assert fca_q.fit(bank.q, bank.responses, ["dino"] * 10).model == "dino"
    held = fca_q.fit(bank.q, bank.responses, anchors=anchors).items.query("anchored")
    assert held["guess"].to_dict() == pytest.approx({first: 0.1, second: 0.1, third: 0.15})
    assert fca_q.fit(bank.q, bank.responses[:500], anchors=fit).items["anchored"].all()


def test_an_earlier_step_needs_its_row(bank, fit):
    first, _, last = fit.steps[longest(fit)]
    with pytest.raises(InputError, match=f"no row for '{first}'"):
        fca_q.fit(bank.q.drop(first), bank.responses)
    short = fca_q.fit(bank.q.drop(last), bank.responses)
    assert last in short.left_out
    pd.testing.assert_frame_equal(short.classify(bank.responses), short.classify())


@pytest.mark.parametrize("lowest", [0, 1])
def test_a_saved_fit_reads_new_scores_as_it_read_the_old(bank, lowest, tmp_path):
    scores = bank.responses + lowest
    fit = fca_q.fit(bank.q, scores, reading=Reading(max_score=3 + lowest))
    loaded, known = fca_q.load_fit(fit.save(tmp_path / "fit.json")), fit.classify()
    assert loaded.steps == fit.steps
    weak, strong = scores.max(axis=1) <= 1 + lowest, scores.min(axis=1) > lowest
    for rows in (weak, strong, scores.index == 0, scores.index >= 0):
        found = loaded.classify(scores[rows].reset_index(drop=True))
        assert len(found)
        np.testing.assert_allclose(found["p_A1"], known["p_A1"][rows], atol=1e-5)
    scores.loc[5, longest(fit)] = 9
    with pytest.raises(InputError, match=f"{longest(fit)}.*'9'"):
        loaded.classify(scores)


def test_damaged_steps_are_refused(fit, tmp_path):
    data = fit.to_dict()
    data["steps"][longest(fit)].reverse()
    (tmp_path / "fit.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match="damaged"):
        fca_q.load_fit(tmp_path / "fit.json")


def test_both_classifiers_and_the_stated_accuracy(bank, fit):
    names = list(bank.q.columns)
    right = (fit.classify(method="eap")[names] == bank.states).mean()
    np.testing.assert_allclose(right.astype(float), fit.accuracy, atol=0.02)
    nearest = fca_q.classify_nonparametric(bank.q, bank.responses)
    assert (nearest[names] == bank.states).mean().mean() > right.mean() - 0.04
    assert nearest["answered"].max() == 10


def test_m2_equals_that_from_every_score_pattern():
    bank = fca_q.simulate(items=5, attributes=2, steps=(1, 3), people=2000, seed=2)
    fit = fca_q.fit(bank.q, bank.responses)
    steps = [fit.steps.get(item, [item]) for item in bank.responses]
    marks = [(j, h + 1) for j, own in enumerate(steps) for h in range(len(own))]
    margins = [(a, b) for a in marks for b in marks if a == b or a[0] < b[0]]
    needs = np.array([[row & s == row for s in range(4)] for row in bank.expert.rows])

    def indicators(scores):
        return np.array([(scores[:, i] >= g) & (scores[:, j] >= h) for (i, g), (j, h) in margins])

    patterns = np.array(list(product(*(range(len(own) + 1) for own in steps))))

    def chances(theta):
        guess, slip = theta[3:].reshape(2, -1, 1)
        joint = np.tile([1 - theta[:3].sum(), *theta[:3]], (len(patterns), 1))
        for (j, h), chance in zip(marks, np.where(needs, 1 - slip, guess), strict=True):
            joint[patterns[:, j] >= h] *= chance
            joint[patterns[:, j] == h - 1] *= 1 - chance
        return joint.sum(axis=1)

    shares = fit.states["share"][["10", "01", "11"]]
    theta, design = np.r_[shares, fit.items["guess"], fit.items["slip"]], indicators(patterns)
    mean = design @ chances(theta)
    moves = 1e-6 * np.eye(len(theta))
    slopes = design @ np.array([chances(theta + d) - chances(theta - d) for d in moves]).T
    free = np.linalg.svd(slopes)[0][:, len(theta) :]
    spread = (design * chances(theta)) @ design.T - np.outer(mean, mean)
    gap = (indicators(bank.responses.to_numpy()).mean(axis=1) - mean) @ free
    assert fit.statistics.m2.df == len(gap)
    expected = 2000 * gap @ np.linalg.solve(free.T @ spread @ free, gap)
    assert fit.statistics.m2.statistic == pytest.approx(expected, rel=1e-4)


def test_statistics_pass_the_right_model_and_fail_a_wrong_row(bank, fit):
    found = fit.statistics
    assert not found.declined
    assert found.m2.p > 0.001
    assert found.srmsr < 0.03
    item_of = bank.steps.item_of
    assert (found.pairs["first"].map(item_of) != found.pairs["second"].map(item_of)).all()
    q, step = bank.q.copy(), fit.steps[longest(fit)][1]
    q.loc[step] = [0, 0, 1] if q.loc[step].tolist() != [0, 0, 1] else [1, 0, 0]
    assert fca_q.fit(q, bank.responses).statistics.m2.p < 1e-6


def test_an_unused_score_adds_no_margins(bank, fit):
    item, reading = longest(fit), Reading(max_score=3)
    scores = bank.responses.replace({item: {3: 2}})
    found = fca_q.fit(bank.q, scores, reading=reading).statistics
    assert found.m2.p > 0.001
    assert found.m2.df < fit.statistics.m2.df - 10


def test_steps_of_one_item_have_no_residual_correlation(bank, fit):
    names = fit.training.names
    found = residuals(fit.solution, range(len(names)))
    items = np.array([bank.steps.item_of(name) for name in names])
    first, second = items[found.pairs]
    assert len(first) > 100
    assert (first != second).all()
    assert not found.groups(found.significant, 3)


def test_drawn_answers_follow_the_sequence(bank, fit):
    chains = chains_of(bank.steps, fit.training.names)
    drawn, real = (
        draw_answers(fit.solution, np.random.default_rng(0), chains),
        fit.solution.model.answers,
    )
    scores = pattern_scores(drawn, 0, len(drawn))
    for chain in chains:
        np.testing.assert_array_equal(scores[:, chain[1:]] >= 0, scores[:, chain[:-1]] == 1)
        assert drawn.counts[chain[0]].sum() == real.counts[chain[0]].sum()


def test_a_false_hierarchy_is_rejected_and_a_true_one_is_not(bank):
    options = {"model": "dina", "replications": 39}
    assert fca_q.test_hierarchy(bank.q, bank.responses, "A1 -> A2", **options).verdict == "rejected"
    ordered = fca_q.simulate(bank.q, hierarchy="A1 -> A2")
    found = fca_q.test_hierarchy(bank.q, ordered.responses, "A1 -> A2", **options)
    assert found.verdict == found.z_test.verdict == "not rejected"
    assert found.items == 10


def test_the_bootstrap_knows_steps_that_come_as_columns():
    bank = fca_q.simulate(
        [["item", "a", "b"], ["I1", 1, 0], ["I2", 0, 1], ["I3", 0, 1], ["I4", 1, 0]],
        steps=2,
        hierarchy="a -> b",
    )
    coded = pd.DataFrame(bank.scores, columns=bank.q.index).replace(-1, np.nan)
    found, expected = (
        fca_q.test_hierarchy(bank.q, scores, "a -> b", replications=19)
        for scores in (coded, bank.responses)
    )
    assert (found.items, found.p_bootstrap) == (4, expected.p_bootstrap)

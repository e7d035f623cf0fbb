from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from banks import scores_of, simulate
from scipy.special import expit

import fca_q
from fca_q.structure import Hierarchy
from fca_q.tagging.diagnostic.row_search import matched, relearn
from fca_q.tagging.estimation import posterior
from fca_q.tagging.estimation.sureness import entangled, sureness
from fca_q.tagging.problem import Problem
from fca_q.thresholds import IN_DOUBT, SURE

ROWS = "a b c d " * 3 + "ab ac ad bc bd cd abc bcd ab cd ac bd"
NO_SINGLES = "ab bc cd ad ac bd " * 3 + "abc bcd acd abd"


def evidence(result):
    return result.items["suggested_evidence"]


def assert_in_doubt(result, reason):
    assert 0 < evidence(result).max() <= IN_DOUBT
    assert any("No row is sure" in note and reason in note for note in result.notes)


def posed(bank):
    problem = Problem(scores_of(bank.responses), Hierarchy.independent("abcd"))
    return problem, (bank.q.to_numpy() @ [1, 2, 4, 8]).tolist()


@pytest.mark.parametrize("correlation", [0, 0.7])
def test_a_clean_bank_is_sure_and_right(correlation):
    bank = simulate(ROWS, correlation=correlation, seed=1)
    result = fca_q.estimate(bank.responses, 4, reference=bank.q)
    assert (result.q == bank.q).all(axis=None)
    assert (evidence(result) >= SURE).mean() > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_rows_with_no_single_attribute_are_found_but_not_sure(seed):
    bank = simulate(NO_SINGLES, correlation=0.4, seed=seed)
    result = fca_q.estimate(bank.responses, 4, reference=bank.q)
    assert (result.q == bank.q).all(axis=None)
    assert_in_doubt(result, "identified")


def test_conjunctions_that_pass_for_attributes_are_noticed():
    problem, _ = posed(simulate("ab bc cd ad " * 5, correlation=0.4))
    stalled = relearn(problem, [1, 2, 4, 8] * 5)
    assert entangled(stalled)
    assert sureness(problem, stalled, [stalled])[0].max() <= IN_DOUBT


def test_a_hierarchy_is_not_taken_for_conjunctions():
    bank = simulate("a ab abc d ad " * 4, edges=["ab", "bc"], mastery=0.7, people=2000)
    assert not entangled(relearn(*posed(bank)))


def test_a_rival_counts_by_how_well_it_fits():
    problem, rows = posed(simulate(ROWS, seed=1))
    best, other = relearn(problem, rows), relearn(posed(simulate(ROWS[2:] + " a"))[0], rows)
    differs = np.not_equal(matched(other.rows, best.rows, 4), best.rows)
    chance, notes = sureness(problem, best, [best, replace(other, fit=best.fit, prior=best.prior)])
    assert differs.any()
    assert (chance[differs] < 0.6).all()
    assert (chance[~differs] > SURE).all()
    assert "nearly as well" in notes[0]
    poor = relearn(problem, [1, 2, 4, 8] * 3 + [15] * 12, rounds=1)
    assert sureness(problem, best, [best, poor])[0].min() > SURE


def test_a_class_of_forty_is_too_few():
    assert_in_doubt(fca_q.estimate(simulate(ROWS, people=40).responses, 4), "Too few people")


def test_too_few_attributes_leave_no_row_sure():
    assert evidence(fca_q.estimate(simulate(ROWS).responses, 3)).max() <= IN_DOUBT


@pytest.mark.parametrize("size", [1, 2, 3])
def test_one_ability_leaves_no_row_sure(size):
    rng = np.random.default_rng(0)
    chance = expit(1.5 * rng.normal(size=(1000, 1)) + rng.normal(size=20))
    responses = pd.DataFrame((rng.random(chance.shape) < chance).astype(int)).add_prefix("i")
    assert_in_doubt(fca_q.estimate(responses, size), "")


def test_a_reference_guides_nothing():
    bank = simulate(NO_SINGLES, seed=1)
    plain, named = (fca_q.estimate(bank.responses, 4, reference=q) for q in (None, bank.q))
    assert evidence(plain).tolist() == evidence(named).tolist()


@pytest.mark.parametrize("hierarchy", [None, "a -> b"])
def test_a_race_on_samples_finds_the_rows_of_a_search_on_everyone(monkeypatch, hierarchy):
    edges = ["ab"] if hierarchy else []
    bank = simulate(ROWS, people=7000, edges=edges, seed=1)
    bank.responses.iloc[40:, -1] = np.nan  # an item that a sample all but misses
    bank.responses.iloc[6:, -2] = np.nan
    options = {"reference": bank.q, "hierarchy": hierarchy}
    whole = fca_q.estimate(bank.responses, 4, **options)
    monkeypatch.setattr(posterior, "_HEAT_CELLS", 0)
    raced = fca_q.estimate(bank.responses, 4, **options)
    assert (raced.q == whole.q).iloc[:-2].all(axis=None)
    assert evidence(raced)[:-2].to_numpy() == pytest.approx(evidence(whole)[:-2], abs=0.1)

import numpy as np
import pytest
from banks import simulate
from shared_data import DATA, needs_data

import fca_q
from fca_q.tagging.calibration.calibrate import FixedBank
from fca_q.tagging.tagger import tag_items

ROWS = "a b c d " * 2 + "ab ac ad bc bd cd abc bcd ab cd ac bd"


def spoilt(q, share, seed):
    flips = np.random.default_rng(seed).random(q.shape) < share
    flips[~(q ^ flips).any(axis=1)] = False
    return q ^ flips


@pytest.mark.parametrize("seed", range(3))
def test_a_correct_matrix_is_left_alone(seed):
    bank = simulate(ROWS, people=400, correlation=0.4, seed=seed)
    assert (fca_q.validate(bank.q, bank.responses).q == bank.q).all(axis=None)


@pytest.mark.parametrize("share", [0.05, 0.25])
@pytest.mark.parametrize("missing", [0, 0.3])
def test_wrong_entries_are_put_right(share, missing):
    bank = simulate(ROWS, people=1500, missing=missing, seed=4)
    wrong = spoilt(bank.q, share, 1)
    assert (wrong != bank.q).any(axis=None)
    assert (fca_q.validate(wrong, bank.responses).q == bank.q).all(axis=None)


def test_rows_and_their_number_are_found_from_nothing():
    bank = simulate(ROWS, correlation=0.3, seed=5)
    assert (fca_q.estimate(bank.responses, reference=bank.q).q == bank.q).all(axis=None)


def test_estimation_names_attributes_by_their_place_in_a_hierarchy():
    bank = simulate("a ab c " * 4 + "ac abc ac abc", edges=["ab"], mastery=0.6, people=2000, seed=6)
    found = fca_q.estimate(bank.responses, hierarchy="a -> b", reference=bank.q).q
    assert (found == bank.q).all(axis=None)


@needs_data
def test_a_misfitting_model_changes_little_of_a_published_matrix():
    result = fca_q.validate(DATA / "ecpe/q.csv", DATA / "ecpe/responses.csv")
    assert len(result.changes) <= 2
    assert "in doubt" in repr(result)


def one_ability(people=600):
    bank = simulate(ROWS, "a ab bc cd abc d", people=people)
    rng = np.random.default_rng(0)
    logits = 1.5 * rng.normal(size=(people, 1)) + rng.normal(size=bank.responses.shape[1])
    responses = bank.responses.copy()
    responses[:] = (rng.logistic(size=logits.shape) < logits).astype(int)
    return bank.q, responses


def sound(people):
    bank = simulate(ROWS, "a ab bc cd abc d", people=people, seed=2)
    return bank.q, bank.responses


@pytest.mark.parametrize(("make", "people"), [(sound, 60), (sound, 800), (one_ability, 600)])
def test_calibrate_gives_the_rows_of_check_and_is_sure_only_of_accepted_ones(make, people):
    q, responses = make(people)
    items = fca_q.calibrate(q, responses).items
    for tag in fca_q.check(q, responses).raw_items:
        assert set(items.row[tag.item] or ()) == set(tag.attributes)
        assert tag.status == "accepted" or not items.evidence[tag.item] >= 0.97
    assert (items.evidence >= 0.97).all() == (people == 800)


def test_validate_changes_the_rows_that_check_suspects():
    q, responses = sound(800)
    q.iloc[8], q.iloc[12] = q.iloc[13].to_numpy(), q.iloc[0].to_numpy()
    suspects = {row.item: row.suggested for row in fca_q.check(q, responses).suspect_rows}
    assert len(suspects) == 2
    assert fca_q.validate(q, responses).changes["suggested"].to_dict() == suspects


def test_validate_changes_nothing_where_one_ability_explains_the_answers():
    result = fca_q.validate(*one_ability())
    assert result.changes.empty
    assert any("in doubt" in note for note in result.notes)


@pytest.mark.parametrize("people", [30, 800])
def test_validate_says_when_the_people_are_too_few(people):
    notes = fca_q.validate(*sound(people)).notes
    assert any("too few to confirm" in note for note in notes) == (people == 30)


def test_given_parameters_stay_fixed_inside_the_tagger():
    q, responses = sound(100)
    bank = FixedBank(q, responses, dict.fromkeys(q.index, (0.17, 0.13))).problem.bank
    fit = tag_items(bank, 0.05).model.last.fit
    known = [at for at, item in enumerate(fit.model.items) if item.column in bank.rows]
    assert fit.table[known, 0] == pytest.approx([0.17] * len(q))


@needs_data
@pytest.mark.parametrize("name", ["q.csv", "q7.csv"])
def test_validate_leaves_timss_nearly_alone(name):
    folder = DATA / "timss07"
    assert len(fca_q.validate(folder / name, folder / "responses.csv").changes) <= 2

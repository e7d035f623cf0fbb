import numpy as np
import pytest
from banks import simulate
from shared_data import DATA, needs_data

import fca_q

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

"""Simulated partial credit."""

import numpy as np
import pytest

import fca_q
from fca_q.errors import InputError, LimitError
from fca_q.tables import read_bank


def test_saved_scores_read_back_as_the_steps_that_were_drawn(tmp_path):
    bank = fca_q.simulate(items=8, attributes=3, steps=(1, 3), raw=4, missing=0.1, wrong=0.1)
    bank.save(tmp_path)
    found = read_bank(tmp_path / "q.csv", tmp_path / "responses.csv")
    assert found.responses.items == tuple(bank.true_q.index)
    assert list(found.raw_items) == bank.raw_items
    np.testing.assert_array_equal(found.responses.scores, bank.scores)
    assert set(bank.responses.max()) == {1, 2, 3}
    assert bank.responses.isna().mean().between(0.06, 0.14).all()


def test_scores_have_the_sequential_chances():
    bank = fca_q.simulate([["item", "a"], ["x", 1]], steps=2, guess=0.2, slip=0.1, people=40_000)
    shares = bank.responses["x"].groupby(bank.states["a"]).value_counts(normalize=True)
    np.testing.assert_allclose(shares.sort_index(), [0.8, 0.16, 0.04, 0.1, 0.09, 0.81], atol=0.01)


def test_a_given_step_matrix_keeps_its_steps():
    q = [["item", "step", "a", "b"], ["I1", 1, 1, 0], ["I1", 2, 0, 1], ["I2", 1, 0, 1]]
    bank = fca_q.simulate(q, raw=1, steps=3)
    assert bank.q.T.to_dict("list") == {"I1 step 1": [1, 0], "I1 step 2": [0, 1], "I2": [0, 1]}
    assert bank.responses.max().to_dict() == {"I1": 2, "I2": 1, "Raw1": 3}
    assert "tagged items: 2; raw items: 1" in repr(bank)


@pytest.mark.parametrize("steps", [0, (3, 2), (1, 2, 3), 1.5, "2", range(0), 10])
def test_bad_steps(steps):
    with pytest.raises((InputError, LimitError), match="steps"):
        fca_q.simulate(steps=steps)


def test_adaptive_tests_refuse_steps():
    bank = fca_q.simulate(items=6, attributes=2, steps=2)
    for call in (
        lambda: fca_q.simulate_adaptive(bank),
        lambda: fca_q.AdaptiveTest(bank),
        lambda: fca_q.AdaptiveTest(bank.q, guess=0.1, slip=0.1),
        lambda: fca_q.AdaptiveTest(fca_q.fit(bank.q, bank.responses)),
    ):
        with pytest.raises(InputError, match="scored in steps: 'Item1'"):
            call()

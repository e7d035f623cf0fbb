"""Every call checks its arguments by the same rules."""

import numpy as np
import pytest

import fca_q
from fca_q import InputError
from fca_q.arguments import require_number, seed_number
from fca_q.structure import completeness, droppable, identifiability, read_hierarchy, repair
from fca_q.tables import read_q

BANK = fca_q.simulate(attributes=2, items=8, raw=2, people=200)
Q, X = BANK.q, BANK.responses


def test_choices_ignore_case():
    result = fca_q.check(Q, X, method="MLE", stop="First")
    assert result.to_dict() == fca_q.check(Q, X, method="mle", stop="first").to_dict()
    assert fca_q.test_hierarchy(Q, X, "A1 -> A2", model="G-DINA", replications=0).model == "gdina"
    assert fca_q.example_bank(name="Word problems") == fca_q.example_bank(name="word_problems")


@pytest.mark.parametrize(
    "call",
    [
        lambda: fca_q.check(Q, max_steps=True),
        lambda: fca_q.check(Q, tolerance=True),
        lambda: fca_q.Lattice(Q, max_concepts=True),
        lambda: fca_q.Lattice(Q).iceberg(True),
        lambda: fca_q.simulate(seed=True),
        lambda: fca_q.validate(Q, X, "chiu", max_passes=True),
    ],
)
def test_true_is_no_number(call):
    with pytest.raises(InputError, match="not True"):
        call()


@pytest.mark.parametrize("value", [0, 1.5, np.nan, np.inf, "0.5", None])
def test_a_number_outside_its_range_is_refused(value):
    assert require_number("x", 1, 0, 1, "(]") == 1
    with pytest.raises(InputError, match="above 0 and at most 1"):
        require_number("x", value, 0, 1, "(]")


@pytest.mark.parametrize("seed", [None, np.random.default_rng(1)])
def test_a_seed_may_be_a_generator_or_none(seed):
    fit = fca_q.irt.fit(X)
    assert len(fit.simulate(5, seed=seed)) == 5
    assert fca_q.fit(Q, X, starts=2, seed=seed).converged
    assert isinstance(fca_q.test_hierarchy(Q, X, "A1 -> A2", replications=0, seed=seed).seed, int)
    assert fca_q.validate(Q, X, "chiu", seed=seed).to_dict()


def test_a_seed_is_recorded_as_a_number():
    assert seed_number(np.int64(7)) == 7
    assert seed_number(np.random.default_rng(1)) == seed_number(np.random.default_rng(1))
    with pytest.raises(InputError, match="Generator or None"):
        seed_number("one")


def test_a_hierarchy_is_taken_under_either_name():
    q, order = read_q(Q), read_hierarchy("A1 -> A2", ["A1", "A2"])
    for call in (fca_q.hierarchy, completeness, identifiability, repair, droppable):
        assert call(q, hierarchy=order).to_dict() == call(q, given=order).to_dict()
        with pytest.raises(InputError, match="only one"):
            call(q, hierarchy=order, given=order)

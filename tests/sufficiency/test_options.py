import json
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from banks import simulate

from fca_q import Calibration, InputError, check


@pytest.fixture(scope="module")
def bank():
    made = simulate("a b c d " * 4, "ab a cd bc a b")
    return made.q, made.responses


def test_the_loop_goes_step_by_step_and_check_drains_it(bank):
    loop = Calibration(*bank)
    assert len(loop.lattice) == 6
    first = next(loop)
    assert (first.item, first.attributes, first.concepts) == ("R01", ("a", "b"), 7)
    assert (loop.steps, len(loop.lattice)) == ((first,), 7)
    with pytest.raises(FrozenInstanceError):
        first.distance = 0
    assert loop.result.to_dict() == check(*bank).to_dict()
    assert (list(loop), len(loop.result.start), len(loop.result.lattice)) == ([], 6, 9)


def test_the_published_procedure_stops_at_the_first_quiet_item(bank):
    result = check(*bank, method="mle", stop="first")
    assert [(s.item, s.attributes) for s in result.steps] == [("R01", ("a", "b")), ("R02", ("a",))]
    assert (result.converged, result.maximal) == (True, False)
    assert [raw.attributes for raw in result.raw_items[2:]] == [()] * 4


def test_the_published_procedure_never_looks_ahead(bank):
    q, responses = bank
    altered = responses.assign(R03=1 - responses["R01"], R04=responses["E02"])
    runs = [check(q, table, method="mle", stop="first").steps for table in (responses, altered)]
    assert runs[0] == runs[1]


@pytest.mark.parametrize("method", ["posterior", "mle"])
@pytest.mark.parametrize("steps", [0, 1, 3])
def test_max_steps_caps_the_items_added(bank, method, steps):
    result = check(*bank, method=method, max_steps=steps)
    assert (len(result.steps), len(result.extended.q.items)) == (steps, 16 + steps)
    assert [raw.status for raw in result.raw_items[steps:]] == ["undecided"] * (6 - steps)
    assert not result.converged


def test_max_steps_cannot_hide_a_move():
    bank = simulate("a b c d " * 3, "a b c d " * 12 + "ab")
    assert check(bank.q, bank.responses).maximal is False
    assert check(bank.q, bank.responses, max_steps=5).maximal is not True


def test_tolerance_forgives_small_moves_and_risk_sets_the_bound(bank):
    assert check(*bank, tolerance=0.3, risk=0.5).maximal is False  # 6 concepts become 9
    assert check(*bank, tolerance=0.34, risk=0.5).maximal is True
    assert check(*bank, tolerance=0.34, risk=0.3).maximal is None
    assert len(check(*bank, tolerance=0.15, stop="first").steps) == 1


def test_a_custom_distance_measures_steps_and_convergence(bank):
    result = check(*bank, distance=lambda a, b: abs(len(a) - len(b)), tolerance=3, risk=0.5)
    assert [step.distance for step in result.steps] == [1, 0, 1, 1, 0, 0]
    assert result.maximal is True


def test_a_custom_distance_that_sees_extents_counts_every_move():
    bank = simulate("a b c d " * 3, "a b c d " * 8)
    result = check(
        bank.q, bank.responses, distance=lambda a, b: abs(len(a.objects) - len(b.objects))
    )
    assert {step.distance for step in result.steps} == {1}
    assert result.maximal is not True


@pytest.mark.parametrize(
    "options", [{"max_steps": np.int64(2)}, {"risk": np.float32(0.2)}], ids=["max_steps", "risk"]
)
def test_numpy_options_are_saved_as_json(bank, options):
    saved = json.loads(json.dumps(check(*bank, **options).to_dict(), allow_nan=False))
    assert {name: saved["settings"][name] for name in options} == pytest.approx(options)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("method", "bayes"),
        ("method", ["mle"]),
        ("stop", "never"),
        ("max_steps", -1),
        ("max_steps", 1.5),
        ("tolerance", -0.1),
        ("tolerance", float("nan")),
        ("tolerance", float("inf")),
        ("risk", 0),
        ("risk", 1),
        ("risk", "0.1"),
        ("distance", "jaccard"),
    ],
)
def test_a_bad_option_is_named(bank, name, value):
    for call, tables in [(check, bank), (check, bank[:1]), (Calibration, bank)]:
        with pytest.raises(InputError, match=name):
            call(*tables, **{name: value})

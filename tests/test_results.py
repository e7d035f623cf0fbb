"""What holds for every result."""

import json
import pickle
from copy import deepcopy

import pytest
from banks import simulate

import fca_q
from fca_q.results import Result

BANK = simulate("a b c " * 3, "ab ac bc", people=300)
Q, X = BANK.q, BANK.responses
TAGGED = X.iloc[:, :9]
COPIERS = [deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


def used_fit():
    fit = fca_q.fit(Q, TAGGED)
    fit.to_dict(statistics=True)
    fit.classify()
    return fit


def used_irt_fit():
    fit = fca_q.irt.fit(X)
    fit.to_dict(standard_errors=True, item_fit=True)
    return fit


def neural_fit():
    pytest.importorskip("torch")
    fit = fca_q.neural.fit(Q, TAGGED, epochs=1)
    fit.diagnose()
    return fit


def pool():
    return fca_q.simulate(people=20, items=12, attributes=3, seed=0)


MAKERS = {
    "CheckResult": lambda: fca_q.check(Q, X),
    "Fit": used_fit,
    "FitStatistics": lambda: used_fit().statistics,
    "IrtFit": used_irt_fit,
    "IrtComparison": lambda: fca_q.irt.compare(X, ["grm", "pcm"]),
    "NeuralFit": neural_fit,
    "HierarchyResult": lambda: fca_q.hierarchy(Q, X),
    "HierarchyTest": lambda: fca_q.test_hierarchy(Q, TAGGED, [("a", "b")], replications=2),
    "SuggestedQ": lambda: fca_q.validate(Q, TAGGED),
    "Agreement": lambda: fca_q.agreement(Q, TAGGED, methods=["chiu", "pvaf"]),
    "CalibratedItems": lambda: fca_q.calibrate(Q, X),
    "Lattice": lambda: fca_q.Lattice(Q),
    "KnowledgeStates": lambda: fca_q.knowledge_states(Q),
    "Simulation": pool,
    "Cohort": lambda: fca_q.simulate_adaptive(pool(), length=4),
    "Form": lambda: fca_q.assemble(pool(), accuracy=0.7),
    "ExampleBank": fca_q.example_bank,
}


def assert_copies(result):
    for copier in COPIERS:
        copy = copier(result)
        assert (type(copy), repr(copy)) == (type(result), repr(result))
        if hasattr(result, "to_dict"):
            assert copy.to_dict() == result.to_dict()
    if isinstance(result, Result):
        data = result.to_dict()
        assert json.loads(json.dumps(data, allow_nan=False)) == data


@pytest.mark.parametrize("name", MAKERS)
def test_a_result_can_be_copied(name):
    result = MAKERS[name]()
    assert type(result) is getattr(fca_q, name)
    assert_copies(result)


def test_a_study_can_be_copied(tmp_path):
    fixed = {"items": 8, "attributes": 2, "people": 60}
    design = {"task": "validation", "methods": ["chiu"], "replications": 1, "fixed": fixed}
    assert_copies(fca_q.study(design, tmp_path, workers=1))


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copied_fit_still_computes(copier):
    fit, irt = fca_q.fit(Q, TAGGED), fca_q.irt.fit(X)
    assert copier(fit).diagnose().equals(fit.diagnose())
    assert copier(fit).to_dict(statistics=True) == fit.to_dict(statistics=True)
    assert copier(irt).to_dict(True, True) == irt.to_dict(True, True)


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("method", ["posterior", "mle"])
@pytest.mark.parametrize("taken", [0, 1, 3])
def test_a_copied_calibration_goes_on_by_itself(copier, method, taken):
    loop = fca_q.Calibration(Q, X, method=method)
    for _ in range(taken):
        next(loop)
    copy = copier(loop)
    rest = list(copy)
    assert (len(rest), len(loop.steps)) == (3 - taken, taken)
    assert rest == list(loop)
    assert copy.result.to_dict() == loop.result.to_dict() == copier(loop).result.to_dict()

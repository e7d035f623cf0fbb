import numpy as np
import pytest
from scipy.stats import entropy

import fca_q
from fca_q import AdaptiveTest, InputError, simulate, simulate_adaptive
from fca_q.simulation.item_selection import CRITERIA, Chances


@pytest.fixture(scope="module")
def truth():
    return simulate(items=60, attributes=["d", "b", "a", "c"], people=1500, raw=12)


def naive(criterion, w, p):
    def kl(a, b):
        return entropy([p[a], 1 - p[a]], [p[b], 1 - p[b]])

    states, mean = range(len(w)), w @ p
    return {
        "pwkl": sum(w[b] * kl(w.argmax(), b) for b in states),
        "mpwkl": sum(w[a] * w[b] * kl(a, b) for a in states for b in states),
        "gdi": sum(w[a] * (p[a] - mean) ** 2 for a in states),
        "she": entropy(w) - mean * entropy(w * p) - (1 - mean) * entropy(w * (1 - p)),
    }[criterion]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_criteria_match_their_formulas(criterion):
    rng = np.random.default_rng(0)
    posterior, success = rng.dirichlet(np.ones(5), 3), rng.random((5, 4))
    expected = [[naive(criterion, w, p) for p in success.T] for w in posterior]
    assert np.allclose(CRITERIA[criterion](posterior, Chances.of(success)), expected)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("precision", [None, 0.9])
@pytest.mark.parametrize("items", [{"model": "mixed"}, {"guess": 0.1, "slip": 0.1}])
def test_one_person_gets_the_same_items_as_in_a_cohort(criterion, precision, items):
    truth = simulate(items=40, attributes=4, people=1700, **items)
    rules = {"criterion": criterion, "length": 10, "precision": precision}
    cohort = simulate_adaptive(truth, **rules)
    for person in range(0, 1700, 110):
        test = AdaptiveTest(truth, **rules)
        while (item := test.next_item()) is not None:
            test.record(item, truth.responses.loc[person, item])
        assert list(test.answers) == cohort.items_of(person)
        assert test.answers == cohort.responses.loc[person].dropna().to_dict()
        assert test.state.probability == pytest.approx(cohort.probability[person])


def test_state_follows_bayes_rule_and_skips_are_no_evidence():
    q = [["item", "a", "b"], ["x", 1, 0], ["y", 0, 1]]
    test = AdaptiveTest(q, guess={"y": 0.3, "x": 0.2}, slip=[0.1, 0.4])
    test.record("x", 1)
    test.record("y", None)
    assert test.state.mastery == pytest.approx({"a": 0.9 / 1.1, "b": 0.5})
    assert test.finished
    assert test.next_item() is None


def test_precision_stops_early_and_is_honest(truth):
    cohort = simulate_adaptive(truth, length=None, precision=0.9)
    assert (cohort.probability[cohort.lengths < 60] >= 0.9).all()
    assert cohort.lengths.mean() < 15
    assert cohort.accuracy == pytest.approx(cohort.probability.mean(), abs=0.02)


def test_first_and_seeded_items_are_random(truth):
    cohort = simulate_adaptive(truth, length=8, first_random=True, seeded=3)
    seen = cohort.responses.notna()
    assert (seen[truth.q.index].sum(axis=1) == 8).all()
    assert (seen[truth.raw_items].sum(axis=1) == 3).all()
    assert np.allclose(seen[truth.raw_items].mean(), 0.25, atol=0.04)
    assert len(set(cohort.asked[:, 0])) == 60
    assert cohort.responses.fillna(truth.responses).eq(truth.responses).all(axis=None)
    test = AdaptiveTest(truth, first_random=True)
    assert len({test.next_item() for _ in range(9)}) == 1


def test_items_without_an_answer_are_not_offered():
    cohort = simulate_adaptive(simulate(missing=0.5, people=200), length=12, first_random=True)
    available = cohort.truth.responses.count(axis=1)
    assert cohort.responses.count(axis=1).equals(available.clip(upper=12))


def test_a_fit_and_its_file_serve_as_the_bank(truth, tmp_path):
    fit = fca_q.fit(truth.q, truth.responses)
    fitted = simulate_adaptive(truth, bank=fit)
    assert fitted.accuracy > 0.95
    saved = simulate_adaptive(truth, bank=fit.save(tmp_path / "fit.json"))
    assert np.array_equal(saved.asked, fitted.asked)


def test_noiseless_items_find_every_state():
    truth = simulate(guess=0, slip=0, people=100)
    assert [simulate_adaptive(truth, criterion=c).accuracy for c in CRITERIA] == [1] * 4


def test_misuse_is_named(truth):
    test = AdaptiveTest(truth)
    test.record("Item1", True)
    for words, call in {
        "already": lambda: test.record("Item1", 0),
        "no item 'Raw1'": lambda: test.record("Raw1", 0),
        "1, 0 or None": lambda: test.record("Item2", "B"),
        "needs `guess`": lambda: AdaptiveTest(truth.q),
        "no guess for": lambda: AdaptiveTest(truth.q, guess={"Item1": 0.1}, slip=0.1),
        "from 0 to 1": lambda: AdaptiveTest(truth.q, guess=20, slip=0.1),
        "its own": lambda: AdaptiveTest(truth, guess=0.1),
        "mpwkl": lambda: AdaptiveTest(truth, criterion="kl"),
        "Lower `seeded`": lambda: simulate_adaptive(truth, seeded=13),
        "do not share": lambda: simulate_adaptive(truth, bank=simulate()),
    }.items():
        with pytest.raises(InputError, match=words):
            call()

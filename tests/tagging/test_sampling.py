"""Large banks are settled on a sample, and weighed on everybody."""

import numpy as np
import pandas as pd
import pytest
from banks import traits
from situations import SITUATIONS

import fca_q
from fca_q import thresholds
from fca_q.latent.answers import Answers
from fca_q.tagging.diagnostic import exploration

EXPERT = [1, 1, 1, 3, 3, 3, 4, 4, 4, 5, 7]  # B never comes without A
RAW = [1, 3, 4, 5, 7, 3]


def bank(people, raw=RAW, against=0.0, seed=0):
    """Simulated. A share of the people is `against` the edge from A to B."""
    rng, rows = np.random.default_rng(seed), np.array([*EXPERT, *raw])
    states = rng.choice([0, 1, 3], people) | 4 * rng.integers(2, size=people)
    states[: round(against * people)] = 6
    right = rng.random((people, len(rows))) < np.where(states[:, None] & rows == rows, 0.9, 0.15)
    names = [f"item{j}" for j in range(len(rows))]
    q = pd.DataFrame(rows[:, None] >> np.arange(3) & 1, names, list("ABC"))
    return q.iloc[: len(EXPERT)], pd.DataFrame(right.astype(int), columns=names)


@pytest.fixture
def samples(monkeypatch):
    """Small banks are sampled too; the list collects the samples."""
    drawn, sample = [], exploration._sample
    monkeypatch.setattr(thresholds, "WORTH_SAMPLING", 0)
    monkeypatch.setattr(thresholds, "SAMPLE_PEOPLE", 600)
    monkeypatch.setattr(exploration, "_sample", lambda s: drawn.append(sample(s)) or drawn[-1])
    return drawn


@pytest.mark.parametrize("weighted", [False, True])
def test_a_sample_leads_to_everybodys_tags_and_chances(samples, monkeypatch, weighted):
    q, x = bank(8000)
    weights = np.random.default_rng(1).uniform(0.5, 2, len(x)) if weighted else None
    quick = fca_q.check(q, x, weights=weights)
    assert samples[0].answers.people == pytest.approx(600, rel=0.2)
    monkeypatch.setattr(thresholds, "WORTH_SAMPLING", np.inf)
    whole = fca_q.check(q, x, weights=weights)
    assert quick.hierarchy.edges == whole.hierarchy.edges
    for a, b in zip(quick.raw_items, whole.raw_items, strict=True):
        assert (a.status, a.attributes) == ("accepted", b.attributes)
        assert a.answers == pytest.approx(b.answers, rel=0.01)
        assert (a.slip, a.guess) == pytest.approx((b.slip, b.guess), abs=0.005)


def test_an_edge_that_raw_items_break_is_still_dropped(samples):
    q, x = bank(20_000, [*RAW, 2, 2, 2, 6], against=0.1)
    assert ("A", "B") not in fca_q.hierarchy(q, x).edges
    assert samples[0] is not None


def test_a_model_in_doubt_is_weighed_on_everybody(samples):
    q, x = bank(8000)
    rng = np.random.default_rng(2)
    x[:] = (rng.normal(size=(len(x), 1)) + rng.logistic(size=x.shape) > 0).astype(int)
    result = fca_q.check(q, x)
    assert samples[0] is not None
    assert result.ability.one_factor_wins
    assert {item.answers for item in result.raw_items} == {8000}


def test_with_many_answers_accuracy_is_still_that_of_fit(monkeypatch):
    q, x = bank(6000)
    monkeypatch.setattr(thresholds, "MANY_ANSWERS", 10_000)
    monkeypatch.setattr(thresholds, "ACCURACY_PEOPLE", 2500)
    expected = fca_q.fit(q, x).accuracy.to_dict()
    assert fca_q.check(q, x).accuracy == pytest.approx(expected, abs=0.01)


def test_thinning_draws_people_and_not_patterns():
    few = Answers.from_scores(np.repeat(np.int8([[0, 0], [1, 1]]), [9000, 1000], 0)).thinned(0.1)
    assert sorted(few.weights) == pytest.approx([100, 900], rel=0.25)


def test_a_costly_model_is_given_up_only_if_it_goes_on_misfitting(monkeypatch):
    monkeypatch.setattr("fca_q.tagging.diagnostic.exploration._COSTLY", 0)
    assert SITUATIONS["nothing amiss"](0).check().self_check.sources == ("diagnostic model",)
    q, responses = traits(0, attributes=8, each=8, people=3000)
    known = q[q.iloc[:, :3].any(axis=1)].iloc[:12, :3]
    assert "diagnostic model" not in fca_q.check(known, responses).self_check.sources
    monkeypatch.undo()
    assert "diagnostic model" in fca_q.check(known, responses).self_check.sources

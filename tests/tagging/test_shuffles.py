"""The test against shuffles: its statistic, its level and its power."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from banks import simulate
from shared_data import DATA, needs_data
from situations import EXPERT, one_ability

from fca_q.latent import similarity
from fca_q.sufficiency.prepare import prepare, read_record
from fca_q.tagging.shuffles import _Units, against_shuffles
from fca_q.tagging.sources.gathering import RESIDUALS, Sources

WORDS = {"a": "add the fractions", "b": "measure the angle", "c": "solve for x", "d": "plot data"}


def sources_of(q, responses, text=None, families=None, testlets=None):
    return Sources(prepare(read_record(q, responses, text, None, families, testlets, None)))


def judged(*given, **options):
    return against_shuffles(sources_of(*given, **options))


def shuffled(q, seed):
    return q.set_axis(np.random.default_rng(seed).permutation(q.index))


def wording(bank):
    rng = np.random.default_rng(0)
    filler = ("".join(rng.choice(list("abcdefghij "), 30)) for _ in bank.rows)
    return pd.Series(
        {i: " ".join([*map(WORDS.get, r), next(filler)]) for i, r in bank.rows.items()}
    )


@pytest.mark.parametrize("table", [1500, 0])
def test_the_statistic_is_a_sum_over_pairs_with_different_labels(table, monkeypatch):
    monkeypatch.setattr(similarity, "_TABLE", table)
    bank = simulate(EXPERT, "a b", people=200, missing=0.3)
    sources = sources_of(bank.q, bank.responses, testlets=[["E01", "E02", "E05"]])
    alike = sources.similarities[RESIDUALS]
    units = _Units.of(sources, alike.present)
    assert len(units.rows) == len(bank.q) - 1
    features = (units.members @ alike.features).toarray()
    deals = np.random.default_rng(0).permuted(np.tile(units.rows, (5, 1)), axis=1)
    naive = []
    for deal in deals:
        rows = units.entries.toarray()[deal]
        rows -= rows.mean(axis=0)
        pairs = [p for p in combinations(range(len(deal)), 2) if np.ptp(units.labels[list(p)])]
        naive.append(sum(2 * (features[i] @ features[j]) * (rows[i] @ rows[j]) for i, j in pairs))
    assert np.diff(units.agreement(alike)(deals)) == pytest.approx(np.diff(naive), abs=1e-4)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (EXPERT, {}),
        (EXPERT, {"correlation": 0.7, "missing": 0.3}),
        (EXPERT, {"forms": {"E13": "additive", "E14": "free"}}),
        ("a b c " * 3, {}),
        ("a ab abc abcd " * 3, {"edges": ["ab", "bc", "cd"], "mastery": 0.75}),
    ],
)
def test_a_true_q_beats_shuffles(rows, options):
    bank = simulate(rows, **options)
    found = judged(bank.q, bank.responses)
    assert (found.beats, found.source, found.lacks, found.remedy()) == (True, "answers", None, None)
    assert found.explained > 0.5
    assert f"{found.explained:.0%}" in found.sentence()


def test_shuffled_rows_do_not():
    bank = simulate(EXPERT, people=300)
    found = [judged(shuffled(bank.q, seed), bank.responses) for seed in range(40)]
    assert sum(each.beats for each in found) <= 2
    assert 0.35 < np.mean([each.p_value for each in found]) < 0.65
    assert np.mean([each.explained for each in found]) < 0.1
    assert {each.lacks for each in found} == {None}
    assert "beside the right items" in found[0].remedy()


def test_declared_clones_do_not_back_rows_that_mean_nothing():
    bank = simulate(EXPERT, people=300)
    q, responses, rng = shuffled(bank.q, 0), bank.responses, np.random.default_rng(0)
    copies = [responses.mask(rng.random(responses.shape) < 0.1, 1 - responses) for _ in range(3)]
    responses = pd.concat([each.add_suffix(f"v{n}") for n, each in enumerate(copies)], axis=1)
    families = [[f"{item}v{n}" for n in range(3)] for item in q.index]
    q = pd.concat([q.add_suffix(f"v{n}", axis=0) for n in range(3)])
    assert judged(q, responses).beats
    assert not judged(q, responses, families=families).beats


def test_order_and_names_do_not_matter():
    bank = simulate(EXPERT, people=300)
    q = shuffled(bank.q, 1)
    names = dict(zip(q.index, "qwertyuiopasdfgh", strict=True))
    again = judged(
        q.iloc[::-1, ::-1].rename(names), bank.responses.iloc[::-1].rename(columns=names)
    )
    found = judged(q, bank.responses)
    assert (again.p_value, again.explained) == pytest.approx((found.p_value, found.explained))


def test_equal_rows_have_no_shuffle():
    bank = simulate("a " * 8)
    assert judged(bank.q, bank.responses) is None


@pytest.mark.parametrize("rows", ["a b c", "a b " * 2, "a b"])
def test_too_few_items_to_shuffle(rows):
    bank = simulate(rows)
    found = judged(bank.q, bank.responses)
    assert (found.beats, found.lacks) == (False, "items")
    assert "cannot be told" in found.sentence()
    assert "Tag more" in found.remedy()


def test_wording_counts_only_where_answers_are_absent_or_few():
    bank = one_ability(0).bank
    found = judged(bank.q, bank.responses, wording(bank))
    assert (found.beats, found.lacks, found.explained) == (False, "people", None)
    for responses in (None, bank.responses[:40]):
        found = judged(bank.q, responses, wording(bank))
        assert (found.beats, found.source) == (True, "wording")
        assert "by wording alone" in found.sentence()
    assert not judged(shuffled(bank.q, 0), None, wording(bank)).beats


def test_nothing_to_compare():
    bank = simulate(EXPERT, people=50)
    assert judged(bank.q, bank.responses * 0 + 1) is None


@needs_data
@pytest.mark.parametrize("name", ["ecpe", "fraction"])
def test_real_tests_are_backed(name):
    assert judged(DATA / name / "q.csv", DATA / name / "responses.csv").beats


def test_items_of_one_testlet_leave_no_pair_to_compare():
    bank = simulate("a a a b b b")
    found = judged(bank.q, bank.responses, testlets=[list(bank.q.index)])
    assert (found.beats, found.lacks, found.explained) == (False, "items", None)


@pytest.mark.parametrize("people", [2, 3, 8])
def test_a_handful_of_people_is_not_blamed_on_the_items(people):
    bank = simulate(EXPERT, people=people, missing=0.3)
    assert judged(bank.q, bank.responses).lacks == "people"

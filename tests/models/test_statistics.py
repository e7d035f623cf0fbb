import json
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from banks import mask_of, scores_of, simulate
from scipy import linalg, special, stats
from shared_data import DATA, needs_data

import fca_q
from fca_q.errors import InputError
from fca_q.latent.answers import Answers
from fca_q.models.forms import Item
from fca_q.models.search import maximise
from fca_q.models.statistics import (
    compare,
    fit_statistics,
    moments,
    n_parameters,
    precision,
    select_forms,
    standard_errors,
)
from fca_q.structure import Hierarchy

ROWS = "a b a b a b ab ab"
ORDER = Hierarchy.independent("ab")
NAMES = list("ABCDEFGH")
SAME = (lambda x: x,) * 2
SCALES = {"acdm": SAME, "llm": (special.logit, special.expit), "rrum": (np.log, np.exp)}


def items_of(form="conjunctive", rows=ROWS):
    return [Item(j, mask_of(row), form) for j, row in enumerate(rows.split())]


def drawn(people=1500, **options):
    return scores_of(simulate(ROWS, people=people, **options).responses).copy()


def fitted(scores, items=None, order=ORDER):
    return maximise(Answers.from_scores(scores), items or items_of(), order)[0]


def in_booklets(scores):
    scores[0::3, :2] = scores[1::3, 5:7] = -1
    return scores


def derivatives(function, point):
    steps = 1e-6 * np.eye(len(point))
    return np.array([(function(point + h) - function(point - h)) / 2e-6 for h in steps]).T


def likelihoods(scores, table, prior):
    given = scores[:, :, None]
    return np.where(given < 0, 1, np.where(given, table, 1 - table)).prod(axis=1) @ prior


def test_parameters_are_counted_by_rank_and_not_for_anchors():
    scores, chain = drawn(), Hierarchy.from_edges("abc", [("a", "b")])
    counts = [n_parameters(fitted(scores, items_of(f))) for f in ("conjunctive", "llm", "free")]
    assert counts == [19, 21, 23]
    assert n_parameters(fitted(scores, items_of("free"), chain)) == 12 + 6 + 2
    items = items_of()
    items[0] = replace(items[0], fixed=lambda states: 0.1 + 0.8 * (states & 1))
    fit = fitted(scores, items)
    errors = standard_errors(fit)
    assert (n_parameters(fit), errors.guess[0], errors.slip[0]) == (17, 0, 0)
    assert errors.guess[1:].min() > 0
    assert fit_statistics(fit, NAMES).m2.df == 36 - 17


@pytest.mark.parametrize("form", SCALES)
def test_errors_of_additive_items_match_the_delta_method(form):
    scores = drawn(forms={"E07": "additive", "E08": "additive"}, missing=0.1)
    fit, (link, inverse) = fitted(scores, items_of(form)), SCALES[form]
    design = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 1], [1, 1, 1]])
    designs = [design[:, [0, *(1 + "ab".index(k) for k in row)]] for row in ROWS.split()]
    whole = linalg.block_diag(*designs)
    point = np.append(np.linalg.lstsq(whole, link(fit.table.ravel()))[0], fit.prior[1:])

    def table(at):
        return inverse(whole @ at[:-3])

    def logliks(at):
        prior = np.append(1 - at[-3:].sum(), at[-3:])
        return np.log(likelihoods(scores, table(at).reshape(8, 4), prior))

    slopes, moves = derivatives(logliks, point), derivatives(table, point)
    covariance = np.linalg.inv(slopes.T @ slopes)
    expected, errors = np.sqrt(np.diag(moves @ covariance @ moves.T)), standard_errors(fit)
    assert errors.guess == pytest.approx(expected[0::4], rel=1e-3)
    assert errors.slip == pytest.approx(expected[3::4], rel=1e-3)
    assert errors.prior[1:] == pytest.approx(np.sqrt(np.diag(covariance))[-3:], rel=1e-3)


@pytest.mark.parametrize("gaps", [np.copy, in_booklets])
def test_m2_matches_an_enumeration_of_every_pattern(gaps):
    scores = gaps(drawn(forms={"E07": "additive"}))
    fit, every = fitted(scores), np.array(list(product([0, 1], repeat=8)))
    margins = [list(margin) for size in (1, 2) for margin in combinations(range(8), size)]
    holds = np.array([every[:, margin].all(axis=1) for margin in margins], float)
    seen = np.array([(scores[:, margin] >= 0).all(axis=1) for margin in margins], float)
    observed = np.array([(scores[:, margin] == 1).all(axis=1).sum() for margin in margins])

    def chances(at):
        prior = np.append(1 - at[16:].sum(), at[16:])
        return likelihoods(every, at[fit.model.groups[:, :4]], prior)

    point, people = np.append(fit.success[:16], fit.prior[1:]), seen.sum(axis=1)
    covariance = np.cov(holds, aweights=chances(point), ddof=0)
    covariance *= seen @ seen.T / np.outer(people, people)
    beyond = linalg.null_space((holds @ derivatives(chances, point)).T)
    residual = (observed / people - holds @ chances(point)) @ beyond
    m2 = fit_statistics(fit, NAMES).m2
    expected = residual @ np.linalg.solve(beyond.T @ covariance @ beyond, residual)
    assert (m2.statistic, m2.df) == (pytest.approx(expected, rel=1e-5), 17)
    excess = m2.rmsea_high**2 * people.mean() * 17
    assert stats.ncx2.cdf(m2.statistic, 17, excess) == pytest.approx(0.05, abs=1e-4)


def test_tests_keep_their_size_and_intervals_their_coverage_in_booklets():
    whole, single, covered = [], [], []
    for seed in range(100):
        fit = fitted(in_booklets(drawn(seed=seed, noise=(0.15, 0.15))))
        found, errors = fit_statistics(fit, NAMES), standard_errors(fit)
        whole.append(found.m2.p)
        single.extend(found.items.p)
        covered.extend(np.abs(fit.table[:, 0] - 0.15) < 1.96 * errors.guess)
    assert stats.kstest(whole, "uniform").pvalue > 0.01
    assert 0.02 < np.mean(np.array(single) < 0.05) < 0.09
    assert 0.92 < np.mean(covered) < 0.98


def test_a_copied_answer_is_the_worst_pair():
    scores = drawn(missing=0.1)
    scores[:700, 1] = scores[:700, 0]
    found = fit_statistics(fitted(scores), NAMES)
    worst, both = found.pairs.iloc[0], (scores[:, :2] >= 0).all(axis=1)
    assert (worst["first"], worst["second"], worst.people) == ("A", "B", both.sum())
    assert worst.observed == pytest.approx(np.corrcoef(scores[both, :2].T)[0, 1])
    assert max(worst.p_adjusted, worst.log_odds_p_adjusted, found.m2.p) < 1e-4
    assert found.srmsr == pytest.approx(np.sqrt((found.pairs.residual**2).mean()))


def test_adaptive_gaps_decline_the_margins_and_leave_the_rest():
    scores = drawn()
    scores[scores[:, 0] == 0, 7] = -1
    found = fit_statistics(fitted(scores), NAMES)
    assert (found.m2, found.srmsr, len(found.pairs)) == (None, None, 0)
    assert "who answered H depends on the answer to A" in repr(found)
    assert found.items.rmsea.notna().all()
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["items"][0]["p"] is None


def test_limits_give_their_reason(monkeypatch):
    monkeypatch.setattr(moments, "MOST_MARGINS", 10)
    monkeypatch.setattr(precision, "MOST_WORK", 1000)
    fit = fitted(drawn())
    found, errors = fit_statistics(fit, NAMES), standard_errors(fit)
    assert set(found.declined) == {"m2", "item_tests"}
    assert found.srmsr < 0.03
    assert np.isnan(errors.guess).all()
    assert "limited" in errors.reason
    assert "more people (15)" in standard_errors(fitted(drawn(15))).reason


def test_constant_and_unanswered_items_do_not_stop_the_rest():
    scores = drawn()
    scores[:, 6], scores[:, 7] = 1, -1
    fit = fitted(scores)
    found, errors = fit_statistics(fit, NAMES), standard_errors(fit)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["srmsr"] < 0.03
    assert np.isnan(errors.guess).tolist() == [False] * 6 + [True] * 2


def test_forms_are_recovered():
    scores = drawn(5000, forms={"E07": "disjunctive"})
    chosen = select_forms(Answers.from_scores(scores), items_of(), ORDER)
    assert [item.form for item in chosen] == [*["conjunctive"] * 6, "disjunctive", "conjunctive"]


def test_only_nested_fits_of_the_same_data_are_tested():
    bank = simulate(ROWS, people=1500)
    fits = [fca_q.fit(bank.q, bank.responses, model) for model in ("dina", "llm", "gdina")]
    table = compare(*fits)
    assert table.against.fillna(0).tolist() == [3, 3, 0]
    assert table.p[1] == pytest.approx(stats.chi2.sf(2 * (table.loglik[3] - table.loglik[1]), 4))
    assert table.bic.idxmin() == 1
    assert compare(*fits[:2]).p.isna().all()
    with pytest.raises(InputError, match="different data"):
        compare(fits[0], fca_q.fit(bank.q, bank.responses[1:]))
    assert compare(fits[0], fca_q.fit(bank.q[::-1], bank.responses[::-1], "gdina")).df[1] == 4


@needs_data
def test_ecpe_agrees_with_cdm():
    training = fca_q.fit(DATA / "ecpe" / "q.csv", DATA / "ecpe" / "responses.csv").training
    found = fit_statistics(training.solution, training.names)
    assert found.srmsr == pytest.approx(0.033418, abs=2e-5)
    rmsea = found.items.rmsea[["E1", "E2", "E3", "E4"]].tolist()
    assert rmsea == pytest.approx([0.01128, 0.00779, 0.02196, 0.02134], abs=5e-4)
    pair = found.pairs.query("first == 'E1' and second == 'E2'")
    assert pair.z.item() == pytest.approx(1.607, abs=0.02)

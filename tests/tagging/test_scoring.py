import numpy as np
import pytest
from banks import mask_of, scores_of, simulate, subsets
from latent_reference import expert_model, fitted_posteriors
from scipy.optimize import minimize

from fca_q.models.em import Model
from fca_q.models.forms import FORMS
from fca_q.models.population import mastery_table
from fca_q.structure import Hierarchy
from fca_q.tagging.diagnostic.scoring import Search, score_rows


def search(letters, edges=(), **options):
    order = Hierarchy.from_edges(letters, edges)
    return Search(order, order.states()[1:], **options)


def optimum(posterior, scores, row, form):
    """The gain over a constant chance, the guess and the top, by a general optimiser."""
    posterior, right = posterior[scores >= 0], scores[scores >= 0]
    held = mastery_table(np.arange(8), 3)[:, [k for k in range(3) if row >> k & 1]]
    level = {"additive": held.mean(axis=1), "disjunctive": held.max(axis=1)}.get(
        form, held.min(axis=1)
    )
    terms = [1 - level, level, *(held.T - level if form == "free" else ())]
    x = posterior @ np.array(terms).T

    def loss(chance):
        given = np.where(right, chance, 1 - chance)  # below 1e-3 the log goes on as its tangent
        return -(np.log(np.clip(given, 1e-3, 1)) + np.minimum(given / 1e-3 - 1, 0)).sum()

    bounds = [(1e-3, 1 - 1e-3)] * 2 + [(0, 1)] * (len(terms) - 2)
    start = [0.3, 0.7] + [0.05] * (len(terms) - 2)
    found = minimize(
        lambda beta: loss(x @ beta),
        start,
        bounds=bounds,
        method="SLSQP",
        options={"ftol": 1e-9, "maxiter": 500},
    )
    return loss(right.mean()) - found.fun, *found.x[:2]


def at(scores, row, form):
    """The first item's gain, guess and top in a row, among all the rows of free attributes."""
    place = 0, scores.found[0].tolist().index(row - 1), FORMS.index(form)
    return scores.gain[place], scores.guess[place], scores.top[place]


def best_fits(scores):
    value = (scores.gain - scores.penalty).reshape(len(scores.columns), -1)
    tried, form = np.divmod(value.argmax(axis=1), len(FORMS))
    return list(zip(scores.found[np.arange(len(form)), tried].tolist(), form.tolist(), strict=True))


@pytest.mark.parametrize("truth", FORMS)
@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_fitted_to_its_maximum(truth, form):
    bank = simulate("a b c " * 3, "ab", forms={"R01": truth}, missing=0.15, correlation=0.3)
    fit, answers = expert_model(bank).fit(), scores_of(bank.responses)
    scores = score_rows(fit, [9], search("abc", exhaustive=True))
    posterior, _ = fitted_posteriors(fit, answers)
    for row in (3, 5, 6, 7):
        gain, *chances = optimum(posterior, answers[:, 9], row, form)
        assert at(scores, row, form)[0] == pytest.approx(gain, abs=0.15)
        assert at(scores, row, form)[1:] == pytest.approx(chances, abs=0.01)


@pytest.mark.parametrize("form", FORMS)
def test_the_true_row_and_form_score_best(form):
    bank = simulate("a b c " * 4, "ac", forms={"R01": form}, people=4000)
    scores = score_rows(expert_model(bank).fit(), [12], search("abc"))
    assert best_fits(scores) == [(mask_of("ac") - 1, FORMS.index(form))]


@pytest.mark.parametrize("edges", [(), ("ab", "bc", "de")])
@pytest.mark.parametrize("seed", range(3))
def test_best_first_search_finds_what_the_exhaustive_one_does(edges, seed):
    rng = np.random.default_rng(seed)
    forms = {f"R{j:02}": FORMS[j % 4] for j in range(1, 25)}
    raw = rng.choice(subsets("abcdef", 4), 24)
    bank = simulate(
        "a b c d e f " * 3, raw, forms=forms, edges=edges, mastery=0.65, correlation=0.3, seed=seed
    )
    quick, full = (search("abcdef", edges, exhaustive=flag) for flag in (False, True))
    free = expert_model(bank)
    fit = Model(free.answers, free.items, quick.order.states()).fit(tolerance=0.01)
    found, wanted = (score_rows(fit, range(18, 42), how) for how in (quick, full))
    assert best_fits(found) == best_fits(wanted)
    assert (found.found >= 0).sum() < (wanted.found >= 0).sum()


@pytest.mark.parametrize("related", [[], [[0, 3]], [[0, 3, 6]]], ids=str)
def test_an_item_is_no_evidence_for_itself_or_its_relatives(related):
    bank = simulate("a b c " * 4, missing=0.1)
    fit, answers = expert_model(bank).fit(), scores_of(bank.responses)
    scores = score_rows(fit, [0], search("abc", exhaustive=True), related=related)
    without, with_it = (
        optimum(fitted_posteriors(fit, answers, left)[0], answers[:, 0], 1, "conjunctive")[0]
        for left in (related[0] if related else [0], [])
    )
    assert with_it > without + 50
    assert at(scores, 1, "conjunctive")[0] == pytest.approx(without, rel=0.01)


def test_an_item_that_alone_measures_an_attribute_gains_nothing_from_it():
    fit = expert_model(simulate("a b a b a b c")).fit()
    assert score_rows(fit, [6], search("abc", exhaustive=True)).gain.max() < 5


def test_a_nearly_perfect_item_is_divided_out_exactly():
    bank = simulate("a b c " * 3)
    bank.responses["E01"] = bank.mastery["a"] * 1.0
    fit, answers = expert_model(bank).fit(), scores_of(bank.responses)
    scores = score_rows(fit, [0], search("abc", exhaustive=True))
    gain, *_ = optimum(fitted_posteriors(fit, answers, [0])[0], answers[:, 0], 1, "conjunctive")
    assert at(scores, 1, "conjunctive")[0] == pytest.approx(gain, rel=0.02)

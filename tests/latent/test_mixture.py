import numpy as np
import pytest
from _fca_q import mixture as kernel
from latent_reference import indicators, posteriors, random_scores, table_of

from fca_q.latent import mixture as module
from fca_q.latent.answers import Answers
from fca_q.latent.mixture import Mixture


def assert_matches_reference(answers, items, chance, prior):
    classes, width = len(prior), answers.width
    mixture = Mixture(answers, items, classes)
    extra = mixture.padded - classes
    padded = np.pad(chance, ((0, 0), (0, extra)), constant_values=0.5), np.pad(prior, (0, extra))
    scores = table_of(answers)[:, items]
    posterior, logliks = posteriors(scores, chance, prior, width)
    loglik, counts, totals = mixture.expect(*padded)
    assert loglik == pytest.approx(answers.weights @ logliks, rel=1e-9, abs=1e-8)
    expected = (indicators(scores, width).T * answers.weights) @ posterior
    assert np.allclose(counts[:, :classes], expected, atol=1e-6)
    assert np.allclose(totals[:classes], answers.weights @ posterior)
    assert not counts[:, classes:].any()
    blocks = mixture.each_block(*padded, lambda _, block, logs: (block, logs))
    assert np.allclose(np.concatenate([block for block, _ in blocks]), posterior)
    assert np.allclose(np.concatenate([logs for _, logs in blocks]), logliks)
    means = table_of(answers, mixture.averages(*padded, chance, 0.25), 0)
    by_cell = indicators(scores, width) * (posterior @ chance.T)
    assert np.allclose(means[:, items], by_cell.reshape(len(answers), -1, width).sum(axis=2))
    assert np.allclose(np.delete(means - 0.25 * (table_of(answers) >= 0), items, axis=1), 0)


def random_model(rng, items, classes, width=2):
    chance = rng.dirichlet(np.ones(width), (items, classes)).transpose(0, 2, 1)
    return chance.reshape(-1, classes).copy(), rng.dirichlet(np.ones(classes))


@pytest.mark.parametrize(
    ("people", "items", "classes", "missing", "width"),
    [
        (1, 1, 1, 0, 2),
        (300, 12, 16, 0, 2),
        (300, 12, 17, 0.3, 2),
        (200, 700, 5, 0, 2),
        (200, 400, 37, 0.5, 2),
        (400, 300, 9, 0.97, 2),
        (300, 60, 300, 0.1, 2),
        (600, 14, 2049, 0.1, 2),
        (9000, 25, 7, 0.05, 2),
        (500, 20, 21, 0.2, 5),
    ],
)
def test_the_e_step_matches_the_definition(people, items, classes, missing, width):
    rng = np.random.default_rng(classes)
    answers = Answers.from_scores(random_scores(rng, people, items, missing, width), width)
    assert_matches_reference(answers, np.arange(items), *random_model(rng, items, classes, width))


@pytest.mark.parametrize("items", [[4], [1, 2, 5, 8, 11], [9, 0, 7, 3, 11, 1, 10, 2, 5]], ids=str)
@pytest.mark.parametrize("missing", [0, 0.6])
def test_some_of_the_items_in_any_order(items, missing):
    rng = np.random.default_rng(0)
    answers = Answers.from_scores(random_scores(rng, 500, 12, missing))
    assert_matches_reference(answers, items, *random_model(rng, len(items), 6))


def test_threads_share_out_the_patterns(monkeypatch):
    monkeypatch.setattr(module, "cores", lambda: 3)
    rng = np.random.default_rng(0)
    answers = Answers.from_scores(random_scores(rng, 2000, 50, 0.2))
    assert_matches_reference(answers, np.arange(50), *random_model(rng, 50, 250))


def test_very_unlikely_patterns_do_not_underflow():
    scores = np.ones((2, 200), np.int8)
    scores[1] = 0
    chance = np.tile([[1 - 1e-6, 1 - 2e-6], [1e-6, 2e-6]], (200, 1))
    prior = np.array([0.5, 0.5])
    assert_matches_reference(Answers.from_scores(scores), np.arange(200), chance, prior)


def test_a_class_that_trails_for_hundreds_of_items_can_still_win():
    scores = (np.arange(900) >= 300).astype(np.int8)[None]
    chance = np.tile([[0.9, 0.1], [0.1, 0.9]], (900, 1))
    prior = np.array([0.5, 0.5])
    assert_matches_reference(Answers.from_scores(scores), np.arange(900), chance, prior)


@pytest.mark.parametrize("concentration", [0.01, 0.3, 10])
def test_thinning_keeps_large_entries_and_every_running_sum(concentration):
    grain = 0.01
    posterior = np.random.default_rng(0).dirichlet(np.full(501, concentration), 40)
    sizes, mass, classes, shares = kernel.thin(posterior, 500, grain)
    assert np.allclose(mass, posterior[:, :500].sum(axis=1))
    assert sizes.max() <= 1 / grain + 1
    exact, thinned = posterior[:, :500] / mass[:, None], np.zeros((40, 500))
    thinned[np.repeat(np.arange(40), sizes), classes] = shares
    assert np.allclose(thinned[exact >= grain], exact[exact >= grain])
    assert np.abs(np.cumsum(thinned - exact, axis=1)).max() <= grain / 2 + 1e-6


@pytest.mark.parametrize("items", [range(12), [9, 0, 7, 3, 11], [10, 11]], ids=str)
def test_booklets_get_trees_of_their_own_and_the_same_sums(monkeypatch, items):
    monkeypatch.setattr(module, "_WORTH_SORTING", 0)
    monkeypatch.setattr(module, "_FEWEST", 20)
    rng = np.random.default_rng(0)
    scores = random_scores(rng, 900, 12, 0, 2)
    scores[:400, :4] = scores[400:880, 8:] = -1
    scores[880:][rng.random((20, 12)) < 0.3] = -1
    answers = Answers.from_scores(scores)
    assert len(answers.booklets(np.array(items), 20)) == 2
    assert_matches_reference(answers, np.array(items), *random_model(rng, len(items), 70))

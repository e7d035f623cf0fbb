"""The sources and their pooling, against refits without each item."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from scipy.special import expit, logit, logsumexp

from fca_q.latent import similarity
from fca_q.latent.similarity import Similarity
from fca_q.structure import Hierarchy
from fca_q.tagging.pooling.regression import Choices, fit_weights
from fca_q.tagging.pooling.reliability import Reliability
from fca_q.tagging.sources.evidence import RowTable, Weight
from fca_q.tagging.sources.occurrence import _SMOOTHING, Occurrence
from fca_q.tagging.sources.resemblance import Resemblance

ITEMS, EXPERT, MASKS = 90, 72, (1, 2, 4, 3)
LABELS = np.arange(ITEMS) // 3 * 3  # families of three
ROWS = {item: MASKS[item // 3 % 4] for item in range(EXPERT)}
OWN_COLUMNS = np.arange(ITEMS)[:, None] // 3 % 4 == np.arange(200) % 4
HELD = np.random.default_rng(0).random((ITEMS, 200)) < 0.05 + 0.15 * OWN_COLUMNS


def features(source, rows, labels=LABELS):
    """(features, items, masks)"""
    table = RowTable(rows, ITEMS, Hierarchy.independent(tuple("abc")))
    alike = Similarity.cosine(sparse.csr_array(HELD * np.random.default_rng(1).random(HELD.shape)))
    evidence = source("", alike.features if source is Occurrence else alike, table, labels)
    return np.array(evidence.features(np.tile(table.numbers(MASKS), (ITEMS, 1))))


def test_occurrence_is_naive_bayes_refitted_without_each_family():
    found = features(Occurrence, ROWS)
    prior = _SMOOTHING * (HELD[:EXPERT].sum(axis=0) + 0.5) / len(MASKS)
    for item, held in enumerate(HELD):
        scores = []
        for mask in MASKS:
            others = [o for o, row in ROWS.items() if row == mask and LABELS[o] != LABELS[item]]
            counts = HELD[others].sum(axis=0) + prior
            scores.append(np.log(len(others)) + np.log(counts / counts.sum())[held].sum())
        short = (max(scores) - np.array(scores)) / (held.sum() + 1)
        assert_allclose(found[1, item], 4 - short.clip(max=4), atol=1e-3)


@pytest.mark.parametrize("small", [True, False])
@pytest.mark.parametrize("source", [Occurrence, Resemblance])
@pytest.mark.parametrize("changed", [[0], [1, 2]], ids=["its own row", "its family's"])
def test_no_row_of_an_items_family_enters_its_features(source, changed, small, monkeypatch):
    """Up to the one scale that a feature has for the whole bank."""
    monkeypatch.setattr(similarity, "_TABLE", ITEMS * small)
    other = ROWS | dict.fromkeys(changed, 4)

    def shape(rows, labels):
        own = features(source, rows, labels)[:, 0]
        return own / np.linalg.norm(own, axis=1, keepdims=True).clip(1e-9)

    assert_allclose(shape(other, LABELS), shape(ROWS, LABELS), atol=1e-4)
    assert not np.allclose(features(source, other)[:, 3:], features(source, ROWS)[:, 3:], atol=1e-3)


@pytest.mark.parametrize("third", [0.5, -1], ids=["free", "at its bound"])
def test_the_weights_without_each_item_are_close_to_refits(third):
    rng = np.random.default_rng(0)
    values, offset = rng.normal(size=(60, 5, 3)).astype(np.float32), np.zeros((60, 5))
    offset[::2, -1] = -np.inf
    chosen = (values @ [1.5, -1, third] + offset + rng.gumbel(size=(60, 5))).argmax(axis=1)
    priors = [Weight(1, 2), Weight(0, 1, -np.inf), Weight(0.3, 1)]
    mean, deviation, least = np.array(priors).T

    def refit(items):
        def loss(weights):
            score = values @ weights + offset
            each = logsumexp(score, axis=1) - score[np.arange(60), chosen]
            return each[items].sum() + (((weights - mean) / deviation) ** 2).sum() / 2

        return optimize.minimize(loss, mean, bounds=optimize.Bounds(least)).x

    shared, apart = fit_weights(Choices(values, offset), chosen, priors)
    assert_allclose(shared, refit(np.arange(60)), atol=0.005)
    exact = np.array([refit(np.arange(60) != item) for item in range(60)])
    assert np.linalg.norm(apart - exact) < 0.25 * np.linalg.norm(shared - exact)


@pytest.mark.parametrize("error", [0.02, 0.05, 0.1])
@pytest.mark.parametrize(
    ("slope", "shift", "lapse"), [(1, 0, 0), (0.6, -0.5, 0), (1, 0, 0.08)], ids=str
)
def test_reliability_keeps_the_error_of_calibrated_and_overconfident_chances(
    slope, shift, lapse, error
):
    rng, accepted, wrong, gaps = np.random.default_rng(0), 0, 0, []
    for _ in range(20):
        stated = expit(rng.normal(3, 2.5, 800))
        true = (1 - lapse) * expit(slope * logit(stated) + shift)
        measured = Reliability.measure(stated[:400], rng.random(400) < true[:400])
        sure = measured.accepted(stated[400:], error)
        accepted, wrong = accepted + sure.sum(), wrong + (1 - true[400:][sure]).sum()
        gaps.append((measured.chance(stated) - true).mean())
    assert abs(np.mean(gaps)) < 0.015
    if lapse > error:
        assert accepted < 0.1 * 8000
    else:
        assert wrong <= error * accepted * (1 if (slope, lapse) == (1, 0) else 1.15)
    if (slope, lapse) == (1, 0):
        assert accepted > 0.3 * 8000

"""Saturation against lattices that are built in full."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from shared_data import DATA, needs_data

from fca_q import Lattice
from fca_q.structure import Hierarchy
from fca_q.structure.saturation import saturation, upper_bound
from fca_q.sufficiency.plots import plot_saturation
from fca_q.tables import QMatrix, read_q
from fca_q.tables.steps import Steps


def q_of(rows, width=6):
    return QMatrix.from_rows([f"i{n}" for n in range(len(rows))], list("abcdefgh"[:width]), rows)


def intents(rows, width=6):
    found = {(1 << width) - 1}
    for row in rows:
        found |= {row & other for other in found}
    return found


def drawn(count, seed, width=6):
    rng = np.random.default_rng(seed)
    return ((rng.random((count, width)) < 0.3) @ (1 << np.arange(width))).tolist()


@pytest.mark.parametrize("seed", range(20))
def test_the_chance_is_the_share_whose_removal_loses_a_concept(seed):
    rows = drawn(3 + 3 * seed, seed)
    novel = sum(intents(rows[:n] + rows[n + 1 :]) != intents(rows) for n in range(len(rows)))
    found = saturation(q_of(rows), 0.1)
    assert (found.novel, found.chance) == (novel, novel / len(rows))
    assert found.bound == upper_bound(novel, len(rows)) >= found.chance
    assert found.full == (intents(rows) >= set(range(1, 64)))


def test_the_steps_of_an_item_are_one_draw():
    steps = Steps.up_to({"x": 2})
    q = QMatrix.from_rows([*steps.of["x"], "y", "z"], list("abc"), [1, 1, 2, 2])
    assert saturation(q, 0.1).novel == 0
    found = saturation(replace(q, steps=steps), 0.1)
    assert (found.items, found.novel) == (3, 1)


def test_a_given_hierarchy_closes_the_rows_and_may_fill_the_lattice():
    q, chain = q_of([1, 2, 3, 4], 3), Hierarchy(tuple("abc"), (1, 3, 7))
    found = saturation(q, 0.1, chain)
    assert (found.novel, found.full, found.more_items) == (1, True, 0)
    assert "every possible row" in found.sentence()
    assert not saturation(q, 0.1).full


def test_the_curve_is_the_mean_over_orders_and_ignores_the_order_given():
    rows, rng = drawn(25, 1), np.random.default_rng(0)
    orders = [rng.permutation(rows).tolist() for _ in range(400)]
    adds = np.mean([[o[n] not in intents(o[:n]) for n in range(25)] for o in orders], axis=0)
    curve = saturation(q_of(rows), 0.1).curve
    assert curve.chance[:-1] == pytest.approx(adds[list(curve.items[:-1])], abs=0.08)
    assert curve.added[-1] == pytest.approx(adds.sum(), abs=0.5)
    assert saturation(q_of(orders[0]), 0.1).curve == curve


def test_more_items_is_about_what_it_takes():
    ratios = []
    for seed in range(15):
        rows = drawn(600, seed)
        said = saturation(q_of(rows[:50]), 0.1).more_items
        took = next(n for n in range(50, 600, 10) if saturation(q_of(rows[:n]), 0.1).saturated)
        ratios.append((50 + said) / took)
    assert 0.7 < np.median(ratios) < 1.4


def test_more_items_at_the_extremes():
    assert saturation(q_of([1, 2] * 5), 0.1).more_items == 19
    assert saturation(q_of([1, 2] * 15), 0.1).more_items == 0
    found = saturation(q_of([1 << k for k in range(8)], 8), 0.1)
    assert (found.chance, found.bound, found.more_items) == (1, 1, None)
    assert "Of 8 items, 8 each add" in found.sentence()


@pytest.mark.parametrize("rows", [[1], [63], [1, 2] * 20, drawn(30, 0)])
def test_it_is_plotted_and_pickled(rows):
    found = saturation(q_of(rows), 0.1)
    assert b"risk allowed" in plot_saturation(found).pipe("svg")
    assert pickle.loads(pickle.dumps(found)).to_dict() == found.to_dict()


@needs_data
@pytest.mark.parametrize("name", ["ecpe", "fraction", "timss07"])
def test_the_chance_is_what_hidden_rows_do(name):
    q, rng, gaps = read_q(DATA / name / "q.csv"), np.random.default_rng(0), []
    for _ in range(300):
        rows, cut = rng.permutation(q.rows).tolist(), len(q.rows) // 4
        kept = QMatrix.from_rows(q.items[cut:], q.attributes, rows[cut:])
        known = Lattice(kept).intents()
        gaps.append(saturation(kept, 0.1).chance - np.mean([r not in known for r in rows[:cut]]))
    assert abs(np.mean(gaps)) < 0.05

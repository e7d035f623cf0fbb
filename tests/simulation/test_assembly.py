"""Assembled forms, against naive sums and brute force."""

import json
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import fca_q
from fca_q.cli import main
from fca_q.simulation.assembly import accuracy, search
from fca_q.simulation.assembly.candidates import candidates_of
from fca_q.simulation.pools import read_calibrated
from fca_q.structure import Hierarchy, completeness
from fca_q.tables import read_q

STATES = np.array(list(product((0, 1), repeat=3)))


def small_bank(seed, size=12):
    random = np.random.default_rng(seed)
    rows = np.vstack([np.eye(3, dtype=int)] * 2 + [STATES[random.integers(1, 7, size - 6)]])
    q = pd.DataFrame(rows, [f"i{j:02}" for j in range(size)], list("abc"))
    return q, {name: random.uniform(0.05, 0.25, size) for name in ("guess", "slip")}


def naive(q, chances, form):
    form = list(form)
    able = q.to_numpy()[form].sum(1) == STATES @ q.to_numpy()[form].T
    right = np.where(able, 1 - chances["slip"][form], chances["guess"][form])
    answers = np.array(list(product((0, 1), repeat=len(form))))[:, None]
    joint = np.where(answers, right, 1 - right).prod(2) / 8
    return np.maximum(joint @ STATES, joint @ (1 - STATES)).sum(0)


def brute_force(q, chances, target):
    alone = q.to_numpy() * (q.to_numpy().sum(1) == 1)[:, None]
    for size in range(3, len(q) + 1):
        for form in combinations(range(len(q)), size):
            if alone[list(form)].any(0).all() and (naive(q, chances, form) >= target).all():
                return size
    return None


def gap(seed):
    """How many items longer than the shortest the form is, at a target that the bank can reach."""
    q, chances = small_bank(seed)
    target = naive(q, chances, range(len(q))).min() - 0.03
    form = fca_q.assemble(q, target, **chances)
    real = naive(q, chances, q.index.get_indexer(form.items))
    assert form.accuracy["accuracy"].to_numpy() == pytest.approx(real)
    assert (real >= target).all()
    shortest = brute_force(q, chances, target)
    assert form.at_least <= shortest
    return len(form.items) - shortest, form.proven


@pytest.mark.parametrize("seed", range(3))
def test_a_small_bank_gives_the_proven_shortest(seed):
    assert gap(seed) == (0, True)


def test_the_search_alone_is_near_the_shortest(monkeypatch):
    monkeypatch.setattr(search, "PROOF_WORK", 0)
    assert sum(gap(seed)[0] for seed in range(3, 9)) <= 1


def test_simulation_agrees_with_the_exact_sum(monkeypatch):
    q, chances = small_bank(0)
    items = candidates_of(read_calibrated(q, **chances), list(q.index))
    monkeypatch.setattr(accuracy, "MOST_EXACT", 0)
    found = accuracy.accuracy_of(items, range(12), [0], 20_000)
    assert (abs(found.value - naive(q, chances, range(12))) < 4 * found.standard_error).all()
    form = fca_q.assemble(q, 0.85, **chances)
    assert form.simulated
    assert (naive(q, chances, q.index.get_indexer(form.items)) >= 0.85).all()


def test_include_exclude_and_targets_by_attribute():
    q, chances = small_bank(1)
    form = fca_q.assemble(q, {"b": 0.88}, include="i11", exclude=["i00"], **chances)
    assert {"i11", "i03"} <= set(form.items)
    assert "i00" not in form.items
    assert form.accuracy.loc["b", "accuracy"] >= 0.88
    assert completeness(read_q(form.q), Hierarchy.independent("abc")).answer == "yes"


def test_the_order_of_the_input_does_not_show():
    q, _ = small_bank(2)
    forms = [fca_q.assemble(each, 0.8, guess=0.15, slip=0.1) for each in (q, q.iloc[::-1, ::-1])]
    assert forms[0].items == forms[1].items[::-1]


def test_a_bank_that_falls_short_says_what_to_write():
    q = pd.DataFrame({"a": [1, 1, 1, 1], "b": [0, 0, 0, 1]}, list("wxyz"))
    form = fca_q.assemble(q, 0.9, guess=0.1, slip=0.1)
    assert (form.reached, form.complete, form.items, form.short) == (False, False, [], ["b"])
    assert "fall short on b" in repr(form)
    for at, needs in enumerate(form.write):
        q.loc[f"new{at}"] = [int(name in needs) for name in q]
    assert fca_q.assemble(q, 0.9, guess=0.1, slip=0.1).reached


def test_completeness_follows_the_hierarchy():
    q = pd.DataFrame({"a": [1, 1], "b": [0, 1]}, ["x", "y"])
    options = {"accuracy": 0.6, "guess": 0.1, "slip": 0.1}
    assert fca_q.assemble(q, **options).write == [["b"]]
    assert fca_q.assemble(q, complete=False, **options).reached
    assert fca_q.assemble(q, hierarchy="a -> b", **options).items == ["x", "y"]


def test_the_steps_of_an_item_go_together():
    q = pd.DataFrame({"item": list("xxyz"), "step": [1, 2, 1, 1]})
    q = q.assign(a=[1, 0, 1, 0], b=[0, 1, 0, 1])
    form = fca_q.assemble(q, 0.7, include=["x step 2"], guess=0.1, slip=0.1)
    assert list(form.q.index) == ["x step 1", "x step 2", "z"]  # a later step isolates nothing
    assert form.items == ["x", "z"]


def test_all_of_a_fit_is_as_accurate_as_the_fit_says(tmp_path):
    bank = fca_q.simulate(attributes=3, items=12, raw=0, people=2000, seed=1)
    fit = fca_q.fit(bank.q.iloc[:, ::-1], bank.responses, "dina")
    form = fca_q.assemble(fit.save(tmp_path / "fit.json"), 0.6, include=fit.q.items)
    assert form.accuracy["accuracy"].to_dict() == pytest.approx(fit.accuracy.to_dict(), abs=0.015)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"accuracy": 90}, "from 0.5 to 0.999"),
        ({"accuracy": {"d": 0.9}}, "no such attribute"),
        ({"include": ["nope"]}, "no such item"),
        ({"include": ["i01"], "exclude": ["i01"]}, "Both included and excluded"),
        ({"exclude": [f"i{j:02}" for j in range(12)]}, "Exclude fewer"),
    ],
)
def test_refusals(options, message):
    q, chances = small_bank(0)
    with pytest.raises(fca_q.FcaQError, match=message):
        fca_q.assemble(q, **chances, **options)


def test_the_search_keeps_to_its_time_and_its_work(monkeypatch):
    q, options = np.ones((40, 1), int), {"accuracy": 0.9, "guess": 0.35, "slip": 0.35}
    with pytest.raises(fca_q.LimitError, match="time allowed"):
        fca_q.assemble(q, seconds=1e-9, **options)
    items = candidates_of(read_calibrated(q, 0.35, 0.35), read_q(q).items)
    searcher = search.Search(items, np.array([0.9]), frozenset(), True, 0, np.inf)
    monkeypatch.setattr(search, "SWAP_WORK", 1)
    searcher._by_swaps(frozenset(range(30)))
    assert len(searcher._seen) == 1


def test_too_many_states_are_refused():
    with pytest.raises(fca_q.LimitError, match="4,096 knowledge states"):
        fca_q.assemble(np.eye(13, dtype=int), guess=0.1, slip=0.1)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    q, chances = small_bank(0)
    q.rename_axis("item").to_csv("q.csv")
    pd.DataFrame(chances, q.index).rename_axis("item").to_csv("p.csv")
    command = ["assemble", "q.csv", "--parameters", "p.csv", "--strict", "--accuracy"]
    with pytest.raises(SystemExit, match=r"^0$"):
        main([*command, "a=0.85", "--json", "--out", "form"])
    items = json.loads(capsys.readouterr().out)["items"]
    assert list(read_q("form/q.csv").items) == items
    for rest, status in (["0.999"], 1), (["high"], 2), (["0.8", "--out", ".", "--force"], 2):
        with pytest.raises(SystemExit, match=f"^{status}$"):
            main([*command, *rest])

import json
import subprocess
import sys

import pandas as pd
import pytest
from banks import simulate
from shared_data import DATA, needs_data

import fca_q
from fca_q import InputError, LimitError, progress, test_hierarchy, threads

ROWS = "a b c a b c a b c ab ac bc abc"
CHAIN = "a -> b -> c"


def chain_bank(seed=0, edges=("ab", "bc"), **options):
    return simulate(ROWS, people=500, edges=edges, mastery=0.7, seed=seed, **options)


def run(bank, hierarchy=CHAIN, **options):
    return test_hierarchy(bank.q, bank.responses, hierarchy, **{"replications": 19, **options})


@needs_data
@pytest.mark.parametrize(("model", "ratio", "df"), [("gdina", 25.51, 13), ("dina", 22.48, 4)])
def test_ecpe(model, ratio, df):
    files = DATA / "ecpe" / "q.csv", DATA / "ecpe" / "responses.csv"
    chain = "lexical -> cohesive -> morphosyntactic"
    found = test_hierarchy(*files, chain, model=model, replications=0)
    assert (found.likelihood_ratio, found.df) == (pytest.approx(ratio, abs=0.01), df)
    assert (found.verdict, found.p_bootstrap) == ("undecided", None)


def test_true_chains_stand_and_the_z_test_finds_them():
    found = [run(chain_bank(seed), model="dina") for seed in range(8)]
    assert sum(each.verdict == "rejected" for each in found) <= 2
    assert 0.2 < sum(each.p_bootstrap for each in found) / 8 < 0.85
    assert {each.z_test.edges for each in found} == {(("a", "b"), ("b", "c"))}


@pytest.mark.parametrize("model", ["dina", "gdina"])
def test_a_false_edge_is_rejected(model):
    found = run(chain_bank(edges=["ab", "ac"]), model=model)
    assert (found.verdict, found.p_bootstrap) == ("rejected", 0.05)
    assert (found.z_test.verdict, found.z_test.edges) == ("rejected", (("a", "b"), ("a", "c")))
    assert "REJECTED" in repr(found)
    assert "unreliable" in repr(found)


def test_order_and_cores_do_not_matter(monkeypatch):
    bank, reports = chain_bank(missing=0.1), []
    with progress.listening(lambda *report: reports.append(report)):
        first = run(bank)
    assert ("Bootstrapping the likelihood ratio", 0, 19) in reports
    monkeypatch.setattr(threads, "cores", lambda: 1)
    q, responses = bank.q.iloc[::-1, ::-1], bank.responses.iloc[::-1, ::-1]
    assert test_hierarchy(q, responses, CHAIN, replications=19).to_dict() == first.to_dict()


@pytest.mark.parametrize("model", ["dina", "gdina"])
def test_edges_that_q_implies_are_not_tested(model):
    bank = simulate("a a a ab ab ab c c c ac", edges=["ab"])
    found = run(bank, "a -> b", model=model)
    assert (found.verdict, found.likelihood_ratio) == ("untestable", None)
    assert "cannot be tested" in repr(found)
    partly = run(bank, "a -> b -> c", model=model)
    assert (partly.verdict, partly.untestable) == ("rejected", (("a", "b"),))


def test_too_few_answers_give_defined_results():
    bank = chain_bank()
    assert test_hierarchy(bank.q, bank.responses[:1], CHAIN).verdict == "untestable"
    few = test_hierarchy(bank.q, bank.responses[:8], CHAIN, replications=19)
    assert (few.z_test.verdict, few.z_test.edges) == ("undecided", ())


def test_items_that_say_nothing_are_named_and_left_out():
    bank = chain_bank(raw="a")
    found = test_hierarchy(bank.q, bank.responses.assign(E01=1), CHAIN, replications=0)
    assert found.items == 12
    assert [name in " ".join(found.notes) for name in ("E01", "R01")] == [True, True]


@pytest.mark.parametrize("bad", [{"model": "dino"}, {"replications": -1}, {"seed": 0.5}])
def test_bad_settings_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        run(chain_bank(), **bad)


def test_too_many_states_are_refused():
    with pytest.raises(LimitError, match="2,048"):
        run(simulate(list("abcdefghijk"), people=50))


def test_the_command_tests_prints_and_saves(tmp_path):
    bank = chain_bank()
    bank.q.to_csv(tmp_path / "q.csv", index_label="item")
    bank.responses.to_csv(tmp_path / "r.csv", index=False)
    flags = ["q.csv", "r.csv", "--test", "--replications=19", "--json"]
    flags += ["--show=adjacency", "--matrices=m"]
    command = [sys.executable, "-m", "fca_q", "hierarchy", *flags, "--hierarchy", CHAIN]
    found = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert found.pop("adjacency")["data"] == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    assert found == run(bank).to_dict()
    states = pd.read_csv(tmp_path / "m" / "permitted_states.csv", index_col=0)
    assert states.to_numpy().tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]]
    result = fca_q.hierarchy(bank.q, given=CHAIN)
    assert (len(result.reduced_q()), result.reachability().to_numpy().sum()) == (3, 6)

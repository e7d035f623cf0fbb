import json
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from structure_reference import (
    full_rank,
    ideal,
    naive_states,
    q_from,
    q_of,
    random_design,
    shuffled,
    with_rows,
)

from fca_q.errors import InputError
from fca_q.structure import (
    Hierarchy,
    completeness,
    droppable,
    identifiability,
    read_hierarchy,
    repair,
)


@pytest.mark.parametrize("use_given", [True, False])
def test_completeness_agrees_with_enumerated_ideal_responses(use_given):
    rng = np.random.default_rng(1)
    seen = Counter()
    for _ in range(500):
        q, given = random_design(rng, most=6)
        given = given if use_given else None
        states = naive_states(given or Hierarchy.implied_by(q))
        found = completeness(q, given)
        distinct = len({ideal(q, state) for state in states}) == len(states)
        assert found.answer == ("yes" if distinct else "no")
        seen[found.answer] += 1
        if distinct:
            assert found.witness["tatsuoka"]
            continue
        one, other = with_rows(q, found.witness["confused"]).rows[-2:]
        assert one != other
        assert {one, other} <= set(states)
        assert ideal(q, one) == ideal(q, other)
        assert completeness(with_rows(q, found.witness["write"]), given).answer == "yes"
    assert min(seen["yes"], seen["no"]) > 20


def test_tatsuokas_sufficiency_is_weaker_than_dings():
    found = completeness(q_of("110 101 011"))
    assert (found.answer, found.witness["tatsuoka"]) == ("no", True)
    assert found.witness["confused"] == [[], ["a"]]
    found = completeness(q_of("10 11"), Hierarchy.independent("ab"))
    assert not found.witness["tatsuoka"]
    assert "every item that needs b needs a" in found.notes[-1]


def test_an_implied_hierarchy_is_declared_with_what_fails_without_it():
    q = q_of("10 10 11 11")
    for found in completeness(q), identifiability(q):
        assert found.answer == "yes"
        assert found.witness["if_independent"]["answer"] == "no"
        assert found.witness["if_independent"]["missing"] == ["b"]
        assert "in fact independent" in " ".join(found.notes)


@pytest.mark.parametrize("rows", ["10 10 10 10", "11 11 11 11", "100 100 111 111 111", "0 0 0"])
def test_unused_or_inseparable_attributes_never_give_a_yes(rows):
    assert completeness(q_of(rows)).answer == identifiability(q_of(rows)).answer == "no"


def test_a_q_matrix_without_attributes_is_refused():
    with pytest.raises(InputError, match="no attribute"):
        completeness(q_from([0], ""))


@pytest.mark.parametrize(
    ("rows", "hierarchy", "answer", "words"),
    [
        ("100 010 001 110 101 011 111", "independent", "yes", "can be recovered"),
        ("10 01 11 11 11", "independent", "no", "a and b are only ever needed together"),
        ("10 01 11 10", "independent", "no", "b is measured by only 2 items"),
        ("100 010 110 111 011 011", "a->c, b->c", "no", "a and b are only ever needed together"),
        ("100 100 010 001 001", "a->b->c", "yes", "can be recovered"),
        ("10 11 11 11", "a->b", "no", "other than as a prerequisite by only 1 item,"),
        ("100 010 101 111 110", "a->c", "undecided", "neither prove nor rule out"),
    ],
)
def test_known_designs(rows, hierarchy, answer, words):
    q = q_of(rows)
    found = identifiability(q, read_hierarchy(hierarchy, q.attributes))
    assert found.answer == answer
    assert words in found.why
    assert bool(found.remedy) == (answer != "yes")


def test_identifiability_agrees_with_the_rank_of_the_jacobian():
    """Strict identifiability fails first at equal shares, so a no is tested there."""
    rng = np.random.default_rng(2)
    seen = Counter()
    for _ in range(600):
        q, given = random_design(rng)
        answer = identifiability(q, given).answer
        seen[answer] += 1
        if answer != "undecided":
            assert full_rank(q, given, rng, uniform=True) == (answer == "yes"), (q.rows, given)
        if answer == "yes":
            assert full_rank(q, given, rng, uniform=False)
    assert min(seen["yes"], seen["no"]) > 100
    assert seen["undecided"] < 20


def naive_gdina(q):
    size, items = len(q.attributes), range(len(q.items))
    entries = q.entries.astype(bool)

    def blocks(copies):
        for chosen in permutations(items, copies * size):
            if all(entries[j, place % size] for place, j in enumerate(chosen)):
                yield chosen

    if any(np.delete(entries, chosen, 0).any(0).all() for chosen in blocks(2)):
        return "yes"
    return "undecided" if entries.sum(0).min() >= 3 and any(blocks(1)) else "no"


def test_generic_identifiability_agrees_with_trying_every_choice_of_blocks():
    rng = np.random.default_rng(3)
    designs = [q_from(rng.integers(1, 8, 7).tolist(), "abc") for _ in range(60)]
    designs += [q_from(rng.integers(0, 4, rng.integers(4, 7)).tolist(), "ab") for _ in range(60)]
    designs.append(q_of("1111 1111 1111 0000"))
    answers = [identifiability(q).witness["gdina"] for q in designs]
    assert answers == [naive_gdina(q) for q in designs]
    assert set(answers) == {"yes", "no", "undecided"}


def test_the_order_of_items_and_attributes_does_not_show():
    rng = np.random.default_rng(4)
    for trial in range(150):
        q, given = random_design(rng, most=6, extra=8)
        given = given if trial % 2 else None
        other = shuffled(rng, q)
        for judge in completeness, identifiability, repair, droppable:
            assert (
                json.loads(json.dumps(judge(q, given).to_dict())) == judge(other, given).to_dict()
            )


@pytest.mark.parametrize("density", [0, 0.01, 0.5])
def test_hundreds_of_attributes_get_short_messages_and_a_repair_that_works(density):
    rng = np.random.default_rng(5)
    entries = rng.random((250, 200)) < density
    q = q_from(
        [sum(1 << int(k) for k in row.nonzero()[0]) for row in entries],
        [f"s{k}" for k in range(200)],
    )
    for found in completeness(q), identifiability(q):
        assert found.answer == "no"
        assert max(map(len, [found.why, found.remedy, *found.notes])) < 330
    assert identifiability(repair(q).q).answer == "yes"

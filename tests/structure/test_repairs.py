from itertools import combinations, combinations_with_replacement

import numpy as np
import pytest
from structure_reference import NAMES, q_from, q_of, random_design, random_hierarchy, with_rows

from fca_q.errors import InputError
from fca_q.structure import Hierarchy, completeness, droppable, identifiability, repair
from fca_q.structure.conditions import Design
from fca_q.structure.repairs import simplest_rows
from fca_q.tables import QMatrix


def passes(rows, hierarchy):
    return not Design(hierarchy, rows).gaps().size


def test_no_fewer_rows_would_do():
    rng = np.random.default_rng(0)
    sizes = set()
    for _ in range(200):
        given = random_hierarchy(rng, int(rng.integers(2, 6)))
        permitted = given.states()[1:].tolist()
        q = q_from(
            [*given.reach, *rng.choice(permitted, rng.integers(3)).tolist()], given.attributes
        )
        plan = repair(q, given)
        assert plan.verified
        assert plan.minimal
        assert identifiability(with_rows(q, plan.write), given).answer == "yes"
        sizes.add(len(plan.write))
        if len(plan.write) in (1, 2, 3) or (plan.write and len(permitted) < 16):
            fewer = combinations_with_replacement(permitted, len(plan.write) - 1)
            assert not any(passes([*q.rows, *rows], given) for rows in fewer)
    assert sizes >= {0, 1, 2, 3}


def test_both_remedies_pass_a_fresh_check():
    rng = np.random.default_rng(1)
    for trial in range(300):
        q, given = random_design(rng, most=8)
        given = given if trial % 2 else None
        plan = repair(q, given)
        assert plan.verified
        design = Design(plan.hierarchy, q.rows)
        simple = q_from([*q.rows, *simplest_rows(design, design.gaps())], q.attributes)
        for repaired in plan.q, simple:
            assert completeness(repaired, given).answer == "yes"
            assert identifiability(repaired, given).answer == "yes"


def test_an_identity_matrix_needs_logarithmically_many_rows():
    """Four rows have 2**4 - 1 - 4 = 11 different columns with at least two ones."""
    for size, rows in (4, 3), (5, 4), (8, 4):
        q = q_from([1 << k for k in range(size)], [f"s{k}" for k in range(size)])
        plan = repair(q)
        assert (len(plan.write), plan.minimal, plan.verified) == (rows, True, True)
    assert len(identifiability(q).witness["simpler"]) == 2 * 8


def test_no_item_is_proposed_that_is_too_wide_to_write():
    plan = repair(q_from([1 << k for k in range(120)], [f"s{k}" for k in range(120)]))
    assert (set(map(len, plan.write)), plan.minimal, plan.verified) == ({1}, False, True)


def test_candidates_replace_writing_and_none_is_spare():
    rng = np.random.default_rng(2)
    used = 0
    for trial in range(200):
        q, given = random_design(rng, most=5, extra=2)
        given = given if trial % 2 else None
        rows = rng.integers(1, 1 << len(q.attributes), 6).tolist()
        plan = repair(q, given, QMatrix.from_rows("uvwxyz", q.attributes, rows))
        assert plan.verified
        pooled = q_from([*q.rows, *rows], q.attributes)
        assert len(plan.write) == len(repair(pooled, plan.hierarchy).write)
        for name in plan.use:
            rest = [
                row for item, row in zip(plan.q.items, plan.q.rows, strict=True) if item != name
            ]
            assert not passes(rest, plan.hierarchy)
        used += len(plan.use)
    assert used > 200


def test_candidates_are_matched_by_attribute_name_and_may_break_an_implied_edge():
    q = q_of("10 10 11 11")
    plan = repair(q, None, QMatrix.from_rows(["raw"], "ba", [0b01]))
    assert (plan.use, plan.write, plan.hierarchy.edges) == (("raw",), (), [])
    with pytest.raises(InputError, match="lacks: z"):
        repair(q, None, QMatrix.from_rows(["raw"], "az", [1]))
    with pytest.raises(InputError, match="already: i000"):
        repair(q, None, q_of("01"))


def intents(rows, size):
    subsets = (s for n in range(len(set(rows)) + 1) for s in combinations(set(rows), n))
    return {int(np.bitwise_and.reduce([(1 << size) - 1, *subset])) for subset in subsets}


def test_dropping_changes_neither_answers_nor_lattice():
    rng = np.random.default_rng(3)
    dropped = 0
    for trial in range(200):
        q, given = random_design(rng, most=3, extra=10)
        given = given if trial % 2 else None
        result = droppable(q, given)
        assert sorted(result.items + result.kept) == list(q.items)
        size = len(q.attributes)
        less = q_from([q.rows[q.items.index(item)] for item in result.kept], NAMES[:size])
        assert intents(less.rows, size) == intents(q.rows, size)
        assert Hierarchy.implied_by(less) == Hierarchy.implied_by(q)
        for judge in completeness, identifiability:
            assert judge(less, given).answer == judge(q, given).answer
        assert droppable(less, given).items == ()
        dropped += len(result.items)
    assert dropped > 200

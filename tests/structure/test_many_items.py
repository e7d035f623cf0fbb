"""The shortcuts for long Q-matrices give what going item by item gives."""

from dataclasses import replace

import numpy as np
import pytest
from lattice_reference import intents
from structure_reference import q_from, random_design

from fca_q.structure import Hierarchy, droppable, repair
from fca_q.structure.conditions import Design
from fca_q.structure.identifiable import generic_identifiability
from fca_q.structure.masks import bits, is_intent, transpose
from fca_q.structure.partial_credit import cumulative_rows, first_rows, whole_items
from fca_q.tables import QMatrix, Steps, names_in


def repetitive_designs(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        q, given = random_design(rng, most=5, extra=6)
        yield q_from(rng.choice([0, *q.rows], rng.integers(1, 40)).tolist(), q.attributes), given


def test_the_implied_hierarchy_is_the_order_of_the_columns():
    for q, _ in repetitive_designs(100):
        columns = [set(np.flatnonzero(column)) for column in q.entries.T]
        for k, mask in enumerate(Hierarchy.implied_by(q).prerequisites):
            wider = [i for i, column in enumerate(columns) if set() < columns[k] < column]
            assert list(bits(mask)) == wider


def test_further_copies_change_no_gap():
    for q, given in repetitive_designs(200):
        whole, thin = Design(given, q.rows), Design.thinned(given, q.rows)
        assert (thin.gaps(), thin.confounded()) == (whole.gaps(), whole.confounded())


def test_an_item_helps_as_much_as_the_gaps_shrink():
    for q, given in repetitive_designs(200):
        design, items = Design(given, q.rows), (1 << len(q.rows) // 4) - 1
        gaps = design.gaps(items)
        for item in bits(design.everything ^ items):
            helps = sum(mask >> item & 1 for mask in design.helpers(gaps))
            assert helps == gaps.size - design.gaps(items | 1 << item).size


def test_intents_are_those_of_the_lattice():
    for q, _ in repetitive_designs(50):
        width = len(q.attributes)
        columns, mask = transpose(q.rows, width), (1 << len(q.rows) // 4) - 1
        found = {row for row in range(1 << width) if is_intent(row, q.rows, columns, mask)}
        assert found == intents(q.rows[: mask.bit_length()], width)


def kept_one_by_one(q, given):
    def facts(names):
        places = [j for name in names for j in items[name]]
        written = [q.rows[j] for j in places]
        designs = [Design(given, [view[j] for j in places]) for view in views]
        return [(design.gaps(), design.confounded()) for design in designs], [
            (intents(rows, len(q.attributes)), {k for row in rows for k in bits(row)})
            for rows in (written, designs[0].closed)
        ]

    items, views = whole_items(q), (q.rows, first_rows(q), cumulative_rows(q))
    kept, before = set(items), facts(items)
    sizes = [(max(q.rows[j].bit_count() for j in own), name) for name, own in items.items()]
    for _, name in sorted(sizes, reverse=True):
        if facts(kept - {name}) == before:
            kept.remove(name)
    return tuple(sorted(kept))


@pytest.mark.parametrize("in_steps", [False, True])
def test_the_items_kept_are_those_left_by_dropping_one_at_a_time(in_steps):
    for q, given in repetitive_designs(80):
        pairs = {f"s{j}": q.items[j : j + 2] for j in range(0, len(q.items) - 1, 3)}
        table = replace(q, steps=Steps(pairs)) if in_steps else q
        assert droppable(table, given).kept == kept_one_by_one(table, given)


def test_of_many_equal_candidates_the_first_by_name_are_used():
    offered = QMatrix.from_rows([f"r{j:04}" for j in range(3000)], "ab", [1, 2] * 1500)
    plan = repair(q_from([1], "ab"), None, offered)
    assert (plan.use, plan.write) == (("r0000", "r0001", "r0002", "r0003", "r0005"), ())


def test_a_wide_row_may_count_more_than_three_times_under_gdina():
    answers = [generic_identifiability(q_from([0b111] * n, "abc"))[0] for n in (6, 7, 50)]
    assert answers == ["undecided", "yes", "yes"]


@pytest.mark.parametrize("width", [0, 7, 8, 64, 65, 130])
def test_rows_of_any_width_come_back(width):
    names, rows = [f"k{k}" for k in range(width)], (0, (1 << width) - 1, 1 << width >> 1)
    assert QMatrix.from_rows("xyz", names, rows).rows == rows
    assert QMatrix.from_rows((), names, ()).entries.shape == (0, width)
    assert [names_in(row, names) for row in rows] == [(), tuple(names), tuple(names[-1:])]

import json
import random
from itertools import product

import lattice_reference as naive
import pytest

from fca_q import InputError, Lattice
from fca_q.tables import names_in

SHAPES = [(0, 0), (0, 3), (3, 0), (1, 1), (7, 5), (9, 4), (4, 9), (70, 4), (4, 70)]


@pytest.fixture(params=list(product(SHAPES, range(3))), ids=str)
def case(request):
    (count, width), seed = request.param
    rng = random.Random(seed)
    rows = [rng.getrandbits(width) for _ in range(count)]
    return Lattice(naive.context_of(rows, width)), rows, width


def test_derivation(case):
    lattice, rows, width = case
    for mask in [0, *rows[:5], *(row & 5 for row in rows[:5])]:
        names = names_in(mask, lattice.attributes)
        having = tuple(g for g, r in zip(lattice.objects, rows, strict=True) if r & mask == mask)
        closed = names_in(naive.closure(mask, rows, width), lattice.attributes)
        assert lattice.extent(names) == lattice.object_closure(having) == having
        assert lattice.closure(names) == lattice.intent(having) == closed
    assert lattice.top.extent == lattice.meet().extent == lattice.objects
    assert lattice.bottom.intent == lattice.join().intent == lattice.attributes


def test_order_meet_and_join(case):
    lattice, _, _ = case
    twin = lattice.copy()
    twin._snapshot = None
    for a, b in product(list(lattice)[:10], repeat=2):
        for other in b, twin[b.index]:
            assert (a <= other) == (other >= a) == (set(a.extent) <= set(b.extent))
            assert (a < other) == (other > a) == (set(a.extent) < set(b.extent))
            assert lattice.meet(a, other).extent_mask == a.extent_mask & b.extent_mask
        assert lattice.join(a, b.index).intent_mask == a.intent_mask & b.intent_mask


def test_neighbours_and_irreducibles(case):
    lattice, rows, width = case
    covers = naive.covers(naive.intents(rows, width))
    joins, meets = [], []
    for concept in lattice:
        uppers = sorted(u for u, low in covers if low == concept.intent_mask)
        lowers = sorted(low for u, low in covers if u == concept.intent_mask)
        assert sorted(c.intent_mask for c in lattice.upper_neighbours(concept)) == uppers
        assert sorted(c.intent_mask for c in lattice.lower_neighbours(concept)) == lowers
        joins += [concept] * (len(lowers) == 1)
        meets += [concept] * (len(uppers) == 1)
    assert (lattice.join_irreducibles(), lattice.meet_irreducibles()) == (joins, meets)
    reduced, clarified = lattice.reduce(), lattice.clarify()
    assert (len(reduced.objects), len(reduced.attributes)) == (len(joins), len(meets))
    assert len(clarified.objects) == len(set(rows))
    assert len(clarified.attributes) == len({lattice.extent(m) for m in lattice.attributes})
    for smaller in reduced, clarified:
        assert (len(smaller), len(smaller.edges)) == (len(lattice), len(covers))


def test_remove_and_diff(case):
    lattice, rows, width = case
    before, edges = lattice.copy(), lattice.edges
    assert not before.diff(lattice)
    for name in lattice.objects[:2]:
        lattice.remove(name)
    naive.assert_is_lattice_of(lattice, rows[2:], width)
    assert set(edges) == set(lattice.edges)
    diff = before.diff(lattice)
    lost = naive.intents(rows, width) - naive.intents(rows[2:], width)
    assert {c.intent_mask for c in diff.removed_concepts} == lost
    assert (diff.removed_objects, diff.added_concepts) == (before.objects[:2], ())
    for name in before.objects[:2]:
        lattice.add(name, before.intent(name))
    assert not before.diff(lattice)


def test_diff_matches_by_name():
    before = Lattice([["item", "a", "b"], ["p", 1, 0], ["q", 0, 1]])
    after = Lattice([["item", "c", "b", "a"], ["q", 1, 1, 0], ["p", 0, 0, 1], ["z", 1, 0, 0]])
    diff = before.diff(after)
    after.remove("z")
    found = json.loads(json.dumps(diff.to_dict()))
    assert (found["added_objects"], found["changed_objects"]) == (["z"], ["q"])
    assert sorted(c["intent"] for c in found["removed_concepts"]) == [["a", "b"], ["b"]]
    assert found["distance"] == pytest.approx(5 / 7)
    assert "added attributes: c" in repr(diff)
    assert "+ z" in diff.draw().source


def test_bad_input():
    lattice = Lattice([["item", "add", "carry"], ["p", 1, 0], ["q", 1, 1], ["z", 0, 1]])
    gone = lattice.object_concept("p")
    lattice.remove("p")
    for call, argument, words in [
        (lattice.meet, gone, "no concept"),
        (lattice.join, "add", "concept or its number"),
        (lattice.extent, ["cary"], "Did you mean 'carry'"),
        (lattice.closure, {"add": 0}, "list of attribute names"),
        (lattice.remove, "p", "no object"),
        (lattice.diff, "q.csv", "another Lattice"),
    ]:
        with pytest.raises(InputError, match=words):
            call(argument)

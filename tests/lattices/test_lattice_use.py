"""The public face of a lattice, on a context small enough to check by hand."""

import copy

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from lattice_reference import state

from fca_q import InputError, Lattice
from fca_q.tables import Context

TABLE = pd.DataFrame(
    [[1, 0, 0], [1, 1, 0], [1, 0, 1]], ["i1", "i2", "i3"], ["add", "borrow", "simplify"]
)


@pytest.fixture
def lattice():
    return Lattice(TABLE)


def test_concepts(lattice):
    assert {(concept.extent, concept.intent) for concept in lattice} == {
        (("i1", "i2", "i3"), ("add",)),
        (("i2",), ("add", "borrow")),
        (("i3",), ("add", "simplify")),
        ((), ("add", "borrow", "simplify")),
    }
    assert lattice.intents() == {0b001, 0b011, 0b101, 0b111}
    concept = lattice.object_concept("i2")
    assert concept == lattice.attribute_concept("borrow") == lattice[concept.index]
    assert concept != lattice.object_concept("i3")
    assert (concept.extent_bits.to01(), concept.intent_bits.to01()) == ("010", "110")
    assert lattice[-1].index == 3
    assert repr(lattice) == "<Lattice: 4 concepts, 3 objects, 3 attributes>"
    with pytest.raises(IndexError, match="0 to 3"):
        lattice[4]


def test_a_file_an_array_and_a_frame_agree(lattice, tmp_path):
    TABLE.to_csv(tmp_path / "context.csv")
    assert state(Lattice(tmp_path / "context.csv")) == state(lattice)
    assert Lattice(np.asfortranarray(TABLE.to_numpy(bool))).intents() == lattice.intents()


def test_edges_run_from_upper_to_lower(lattice):
    top, lower = lattice.object_concept("i1").index, lattice.object_concept("i2").index
    assert (top, lower) in lattice.edges
    assert (lower, top) not in lattice.edges
    assert (top, 99) not in lattice.edges
    graph = lattice.to_networkx()
    assert lattice.edges - {(top, lower)} == set(graph.edges) - {(top, lower)}
    assert len(nx.descendants(graph, top)) == 3
    assert graph.nodes[lower] == {"extent": ("i2",), "intent": ("add", "borrow")}


def test_edges_follow_an_add_and_concepts_do_not(lattice):
    edges, top = lattice.edges, lattice.object_concept("i1")
    lattice.add("i4", ["add", "convert"])
    assert len(edges) == 6
    assert top.extent == ("i1", "i2", "i3")
    assert lattice[top.index].extent == ("i1", "i2", "i3", "i4")


@pytest.mark.parametrize("duplicate", [Lattice.copy, copy.copy, copy.deepcopy])
def test_copies_are_independent(lattice, duplicate):
    for name in ("before the edges are known", "after"):
        twin = duplicate(lattice)
        before = state(lattice)
        twin.add(name, ["borrow", name])
        assert state(lattice) == before
        lattice.add(name, ["borrow", name])
        assert state(lattice) == state(twin)


def test_distance_ignores_order_and_object_names(lattice):
    assert lattice.distance(Lattice(TABLE.iloc[::-1, ::-1].rename(str.upper))) == 0
    assert lattice.distance(Lattice(TABLE.iloc[:2])) == 1 / 4


def test_implications_read_as_rules(lattice):
    assert list(map(str, lattice.implications())) == ["(always) -> add"]
    lattice.add("i4", [])
    basis = lattice.implications()
    assert list(basis) == [(("borrow",), ("add",)), (("simplify",), ("add",))]
    assert repr(basis) == "<2 implications>\nborrow -> add\nsimplify -> add"


def test_repeated_names_stay_apart():
    lattice = Lattice(Context(("x", "x"), ("x", "x"), np.eye(2, dtype=np.uint8)))
    assert len(lattice) == 4
    assert lattice.object_concept("x (2)").intent == ("x (2)",)


@pytest.mark.parametrize("attributes", ["add", [1, 0, 1], {"add": 0}, TABLE.iloc[0], None])
def test_add_refuses_what_is_not_a_list_of_names(lattice, attributes):
    with pytest.raises(InputError, match="'i4' must be a list of names"):
        lattice.add("i4", attributes)
    assert lattice.objects == ("i1", "i2", "i3")


def test_bad_calls_name_the_cause(lattice):
    with pytest.raises(InputError, match="already has an object 'i1'"):
        lattice.add("i1", ["add"])
    with pytest.raises(InputError, match="Did you mean 'borrow'"):
        lattice.attribute_concept("borow")
    with pytest.raises(InputError, match="another Lattice"):
        lattice.distance(TABLE)
    with pytest.raises(InputError, match="max_concepts"):
        Lattice(TABLE, max_concepts=0)

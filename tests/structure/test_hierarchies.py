import networkx as nx
import numpy as np
import pytest
from structure_reference import naive_states, q_of, random_hierarchy

from fca_q.errors import InputError, LimitError
from fca_q.structure import Hierarchy, inseparable, read_hierarchy, unused


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("1->2->3->4->5->6", 6),
        ("1->2->3->5->6, 2->4->5", 7),
        ("1->2->3, 1->4->5, 4->6", 15),
        ("1->2, 1->3, 1->4, 1->5, 1->6", 32),
        ("independent", 63),
    ],
)
def test_sizes_of_the_classic_reduced_q_matrices(text, size):
    assert read_hierarchy(text, "123456").reduced_q().shape == (size, 6)


def test_states_and_matrices_agree_with_enumeration_and_networkx():
    rng = np.random.default_rng(0)
    for _ in range(30):
        h = random_hierarchy(rng, 6)
        assert h.states().tolist() == naive_states(h)
        assert (h.permitted_states().to_numpy() @ (1 << np.arange(6))).tolist() == naive_states(h)
        graph = h.to_networkx()
        assert sorted(nx.transitive_reduction(graph).edges) == h.edges
        assert np.array_equal(h.adjacency(), nx.to_numpy_array(graph))
        steps = np.linalg.matrix_power(h.adjacency().to_numpy() + np.eye(6), 5)
        assert np.array_equal(h.reachability(), steps > 0)


def test_close_and_own():
    h = read_hierarchy("a -> b -> c", "abcd")
    assert h.close(0b1100) == 0b1111
    assert h.own(0b1101) == 0b1100


def test_a_cycle_is_spelt_out_in_its_direction():
    with pytest.raises(InputError, match=r"a -> b -> c -> a|b -> c -> a -> b|c -> a -> b -> c"):
        Hierarchy.from_edges("abcd", ["ab", "bc", "ca", "cd"])
    with pytest.raises(InputError, match="a -> a"):
        Hierarchy.from_edges("a", ["aa"])


@pytest.mark.parametrize("reach", [(3, 3, 4), (1, 3, 6), (1, 2), (1, 2, 12), (1, 2, 3)])
def test_a_reach_that_is_no_order_is_refused(reach):
    with pytest.raises(InputError, match="from_edges"):
        Hierarchy(("a", "b", "c"), reach)


def test_unused_and_inseparable_attributes_get_no_edge_of_their_own_making():
    q = q_of("10000 11100 11110")
    assert Hierarchy.implied_by(q).edges == [("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")]
    assert inseparable(q) == [("b", "c")]
    assert unused(q) == ("e",)


def test_states_are_refused_past_the_limit():
    h = Hierarchy.independent(map(str, range(40)))
    with pytest.raises(LimitError, match="1,000"):
        h.states(limit=1000)
    assert len(Hierarchy.independent("abc").states(limit=8)) == 8


def test_a_long_chain_has_a_table_of_states_but_no_int64_masks():
    names = [f"s{k}" for k in range(100)]
    h = read_hierarchy(" -> ".join(names), names)
    assert np.array_equal(h.permitted_states(), np.tri(101, 100, -1))
    with pytest.raises(LimitError, match="permitted_states"):
        h.states()

"""The fewest merges against every partition of the attributes."""

import numpy as np
import pytest

from fca_q.structure import Hierarchy, completeness, read_hierarchy
from fca_q.structure.merges import fewest_merges
from fca_q.tables import QMatrix


def q_of(rows, attributes):
    return QMatrix.from_rows([f"i{at}" for at in range(len(rows))], list(attributes), rows)


def partitions(size):
    if not size:
        yield []
        return
    for blocks in partitions(size - 1):
        new = 1 << size - 1
        yield [*blocks, new]
        for at in range(len(blocks)):
            yield [block | new * (k == at) for k, block in enumerate(blocks)]


@pytest.mark.parametrize("seed", range(30))
def test_no_partition_keeps_more_attributes(seed):
    rng = np.random.default_rng(seed)
    rows = [63, *(int(np.bitwise_or.reduce(1 << rng.integers(0, 6, 3))) for _ in range(7))]
    most = max(
        len(blocks)
        for blocks in partitions(6)
        if all(any(row & block == row for row in rows) for block in blocks)
    )
    found = fewest_merges(q_of(rows, "abcdef"))
    assert (len(found.q.attributes), found.count, found.fewest) == (most, 6 - most, True)
    assert completeness(found.q, Hierarchy.independent(found.q.attributes)).answer == "yes"


def test_the_most_alike_are_merged():
    q, alike = q_of([1, 2, 5, 6], "abc"), np.eye(3)
    alike[1, 2] = alike[2, 1] = 0.9
    assert fewest_merges(q, alike=alike).groups == (("b", "c"),)
    assert fewest_merges(q, alike=alike[[1, 0, 2]][:, [1, 0, 2]]).groups == (("a", "c"),)


def test_none_for_a_complete_q_or_an_unused_attribute():
    assert fewest_merges(q_of([1, 2], "ab")) is None
    assert fewest_merges(q_of([3], "abc")) is None


def test_prerequisites_need_no_merge():
    found = fewest_merges(q_of([1, 3, 13], "abcd"), read_hierarchy("a -> b; a -> c", "abcd"))
    assert (found.groups, found.fewest) == ((("c", "d"),), False)


def test_many_attributes_are_merged_without_proof():
    rng = np.random.default_rng(0)
    rows = [1 << k | 1 << int(rng.integers(k + 1, k + 700) % 700) for k in [*range(700)] * 2]
    found = fewest_merges(q_of(rows, map(str, range(700))))
    assert not found.fewest
    assert len(found.q.attributes) > 280

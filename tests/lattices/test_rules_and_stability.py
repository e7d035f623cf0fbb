import numpy as np
import pytest
from lattice_reference import closure, context_of, contranominal, covers, intents

from fca_q import Lattice
from fca_q.errors import InputError, LimitError


@pytest.fixture(params=range(40))
def case(request):
    rng = np.random.default_rng(request.param)
    width = int(rng.choice([1, 4, 6, 70]))
    entries = rng.random((request.param % 9, width)) < rng.uniform(0.2, 0.8)
    rows = [sum(1 << int(k) for k in np.flatnonzero(row)) for row in entries]
    return (Lattice(context_of(rows, width)), rows, width) if rows else (Lattice(), [], 0)


def held(mask, rows):
    return sum(row & mask == mask for row in rows)


def test_rules_are_the_covers_that_reach_the_thresholds(case):
    lattice, rows, width = case
    for least, surest in ((0, 0), (0.25, 0.5)):
        expected = {}
        for upper, lower in covers(intents(rows, width)):
            both, new = held(lower, rows), lower & ~upper
            support, confidence = both / len(rows), both / held(upper, rows)
            if both and support >= least and confidence >= surest:
                expected[upper, new] = support, confidence, confidence * len(rows) / held(new, rows)
        rules = lattice.association_rules(least, surest)
        assert len(rules) == len(expected)
        for rule in rules:
            key = tuple(sum(1 << int(name[1:]) for name in side) for side in rule[:2])
            assert rule[2:] == pytest.approx(expected.pop(key))
        assert list(rules.to_frame().itertuples(index=False, name=None)) == list(rules)


def test_an_iceberg_is_the_frequent_concepts_with_their_covers(case):
    lattice, rows, width = case
    frequent = {mask for mask in intents(rows, width) if 2 * held(mask, rows) >= len(rows)}
    iceberg = lattice.iceberg(0.5)
    lattice.add("later", ["new"])
    masks = {concept.index: concept.intent_mask for concept in iceberg}
    assert sorted(masks.values()) == sorted(frequent)
    assert {(masks[upper], masks[lower]) for upper, lower in iceberg.edges} == covers(frequent)
    assert iceberg.support * len(rows) == pytest.approx([len(c.extent) for c in iceberg])


def test_stability_counts_subsets_and_lies_within_its_bounds(case):
    lattice, rows, width = case
    given = [
        closure(0, [row for k, row in enumerate(rows) if subset >> k & 1], width)
        for subset in range(1 << len(rows))
    ]
    expected = [given.count(c.intent_mask) / 2 ** len(c.extent) for c in lattice]
    assert lattice.stability().tolist() == expected
    least, most = lattice.stability_bounds().T
    assert (least <= expected).all()
    assert (expected <= most).all()


def test_limits_and_bad_thresholds():
    lattice = Lattice(contranominal(16))
    with pytest.raises(LimitError, match="stability_bounds"):
        lattice.stability()
    for call in (lattice.iceberg, lattice.association_rules):
        for value in (20, -0.1, float("nan"), "0.5"):
            with pytest.raises(InputError, match="number from 0 to 1"):
                call(value)
    assert "Showing 17 of" in lattice.iceberg(0.9).draw().source

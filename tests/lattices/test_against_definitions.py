"""Both routes, the distance and the basis agree with brute force."""

import random

import lattice_reference as naive
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fca_q import Lattice, LimitError
from fca_q.tables import names_in

seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)


@st.composite
def contexts(draw, widths=(0, 1, 2, 3, 4, 5, 6, 7, 63, 64, 65, 128, 129, 200)):
    width = draw(st.sampled_from(widths))
    full = (1 << width) - 1
    bits = st.randoms(use_true_random=True).map(lambda rng: rng.getrandbits(width))
    row = st.one_of(bits, bits, st.integers(0, full), st.just(full))
    return draw(st.lists(row, max_size=14 if width < 8 else 6)), width


def random_rows(seed, count, width, density):
    rng = random.Random(seed)
    return [sum((rng.random() < density) << k for k in range(width)) for _ in range(count)]


def add_row(lattice, row):
    lattice.add(f"g{len(lattice.objects)}", names_in(row, naive.names("m", row.bit_length())))


def basis_masks(lattice):
    bit = {name: 1 << k for k, name in enumerate(lattice.attributes)}
    return [
        (sum(map(bit.get, premise)), sum(map(bit.get, premise + conclusion)))
        for premise, conclusion in lattice.implications()
    ]


@seeded
@given(contexts(), st.integers(0, 14))
def test_any_mix_of_the_two_routes_is_right_after_every_add(context, split):
    rows, width = context
    lattice = Lattice(naive.context_of(rows[:split], width))
    naive.assert_is_lattice_of(lattice.copy(), rows[:split], width)
    for count in range(split, len(rows)):
        before = [concept.intent for concept in lattice]
        add_row(lattice, rows[count])
        naive.assert_is_lattice_of(lattice, rows[: count + 1], width)
        assert [concept.intent for concept in lattice][: len(before)] == before


@pytest.mark.parametrize(
    ("count", "width", "density"),
    [(300, 9, 0.4), (90, 64, 0.06), (140, 100, 0.04), (150, 140, 0.025), (70, 200, 0.03)],
)
def test_contexts_of_several_words_on_either_side(count, width, density):
    rows = random_rows(count, count, width, density)
    naive.assert_is_lattice_of(Lattice(naive.context_of(rows, width)), rows, width)
    grown = Lattice(naive.context_of([], width))
    for row in rows:
        add_row(grown, row)
    naive.assert_is_lattice_of(grown, rows, width)


@seeded
@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0, 1, 2, 62, 70]), st.integers(0, 255), st.integers(1, 6)),
        max_size=7,
    )
)
def test_new_attributes_and_refused_adds(steps):
    lattice, rows, width = Lattice(), [], 0
    for fresh, pattern, room in steps:
        row = sum((pattern >> k % 8 & 1) << k for k in range(width)) | (1 << fresh) - 1 << width
        lattice.max_concepts = len(lattice) + room - 1
        if len(naive.intents([*rows, row], width + fresh)) <= lattice.max_concepts:
            add_row(lattice, row)
            rows, width = [*rows, row], width + fresh
        else:
            before = naive.state(lattice)
            with pytest.raises(LimitError):
                add_row(lattice, row)
            assert naive.state(lattice) == before
        naive.assert_is_lattice_of(lattice, rows, width)
        assert lattice.distance(Lattice(naive.context_of(rows, width))) == 0


@seeded
@given(contexts())
def test_object_and_attribute_concepts(context):
    rows, width = context
    lattice = Lattice(naive.context_of(rows, width))
    assert [lattice.object_concept(name).intent_mask for name in lattice.objects] == rows
    for k, name in enumerate(lattice.attributes):
        assert lattice.attribute_concept(name).intent_mask == naive.closure(1 << k, rows, width)


@seeded
@given(contexts(), contexts(), st.randoms(use_true_random=True))
def test_distance_is_jaccard_on_named_intents(first, second, rng):
    one, other = Lattice(naive.context_of(*first)), Lattice()
    for number, row in enumerate(second[0] + first[0][1:]):
        attributes = list(names_in(row, naive.names("m", 200)))
        rng.shuffle(attributes)
        other.add(number, attributes)
    a, b = ({frozenset(concept.intent) for concept in lattice} for lattice in (one, other))
    assert one.distance(other) == other.distance(one) == len(a ^ b) / len(a | b)


@seeded
@given(contexts(widths=range(10)))
def test_basis_is_the_pseudo_intents(context):
    found = basis_masks(Lattice(naive.context_of(*context)))
    assert sorted(found) == sorted(naive.pseudo_intents(*context).items())


@pytest.mark.parametrize(("count", "width", "density"), [(20, 70, 0.12), (12, 135, 0.1)])
def test_wide_basis_is_sound_complete_and_canonical(count, width, density):
    rows = random_rows(width, count, width, density)
    basis = basis_masks(Lattice(naive.context_of(rows, width)))
    assert len(set(basis)) == len(basis)
    for premise, closed in basis:
        assert premise != closed == naive.closure(premise, rows, width)
        assert all(c & premise == c for p, c in basis if p != premise and p & premise == p)
    for intent in naive.intents(rows, width):
        for mask in {intent | 1 << k for k in range(width)}:
            goal = naive.closure(mask, rows, width)
            while mask != goal:
                step = next(c for p, c in basis if p & mask == p and c & ~mask)
                mask |= step

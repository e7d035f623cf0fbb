"""Completeness, identifiability and spare items where items are scored in steps."""

import numpy as np
import pytest
from banks import q_frame

import fca_q
from fca_q.structure import Hierarchy, completeness, droppable, identifiability, repair
from fca_q.tables import read_q

FREE = Hierarchy.independent("ab")


def frame_of(items, letters="ab"):
    """Items as text, in which "a-b" has a step that needs a and then one that needs b."""
    rows = {
        f"I{number} step {step}" if "-" in item else f"I{number}": row
        for number, item in enumerate(items.split(), 1)
        for step, row in enumerate(item.split("-"), 1)
    }
    return q_frame(rows, letters)


@pytest.mark.parametrize(
    ("items", "complete", "identifiable"),
    [
        ("a-b a a b-a b b", "yes", "yes"),
        ("a-b a-b a-b", "undecided", "undecided"),
        ("a-a-a b b b", "yes", "undecided"),
        ("a-a b b b", "yes", "no"),
        ("a-ab a-ab a-ab", "no", "no"),
    ],
)
def test_later_steps_prove_nothing_and_the_repair_settles_it(items, complete, identifiable):
    q = read_q(frame_of(items))
    found = completeness(q, FREE), identifiability(q, FREE)
    assert [finding.answer for finding in found] == [complete, identifiable]
    assert all(finding.remedy for finding in found if finding.answer != "yes")
    mended = repair(q, FREE).q
    assert completeness(mended, FREE).answer == identifiability(mended, FREE).answer == "yes"


def test_a_step_after_its_prerequisite_sets_an_attribute_apart():
    assert fca_q.check(frame_of("a-b"), hierarchy="a -> b").answers["complete"] == "yes"


@pytest.mark.parametrize("seed", range(40))
def test_complete_means_distinct_ideal_scores_and_spare_items_are_spare(seed):
    rng, free = np.random.default_rng(seed), Hierarchy.independent("abc")
    rows = ["a", "b", "c", "a", "b", "c", "ab", "bc"]
    items = [rng.choice(rows, rng.integers(1, 4)).tolist() for _ in range(rng.integers(3, 16))]
    frame = frame_of(" ".join(map("-".join, items)), "abc")
    q = read_q(frame)

    def ideal(held):
        return tuple(np.cumprod([set(row) <= set(held) for row in item]).sum() for item in items)

    distinct = len({ideal(held) for held in ["", "a", "b", "c", "ab", "ac", "bc", "abc"]}) == 8
    assert (completeness(q, free).answer == "yes") == distinct
    kept = droppable(q, free).kept
    short = read_q(frame[[q.steps.item_of(name) in kept for name in q.items]])
    for question in (completeness, identifiability):
        assert question(short, free).answer == question(q, free).answer

import random
from collections import defaultdict

import pytest
from shared_data import DATA, needs_data

from fca_q import InputError, knowledge_states
from fca_q.structure import Hierarchy
from fca_q.tables import QMatrix, names_in


@pytest.mark.parametrize("edges", [None, ["ab", "bc"], ["ac", "bc", "de"]])
@pytest.mark.parametrize("seed", range(8))
def test_classes_are_the_distinct_ideal_responses(seed, edges):
    rng = random.Random(seed)
    q = QMatrix.from_rows("123456", "abcde", [rng.randrange(32) for _ in range(6)])
    hierarchy = Hierarchy.from_edges("abcde", edges or [])
    states = knowledge_states(q, hierarchy if edges else None)
    classes = defaultdict(list)
    for state in hierarchy.states().tolist():
        solved = tuple(item for item, row in zip(q.items, q.rows, strict=True) if not row & ~state)
        classes[solved].append(state)
        assert states.class_of(names_in(state, q.attributes)).extent == solved
    assert len(states) == len(classes)
    for concept in states:
        assert states.state(concept) == names_in(min(classes[concept.extent]), q.attributes)


def test_diagram_speaks_of_states():
    states = knowledge_states([["item", "add", "carry"], ["p", 1, 0], ["q", 0, 1]], "add -> carry")
    source = states.draw(highlight="carry").source
    assert "mastered by everyone" in source
    assert "needed by" not in source
    assert "without" not in source
    assert "of 3 classes: those that solve" in states.draw(max_nodes=1).source
    with pytest.raises(InputError, match="knowledge_states again"):
        states.add("z", ["add"])


@needs_data
@pytest.mark.parametrize(("name", "classes"), [("fraction", 58), ("timss07", 2174)])
def test_public_q_matrices(name, classes):
    assert len(knowledge_states(DATA / name / "q.csv")) == classes

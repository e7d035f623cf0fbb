import numpy as np
import pandas as pd

import fca_q
from fca_q.sufficiency.pages import check_page
from fca_q.sufficiency.report import render_report


def test_implications_are_worded_and_leave_out_the_hierarchy():
    rows = ["a", "b", "c", "abc", "ac", "bc", "cd"]
    result = fca_q.check(pd.DataFrame({k: [int(k in row) for row in rows] for k in "abcd"}))
    assert result.hierarchy.edges == [("c", "d")]
    assert result.to_dict()["implications"] == [
        {"premise": ["a", "b"], "conclusion": ["c"], "items": 1}
    ]
    assert "items that need a and b always need c" in check_page(result, full=True).text()
    for text in (check_page(result, full=True).text(), render_report(result)):
        assert "Items that need a and b always need c (1 item)." in text


def test_every_implication_is_true_of_the_rows():
    entries = np.random.default_rng(0).random((25, 8)) < 0.4
    q = pd.DataFrame(entries[entries.any(axis=1)].astype(int), columns=list("abcdefgh"))
    needs = fca_q.check(q).implications
    assert needs
    for premise, conclusion, items in needs:
        having = q[q[list(premise)].all(axis=1)]
        assert len(having) == items > 0
        assert having[list(conclusion)].all(axis=None)


def test_a_huge_lattice_stops_neither_the_verdict_nor_the_report():
    result = fca_q.check((np.random.default_rng(0).random((300, 100)) < 0.5).astype(int))
    assert result.verdict == "insufficient"
    assert result.to_dict()["implications"] is None
    assert "Implications: not listed" in check_page(result, full=True).text()
    assert "The lattice is not drawn" in render_report(result)

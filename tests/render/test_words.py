from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from fca_q.prerequisites.pages import chains
from fca_q.render.words import table, wrapped


@settings(derandomize=True, deadline=None)
@given(st.text("ab 分数\n"), st.integers(2, 12))
def test_wrapping_fits_and_loses_nothing(text, width):
    lines = wrapped(text, width)
    assert max(map(cell_len, lines)) <= width
    assert "".join(lines).replace(" ", "") == "".join(text.split())


@settings(derandomize=True, deadline=None)
@given(st.sets(st.tuples(st.sampled_from("abcd"), st.sampled_from("abcd"))))
def test_chains_hold_each_edge_once(edges):
    names = [chain.split(" -> ") for chain in chains(edges)]
    assert sorted((c[k], c[k + 1]) for c in names for k in range(len(c) - 1)) == sorted(edges)


def test_a_table_aligns_chinese_and_fits_the_screen(monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    lines = table(("name", "why"), [("分数", "X " * 100), ("abc", "X")])
    assert max(map(cell_len, lines)) <= 60
    assert len({cell_len(line[: line.index("X")]) for line in lines[1:]}) == 1

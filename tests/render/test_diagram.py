import re
from xml.etree import ElementTree

import graphviz
import numpy as np
import pandas as pd
import pytest

import fca_q
from fca_q import InputError, Lattice, LimitError
from fca_q.lattices.diagram import draw_lattice
from fca_q.lattices.views import choose_view
from fca_q.prerequisites.results import Edge, HierarchyResult
from fca_q.render.fonts import undrawable
from fca_q.structure import Hierarchy
from fca_q.tables import Context

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = [
    '<b>"A" & B</b>',
    "\\N \\G \\n a\\\\b\\",
    "&amp; &#65;",
    "]]> {a|b}:c",
    "分数的加法",
    "node",
]


def tree(diagram):
    return ElementTree.fromstring(diagram.pipe("svg"))


def texts(element):
    return [text.text for text in element.iter(SVG + "text")]


def nodes(diagram):
    groups = (g for g in tree(diagram).iter(SVG + "g") if "node" in g.get("class", "").split())
    return {group.find(SVG + "title").text: group for group in groups}


def small():
    rows = [[1, 0, 0], [1, 1, 0], [1, 0, 1]]
    return Lattice(pd.DataFrame(rows, index=["i1", "i2", "i3"], columns=["a", "b", "c"]))


def random_lattice(seed, shape, density=0.4):
    return Lattice((np.random.default_rng(seed).random(shape) < density).astype(int))


def hierarchy(names, evidence=(), **fields):
    structure = Hierarchy.from_edges(names, [(edge.before, edge.after) for edge in evidence])
    return HierarchyResult(structure, tuple(evidence), **fields)


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.dot", b"digraph")],
)
def test_the_extension_picks_the_format_with_no_dot_program(name, start, tmp_path, monkeypatch):
    if name in ("a.PNG", "a.pdf") and undrawable("a"):
        pytest.skip("no fonts are installed")
    monkeypatch.setenv("PATH", "")
    draw_lattice(small(), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert [path.name for path in tmp_path.glob("[!.]*")] == [name]


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.svg"):
        draw_lattice(small(), tmp_path / "a.docx")


def test_a_png_is_refused_when_no_font_has_a_character(tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    with pytest.raises(InputError, match="empty boxes"):
        hierarchy(["分数"]).draw(tmp_path / "a.png")
    assert not list(tmp_path.iterdir())


def test_a_diagram_is_editable_and_shows_in_jupyter(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PATH", "")
    diagram = draw_lattice(small())
    assert isinstance(diagram, graphviz.Digraph)
    diagram.node("extra", "my note")
    assert "my note" in diagram._repr_mimebundle_()["image/svg+xml"]
    assert diagram.render("a", tmp_path, format="svg") == str(tmp_path / "a.svg")
    assert "my note" in (tmp_path / "a.svg").read_text("utf-8")
    assert "Fontconfig warning" not in capfd.readouterr().err


@pytest.mark.parametrize("name", AWKWARD)
def test_names_stay_text(name):
    lattice = Lattice(Context((name,), (name,), np.ones((1, 1), np.uint8)))
    for diagram, times in ((draw_lattice(lattice), 2), (hierarchy([name]).draw(), 1)):
        [node] = nodes(diagram).values()
        assert texts(node).count(name) == times
        assert name in next(node.iter(SVG + "a")).get("{http://www.w3.org/1999/xlink}title")


def test_long_and_unprintable_names_make_a_small_valid_picture():
    picture = tree(hierarchy(["加" * 30_000 + "\x00\x1b"]).draw())
    assert float(picture.get("width").removesuffix("pt")) < 500


def test_nodes_and_edges_are_those_of_the_lattice():
    lattice = random_lattice(0, (8, 5))
    diagram = draw_lattice(lattice)
    edges = re.findall(r"c(\d+) -> c(\d+)", diagram.source)
    assert {(int(a), int(b)) for a, b in edges} == {tuple(edge) for edge in lattice.edges}
    drawn = nodes(diagram)
    assert len(drawn) == len(lattice)
    for name in lattice.attributes:
        holders = [key for key, node in drawn.items() if name in texts(node)]
        assert holders == [f"c{lattice.attribute_concept(name).index}"]


def test_full_labels_and_highlights():
    lattice = small()
    drawn = nodes(draw_lattice(lattice, labels="full", highlight="b"))
    assert {"a", "b", "i2"} <= set(texts(drawn[f"c{lattice.object_concept('i2').index}"]))
    heavy = {key for key, node in drawn.items() if node.find(".//*[@stroke-width]") is not None}
    assert heavy == {f"c{i}" for i in range(len(lattice)) if "b" in lattice[i].intent}
    with pytest.raises(InputError, match="nowhere"):
        draw_lattice(lattice, highlight=["nowhere"])


@pytest.mark.parametrize("seed", range(10))
def test_since_marks_just_what_the_earlier_lattice_lacks(seed):
    rows = (np.random.default_rng(seed).random((9, 5)) < 0.5).astype(int)
    earlier, later = Lattice(rows[:4]), Lattice(rows)
    known = {frozenset(earlier[i].intent) for i in range(len(earlier))}
    view = choose_view(later, since=earlier)
    assert all(node.new == (frozenset(node.concept.intent) not in known) for node in view.nodes)


def test_new_concepts_and_items_are_drawn_apart():
    later = small()
    later.add("raw", ["b"])
    node = nodes(draw_lattice(later, since=small()))[f"c{later.object_concept('raw').index}"]
    assert "+ raw" in texts(node)
    assert node.find(".//*[@fill='#ffedd5']") is not None


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", ["labelled", "iceberg"])
def test_partial_views_hold_the_right_concepts_and_covers(kind, seed):
    lattice = random_lattice(seed, (20, 9))
    view = choose_view(lattice, kind, 30)
    shown = {node.concept.index for node in view.nodes}
    extents = [set(lattice[i].extent) for i in range(len(lattice))]
    if kind == "iceberg":
        assert sorted(len(extents[i]) for i in shown) == sorted(map(len, extents))[-30:]
    else:
        concepts = [*map(lattice.object_concept, lattice.objects)]
        concepts += map(lattice.attribute_concept, lattice.attributes)
        assert shown == {concept.index for concept in concepts}
    below = {(a, b) for a in shown for b in shown if extents[a] > extents[b]}
    covers = {(a, b) for a, b in below if not any({(a, c), (c, b)} <= below for c in shown)}
    assert set(view.edges) == covers


def test_a_huge_lattice_is_drawn_in_part_and_says_so():
    lattice = random_lattice(0, (400, 20))
    picture = tree(draw_lattice(lattice))
    assert f"of {len(lattice):,} concepts" in " ".join(texts(picture))
    assert float(picture.get("width").removesuffix("pt")) < 3000
    with pytest.raises(LimitError, match="max_nodes"):
        draw_lattice(lattice, view="all")


def test_each_basis_has_its_own_stroke_and_legend_entry():
    result = hierarchy(
        list("abcdef"),
        [
            Edge("a", "b", "given"),
            Edge("a", "c", "implied by Q"),
            Edge("a", "d", "inferred", 0.01, 1.0),
            Edge("a", "e", "given", 0.3, 0.0, refuted=True),
        ],
        dropped=(Edge("b", "c", "implied by Q", 0.2),),
        unused=("f",),
    )
    diagram = result.draw()
    assert len(set(re.findall(r"-> a\d \[(.*) tooltip", diagram.source))) == 5
    legend = " ".join(texts(tree(diagram)))
    for words in ("given", "implied by the", "inferred", "refute", "dropped", "no expert item"):
        assert words in legend
    assert "REFUTED" in repr(result)
    assert "1.0% of people against" in repr(result)


def test_inseparable_attributes_share_a_box():
    result = hierarchy(list("abc"), [Edge("b", "c", "given")], inseparable=(("a", "b"),))
    assert sorted(texts(node) for node in nodes(result.draw()).values()) == [["a", "b"], ["c"]]


def test_pipe_takes_the_arguments_of_graphviz():
    diagram = Lattice([[1, 0], [1, 1]]).draw()
    assert diagram.pipe("svg", quiet=True) == diagram.pipe("svg", "svg", "core")


def test_boxes_can_be_picked_and_numbers_are_no_counts():
    lattice = small()
    for name, node in nodes(draw_lattice(lattice)).items():
        assert (node.get("id"), texts(node)[0]) == (f"concept-{name[1:]}", f"#{name[1:]}")
    found = fca_q.hierarchy(pd.DataFrame({"a": [1, 0], "b": [0, 1], "c": [0, 1]}))
    assert nodes(found.draw())["a1"].get("class") == "node attribute attribute-1 attribute-2"


@pytest.mark.parametrize("given", ["independent", "; ".join(f"s0 -> s{k}" for k in range(1, 60))])
def test_a_wide_hierarchy_is_brought_to_a_page(given):
    names = [f"s{k}" for k in range(60)]
    q = pd.DataFrame([[int(a == b) for a in names] for b in names], columns=names)
    diagram = fca_q.hierarchy(q, hierarchy=given).draw()
    assert len(nodes(diagram)) == 60
    assert int(tree(diagram).get("width").removesuffix("pt")) < 2400

"""The attribute hierarchy as a diagram whose arrows show what they rest on."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from fca_q.prerequisites.pages import evidence_for
from fca_q.render import labels
from fca_q.render.diagram import Diagram
from fca_q.render.packing import box_width, pack, staggered
from fca_q.tables import FilePath
from fca_q.writing import input_files

if TYPE_CHECKING:
    from fca_q.prerequisites.results import Edge, HierarchyResult


class Stroke(NamedTuple):
    """How one kind of edge is drawn. Each differs in more than colour."""

    colour: str
    style: str
    width: float
    head: str
    sample: str
    meaning: str


STROKES = {
    "given": Stroke(labels.INK, "solid", 2.4, "normal", "thick", "given"),
    "implied by Q": Stroke(
        labels.BLUE, "solid", 1.1, "normal", "thin", "implied by the Q-matrix, and confirmed"
    ),
    "inferred": Stroke(labels.GREEN, "dashed", 1.4, "normal", "dashed", "inferred from responses"),
    "implied by Q?": Stroke(
        labels.MUTED, "solid", 1.1, "odot", "ring head", "implied by the Q-matrix, unconfirmed"
    ),
    "inferred?": Stroke(
        labels.MUTED, "dashed", 1.1, "odot", "dashed, ring head", "inferred, unconfirmed"
    ),
    "refuted": Stroke(labels.RED, "solid", 2.4, "empty", "hollow head", "the responses refute it"),
    "dropped": Stroke(
        labels.RED, "dotted", 1.2, "tee", "dotted", "dropped: implied by Q, broken by the responses"
    ),
}


def draw_hierarchy(
    result: HierarchyResult, path: FilePath | None = None, overwrite: bool = False
) -> Diagram:
    """Draw prerequisites above what needs them, and save the picture if a path is given.

    In SVG, the box of `result.attributes[3]` has the classes `attribute` and `attribute-3`. Its id
    is that of the first attribute in it.
    """
    edges: list[tuple[Edge, str]]
    edges = [(edge, _kind(edge)) for edge in result.evidence]
    edges += [(edge, "dropped") for edge in result.dropped]
    diagram = Diagram.styled("hierarchy", _legend(result, {kind for _, kind in edges}))
    diagram.graph_attr["nodesep"] = "0.35"

    group_of = {name: group for group in result.inseparable for name in group}
    places = {name: place for place, name in enumerate(result.attributes)}
    node_of: dict[str, str] = {}
    for name, place in places.items():
        if name in node_of:
            continue
        group = group_of.get(name, (name,))
        node_of |= dict.fromkeys(group, f"a{place}")
        unused = name in result.unused
        colour = labels.MUTED if unused else labels.BLUE
        diagram.node(
            node_of[name],
            labels.stacked((labels.cell(n, colour, size=12, bold=True) for n in group), 3),
            color=labels.LINE if unused else labels.BLUE,
            fillcolor="white" if unused else labels.PALE_BLUE,
            peripheries="2" if len(group) > 1 else "1",
            tooltip=labels.tooltip(" = ".join(group)),
            id=f"attribute-{place}",
            **{"class": " ".join(["attribute", *(f"attribute-{places[n]}" for n in group)])},
        )

    ends = {(node_of[edge.before], node_of[edge.after]): (edge, kind) for edge, kind in edges[::-1]}
    widths = {node: box_width(group_of.get(name, (name,))) for name, node in node_of.items()}
    links = [link for link in reversed(ends) if link[0] != link[1]]
    spans = staggered(widths, links)
    for (before, after), (edge, kind) in reversed(ends.items()):
        if before != after:
            stroke = STROKES[kind]
            diagram.edge(
                before,
                after,
                color=stroke.colour,
                style=stroke.style,
                penwidth=str(stroke.width),
                arrowhead=stroke.head,
                arrowsize="0.8",
                minlen=str(spans[before, after]),
                constraint=str(kind != "dropped").lower(),
                tooltip=labels.tooltip(f"{edge.before} -> {edge.after}", evidence_for(edge)),
            )
    pack(diagram, widths, links, "With no arrow")
    diagram.inputs = input_files(result)
    if path is not None:
        diagram.write(path, overwrite=overwrite)
    return diagram


def _kind(edge: Edge) -> str:
    return "refuted" if edge.refuted else edge.basis + "?" * edge.unconfirmed


def _legend(result: HierarchyResult, kinds: set[str]) -> str:
    entries = [
        (
            labels.cell(stroke.sample, stroke.colour, size=10, bold=True, align="right"),
            stroke.meaning,
        )
        for kind, stroke in STROKES.items()
        if kind in kinds
    ]
    if result.inseparable:
        sample = labels.cell("double box", labels.BLUE, size=10, bold=True, align="right")
        entries.append((sample, "always together, so counted as one attribute"))
    if result.unused:
        entries.append((labels.swatch("white", labels.LINE), "in no expert item"))
    remark = (
        "An arrow leads from a prerequisite to what needs it."
        if result.evidence
        else "No attribute was found to be a prerequisite of another."
    )
    return labels.legend("Attribute hierarchy", entries, [remark])

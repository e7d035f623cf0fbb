"""A concept lattice as a Hasse diagram."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from fca_q.arguments import one_of
from fca_q.errors import InputError
from fca_q.lattices.views import MAX_NODES, Node, View, ViewName, Wording, choose_view
from fca_q.render import labels as style
from fca_q.render.diagram import Diagram
from fca_q.render.packing import box_width, staggered
from fca_q.render.words import wrapped
from fca_q.sentences import counted, listed, numbered
from fca_q.tables import FilePath
from fca_q.writing import input_files

if TYPE_CHECKING:
    from fca_q.lattices import Lattice

MOST_IN_BOX = 8
MOST_IN_TOOLTIP = 40


def draw_lattice(
    lattice: Lattice,
    path: FilePath | None = None,
    *,
    since: Lattice | None = None,
    labels: Literal["reduced", "full"] = "reduced",
    highlight: Iterable[str] = (),
    view: ViewName = "auto",
    max_nodes: int = MAX_NODES,
    wording: Wording | None = None,
    overwrite: bool = False,
) -> Diagram:
    """Draw the lattice, and save the picture if a path is given.

    Concepts and items that the earlier lattice `since` lacks are orange, and the items and
    attributes in `highlight` are yellow. Past a readable size only some concepts are drawn, and
    the legend says which. In SVG, concept 3 has the id `concept-3` and the class `concept`.
    """
    labels = one_of("kind of labels", labels, ("reduced", "full"))
    wording = wording or Wording(lattice)
    picked = frozenset([highlight] if isinstance(highlight, str) else map(str, highlight))
    if unknown := picked.difference(lattice.objects, wording.names):
        raise InputError(f"Cannot highlight {min(unknown)!r}: no item or attribute has that name.")
    shown = choose_view(lattice, view, max_nodes, since)
    new_items = frozenset(() if since is None else set(lattice.objects).difference(since.objects))
    marks = _Marks(labels == "full", picked, new_items, bool(shown.remark), wording)

    diagram = Diagram.styled("lattice", _legend(shown, marks))
    diagram.graph_attr["outputorder"] = "edgesfirst"  # so that lines run to the boxes' centres
    diagram.edge_attr.update(dir="none", headclip="false", tailclip="false")
    for node in shown.nodes:
        diagram.node(f"c{node.concept.index}", _label(node, marks), **_look(node, marks))
    widths = {f"c{node.concept.index}": _width(node, marks) for node in shown.nodes}
    links = [(f"c{upper}", f"c{lower}") for upper, lower in shown.edges]
    for link, span in staggered(widths, links).items():
        diagram.edge(*link, minlen=str(span) if span > 1 else None)
    diagram.inputs = input_files(lattice, since)
    if path is not None:
        diagram.write(path, overwrite=overwrite)
    return diagram


@dataclass(frozen=True)
class _Marks:
    """What the boxes show: all names or their own, which stand out, and whether to count items."""

    full: bool
    picked: frozenset[str]
    new_items: frozenset[str]
    counts: bool
    wording: Wording


def _width(node: Node, marks: _Marks) -> int:
    items = listed(node.own_objects[:MOST_IN_BOX])
    return box_width([items, *marks.wording.attributes(node, marks.full)]) * 3 // 4  # smaller type


def _label(node: Node, marks: _Marks) -> str:
    concept = node.concept
    rows = [style.cell(numbered(concept.index), style.MUTED, size=8)]
    if marks.counts:
        size = counted(concept.extent_mask.bit_count(), "item")
        rows.append(style.cell(size, style.MUTED, size=8))

    attributes = marks.wording.attributes(node, marks.full)
    kept, left_off = _kept(attributes, marks)
    for name in (*kept, *left_off):
        background = style.YELLOW if name in marks.picked else None
        rows.append(style.cell(name, style.BLUE, bold=True, background=background))

    items = concept.extent if marks.full else node.own_objects
    for new, colour, sign in ((False, style.INK, ""), (True, style.ORANGE, "+ ")):
        kept, left_off = _kept([name for name in items if (name in marks.new_items) == new], marks)
        for picked, names in groupby(kept, marks.picked.__contains__):
            background = style.YELLOW if picked else None
            rows += [
                style.cell(line, colour, size=10, background=background)
                for line in _packed(names, sign)
            ]
        rows += [style.cell(line, colour, size=9) for line in left_off]
    return style.stacked(rows)


def _kept(names: Sequence[str], marks: _Marks) -> tuple[list[str], list[str]]:
    """The names that fit a box, the highlighted ones always, and a line counting the rest."""
    picked = [name for name in names if name in marks.picked]
    others = [name for name in names if name not in marks.picked]
    room = len(others) if len(names) <= MOST_IN_BOX + 1 else max(0, MOST_IN_BOX - len(picked))
    left_off = len(others) - room
    return picked + others[:room], [f"and {left_off:,} more"] if left_off > 0 else []


def _packed(names: Iterable[str], sign: str) -> list[str]:
    """Short names several to a line, and long ones each on their own."""
    lines: list[str] = []
    for name in names:
        if lines and len(wrapped(f"{lines[-1]}, {name}", style.LABEL_COLUMNS)) == 1:
            lines[-1] += f", {name}"
        else:
            lines.append(sign + name)
    return lines


def _look(node: Node, marks: _Marks) -> dict[str, str]:
    intent, extent = marks.wording.attributes(node, full=True), node.concept.extent
    look = {
        "id": f"concept-{node.concept.index}",
        "class": "concept",
        "tooltip": style.tooltip(
            f"{counted(len(intent), 'attribute')}: {listed(intent, MOST_IN_TOOLTIP)}",
            f"{counted(len(extent), 'item')}: {listed(extent, MOST_IN_TOOLTIP)}",
        ),
    }
    if node.new:
        look |= {"color": style.ORANGE, "fillcolor": style.PALE_ORANGE}
    if not marks.picked.isdisjoint(intent + extent):
        look |= {"color": style.ORANGE if node.new else style.INK, "penwidth": "2.2"}
    return look


def _legend(shown: View, marks: _Marks) -> str:
    def sample(text: str, colour: str, bold: bool = False, background: str | None = None) -> str:
        return style.cell(text, colour, size=10, bold=bold, align="right", background=background)

    entries = [
        (sample("#number", style.MUTED), f"names the {marks.wording.unit}; it is not a count"),
        (
            sample("attribute", style.BLUE, bold=True),
            marks.wording.attribute_key(marks.full),
        ),
        (
            sample("item", style.INK),
            marks.wording.item_key(marks.full),
        ),
    ]
    if marks.new_items:
        entries.append((sample("+ item", style.ORANGE), "an added item"))
    if any(node.new for node in shown.nodes):
        why = "the added items made" if marks.new_items else "the earlier lattice lacks"
        swatch = style.swatch(style.PALE_ORANGE, style.ORANGE)
        entries.append((swatch, f"a {marks.wording.unit} that {why}"))
    if marks.picked:
        yellow = sample("name", style.INK, background=style.YELLOW)
        entries.append((yellow, "highlighted; concepts that have it have a heavy border"))
    return style.legend(
        marks.wording.title, entries, [marks.wording.remark(shown.remark)] if shown.remark else []
    )

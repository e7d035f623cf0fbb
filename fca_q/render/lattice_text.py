"""A concept lattice as a table, numbered as its diagram is, and as data."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any

from fca_q.render.lattice_view import MAX_NODES, ViewName, all_nodes, choose_view
from fca_q.render.words import counted, listed, paragraph, table

if TYPE_CHECKING:
    from fca_q.lattices import Basis, Lattice

FORMAT_VERSION = 1
MOST_NAMES = 6
MOST_IMPLICATIONS = 40


def describe_lattice(
    lattice: Lattice,
    basis: Basis | None = None,
    *,
    full: bool = False,
    view: ViewName = "auto",
    max_nodes: int = MAX_NODES,
) -> str:
    """The lattice's size, and the concepts that its diagram shows; with `full`, all of them."""
    lines = paragraph(
        f"{counted(len(lattice), 'concept')} and {counted(len(lattice.edges), 'cover edge')}, from "
        f"{counted(len(lattice.objects), 'item')} and "
        f"{counted(len(lattice.attributes), 'attribute')}."
    )
    if full:
        nodes, most = all_nodes(lattice), None
    else:
        shown = choose_view(lattice, view, max_nodes)
        nodes, most = shown.nodes, MOST_NAMES
        lines += paragraph(f"{shown.remark} --full lists them all.") if shown.remark else []
    rows = (
        (
            str(node.concept.index),
            f"{node.concept.extent_mask.bit_count():,}",
            listed(node.concept.intent, most) or "-",
            listed(node.own_objects, most),
        )
        for node in nodes
    )
    lines += ["", *table(("concept", "items", "attributes", "items that need just these"), rows)]
    if basis is not None:
        lines += ["", *_implications(basis, None if full else MOST_IMPLICATIONS)]
    return "\n".join(lines)


def _implications(basis: Basis, most: int | None) -> list[str]:
    lines = [f"{counted(len(basis), 'implication')} (items with the left side have the right side)"]
    for rule in islice(basis, most):
        lines += paragraph(str(rule), "  ")
    if most is not None and len(basis) > most:
        lines.append(f"  and {len(basis) - most:,} more; --full lists them all.")
    return lines


def lattice_data(lattice: Lattice, basis: Basis | None = None) -> dict[str, Any]:
    """Every concept and cover edge, as `fca-q lattice --json` prints them."""
    data = {
        "format": "fca-q concepts",
        "version": FORMAT_VERSION,
        "objects": lattice.objects,
        "attributes": lattice.attributes,
        "concepts": [{"index": c.index, "extent": c.extent, "intent": c.intent} for c in lattice],
        "edges": list(lattice.edges),
    }
    if basis is not None:
        data["implications"] = [{"premise": r.premise, "conclusion": r.conclusion} for r in basis]
    return data

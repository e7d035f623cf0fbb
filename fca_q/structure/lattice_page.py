"""A concept lattice as a table, numbered as its diagram is, and as data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from fca_q.lattices.measures import MAX_EXACT
from fca_q.lattices.views import MAX_NODES, ViewName, all_nodes, choose_view
from fca_q.render.page import Block, Heading, Indented, Page
from fca_q.results import FORMAT_VERSION
from fca_q.sentences import counted, listed, numbered
from fca_q.structure.state_classes import KnowledgeStates

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from fca_q.lattices import Basis, Concept, Lattice
    from fca_q.lattices.differences import Diff
    from fca_q.lattices.icebergs import Iceberg
    from fca_q.lattices.rules import Rules

MOST_NAMES = 6
MOST_IMPLICATIONS = 40


@dataclass(frozen=True, eq=False)
class Extras:
    """What to show beside the concepts. `stability` is as `stability_of` gives it."""

    rules: Rules | None = None
    iceberg: Iceberg | None = None
    stability: NDArray[np.float64] | None = None
    diff: Diff | None = None


_NO_EXTRAS = Extras()


def stability_of(lattice: Lattice) -> NDArray[np.float64]:
    """(concepts,) exact values, or (concepts, 2) bounds where the lattice is too large."""
    return lattice.stability() if len(lattice) <= MAX_EXACT else lattice.stability_bounds()


def lattice_page(
    lattice: Lattice,
    basis: Basis | None = None,
    extras: Extras = _NO_EXTRAS,
    *,
    full: bool = False,
    view: ViewName = "auto",
    max_nodes: int = MAX_NODES,
) -> Page:
    """The lattice's size, and the concepts that its diagram shows; with `full`, all of them."""
    states = lattice if isinstance(lattice, KnowledgeStates) else None
    size = counted(len(lattice), "concept")
    header = ["concept", "items", "attributes", "items that need just these"]
    if states is not None:
        size = f"{counted(len(lattice), 'class', 'classes')} of knowledge states"
        header = ["class", "items solved", "least state", "items that need just this"]
    lines = [
        f"{size} and {counted(len(lattice.edges), 'cover edge')}, from "
        f"{counted(len(lattice.objects), 'item')} and "
        f"{counted(len(lattice.attributes), 'attribute')}."
    ]
    if (iceberg := extras.iceberg) is not None:
        size = counted(len(iceberg), "concept")
        lines.append(f"Iceberg: {size} with support {iceberg.min_support:g} or more.")
    if full:
        nodes, most = all_nodes(lattice), None
        if iceberg is not None:
            kept = {concept.index for concept in iceberg}
            nodes = [node for node in nodes if node.concept.index in kept]
    else:
        shown = choose_view(lattice, view, max_nodes)
        nodes, most = shown.nodes, MOST_NAMES
        if shown.remark and len(nodes) < len(iceberg or lattice):
            lines.append(f"{shown.remark} --full lists them all.")
    rows = [
        [
            numbered(node.concept.index),
            f"{node.concept.extent_mask.bit_count():,}",
            listed(states.state(node.concept) if states else node.concept.intent, most) or "-",
            listed(node.own_objects, most),
        ]
        for node in nodes
    ]
    if extras.stability is not None:
        header.insert(2, "stability")
        for row, node in zip(rows, nodes, strict=True):
            values = extras.stability[node.concept.index].reshape(-1)
            row.insert(2, " to ".join(f"{value:.3f}" for value in values))
    sections: list[Sequence[Block]] = [lines, [(header, rows)]]
    if basis is not None:
        sections.append(_rules(basis, "implication", "have", full))
    if extras.rules is not None:
        sections.append(_rules(extras.rules, "association rule", "sometimes have", full))
    if extras.diff is not None:
        sections.append(_changes(extras.diff, None if full else MOST_IMPLICATIONS))
    return Page(*sections)


def _rules(rules: Sequence[object], noun: str, verb: str, full: bool) -> list[Block]:
    title = f"{counted(len(rules), noun)} (items with the left side {verb} the right side)"
    lines = list(map(str, islice(rules, None if full else MOST_IMPLICATIONS)))
    if rest := len(rules) - len(lines):
        lines.append(f"and {rest:,} more; --full lists them all.")
    return [Heading(title), *map(Indented, lines)]


def _changes(diff: Diff, most: int | None) -> list[Block]:
    if not diff:
        return ["No change from the earlier context."]
    lines: list[Block] = [
        f"Since the earlier context: from {len(diff.before):,} to {len(diff.after):,} concepts, "
        f"distance {diff.distance:.3g}.",
    ]
    for key, found in diff.to_dict().items():
        if isinstance(found, list) and found:
            if key.endswith("concepts"):
                found = [f"{{{', '.join(concept['intent'])}}}" for concept in found]
            lead = key.replace("_objects", " items").replace("_", " ")
            lines.append(Indented(f"{lead}: {listed(found, most)}"))
    return lines


def lattice_data(
    lattice: Lattice, basis: Basis | None = None, extras: Extras = _NO_EXTRAS
) -> dict[str, Any]:
    """Every concept and cover edge, as `fca-q lattice --json` prints them."""
    states = lattice if isinstance(lattice, KnowledgeStates) else None

    def entry(concept: Concept) -> dict[str, Any]:
        found: dict[str, Any] = {"index": concept.index, "extent": concept.extent}
        found |= {"state": states.state(concept)} if states else {"intent": concept.intent}
        if (stability := extras.stability) is not None:
            key = "stability" if stability.ndim == 1 else "stability_bounds"
            found[key] = stability[concept.index]
        return found

    data: dict[str, Any] = {
        "format": "fca-q knowledge states" if states else "fca-q concepts",
        "version": FORMAT_VERSION,
        "objects": lattice.objects,
        "attributes": states.skills if states else lattice.attributes,
        "concepts": list(map(entry, lattice)),
        "edges": list(lattice.edges),
    }
    if basis is not None:
        data["implications"] = [{"premise": r.premise, "conclusion": r.conclusion} for r in basis]
    if extras.rules is not None:
        data["rules"] = [rule._asdict() for rule in extras.rules]
    if extras.iceberg is not None:
        data["iceberg"] = [concept.index for concept in extras.iceberg]
    if extras.diff is not None:
        data["diff"] = extras.diff.to_dict()
    return data

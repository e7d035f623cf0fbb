"""Which concepts of a lattice to show, and in what words, so that a huge one stays readable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from fca_q.arguments import one_of, require_whole
from fca_q.errors import LimitError
from fca_q.lattices.icebergs import MAX_NODES, largest_concepts
from fca_q.sentences import counted

if TYPE_CHECKING:
    from fca_q.lattices import Concept, Lattice

ViewName = Literal["auto", "all", "labelled", "iceberg"]

SIDE_BY_SIDE = 0.3  # the widest readable layer, as a share of max_nodes


@dataclass(frozen=True)
class Node:
    """A concept, the names that belong to it alone, and whether the earlier lattice lacks it."""

    concept: Concept
    own_attributes: tuple[str, ...]
    own_objects: tuple[str, ...]
    new: bool


@dataclass(frozen=True)
class View:
    """Concepts from the top down, and the covers among them as (upper, lower) numbers.

    `remark` says what was left out, and is empty if nothing was.
    """

    nodes: list[Node]
    edges: list[tuple[int, int]]
    remark: str


class _Columns:
    """Each attribute's objects, as bit masks."""

    def __init__(self, lattice: Lattice) -> None:
        self.everything = (1 << len(lattice.objects)) - 1
        self.of = {name: lattice.attribute_concept(name).extent_mask for name in lattice.attributes}

    def intent_mask(self, extent: int) -> int:
        return sum(1 << k for k, column in enumerate(self.of.values()) if not extent & ~column)

    def is_intent(self, names: Sequence[str]) -> bool:
        extent = self.everything
        for name in names:
            if name not in self.of:
                return False
            extent &= self.of[name]
        return self.intent_mask(extent).bit_count() == len(names)

    def own_objects(self, concept: Concept) -> int:
        """The objects that have the concept's attributes and no other."""
        own = extent = concept.extent_mask
        for column in self.of.values():
            if extent & ~column:
                own &= ~column
        return own


def choose_view(
    lattice: Lattice,
    view: ViewName = "auto",
    max_nodes: int = MAX_NODES,
    since: Lattice | None = None,
) -> View:
    """All concepts, the object and attribute concepts, or those with the most objects."""
    view = one_of("view", view, get_args(ViewName))
    require_whole("max_nodes", max_nodes, 1)
    columns = _Columns(lattice)
    concepts, which = _choose(lattice, columns, view, max_nodes)
    remark = f"Showing {len(concepts):,} of {len(lattice):,} concepts: {which}."
    if len(concepts) == len(lattice):
        return View(_nodes(lattice, columns, concepts, since), sorted(lattice.edges), "")
    return View(_nodes(lattice, columns, concepts, since), _covers(concepts), remark)


def all_nodes(lattice: Lattice) -> list[Node]:
    """Every concept, however many there are."""
    return _nodes(lattice, _Columns(lattice), lattice, None)


def _choose(
    lattice: Lattice, columns: _Columns, view: ViewName, most: int
) -> tuple[list[Concept], str]:
    def readable(concepts: list[Concept]) -> bool:
        return view != "auto" or _widest_layer(concepts) <= max(3, SIDE_BY_SIDE * most)

    if view in ("auto", "all") and len(lattice) <= most and readable(concepts := list(lattice)):
        return concepts, "all"
    if view in ("auto", "labelled"):
        concepts = _labelled(lattice, columns, most)
        if len(concepts) <= most and readable(concepts):
            return concepts, "the object and attribute concepts"
    if view in ("all", "labelled"):
        raise LimitError(
            f"The view {view!r} of these {len(lattice):,} concepts has more than {most:,} nodes. "
            "Raise max_nodes (--max-nodes), or use the view 'auto'."
        )
    concepts = largest_concepts(lattice, most)
    while not readable(concepts):
        concepts.pop()
    fewest = concepts[-1].extent_mask.bit_count()
    tied = int((lattice.extent_sizes() >= fewest).sum()) - len(concepts)
    rest = f"; {tied:,} more with {fewest:,} left out" if tied else ""
    return concepts, f"those with the most items ({fewest:,} or more{rest})"


def _labelled(lattice: Lattice, columns: _Columns, most: int) -> list[Concept]:
    """The object and attribute concepts; the search stops once there are more than `most`."""
    found = {c.index: c for c in map(lattice.attribute_concept, lattice.attributes)}
    left = columns.everything
    while left and len(found) <= most:
        concept = lattice.object_concept(lattice.objects[left.bit_length() - 1])
        found[concept.index] = concept
        left &= ~columns.own_objects(concept)
    return list(found.values())


def _top_down(concepts: Iterable[Concept]) -> list[Concept]:
    return sorted(concepts, key=lambda concept: (concept.intent_mask.bit_count(), concept.index))


def _covers(concepts: Iterable[Concept]) -> list[tuple[int, int]]:
    """The covers among some concepts. An edge comes after every edge into its upper end."""
    ordered, edges = _top_down(concepts), []
    for place, lower in enumerate(ordered):
        uppers: list[int] = []
        for upper in reversed(ordered[:place]):
            intent = upper.intent_mask
            if not intent & ~lower.intent_mask and all(intent & ~nearer for nearer in uppers):
                uppers.append(intent)
                edges.append((upper.index, lower.index))
    return edges


def _widest_layer(concepts: list[Concept]) -> int:
    depth = {concept.index: 0 for concept in concepts}
    for upper, lower in _covers(concepts):
        depth[lower] = max(depth[lower], depth[upper] + 1)
    return max(Counter(depth.values()).values(), default=0)


def _nodes(
    lattice: Lattice, columns: _Columns, concepts: Iterable[Concept], since: Lattice | None
) -> list[Node]:
    earlier = None if since is None else _Columns(since)
    nodes = []
    for concept in _top_down(concepts):
        extent, intent = concept.extent_mask, concept.intent
        own = f"{columns.own_objects(concept):b}"[::-1]
        nodes.append(
            Node(
                concept,
                tuple(name for name in intent if columns.of[name] == extent),
                tuple(name for name, bit in zip(lattice.objects, own, strict=False) if bit == "1"),
                earlier is not None and not earlier.is_intent(intent),
            )
        )
    return nodes


class Wording:
    """The words for a concept lattice. `full` is whether boxes repeat their neighbours' names."""

    unit = "concept"

    def __init__(self, lattice: Lattice) -> None:
        self.title = f"Concept lattice: {counted(len(lattice), 'concept')}"
        self.names = lattice.attributes

    def attributes(self, node: Node, full: bool) -> tuple[str, ...]:
        """The attributes in a box."""
        return node.concept.intent if full else node.own_attributes

    def attribute_key(self, full: bool) -> str:
        """What an attribute in a box means."""
        return "needed by all items in this box" + ("" if full else " and below it")

    def item_key(self, full: bool) -> str:
        """What an item in a box means."""
        return "needs all attributes in this box" + ("" if full else " and above it")

    def remark(self, text: str) -> str:
        """A view's remark on what it left out."""
        return text

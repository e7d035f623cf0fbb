"""What the boxes and the legend of a lattice's diagram say."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fca_q.render.lattice_view import Node
from fca_q.sentences import counted

if TYPE_CHECKING:
    from fca_q.lattices import Lattice
    from fca_q.structure.state_classes import KnowledgeStates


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


class StateWording(Wording):
    """The words for classes of knowledge states: every box shows its whole least state."""

    unit = "class"

    def __init__(self, states: KnowledgeStates) -> None:
        self.title = f"Knowledge states that the items tell apart: {len(states):,}"
        self.names = states.skills
        self._states = states

    def attributes(self, node: Node, full: bool) -> tuple[str, ...]:
        return self._states.state(node.concept)

    def attribute_key(self, full: bool) -> str:
        return "mastered by everyone in this class"

    def item_key(self, full: bool) -> str:
        return "solved by this class" + ("" if full else " and those above it")

    def remark(self, text: str) -> str:
        labelled = "each item's own class, and the highest without each attribute"
        text = text.replace("the object and attribute concepts", labelled)
        return text.replace("concepts", "classes").replace("with the most", "that solve the most")

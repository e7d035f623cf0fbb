"""The lattice of the knowledge states that a Q-matrix can tell apart."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fca_q.errors import InputError
from fca_q.lattices import MAX_CONCEPTS, Concept, Lattice
from fca_q.lattices.names import numbers_of
from fca_q.lattices.views import Node, Wording
from fca_q.saving import knows_inputs
from fca_q.structure.reading import HierarchySource, read_hierarchy
from fca_q.tables import Context, FilePath, QMatrix, Source, read_q
from fca_q.threads import threaded

if TYPE_CHECKING:
    from fca_q.render.diagram import Diagram

_WITHOUT = "without "


class KnowledgeStates(Lattice):
    """A concept per class of states with the same ideal responses under DINA.

    An item has the attribute "without a" when it can be solved without a. So a class's extent is
    the items that it solves, and higher classes solve more.
    """

    @property
    def skills(self) -> tuple[str, ...]:
        """The Q-matrix's attributes."""
        return tuple(name.removeprefix(_WITHOUT) for name in self.attributes)

    def state(self, concept: Concept | int) -> tuple[str, ...]:
        """The least state in a class: what every person in it has mastered.

        Parameters
        ----------
        concept
            A concept, or its number.

        Returns
        -------
        tuple[str, ...]
            The names of the attributes in that state.
        """
        lacking = self._resolved(concept).intent_mask
        return tuple(name for k, name in enumerate(self.skills) if not lacking >> k & 1)

    def class_of(self, mastered: Iterable[str]) -> Concept:
        """The class of a state. An attribute counts only together with its prerequisites.

        Parameters
        ----------
        mastered
            The names of the attributes in the state.

        Returns
        -------
        Concept
            The concept of the state's class.
        """
        skills = {name: k for k, name in enumerate(self.skills)}
        held = set(numbers_of(skills, mastered, "attribute"))
        return self.concept(name for k, name in enumerate(self.attributes) if k not in held)

    def add(self, name: str, attributes: Iterable[str]) -> None:
        """Refused: an item's row here depends on the hierarchy and on every other attribute.

        Parameters
        ----------
        name
            The object's name.
        attributes
            The attributes' names.
        """
        raise InputError(
            f"Add {name!r} to the Q-matrix and call knowledge_states again: "
            "a lattice of knowledge states takes no new items."
        )

    def draw(self, path: FilePath | None = None, **options: Any) -> Diagram:
        """The Hasse diagram, with each class's least state in its box.

        Parameters
        ----------
        path
            A .svg, .png, .pdf or .dot file to write, if any.
        **options
            `labels`, `highlight`, `since`, `view` and `max_nodes`.

        Returns
        -------
        Diagram
            The diagram, which can be edited and shows in Jupyter.
        """
        return super().draw(path, wording=StateWording(self), **options)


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


@threaded
@knows_inputs
def knowledge_states(
    q: Source,
    hierarchy: HierarchySource | None = None,
    *,
    max_concepts: int = MAX_CONCEPTS,
    threads: int | None = None,
) -> KnowledgeStates:
    """The classes of knowledge states that the items tell apart under DINA, as a lattice.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    hierarchy
        Whatever `read_hierarchy` takes. Without one, every state is permitted.
    max_concepts
        The most concepts, past which `LimitError` is raised.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    KnowledgeStates
        A concept for each class of states that solve the same items.

    Examples
    --------
    >>> states = knowledge_states([["item", "a", "b"], ["1", 1, 0], ["2", 1, 1]])
    >>> sorted(map(states.state, states))
    [(), ('a',), ('a', 'b')]
    >>> states.class_of(["b"]) == states.bottom
    True
    """
    table = read_q(q)
    needs = table.entries
    if hierarchy is not None:
        close = read_hierarchy(hierarchy, table.attributes).close
        needs = QMatrix.from_rows(table.items, table.attributes, map(close, table.rows)).entries
    lacks = tuple(_WITHOUT + name for name in table.attributes)
    context = Context(table.items, lacks, 1 - needs, f"the knowledge states of {table.source}")
    return KnowledgeStates(context, max_concepts=max_concepts)

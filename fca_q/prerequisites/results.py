"""A hierarchy together with what each of its edges rests on."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from fca_q.prerequisites.pages import hierarchy_page
from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.structure import Hierarchy

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from fca_q.render.diagram import Diagram

Basis = Literal["given", "implied by Q", "inferred"]


@dataclass(frozen=True)
class Edge:
    """One prerequisite: `before` comes before `after`.

    `against` is the share of people who hold `after` without `before`, and `stability` the share
    of random halves of the people in which the edge holds. Both are None without responses, or
    where the items cannot show such people. `refuted` marks an edge that the responses contradict.

    An edge is `confirmed` if it is given and not refuted, or the model holds and the responses
    could have refuted it and did not. `items` are the expert's items that imply it, and `tried_on`
    the raw items that could have broken it.
    """

    before: str
    after: str
    basis: Basis
    against: float | None = None
    stability: float | None = None
    refuted: bool = False
    confirmed: bool = False
    items: tuple[str, ...] = ()
    tried_on: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The edge as JSON-ready data."""
        return asdict(self) | {"items": list(self.items), "tried_on": list(self.tried_on)}

    @property
    def unconfirmed(self) -> bool:
        """Whether it is still a question for the expert."""
        return self.basis != "given" and not (self.confirmed or self.refuted)


@dataclass(frozen=True, repr=False)
class HierarchyResult(Result):
    """The attribute hierarchy, with no edge that others imply.

    `dropped` holds edges that the expert's rows imply but the responses break. Each group in
    `inseparable` always occurs together and counts as one attribute; `unused` attributes are in
    no expert item. `items` and `people` count what was read.
    """

    structure: Hierarchy
    evidence: tuple[Edge, ...]
    dropped: tuple[Edge, ...] = ()
    inseparable: tuple[tuple[str, ...], ...] = ()
    unused: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    items: int = 0
    people: int = 0

    @property
    def attributes(self) -> tuple[str, ...]:
        return self.structure.attributes

    @property
    def edges(self) -> list[tuple[str, str]]:
        """The (before, after) pairs."""
        return [(edge.before, edge.after) for edge in self.evidence]

    def adjacency(self) -> pd.DataFrame:
        """1 where the row's attribute is a direct prerequisite of the column's."""
        return self.structure.adjacency()

    def reachability(self) -> pd.DataFrame:
        """1 where the row's attribute is the column's, or comes before it."""
        return self.structure.reachability()

    def reduced_q(self) -> pd.DataFrame:
        """A row per kind of item that the hierarchy permits."""
        return self.structure.reduced_q()

    def permitted_states(self) -> pd.DataFrame:
        """A row per knowledge state that the hierarchy permits."""
        return self.structure.permitted_states()

    def to_networkx(self) -> nx.DiGraph:
        """A graph whose edges carry their evidence."""
        graph = self.structure.to_networkx()
        graph.add_edges_from((edge.before, edge.after, asdict(edge)) for edge in self.evidence)
        return graph

    def _data(self) -> dict[str, Any]:
        return {
            "attributes": list(self.attributes),
            "hierarchy": [list(edge) for edge in self.edges],
            "edge_evidence": [edge.to_dict() for edge in self.evidence],
            "dropped_edges": [edge.to_dict() for edge in self.dropped],
            "inseparable": [list(group) for group in self.inseparable],
            "unused": list(self.unused),
            "notes": list(self.notes),
        }

    def draw(self, path: str | PathLike[str] | None = None, *, overwrite: bool = False) -> Diagram:
        """The diagram, saved as SVG, PNG, PDF or DOT if a path is given.

        Parameters
        ----------
        path
            A .svg, .png, .pdf or .dot file to write, if any.
        overwrite
            Also replace files that fca-q did not write, or that were changed since; never an input.

        Returns
        -------
        Diagram
            The diagram, which can be edited and shows in Jupyter.
        """
        from fca_q.prerequisites.diagram import draw_hierarchy

        return draw_hierarchy(self, path, overwrite)

    def _repr_svg_(self) -> str:
        return self.draw()._repr_svg_()

    _repr_html_ = None  # type: ignore[assignment]  # or a notebook would hide the diagram

    def _page(self) -> Page:
        return hierarchy_page(self)

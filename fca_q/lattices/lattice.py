"""The concept lattice that users hold."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from _fca_q.godin import ConceptStore
from numpy.typing import NDArray

from fca_q.arguments import require_whole
from fca_q.errors import InputError, LimitError
from fca_q.lattices import order
from fca_q.lattices.bitsets import packed, unpacked
from fca_q.lattices.differences import Diff, jaccard_distance
from fca_q.lattices.edges import Edges
from fca_q.lattices.enumeration import Enumeration
from fca_q.lattices.icebergs import Iceberg
from fca_q.lattices.implications import Basis
from fca_q.lattices.measures import Counts, bounded_stability, exact_stability, object_counts
from fca_q.lattices.names import attribute_names, number_of, numbered
from fca_q.lattices.rules import Rules
from fca_q.saving import SavedAsFile
from fca_q.tables import Context, FilePath, Source, context_bytes, read_context
from fca_q.threads import chosen_threads, using
from fca_q.writing import input_files

if TYPE_CHECKING:
    import networkx as nx

    from fca_q.render.diagram import Diagram

MAX_CONCEPTS = 5_000_000
_HIGHEST_CAP = 2**31 - 1  # concept numbers are 32-bit
_NOTHING = Context((), (), np.zeros((0, 0), np.uint8))


class Lattice(order.ConceptOrder, SavedAsFile):
    """The concept lattice of a context.

    Parameters
    ----------
    context
        A path, DataFrame, 0/1 array or Q-matrix, with objects in rows. With none, the lattice
        starts empty.
    max_concepts
        The most concepts, past which `LimitError` is raised.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Examples
    --------
    >>> lattice = Lattice()
    >>> lattice.add("1/4 + 2/4", ["add"])
    >>> lattice.add("1/4 + 1/4", ["add", "simplify"])
    >>> lattice.add("1/2 + 1/3", ["add", "common denominator"])
    >>> len(lattice), len(lattice.edges)
    (4, 4)
    >>> lattice.attribute_concept("simplify").intent
    ('add', 'simplify')
    """

    KIND = "lattice"

    def __init__(
        self,
        context: Source | None = None,
        *,
        max_concepts: int = MAX_CONCEPTS,
        threads: int | None = None,
    ) -> None:
        self.max_concepts, self._threads = max_concepts, chosen_threads(threads)
        table = _NOTHING if context is None else read_context(context)
        objects, attributes = numbered(table.objects), numbered(table.attributes)
        rows = packed(table.entries)
        try:
            found = Enumeration(rows, len(attributes), self._max_concepts)
        except OverflowError:
            raise self._too_many(f"The lattice of {table.source} has") from None
        self._store = ConceptStore(objects, attributes, rows, found.intents())
        self._unlinked: Enumeration | None = found
        self._snapshot = None
        self.inputs = input_files(table)

    @property
    def max_concepts(self) -> int:
        """The cap on concepts, and on implications. It may be set at any time."""
        return self._max_concepts

    @max_concepts.setter
    def max_concepts(self, cap: int) -> None:
        self._max_concepts = require_whole("max_concepts", cap, 1, _HIGHEST_CAP)

    @property
    def edges(self) -> Edges:
        """The cover edges, as (upper, lower) concept numbers."""
        self._linked()
        return Edges(self._linked)

    def clarify(self) -> Lattice:
        """A lattice of the same shape, with only the first of equal objects or attributes."""
        table = self._incidence()
        return self._part(order.first_of_each(table.rows), order.first_of_each(table.column_sets))

    def reduce(self) -> Lattice:
        """A lattice of the same shape, with the fewest objects and attributes that give it."""
        table = self._incidence()
        objects = order.irreducible(table.rows, len(table.attributes))
        return self._part(objects, order.irreducible(table.column_sets, len(table.objects)))

    def remove(self, name: str) -> None:
        """Take an object out. All attributes stay, and the concepts are numbered afresh.

        Parameters
        ----------
        name
            The object's name.
        """
        gone = number_of(self._store.objects, name, "object")
        objects = np.delete(np.arange(len(self.objects)), gone)
        self.__dict__.update(self._part(objects, np.arange(len(self.attributes))).__dict__)

    def diff(self, other: Lattice) -> Diff:
        """What changes from this lattice to `other`.

        Parameters
        ----------
        other
            Another lattice.

        Returns
        -------
        Diff
            The objects, attributes and concepts that were added, removed or changed.
        """
        if not isinstance(other, Lattice):
            raise InputError(
                f"A diff needs another Lattice, not a {type(other).__name__}. "
                "Pass fca_q.Lattice(context)."
            )
        return Diff(self, other)

    def add(self, name: str, attributes: Iterable[str]) -> None:
        """Insert an object with the named attributes, which may be new ones.

        Existing concepts keep their numbers. An add that fails or is interrupted changes nothing.

        Parameters
        ----------
        name
            The object's name.
        attributes
            The attributes' names.
        """
        name = str(name)
        if name in self._store.objects:
            raise InputError(f"The lattice already has an object {name!r}. Give it another name.")
        names = attribute_names(name, attributes)
        try:
            self._linked().add(name, names, self._max_concepts)
        except OverflowError:
            raise self._too_many(f"With {name!r} the lattice would have") from None

    def copy(self) -> Self:
        """An independent lattice with the same concept numbers."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _store=self._store.copy())
        return twin

    __copy__ = copy

    def distance(self, other: Lattice) -> float:
        """The Jaccard distance between the two sets of intents, with attributes matched by name.

        Parameters
        ----------
        other
            Another lattice.

        Returns
        -------
        float
            From 0, for the same intents, to 1, for none in common.
        """
        if not isinstance(other, Lattice):
            raise InputError(
                f"A distance needs another Lattice, not a {type(other).__name__}. "
                "Pass fca_q.Lattice(context)."
            )
        return jaccard_distance(self._store, other._store)

    def implications(self) -> Basis:
        """The Duquenne-Guigues basis, with the implications that no object supports."""
        incidence = self._incidence()
        try:
            return Basis(incidence.rows, incidence.attributes, self._max_concepts)
        except OverflowError:
            raise self._too_many("The basis has", "implications") from None

    def extent_sizes(self) -> Counts:
        """(concepts,): the number of objects in each concept."""
        with using(self._threads):
            return object_counts(self._store.intents(0, len(self)), self._incidence())

    def association_rules(self, min_support: float = 0.0, min_confidence: float = 0.0) -> Rules:
        """The Luxenburger basis of the rules that hold only in part. Both thresholds are shares.

        Parameters
        ----------
        min_support
            The least share of the objects.
        min_confidence
            The least share of the premise's objects that have the conclusion.

        Returns
        -------
        Rules
            The rules, by falling confidence.
        """
        intents = self._store.intents(0, len(self))
        with using(self._threads):
            return Rules(intents, self.edges, self._incidence(), min_support, min_confidence)

    def iceberg(self, min_support: float) -> Iceberg:
        """The concepts that hold at least this share of the objects.

        Parameters
        ----------
        min_support
            The least share of the objects.

        Returns
        -------
        Iceberg
            Those concepts, largest first.
        """
        return Iceberg(self, min_support)

    def stability(self) -> NDArray[np.float64]:
        """(concepts,): exact intensional stability. LimitError past 50,000 concepts."""
        return exact_stability(self._store.intents(0, len(self)), self.extent_sizes())

    def stability_bounds(self) -> NDArray[np.float64]:
        """(concepts, 2): a lower and an upper bound on stability, for a lattice of any size."""
        return bounded_stability(self.edges, self.extent_sizes())

    def to_networkx(self) -> nx.DiGraph:
        """Concept numbers with their `extent` and `intent`, and an arc from upper to lower."""
        import networkx as nx

        graph: nx.DiGraph = nx.DiGraph()
        graph.add_nodes_from((c.index, {"extent": c.extent, "intent": c.intent}) for c in self)
        graph.add_edges_from(self.edges)
        return graph

    def draw(self, path: FilePath | None = None, **options: Any) -> Diagram:
        """The Hasse diagram, also written to `path` in the format that its extension names.

        Parameters
        ----------
        path
            A .svg, .png, .pdf or .dot file to write, if any.
        **options
            `labels`, `highlight`, `since`, `view`, `max_nodes` and `overwrite`.

        Returns
        -------
        Diagram
            The diagram, which can be edited and shows in Jupyter.
        """
        from fca_q.lattices.diagram import draw_lattice

        return draw_lattice(self, path, **options)

    def _file(self, path: FilePath) -> bytes:
        """The context as .cxt, .csv, .json, or FIMI (.fimi, .dat), which has no names."""
        incidence = self._incidence()
        entries = unpacked(incidence.rows, len(incidence.attributes))
        return context_bytes(path, Context(incidence.objects, incidence.attributes, entries))

    def _repr_svg_(self) -> str:
        return self.draw()._repr_svg_()

    def __repr__(self) -> str:
        store = self._store
        sizes = {
            "concept": len(store),
            "object": len(store.objects),
            "attribute": len(store.attributes),
        }
        counts = (f"{size:,} {noun}{'s' * (size != 1)}" for noun, size in sizes.items())
        return f"<Lattice: {', '.join(counts)}>"

    def _linked(self) -> ConceptStore:
        """The store, with its cover edges worked out if this is their first use."""
        if (unlinked := self._unlinked) is not None:
            with using(self._threads):
                self._store.link(*unlinked.covers())
            self._unlinked = None
        return self._store

    def _part(self, objects: NDArray[np.intp], attributes: NDArray[np.intp]) -> Lattice:
        """The lattice of the objects and attributes at these positions."""
        table = self._incidence()
        octets = table.rows[objects].astype("<u8", copy=False).view(np.uint8)
        context = Context(
            tuple([table.objects[k] for k in objects.tolist()]),
            tuple([table.attributes[k] for k in attributes.tolist()]),
            np.unpackbits(octets, axis=1, bitorder="little").take(attributes, axis=1),
        )
        part = Lattice(context, max_concepts=self._max_concepts, threads=self._threads)
        part.inputs = self.inputs
        return part

    def _too_many(self, subject: str, things: str = "concepts") -> LimitError:
        return LimitError(
            f"{subject} more than {self._max_concepts:,} {things}. "
            "Use fewer attributes or objects, or raise max_concepts."
        )

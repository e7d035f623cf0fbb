"""The concept lattice that users hold."""

from __future__ import annotations

import operator
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from _fca_q.godin import ConceptStore
from numpy.typing import NDArray

from fca_q.arguments import require_whole
from fca_q.errors import InputError, LimitError
from fca_q.lattices import order
from fca_q.lattices.bitsets import Sets, masks, packed, unpacked
from fca_q.lattices.concepts import Concept, Incidence
from fca_q.lattices.differences import Diff
from fca_q.lattices.distances import jaccard_distance
from fca_q.lattices.edges import Edges
from fca_q.lattices.enumeration import Enumeration
from fca_q.lattices.icebergs import Iceberg
from fca_q.lattices.implications import Basis
from fca_q.lattices.rules import Rules
from fca_q.lattices.stabilities import bounded_stability, exact_stability
from fca_q.lattices.supports import Counts, object_counts
from fca_q.saving import SavedAsFile
from fca_q.tables import Context, FilePath, Source, context_bytes, read_context
from fca_q.writing import input_files

if TYPE_CHECKING:
    import networkx as nx

MAX_CONCEPTS = 5_000_000
_HIGHEST_CAP = 2**31 - 1  # concept numbers are 32-bit
_NOTHING = Context((), (), np.zeros((0, 0), np.uint8))


class Lattice(SavedAsFile):
    """The concept lattice of a context: a path, DataFrame, 0/1 array or Q-matrix, objects in rows.

    With no context it starts empty. Past `max_concepts` concepts it raises LimitError.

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

    def __init__(self, context: Source | None = None, *, max_concepts: int = MAX_CONCEPTS) -> None:
        self.max_concepts = max_concepts
        table = _NOTHING if context is None else read_context(context)
        objects, attributes = _numbered(table.objects), _numbered(table.attributes)
        rows = packed(table.entries)
        try:
            found = Enumeration(rows, len(attributes), self._max_concepts)
        except OverflowError:
            raise self._too_many(f"The lattice of {table.source} has") from None
        self._store = ConceptStore(objects, attributes, rows, found.intents())
        self._unlinked: Enumeration | None = found
        self._snapshot: Incidence | None = None
        self.inputs = input_files(table)

    @property
    def max_concepts(self) -> int:
        """The cap on concepts, and on implications. It may be set at any time."""
        return self._max_concepts

    @max_concepts.setter
    def max_concepts(self, cap: int) -> None:
        self._max_concepts = require_whole("max_concepts", cap, 1, _HIGHEST_CAP)

    @property
    def objects(self) -> tuple[str, ...]:
        """The objects' names, in the order in which they came."""
        return self._incidence().objects

    @property
    def attributes(self) -> tuple[str, ...]:
        """The attributes' names, in the order in which they came."""
        return self._incidence().attributes

    @property
    def edges(self) -> Edges:
        """The cover edges, as (upper, lower) concept numbers."""
        self._linked()
        return Edges(self._linked)

    def __len__(self) -> int:
        return len(self._store)

    def __getitem__(self, index: int) -> Concept:
        index, size = operator.index(index), len(self)
        if not -size <= index < size:
            raise IndexError(f"There is no concept {index}: they are numbered 0 to {size - 1}.")
        index %= size
        return Concept(index, masks(self._store.intents(index, index + 1))[0], self._incidence())

    def __iter__(self) -> Iterator[Concept]:
        incidence, intents = self._incidence(), masks(self._store.intents(0, len(self)))
        return (Concept(index, intent, incidence) for index, intent in enumerate(intents))

    def intents(self) -> frozenset[int]:
        """Every intent as a bit mask, in which bit k stands for attribute k."""
        return frozenset(masks(self._store.intents(0, len(self))))

    def object_concept(self, name: str) -> Concept:
        """The lowest concept that has this object."""
        number = _number(self._store.objects, name, "object")
        return self._concept_with(self._incidence().rows[number : number + 1])

    def attribute_concept(self, name: str) -> Concept:
        """The highest concept that has this attribute."""
        number = _number(self._store.attributes, name, "attribute")
        return self._concept_with(self._incidence().attribute_intents[number : number + 1])

    @property
    def top(self) -> Concept:
        """The concept with every object."""
        return self.concept(())

    @property
    def bottom(self) -> Concept:
        """The concept with every attribute."""
        return self.concept_of_objects(())

    def extent(self, attributes: Iterable[str]) -> tuple[str, ...]:
        """The objects that have all of these attributes."""
        return self.concept(attributes).extent

    def intent(self, objects: Iterable[str]) -> tuple[str, ...]:
        """The attributes that all of these objects have."""
        return self.concept_of_objects(objects).intent

    def closure(self, attributes: Iterable[str]) -> tuple[str, ...]:
        """These attributes with all that they imply."""
        return self.concept(attributes).intent

    def object_closure(self, objects: Iterable[str]) -> tuple[str, ...]:
        """These objects with all others that have what they share."""
        return self.concept_of_objects(objects).extent

    def concept(self, attributes: Iterable[str]) -> Concept:
        """The highest concept that has all of these attributes."""
        known = self._store.attributes
        return self._closed(order.one_set(numbers_of(known, attributes, "attribute"), len(known)))

    def concept_of_objects(self, objects: Iterable[str]) -> Concept:
        """The lowest concept that has all of these objects."""
        known = self._store.objects
        chosen = order.one_set(numbers_of(known, objects, "object"), len(known))
        return self._concept_with(self._incidence().intents_of(chosen))

    def meet(self, *concepts: Concept | int) -> Concept:
        """The highest concept at or below all of these; the top, if there are none."""
        return self._closed(np.bitwise_or.reduce(self._sets(self.top, *concepts), keepdims=True))

    def join(self, *concepts: Concept | int) -> Concept:
        """The lowest concept at or above all of these; the bottom, if there are none."""
        intents = self._sets(self.bottom, *concepts)
        return self._concept_with(np.bitwise_and.reduce(intents, keepdims=True))

    def upper_neighbours(self, concept: Concept | int) -> list[Concept]:
        """The concepts directly above one, by number."""
        return self._concepts_with(order.largest_parts(self._sets(concept), self._incidence().rows))

    def lower_neighbours(self, concept: Concept | int) -> list[Concept]:
        """The concepts directly below one, by number."""
        table = self._incidence()
        extents = order.largest_parts(table.extents_of(self._sets(concept)), table.column_sets)
        return self._concepts_with(table.intents_of(extents))

    def join_irreducibles(self) -> list[Concept]:
        """The concepts with exactly one lower neighbour, by number. All are object concepts."""
        table = self._incidence()
        return self._concepts_with(table.rows[order.irreducible(table.rows, len(table.attributes))])

    def meet_irreducibles(self) -> list[Concept]:
        """The concepts with exactly one upper neighbour, by number. All are attribute concepts."""
        table = self._incidence()
        kept = order.irreducible(table.column_sets, len(table.objects))
        return self._concepts_with(table.attribute_intents[kept])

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
        """Take an object out. All attributes stay, and the concepts are numbered afresh."""
        gone = _number(self._store.objects, name, "object")
        objects = np.delete(np.arange(len(self.objects)), gone)
        self.__dict__.update(self._part(objects, np.arange(len(self.attributes))).__dict__)

    def diff(self, other: Lattice) -> Diff:
        """What changes from this lattice to `other`."""
        if not isinstance(other, Lattice):
            raise InputError(
                f"A diff needs another Lattice, not a {type(other).__name__}. "
                "Pass fca_q.Lattice(context)."
            )
        return Diff(self, other)

    def add(self, name: str, attributes: Iterable[str]) -> None:
        """Insert an object with the named attributes, which may be new ones.

        Existing concepts keep their numbers. An add that fails or is interrupted changes nothing.
        """
        name = str(name)
        if name in self._store.objects:
            raise InputError(f"The lattice already has an object {name!r}. Give it another name.")
        names = _attribute_names(name, attributes)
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
        """The Jaccard distance between the two sets of intents, with attributes matched by name."""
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
        return object_counts(self._store.intents(0, len(self)), self._incidence())

    def association_rules(self, min_support: float = 0.0, min_confidence: float = 0.0) -> Rules:
        """The Luxenburger basis of the rules that hold only in part. Both thresholds are shares."""
        intents = self._store.intents(0, len(self))
        return Rules(intents, self.edges, self._incidence(), min_support, min_confidence)

    def iceberg(self, min_support: float) -> Iceberg:
        """The concepts that hold at least this share of the objects."""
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

    def draw(self, path: FilePath | None = None, **options: Any) -> Any:
        """The Hasse diagram, also written to `path` in the format that its extension names."""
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
            self._store.link(*unlinked.covers())
            self._unlinked = None
        return self._store

    def _incidence(self) -> Incidence:
        store = self._store
        if self._snapshot is None or len(self._snapshot.objects) != len(store.objects):
            self._snapshot = Incidence(tuple(store.objects), tuple(store.attributes), store.rows())
        return self._snapshot

    def _concept_with(self, intent: Sets) -> Concept:
        return self[int(self._store.find(intent)[0])]

    def _concepts_with(self, intents: Sets) -> list[Concept]:
        return [self[number] for number in sorted(self._store.find(intents).tolist())]

    def _closed(self, attributes: Sets) -> Concept:
        table = self._incidence()
        return self._concept_with(table.intents_of(table.extents_of(attributes)))

    def _resolved(self, concept: Concept | int) -> Concept:
        """The concept with that number, or with the intent of one taken earlier or elsewhere."""
        if isinstance(concept, int | Integral):
            return self[concept]
        if not isinstance(concept, Concept):
            raise InputError(
                f"Pass a concept or its number, not {reprlib.repr(concept)}. "
                "lattice.concept(attributes) finds one by its attributes."
            )
        if concept._incidence is self._incidence():
            return concept
        found = self.concept(concept.intent)
        if found.intent_mask.bit_count() != concept.intent_mask.bit_count():
            raise InputError(
                f"The lattice has no concept with the intent {reprlib.repr(concept.intent)}. "
                "Take the concept from this lattice as it is now."
            )
        return found

    def _sets(self, *concepts: Concept | int) -> Sets:
        """(concepts, words): their intents."""
        numbers = [self._resolved(concept).index for concept in concepts]
        return np.concatenate([self._store.intents(number, number + 1) for number in numbers])

    def _part(self, objects: NDArray[np.intp], attributes: NDArray[np.intp]) -> Lattice:
        """The lattice of the objects and attributes at these positions."""
        table = self._incidence()
        octets = table.rows[objects].astype("<u8", copy=False).view(np.uint8)
        context = Context(
            tuple([table.objects[k] for k in objects.tolist()]),
            tuple([table.attributes[k] for k in attributes.tolist()]),
            np.unpackbits(octets, axis=1, bitorder="little").take(attributes, axis=1),
        )
        part = Lattice(context, max_concepts=self._max_concepts)
        part.inputs = self.inputs
        return part

    def _too_many(self, subject: str, things: str = "concepts") -> LimitError:
        return LimitError(
            f"{subject} more than {self._max_concepts:,} {things}. "
            "Use fewer attributes or objects, or raise max_concepts."
        )


def _numbered(names: tuple[str, ...]) -> dict[str, int]:
    """Each name's position. A repeated name gets a count, so that every one can be asked for.

    >>> _numbered(("a", "a", "a (2)"))
    {'a': 0, 'a (3)': 1, 'a (2)': 2}
    """
    taken = dict(zip(names, range(len(names)), strict=True))
    if len(taken) == len(names):
        return taken
    numbers: dict[str, int] = {}
    repeats: Counter[str] = Counter()
    for position, name in enumerate(names):
        label = name
        while label in numbers or (label != name and label in taken):
            repeats[name] += 1
            label = f"{name} ({repeats[name] + 1})"
        numbers[label] = position
    return numbers


def _number(numbers: dict[str, int], name: str, kind: str) -> int:
    name = str(name)
    if name not in numbers:
        hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, numbers, 1))
        raise InputError(f"The lattice has no {kind} {name!r}.{hint}")
    return numbers[name]


def numbers_of(numbers: dict[str, int], names: Iterable[str], kind: str) -> list[int]:
    """The positions of some objects or attributes. One name may stand alone."""
    if hasattr(names, "keys") or not isinstance(names, Iterable):
        raise InputError(f"Pass a list of {kind} names, not {reprlib.repr(names)}.")
    return [_number(numbers, name, kind) for name in ([names] if isinstance(names, str) else names)]


def _attribute_names(name: str, attributes: Any) -> list[str]:
    """The names in `attributes`, refusing what would be misread as names."""
    # A dict or Series of flags, or a 0/1 row, iterates without saying which attributes it means.
    if not isinstance(attributes, str) and not hasattr(attributes, "keys"):
        try:
            return list(map(str.__str__, attributes))
        except TypeError:
            pass
    raise InputError(
        f"The attributes of {name!r} must be a list of names, such as ['borrow', 'simplify'], "
        f"not {reprlib.repr(attributes)}."
    )

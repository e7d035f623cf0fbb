"""The concept lattice that users hold."""

from __future__ import annotations

import operator
import os
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from _fca_q.godin import ConceptStore

from fca_q.errors import InputError, LimitError
from fca_q.lattices.bitsets import Sets, masks, packed, unpacked
from fca_q.lattices.concepts import Concept, Incidence
from fca_q.lattices.distances import jaccard_distance
from fca_q.lattices.edges import Edges
from fca_q.lattices.enumeration import Enumeration
from fca_q.lattices.implications import Basis
from fca_q.tables import Context, FilePath, Source, read_context, refuse_overwrite, write_context

if TYPE_CHECKING:
    import networkx as nx

MAX_CONCEPTS = 5_000_000
_HIGHEST_CAP = 2**31 - 1  # concept numbers are 32-bit
_NOTHING = Context((), (), np.zeros((0, 0), np.uint8))


class Lattice:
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
        self._input = os.path.abspath(os.path.expanduser(table.source))

    @property
    def max_concepts(self) -> int:
        """The cap on concepts, and on implications. It may be set at any time."""
        return self._max_concepts

    @max_concepts.setter
    def max_concepts(self, cap: int) -> None:
        if not isinstance(cap, int | Integral) or not 1 <= cap <= _HIGHEST_CAP:
            raise InputError(
                f"max_concepts must be a whole number from 1 to {_HIGHEST_CAP:,}, not {cap!r}."
            )
        self._max_concepts = int(cap)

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
        return Edges(self._linked())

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

    def to_networkx(self) -> nx.DiGraph:
        """Concept numbers with their `extent` and `intent`, and an arc from upper to lower."""
        import networkx as nx

        graph: nx.DiGraph = nx.DiGraph()
        graph.add_nodes_from((c.index, {"extent": c.extent, "intent": c.intent}) for c in self)
        graph.add_edges_from(self.edges)
        return graph

    def draw(self, path: FilePath | None = None, **options: Any) -> Any:
        """The Hasse diagram, also written to `path` in the format that its extension names."""
        from fca_q.render.lattice_diagram import draw_lattice

        return draw_lattice(self, path, **options)

    def save(self, path: FilePath) -> Path:
        """Write the context as .cxt, .csv, .json, or FIMI (.fimi, .dat), which has no names."""
        refuse_overwrite([path], [self._input])
        incidence = self._incidence()
        entries = unpacked(incidence.rows, len(incidence.attributes))
        return write_context(path, Context(incidence.objects, incidence.attributes, entries))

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

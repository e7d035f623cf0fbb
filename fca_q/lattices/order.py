"""Derivation, neighbours and irreducibles, from the context alone: no cover edges are needed.

Each function takes one side's sets, so objects and attributes may swap roles.
"""

from __future__ import annotations

import operator
import reprlib
from collections.abc import Iterable, Iterator
from numbers import Integral

import numpy as np
from _fca_q.closed_sets import derived, distinct, transposed
from _fca_q.godin import ConceptStore
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.lattices.bitsets import Sets, masks, packed
from fca_q.lattices.concepts import Concept, Incidence
from fca_q.lattices.names import number_of, numbers_of

_WORDS_AT_ONCE = 1 << 20


def one_set(members: Iterable[int], width: int) -> Sets:
    """(1, words): the set of these bits."""
    entries = np.zeros((1, width), np.uint8)
    entries[0, list(members)] = 1
    return packed(entries)


def largest_parts(closed: Sets, rows: Sets) -> Sets:
    """The largest closed sets strictly inside `closed`, which is (1, words).

    >>> largest_parts(np.array([[7]], np.uint64), np.array([[1], [3], [4]], np.uint64)).tolist()
    [[3], [4]]
    """
    parts = distinct(rows & closed)
    parts = parts[(parts != closed).any(axis=1)]
    largest = [parts[:0]]
    while len(parts):
        sizes = np.bitwise_count(parts).sum(axis=1)
        level, parts = parts[sizes == sizes.max()], parts[sizes < sizes.max()]
        largest.append(level)
        holders = transposed(level, 64 * level.shape[1])
        inside = np.empty(len(parts), bool)
        for some in _batches(len(parts), holders.shape[1]):
            inside[some] = derived(parts[some], holders, len(level)).any(axis=1)
        parts = parts[~inside]
    return np.concatenate(largest)


def first_of_each(rows: Sets) -> NDArray[np.intp]:
    """The positions of the rows that repeat no earlier one, in order."""
    whole = np.ascontiguousarray(rows).view(f"V{8 * rows.shape[1]}").ravel()
    return np.sort(np.unique(whole, return_index=True)[1])


def irreducible(rows: Sets, width: int) -> NDArray[np.intp]:
    """The positions of the rows that are no intersection of larger ones; of equals, the first.

    >>> irreducible(np.array([[3], [6], [2], [3], [7]], np.uint64), 3).tolist()
    [0, 1]
    """
    firsts = first_of_each(rows)
    rows = rows[firsts]
    columns = transposed(rows, width)
    kept = np.empty(len(rows), bool)
    for batch in _batches(len(rows), columns.shape[1]):
        some = rows[batch]
        larger = derived(some, columns, len(rows))
        own = np.arange(batch.start, batch.stop, dtype=np.uint64)
        larger[np.arange(len(some)), own >> 6] ^= np.uint64(1) << (own & 63)
        kept[batch] = (derived(larger, rows, width) != some).any(axis=1)
    return firsts[kept]


def _batches(count: int, words: int) -> list[slice]:
    step = max(_WORDS_AT_ONCE // words, 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


class ConceptOrder:
    """The part of a `Lattice` that finds concepts and moves among them, changing nothing."""

    _store: ConceptStore
    _snapshot: Incidence | None

    @property
    def objects(self) -> tuple[str, ...]:
        """The objects' names, in the order in which they came."""
        return self._incidence().objects

    @property
    def attributes(self) -> tuple[str, ...]:
        """The attributes' names, in the order in which they came."""
        return self._incidence().attributes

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
        """The lowest concept that has this object.

        Parameters
        ----------
        name
            The object's name.

        Returns
        -------
        Concept
            The lowest concept that has the object.
        """
        number = number_of(self._store.objects, name, "object")
        return self._concept_with(self._incidence().rows[number : number + 1])

    def attribute_concept(self, name: str) -> Concept:
        """The highest concept that has this attribute.

        Parameters
        ----------
        name
            The object's name.

        Returns
        -------
        Concept
            The highest concept that has the attribute.
        """
        number = number_of(self._store.attributes, name, "attribute")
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
        """The objects that have all of these attributes.

        Parameters
        ----------
        attributes
            The attributes' names.

        Returns
        -------
        tuple[str, ...]
            The names of objects.
        """
        return self.concept(attributes).extent

    def intent(self, objects: Iterable[str]) -> tuple[str, ...]:
        """The attributes that all of these objects have.

        Parameters
        ----------
        objects
            The objects' names.

        Returns
        -------
        tuple[str, ...]
            The names of attributes.
        """
        return self.concept_of_objects(objects).intent

    def closure(self, attributes: Iterable[str]) -> tuple[str, ...]:
        """These attributes with all that they imply.

        Parameters
        ----------
        attributes
            The attributes' names.

        Returns
        -------
        tuple[str, ...]
            The names of attributes.
        """
        return self.concept(attributes).intent

    def object_closure(self, objects: Iterable[str]) -> tuple[str, ...]:
        """These objects with all others that have what they share.

        Parameters
        ----------
        objects
            The objects' names.

        Returns
        -------
        tuple[str, ...]
            The names of objects.
        """
        return self.concept_of_objects(objects).extent

    def concept(self, attributes: Iterable[str]) -> Concept:
        """The highest concept that has all of these attributes.

        Parameters
        ----------
        attributes
            The attributes' names.

        Returns
        -------
        Concept
            The highest concept with the attributes.
        """
        known = self._store.attributes
        return self._closed(one_set(numbers_of(known, attributes, "attribute"), len(known)))

    def concept_of_objects(self, objects: Iterable[str]) -> Concept:
        """The lowest concept that has all of these objects.

        Parameters
        ----------
        objects
            The objects' names.

        Returns
        -------
        Concept
            The lowest concept with the objects.
        """
        known = self._store.objects
        chosen = one_set(numbers_of(known, objects, "object"), len(known))
        return self._concept_with(self._incidence().intents_of(chosen))

    def meet(self, *concepts: Concept | int) -> Concept:
        """The highest concept at or below all of these; the top, if there are none.

        Parameters
        ----------
        *concepts
            Concepts, or their numbers.

        Returns
        -------
        Concept
            Their greatest lower bound.
        """
        return self._closed(np.bitwise_or.reduce(self._sets(self.top, *concepts), keepdims=True))

    def join(self, *concepts: Concept | int) -> Concept:
        """The lowest concept at or above all of these; the bottom, if there are none.

        Parameters
        ----------
        *concepts
            Concepts, or their numbers.

        Returns
        -------
        Concept
            Their least upper bound.
        """
        intents = self._sets(self.bottom, *concepts)
        return self._concept_with(np.bitwise_and.reduce(intents, keepdims=True))

    def upper_neighbours(self, concept: Concept | int) -> list[Concept]:
        """The concepts directly above one, by number.

        Parameters
        ----------
        concept
            A concept, or its number.

        Returns
        -------
        list[Concept]
            The concepts that cover it.
        """
        return self._concepts_with(largest_parts(self._sets(concept), self._incidence().rows))

    def lower_neighbours(self, concept: Concept | int) -> list[Concept]:
        """The concepts directly below one, by number.

        Parameters
        ----------
        concept
            A concept, or its number.

        Returns
        -------
        list[Concept]
            The concepts that it covers.
        """
        table = self._incidence()
        extents = largest_parts(table.extents_of(self._sets(concept)), table.column_sets)
        return self._concepts_with(table.intents_of(extents))

    def join_irreducibles(self) -> list[Concept]:
        """The concepts with exactly one lower neighbour, by number. All are object concepts."""
        table = self._incidence()
        return self._concepts_with(table.rows[irreducible(table.rows, len(table.attributes))])

    def meet_irreducibles(self) -> list[Concept]:
        """The concepts with exactly one upper neighbour, by number. All are attribute concepts."""
        table = self._incidence()
        kept = irreducible(table.column_sets, len(table.objects))
        return self._concepts_with(table.attribute_intents[kept])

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

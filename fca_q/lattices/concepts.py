"""Concepts as Python objects, made on demand from the flat arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from _fca_q.closed_sets import derived, transposed
from bitarray import bitarray, frozenbitarray

from fca_q.lattices.bitsets import Sets, masks


def _bits(mask: int, length: int) -> frozenbitarray:
    bits = bitarray(endian="little")
    bits.frombytes(mask.to_bytes(-(-length // 8), "little"))
    return frozenbitarray(bits[:length])


def _names(bits: frozenbitarray, names: Sequence[str]) -> tuple[str, ...]:
    return tuple([names[k] for k in bits.search(1)])


@dataclass(frozen=True, eq=False)
class Incidence:
    """A lattice's context between two adds, shared by the concepts handed out in that time."""

    objects: tuple[str, ...]
    attributes: tuple[str, ...]
    rows: Sets

    @cached_property
    def column_sets(self) -> Sets:
        """(attributes, words): each attribute's objects."""
        return transposed(self.rows, len(self.attributes))

    @cached_property
    def columns(self) -> list[int]:
        """Each attribute's objects, as a bit mask."""
        return masks(self.column_sets)

    @cached_property
    def attribute_intents(self) -> Sets:
        """The closure of each attribute alone."""
        return self.intents_of(self.column_sets)

    def intents_of(self, objects: Sets) -> Sets:
        """For each set of objects, the attributes that they share."""
        return derived(objects, self.rows, len(self.attributes))

    def extents_of(self, attributes: Sets) -> Sets:
        """For each set of attributes, the objects that have them all."""
        return derived(attributes, self.column_sets, len(self.objects))

    def extent(self, intent: int) -> int:
        """The objects that have every attribute in `intent`; both are bit masks."""
        extent = (1 << len(self.objects)) - 1
        while intent:
            last = intent.bit_length() - 1
            extent &= self.columns[last]
            intent ^= 1 << last
        return extent


class Concept:
    """A concept as it was when taken from its lattice: a later `add` does not change it.

    `index` is its number in the lattice, and bit k of `intent_mask` stands for attribute k.
    Concepts are equal when they have the same objects and attributes, by name.
    `a <= b` says that `a` is a subconcept of `b`. The order is partial, as for sets.
    """

    __slots__ = ("_incidence", "index", "intent_mask")

    def __init__(self, index: int, intent_mask: int, incidence: Incidence) -> None:
        self.index = index
        self.intent_mask = intent_mask
        self._incidence = incidence

    @property
    def extent_mask(self) -> int:
        """The objects as a bit mask, in which bit k stands for object k."""
        return self._incidence.extent(self.intent_mask)

    @property
    def extent_bits(self) -> frozenbitarray:
        """A bit per object of the lattice."""
        return _bits(self.extent_mask, len(self._incidence.objects))

    @property
    def intent_bits(self) -> frozenbitarray:
        """A bit per attribute of the lattice."""
        return _bits(self.intent_mask, len(self._incidence.attributes))

    @property
    def extent(self) -> tuple[str, ...]:
        """The objects that have all of the intent, in the lattice's order."""
        return _names(self.extent_bits, self._incidence.objects)

    @property
    def intent(self) -> tuple[str, ...]:
        """The attributes that all of the extent has, in the lattice's order."""
        return _names(self.intent_bits, self._incidence.attributes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Concept):
            return NotImplemented
        return set(self.intent) == set(other.intent) and set(self.extent) == set(other.extent)

    def __le__(self, other: Concept) -> bool:
        if not isinstance(other, Concept):
            return NotImplemented
        if self._incidence is other._incidence:
            return not other.intent_mask & ~self.intent_mask
        return set(self.intent) >= set(other.intent) and set(self.extent) <= set(other.extent)

    def __lt__(self, other: Concept) -> bool:
        if not isinstance(other, Concept):
            return NotImplemented
        if self._incidence is other._incidence:
            return self <= other and self.intent_mask != other.intent_mask
        return self <= other and self != other

    def __hash__(self) -> int:
        return hash(frozenset(self.intent))

    def __repr__(self) -> str:
        return f"Concept(index={self.index}, extent={self.extent}, intent={self.intent})"

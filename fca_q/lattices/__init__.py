"""Concept lattices: concepts, covers, implications and distances."""

from fca_q.lattices.concepts import Concept
from fca_q.lattices.edges import Edges
from fca_q.lattices.implications import Basis, Implication
from fca_q.lattices.lattice import MAX_CONCEPTS, Lattice

__all__ = ["MAX_CONCEPTS", "Basis", "Concept", "Edges", "Implication", "Lattice"]

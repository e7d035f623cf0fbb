"""Concept lattices: concepts, covers, implications and distances."""

from fca_q.lattices.concepts import Concept
from fca_q.lattices.differences import Diff
from fca_q.lattices.edges import Edges
from fca_q.lattices.icebergs import Iceberg
from fca_q.lattices.implications import Basis, Implication
from fca_q.lattices.lattice import MAX_CONCEPTS, Lattice
from fca_q.lattices.rules import Rule, Rules

__all__ = [
    "MAX_CONCEPTS",
    "Basis",
    "Concept",
    "Diff",
    "Edges",
    "Iceberg",
    "Implication",
    "Lattice",
    "Rule",
    "Rules",
]

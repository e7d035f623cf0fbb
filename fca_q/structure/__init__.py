"""Hierarchies, completeness and identifiability: what a Q-matrix settles without responses."""

from fca_q.structure.complete import completeness
from fca_q.structure.findings import Answer, Finding
from fca_q.structure.hierarchies import Hierarchy, inseparable, unused
from fca_q.structure.identifiable import identifiability
from fca_q.structure.reading import read_hierarchy
from fca_q.structure.repairs import Repair, repair
from fca_q.structure.spares import Droppable, droppable

__all__ = [
    "Answer",
    "Droppable",
    "Finding",
    "Hierarchy",
    "Repair",
    "completeness",
    "droppable",
    "identifiability",
    "inseparable",
    "read_hierarchy",
    "repair",
    "unused",
]

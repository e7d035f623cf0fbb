"""Hierarchies, completeness and identifiability: what a Q-matrix settles without responses."""

from fca_q.structure.complete import completeness
from fca_q.structure.findings import Answer, Finding
from fca_q.structure.hierarchies import Hierarchy, inseparable, unused
from fca_q.structure.identifiable import identifiability
from fca_q.structure.reading import HierarchySource, read_hierarchy
from fca_q.structure.redundancy import Droppable, droppable
from fca_q.structure.repairs import Repair, repair
from fca_q.structure.state_classes import KnowledgeStates, knowledge_states

__all__ = [
    "Answer",
    "Droppable",
    "Finding",
    "Hierarchy",
    "HierarchySource",
    "KnowledgeStates",
    "Repair",
    "completeness",
    "droppable",
    "identifiability",
    "inseparable",
    "knowledge_states",
    "read_hierarchy",
    "repair",
    "unused",
]

"""The attribute hierarchy in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fca_q.render.words import paragraph, table
from fca_q.sentences import counted, listed

if TYPE_CHECKING:
    from fca_q.prerequisites.results import Edge, HierarchyResult

_MOST_ALONE = 20  # attributes with no edge that are named


def evidence_for(edge: Edge) -> str:
    """What an edge rests on, and what the responses say of it."""
    parts = [f"{edge.basis}, but REFUTED by the responses" if edge.refuted else edge.basis]
    if edge.against is not None:
        parts.append(f"{edge.against:.1%} of people against")
    if edge.stability is not None:
        parts.append(f"holds in {edge.stability:.0%} of random halves")
    return "; ".join(parts)


def chains(edges: Iterable[tuple[str, str]]) -> list[str]:
    """Every edge once, joined end to end where they meet.

    >>> chains([("b", "c"), ("a", "b"), ("a", "d")])
    ['a -> b -> c', 'a -> d']
    """
    left, found = list(edges), []
    while left:
        afters = {after for _, after in left}
        edge: tuple[str, str] | None = next((e for e in left if e[0] not in afters), left[0])
        chain: list[str] = []
        while edge:
            left.remove(edge)
            chain[-1:] = edge
            edge = next((e for e in left if e[0] == chain[-1]), None)
        found.append(" -> ".join(chain))
    return found


def summarise_hierarchy(result: HierarchyResult, most: int | None) -> str:
    """The hierarchy in a sentence or two, with at most `most` entries in each list."""

    def arrows(edges: Iterable[Edge]) -> str:
        return listed(chains((edge.before, edge.after) for edge in edges), most, "; ")

    bases = Counter(edge.basis for edge in result.evidence)
    rests_on = listed(f"{number} {basis}" for basis, number in bases.items())
    text = f"{arrows(result.evidence)} (edges: {rests_on})." if bases else "no prerequisites found."
    if refuted := [edge for edge in result.evidence if edge.refuted]:
        text += f" REFUTED by the responses: {arrows(refuted)}."
    if result.dropped:
        text += f" Implied by Q but broken by the responses: {arrows(result.dropped)}."
    return " ".join([text, *_oddities(result, most)])


def _oddities(result: HierarchyResult, most: int | None = None) -> list[str]:
    found = []
    if result.inseparable:
        groups = listed((" = ".join(group) for group in result.inseparable), most, "; ")
        found.append(f"Always together, so counted as one: {groups}.")
    if result.unused:
        found.append(f"In no expert item: {listed(result.unused, most)}.")
    return found


def edge_table(edges: Iterable[Edge]) -> list[str]:
    """A line per edge, with its evidence."""
    rows = [(edge.before, edge.after, evidence_for(edge)) for edge in edges]
    return table(("before", "after", "evidence"), rows)


def describe_hierarchy(result: HierarchyResult) -> str:
    """Every edge with its evidence, then whatever else the user should know."""
    lines = [
        f"Hierarchy of {counted(len(result.attributes), 'attribute')}, "
        f"with {counted(len(result.evidence), 'prerequisite')}."
    ]
    if result.evidence:
        lines += ["", *edge_table(result.evidence)]
    if result.dropped:
        lines += ["", "Implied by Q, but broken by the responses", *edge_table(result.dropped)]
    linked = {name for group in (*result.edges, *result.inseparable) for name in group}
    remarks = [*_oddities(result), *result.notes]
    if alone := [a for a in result.attributes if a not in linked and a not in result.unused]:
        remarks.insert(0, f"With no edge: {listed(alone, _MOST_ALONE)}.")
    if remarks:
        lines += ["", *(line for remark in remarks for line in paragraph(remark))]
    return "\n".join(lines)

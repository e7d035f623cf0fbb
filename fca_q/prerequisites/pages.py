"""A hierarchy, its matrices and the test of a proposed one, in words."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fca_q.render.page import Block, Indented, Page, Table, titled
from fca_q.sentences import counted, listed, sizes_read

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.prerequisites.outcomes import Edges, HierarchyTest, ZTest
    from fca_q.prerequisites.results import Edge, HierarchyResult

_MOST_ALONE = 20  # attributes with no edge that are named
_MOST_ITEMS = 4  # behind an edge


def evidence_for(edge: Edge) -> str:
    """What an edge rests on, and what the responses say of it."""
    parts = [f"{edge.basis}, but REFUTED by the responses" if edge.refuted else edge.basis]
    if edge.unconfirmed:
        parts = [f"{edge.basis}, unconfirmed"]
    if edge.items:
        parts.append(f"rests on {listed(edge.items, _MOST_ITEMS)}")
    if edge.tried_on:
        parts.append(f"unbroken by {counted(len(edge.tried_on), 'raw item')}")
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


def hierarchy_flag(edges: Iterable[tuple[str, str]]) -> str:
    """The flag that gives these edges, ready to paste.

    >>> print(hierarchy_flag([("a", "b"), ("a", "c")]), hierarchy_flag([("$a", "b")]))
    --hierarchy "a -> b; a -> c" --hierarchy '$a -> b'
    """
    text = "; ".join(chains(edges))
    # Double quotes work in Windows too, but leave these characters to a Unix shell.
    return "--hierarchy " + (shlex.quote(text) if set(text) & set('"$`!\\') else f'"{text}"')


def summarise_hierarchy(result: HierarchyResult, most: int | None) -> str:
    """The hierarchy in a sentence or two, with at most `most` entries in each list."""

    def arrows(edges: Iterable[Edge]) -> str:
        return listed(chains((edge.before, edge.after) for edge in edges), most, "; ")

    bases = Counter(edge.basis for edge in result.evidence)
    rests_on = listed(f"{number} {basis}" for basis, number in bases.items())
    if doubted := sum(edge.unconfirmed for edge in result.evidence):
        rests_on += f"; {doubted} unconfirmed"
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


def edge_table(edges: Iterable[Edge]) -> Table:
    """A line per edge, with its evidence."""
    rows = [(edge.before, edge.after, evidence_for(edge)) for edge in edges]
    return ("before", "after", "evidence"), rows


def hierarchy_page(result: HierarchyResult) -> Page:
    """Every edge with its evidence, then whatever else the user should know."""
    size = (
        f"Hierarchy of {counted(len(result.attributes), 'attribute')}, "
        f"with {counted(len(result.evidence), 'prerequisite')}."
    )
    if result.items:
        size += f" {sizes_read(result.people, result.items)}"
    kept = [edge_table(result.evidence)] if result.evidence else []
    dropped = [edge_table(result.dropped)] if result.dropped else []
    linked = {name for group in (*result.edges, *result.inseparable) for name in group}
    remarks = [*_oddities(result), *result.notes]
    if any(edge.unconfirmed for edge in result.evidence):
        remarks.append(
            "An unconfirmed edge is a question for the expert: it was not given, and no responses "
            "that follow the model have had the power to refute it."
        )
    if any(edge.against and not edge.refuted for edge in result.evidence):
        remarks.append(
            "An edge is listed if few people are against it. --test asks whether anybody is, so "
            "with many people it can reject an edge that is listed here."
        )
    if alone := [a for a in result.attributes if a not in linked and a not in result.unused]:
        remarks.insert(0, f"With no edge: {listed(alone, _MOST_ALONE)}.")
    return Page(
        [size], kept, titled("Implied by Q, but broken by the responses", *dropped), remarks
    )


_MOST_STATES = 32
_MODELS = {"gdina": "G-DINA", "dina": "DINA"}
_VERDICTS = {
    "rejected": "REJECTED at the 5% level. The answers fit better with states that it forbids, "
    "if the model and the Q-matrix are right.",
    "not rejected": "not rejected at the 5% level. That is no proof: a small group of people "
    "against it can go unseen.",
    "undecided": "undecided.",
    "untestable": "cannot be tested. It forbids no state that these items tell from a permitted "
    "one.",
}
_Z_VERDICTS = {
    "rejected": "The z-test rejects the proposal: it keeps a forbidden state.",
    "not rejected": "The z-test keeps no forbidden state.",
    "undecided": "The z-test is undecided: the answers do not pin down the states' shares.",
}


def _arrows(edges: Edges) -> str:
    return listed(chains(edges), separator="; ")


def _z_test(test: ZTest) -> list[Block]:
    telling = sorted(test.states, key=lambda s: (s.permitted or not s.kept, -s.share))
    shown = set(telling[:_MOST_STATES])
    rows = [
        (
            listed(state.attributes) or "(none)",
            f"{state.share:.1%}",
            "unknown" if state.z is None else f"{state.z:.2f}",
            "yes" if state.kept else "no",
            "permitted" if state.permitted else "forbidden",
        )
        for state in test.states
        if state in shown
    ]
    lines = titled(
        f"z-test: a state is kept if z is above {test.critical:.2f}",
        (("state", "people", "z", "kept", "proposal"), rows),
    )
    if hidden := len(test.states) - len(rows):
        lines.append(Indented(f"and {counted(hidden, 'smaller state')}"))
    text = _Z_VERDICTS[test.verdict]
    if test.edges:
        text += f" The kept states suggest {_arrows(test.edges)}."
    if test.inseparable:
        groups = listed((" = ".join(group) for group in test.inseparable), separator="; ")
        text += f" Always together in the kept states: {groups}."
    if test.edges or test.inseparable:
        text += " A rare state can be missed, which makes a false edge."
    return [*lines, text]


def _beside_the_search(result: HierarchyTest) -> list[str]:
    """Why the verdict can differ from the edges that `hierarchy` lists."""
    if result.verdict == "rejected" and result.z_test:
        share = sum(state.share for state in result.z_test.states if not state.permitted)
        return [
            f"About {share:.1%} of people are in forbidden states. This test asks whether anybody "
            "is. Without --test, `hierarchy` lists an edge if few are, so it may list these."
        ]
    if result.verdict == "not rejected":
        return [
            "Without --test, `hierarchy` may not list these edges: it needs enough people to show "
            "that few are against one. It also uses the raw items, which can refute one."
        ]
    return []


def proposal_page(result: HierarchyTest) -> Page:
    """The verdict, the figures behind it, and what was not tested."""
    proposal = f"The hierarchy {_arrows(result.edges)}" if result.edges else "An empty hierarchy"
    sections: list[list[Block]] = [[f"{proposal}: {_VERDICTS[result.verdict]}"]]
    if result.z_test is not None:
        people, items = counted(result.people, "person", "people"), counted(result.items, "item")
        figures = {"likelihood ratio": f"{result.likelihood_ratio:.2f} (df {result.df})"}
        if result.p_bootstrap is not None:
            runs = counted(result.replications, "replication")
            figures["bootstrap p"] = f"{result.p_bootstrap:.3g} ({runs})"
        figures["chi-square p"] = f"{result.p_chi_square:.3g} (unreliable for this test)"
        lines = (Indented(figure, f"  {name:<18}") for name, figure in figures.items())
        sections.append(titled(f"{_MODELS[result.model]} on {people} and {items}", *lines))
        sections.append(_z_test(result.z_test))
    remarks = [*_beside_the_search(result), *result.notes]
    if not result.converged:
        remarks.insert(0, "A fit reached its limit of iterations, so the figures are rough.")
    if result.untestable:
        remarks.insert(
            0,
            f"Not tested: {_arrows(result.untestable)}. Q already implies it, or does not measure "
            "the two attributes apart. Add items that need each without the other.",
        )
    return Page(*sections, remarks)


_TITLES = {
    "adjacency": "Adjacency: 1 where the row is a direct prerequisite of the column",
    "reachability": "Reachability: 1 where the row is the column or comes before it",
    "reduced_q": "Reduced Q-matrix: the rows that the hierarchy permits",
    "permitted_states": "Permitted knowledge states",
}


def matrix_page(name: str, frame: pd.DataFrame) -> Page:
    """The matrix that the hierarchy's method `name` returned, under its title."""
    rows = [[str(cell) for cell in row] for row in frame.itertuples(name=None)]
    return Page(titled(_TITLES[name], (["", *frame.columns], rows)))

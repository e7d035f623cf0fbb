"""The test of a proposed hierarchy in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fca_q.render.hierarchy_text import chains
from fca_q.render.words import paragraph, table
from fca_q.sentences import counted, listed

if TYPE_CHECKING:
    from fca_q.prerequisites.outcomes import Edges, HierarchyTest, ZTest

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


def _z_lines(test: ZTest) -> list[str]:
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
    lines = [f"z-test: a state is kept if z is above {test.critical:.2f}"]
    lines += table(("state", "people", "z", "kept", "proposal"), rows)
    if hidden := len(test.states) - len(rows):
        lines.append(f"  and {counted(hidden, 'smaller state')}")
    text = _Z_VERDICTS[test.verdict]
    if test.edges:
        text += f" The kept states suggest {_arrows(test.edges)}."
    if test.inseparable:
        groups = listed((" = ".join(group) for group in test.inseparable), separator="; ")
        text += f" Always together in the kept states: {groups}."
    if test.edges or test.inseparable:
        text += " A rare state can be missed, which makes a false edge."
    return [*lines, *paragraph(text)]


def describe_test(result: HierarchyTest) -> str:
    """The verdict, the figures behind it, and what was not tested."""
    proposal = f"The hierarchy {_arrows(result.edges)}" if result.edges else "An empty hierarchy"
    lines = paragraph(f"{proposal}: {_VERDICTS[result.verdict]}")
    if result.z_test is not None:
        people, items = counted(result.people, "person", "people"), counted(result.items, "item")
        lines += [
            "",
            f"{_MODELS[result.model]} on {people} and {items}",
            f"  likelihood ratio  {result.likelihood_ratio:.2f} (df {result.df})",
        ]
        if result.p_bootstrap is not None:
            runs = counted(result.replications, "replication")
            lines.append(f"  bootstrap p       {result.p_bootstrap:.3g} ({runs})")
        lines.append(f"  chi-square p      {result.p_chi_square:.3g} (unreliable for this test)")
        lines += ["", *_z_lines(result.z_test)]
    remarks = list(result.notes)
    if not result.converged:
        remarks.insert(0, "A fit reached its limit of iterations, so the figures are rough.")
    if result.untestable:
        remarks.insert(
            0,
            f"Not tested: {_arrows(result.untestable)}. Q already implies it, or does not measure "
            "the two attributes apart. Add items that need each without the other.",
        )
    if remarks:
        lines += ["", *(line for remark in remarks for line in paragraph(remark))]
    return "\n".join(lines)

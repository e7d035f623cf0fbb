"""What the answers to "Can an item need this without that?" do to the hierarchy."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from fca_q.errors import InputError
from fca_q.sentences import conjoined
from fca_q.structure import Hierarchy
from fca_q.structure.masks import bits, union
from fca_q.sufficiency.panel.votes import Votes, majority
from fca_q.tables import QMatrix

Outcome = Literal["given edge", "implication", "item to write", "tie", "conflict"]


def question(premise: Sequence[str], conclusion: str) -> str:
    return f"Can an item need {conjoined(premise, len(premise))} without {conclusion}?"


@dataclass(frozen=True)
class Question:
    """Can an item need `premise` without `conclusion`? `reason` explains a conflict."""

    premise: tuple[str, ...]
    conclusion: str
    outcome: Outcome
    reason: str = ""

    @property
    def text(self) -> str:
        return question(self.premise, self.conclusion)

    @property
    def answered(self) -> bool:
        """Whether the answer stands, so that it is not asked again."""
        return self.outcome not in ("tie", "conflict")


def explore(votes: Votes) -> tuple[Hierarchy, list[Question]]:
    """The given hierarchy with the panel's edges, and what came of each question."""
    names = votes.attributes
    order = (votes.given or Hierarchy.independent(names)).over(names)
    bit = {name: 1 << k for k, name in enumerate(names)}
    written = (votes.before | votes.changes).items()
    rows = {item: order.close(sum(map(bit.__getitem__, row))) for item, row in written}
    answers = {key: majority(by.values()) for key, by in votes.implications.items()}
    found = []
    # A yes is weighed against all the edges, so it comes after every no.
    for premise, conclusion in sorted(answers, key=lambda key: (not answers[key], key)):
        holds, reason = answers[premise, conclusion], ""
        unknown = [name for name in (*premise, conclusion) if name not in bit]
        need, then = sum(bit.get(name, 0) for name in premise), bit.get(conclusion, 0)
        outcome: Outcome = "implication" if holds else "item to write"
        if holds is None:
            outcome = "tie"
        elif unknown:
            reason = f"The Q-matrix has no attribute {conjoined(unknown)}. Give the round's own."
        elif not holds and order.close(need) & then:
            reason = "The panel says yes, but the given edges rule it out. Withdraw one of them."
        elif holds and (items := [i for i, r in rows.items() if r & (need | then) == need]):
            reason = (
                f"The panel says no, but that is how {conjoined(items)} "
                f"{'is' if len(items) == 1 else 'are'} tagged. Add {conclusion} there, or change "
                "the answer."
            )
        elif holds and len(premise) == 1:
            try:
                order = Hierarchy.from_edges(names, [*order.edges, (conclusion, premise[0])])
                outcome = "given edge"
            except InputError as cycle:
                reason = f"The panel says no. {cycle} Or merge the attributes."
        found.append(Question(premise, conclusion, "conflict" if reason else outcome, reason))
    return order, found


def counterexamples(
    q: QMatrix, given: Hierarchy | None, denied: Iterable[Sequence[str]]
) -> tuple[int, ...]:
    """For each denied (before, after), the row that breaks it and the fewest other edges."""
    if not (denied := list(denied)):
        return ()
    given = given or Hierarchy.independent(q.attributes)
    rows = set(map(given.close, set(q.rows)))
    reach = Hierarchy.implied_by(QMatrix.from_rows(map(str, rows), q.attributes, rows)).reach
    found = []
    for before, after in (map(q.attributes.index, edge) for edge in denied):
        free = sum(1 << k for k in bits(reach[after]) if not reach[k] >> before & 1)
        found.append(given.reach[after] | union(reach, free))
    return tuple(found)

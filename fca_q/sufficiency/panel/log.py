"""Who decided what."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fca_q.sentences import listed
from fca_q.sufficiency.panel.exploration import Question
from fca_q.sufficiency.panel.votes import Votes, majority, proposal_of


@dataclass(frozen=True)
class Entry:
    """One expert's `answer` on a row, a question or a proposal, and the panel's `outcome`.

    A row has its attributes `before` and `after` the panel.
    """

    kind: str
    subject: str
    expert: str
    source: str
    answer: str
    outcome: str
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    comment: str = ""
    blind: bool = False


def row_outcome(votes: Votes, item: str) -> str:
    if item not in votes.decided:
        return "undecided" if item in votes.rows else "comment only"
    if item not in votes.before:
        return "decided"
    return "confirmed" if votes.before[item] == votes.decided[item] else "corrected"


def log_of(votes: Votes, questions: Sequence[Question]) -> tuple[Entry, ...]:
    """Every answer in the order of the files, those that a later one replaced too."""
    found, seen = [], set()
    for key, entry in reversed(list(_entries(votes, questions))):
        replaced = entry.answer and (entry.expert, key) in seen
        found.append(replace(entry, outcome="replaced by a later answer") if replaced else entry)
        if entry.answer:
            seen.add((entry.expert, key))
    return tuple(reversed(found))


def _entries(votes: Votes, questions: Sequence[Question]) -> Iterator[tuple[object, Entry]]:
    asked = {(each.premise, each.conclusion): each for each in questions}
    for ballot in votes.ballots:
        who = ballot.expert, ballot.source
        for item in dict.fromkeys((*ballot.rows, *ballot.comments)):
            answer = ("; ".join(ballot.rows[item]) or "none") if item in ballot.rows else ""
            before = votes.before.get(item, ())
            after, comment = votes.changes.get(item, before), ballot.comments.get(item, "")
            entry = Entry("row", item, *who, answer, row_outcome(votes, item), before, after)
            yield item, replace(entry, comment=comment, blind=ballot.blind)
        for key, holds in ballot.implications.items():
            answer = "no" if holds else "yes"
            yield key, Entry("question", asked[key].text, *who, answer, asked[key].outcome)
        for vote in ballot.proposals:
            proposal = proposal_of(vote)
            carried = majority([each.accepted for each in votes.proposals[proposal].values()])
            outcome = "tie" if carried is None else "rejected"
            outcome = f"added as {votes.adopted[proposal]}" if carried else outcome
            subject = f"A new attribute for {listed(vote.items)}"
            subject += f", split from {vote.splits}" if vote.splits else ""
            answer = f"yes: {vote.name}" if vote.accepted else "no"
            yield proposal, Entry("proposal", subject, *who, answer, outcome)

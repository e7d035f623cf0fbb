"""The count of a panel's votes. A majority of those who answered decides; a tie decides nothing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self, TypeVar

from fca_q.structure import Hierarchy
from fca_q.tables import QMatrix, names_in
from fca_q.tables.ballots import Ballot, Implication, ProposalVote

RULE = (
    "An item needs an attribute if most of the experts who gave its row say so. A tie on any "
    "attribute decides nothing, and nor does a row left empty. Other questions go by majority too."
)

Row = tuple[str, ...]
Proposal = tuple[frozenset[str], str | None]  # its items, and the attribute that it splits
Subject = TypeVar("Subject")
Answer = TypeVar("Answer")


def majority(answers: Collection[bool]) -> bool | None:
    """None for a tie."""
    return None if 2 * sum(answers) == len(answers) else 2 * sum(answers) > len(answers)


def consensus(rows: Collection[Row]) -> Row:
    """The row by `RULE`, sorted; empty if nothing is decided.

    >>> consensus([("a", "b"), ("a",), ("a", "c")]), consensus([("a", "b"), ("a",)])
    (('a',), ())
    """
    needed = {name: majority([name in row for row in rows]) for name in set(chain(*rows))}
    return () if None in needed.values() else tuple(sorted(filter(needed.get, needed)))


def proposal_of(vote: ProposalVote) -> Proposal:
    return frozenset(vote.items), vote.splits


def with_attribute(row: Iterable[str], name: str, splits: str | None) -> Row:
    return tuple(sorted({name, *(own for own in row if own != splits)}))


@dataclass(frozen=True, eq=False)
class Votes:
    """The `ballots` on a Q-matrix and its given hierarchy, as both stood before them.

    An expert's later answer replaces an earlier one.
    """

    ballots: Sequence[Ballot]
    q: QMatrix
    given: Hierarchy | None

    def _latest(
        self, answers: Iterable[Mapping[Subject, Answer]]
    ) -> dict[Subject, dict[str, Answer]]:
        found: dict[Subject, dict[str, Answer]] = defaultdict(dict)
        for ballot, own in zip(self.ballots, answers, strict=True):
            for subject, answer in own.items():
                found[subject][ballot.expert] = answer
        return dict(found)

    @cached_property
    def proposals(self) -> dict[Proposal, dict[str, ProposalVote]]:
        return self._latest({proposal_of(v): v for v in each.proposals} for each in self.ballots)

    @cached_property
    def adopted(self) -> dict[Proposal, str]:
        """The accepted proposals, under the commonest name that their backers gave."""
        found = {}
        for proposal, votes in self.proposals.items():
            if majority([vote.accepted for vote in votes.values()]):
                names = sorted(vote.name for vote in votes.values() if vote.accepted)
                found[proposal] = Counter(names).most_common(1)[0][0]
        return found

    def _renamed(self, ballot: Ballot) -> dict[str, Row]:
        """Its rows, with the panel's name for each new attribute."""
        names = {
            vote.name: self.adopted.get(proposal_of(vote), vote.name)
            for vote in ballot.proposals
            if vote.name not in self.q.attributes
        }
        rows = ballot.rows.items()
        return {item: tuple(sorted({names.get(a, a) for a in row})) for item, row in rows}

    @cached_property
    def written(self) -> dict[str, dict[str, Row]]:
        """Each expert's row for each item."""
        return self._latest(map(self._renamed, self.ballots))

    @cached_property
    def rows(self) -> dict[str, dict[str, Row]]:
        """As `written`, with each new attribute in the rows that were given before it existed."""
        return self._latest(map(self._amended, range(len(self.ballots))))

    def _amended(self, at: int) -> dict[str, Row]:
        ballot = self.ballots[at]
        rows, used = self._renamed(ballot), set(chain(*ballot.rows.values()))
        own = [(k, each) for k, each in enumerate(self.ballots) if each.expert == ballot.expert]
        voted = {proposal_of(vote): k for k, each in own for vote in each.proposals}
        for proposal, name in self.adopted.items():
            if at <= voted[proposal] if proposal in voted else name not in used:
                for item in rows.keys() & proposal[0]:
                    rows[item] = with_attribute(rows[item], name, proposal[1])
        return rows

    @cached_property
    def decided(self) -> dict[str, Row]:
        """The consensus, for the items that have one."""
        return {item: row for item, by in self.rows.items() if (row := consensus(by.values()))}

    @cached_property
    def attributes(self) -> tuple[str, ...]:
        """Those of `q`, then the new ones."""
        new = {*self.adopted.values(), *chain(*self.decided.values())}
        return (*self.q.attributes, *sorted(new.difference(self.q.attributes)))

    @cached_property
    def before(self) -> dict[str, Row]:
        """The rows of `q`."""
        rows = zip(self.q.items, self.q.rows, strict=True)
        return {item: tuple(sorted(names_in(row, self.q.attributes))) for item, row in rows}

    @cached_property
    def changes(self) -> dict[str, Row]:
        """`decided`, and the other items of the accepted proposals."""
        rows: dict[str, Row] = {}
        for (items, splits), name in self.adopted.items():
            for item in sorted(items):
                rows[item] = with_attribute(rows.get(item, self.before.get(item, ())), name, splits)
        return rows | self.decided

    @cached_property
    def implications(self) -> dict[Implication, dict[str, bool]]:
        return self._latest(ballot.implications for ballot in self.ballots)

    def to_dict(self) -> dict[str, Any]:
        return {
            "attributes": self.q.attributes,
            "q": self.before,
            "hierarchy": self.given and self.given.edges,
            "ballots": [
                vars(ballot)
                | {"implications": [[*key, holds] for key, holds in ballot.implications.items()]}
                | {"proposals": list(map(asdict, ballot.proposals))}
                for ballot in self.ballots
            ],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Raises LookupError, TypeError or ValueError if the data is damaged."""
        names, edges = tuple(data["attributes"]), data["hierarchy"]
        rows = [sum(1 << names.index(name) for name in row) for row in data["q"].values()]
        given = None if edges is None else Hierarchy.from_edges(names, edges)
        ballots = list(map(_restored, data["ballots"]))
        return cls(ballots, QMatrix.from_rows(data["q"], names, rows), given)


def _restored(data: Mapping[str, Any]) -> Ballot:
    parts = {
        "rows": {item: tuple(row) for item, row in data["rows"].items()},
        "implications": {
            (tuple(given), then): holds for given, then, holds in data["implications"]
        },
        "proposals": [ProposalVote(**v | {"items": tuple(v["items"])}) for v in data["proposals"]],
    }
    return Ballot(**{**data, **parts})

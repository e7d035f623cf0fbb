"""The outcome of a panel."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fca_q.errors import LimitError
from fca_q.lattices import Lattice
from fca_q.lattices.differences import Diff
from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.sentences import conjoined, name_order
from fca_q.structure import Hierarchy
from fca_q.sufficiency.panel.disputes import Dispute, weighed
from fca_q.sufficiency.panel.exploration import Question, explore
from fca_q.sufficiency.panel.kappa import AttributeAgreement, by_attribute
from fca_q.sufficiency.panel.log import Entry, log_of
from fca_q.sufficiency.panel.pages import panel_page
from fca_q.sufficiency.panel.votes import RULE, Row, Votes, majority
from fca_q.sufficiency.record import Record
from fca_q.sufficiency.settings import Settings
from fca_q.tables import QMatrix, csv_bytes, names_in
from fca_q.tables.guessing.panel_marks import ASKED, HEADING, REVIEWED
from fca_q.tagging.tagger import Tagging
from fca_q.writing import Files

if TYPE_CHECKING:
    import pandas as pd

FILES = ("panel_q.csv", "panel_log.csv", "panel_hierarchy.csv", "panel.txt")


@dataclass(frozen=True, eq=False, repr=False)
class Panel(Result):
    """What the `experts` decided. `q` is the new Q-matrix, which holds no tag of fca-q's.

    `consensus` has the decided rows, `disputes` those on which the experts differ, and `agreement`
    Fleiss' kappa by attribute. `questions` says what came of each prerequisite and implication,
    and `hierarchy` has the given edges with the panel's. `change` compares the lattices.
    """

    votes: Votes
    q: QMatrix
    hierarchy: Hierarchy | None
    disputes: tuple[Dispute, ...]
    wording: Mapping[str, str]
    marks: Mapping[str, str]

    @classmethod
    def of(cls, record: Record, tagging: Tagging | None, settings: Settings) -> Panel | None:
        """None if no panel has spoken."""
        if (votes := record.votes) is None:
            return None
        q = record.decided_bank().q
        rows = dict(zip(q.items, q.rows, strict=True))
        disputes = [
            Dispute(item, by, names_in(rows[item], q.attributes) if item in record.reviewed else ())
            for item, by in sorted(votes.rows.items(), key=lambda each: name_order(each[0]))
            if len(set(by.values())) > 1
        ]
        if tagging:
            disputes = list(weighed(disputes, record, tagging, settings))
        marks = dict.fromkeys(record.reviewed, REVIEWED) | dict.fromkeys(record.asked, ASKED)
        return cls(votes, q, record.given, tuple(disputes), record.bank.wording, marks)

    @property
    def experts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(ballot.expert for ballot in self.votes.ballots))

    @property
    def consensus(self) -> Mapping[str, Row]:
        return self.votes.decided

    @property
    def added_attributes(self) -> tuple[str, ...]:
        return self.votes.attributes[len(self.votes.q.attributes) :]

    @cached_property
    def agreement(self) -> tuple[AttributeAgreement, ...]:
        rows = (list(by.values()) for by in self.votes.written.values())
        return by_attribute(rows, self.q.attributes)

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        return tuple(explore(self.votes)[1])

    @property
    def to_write(self) -> tuple[Question, ...]:
        """The items that the panel says can exist: each needs a premise without its conclusion."""
        return tuple(each for each in self.questions if each.outcome == "item to write")

    @property
    def conflicts(self) -> tuple[str, ...]:
        """The answers that could not be applied, and why."""
        return tuple(
            f"Not applied: {each.text} {each.reason}" for each in self.questions if each.reason
        )

    def has_answered(self, premise: Collection[str], conclusion: str) -> bool:
        """Whether it is settled that an item can, or cannot, need `premise` without `conclusion`.

        Parameters
        ----------
        premise
            The attributes that the item would need.
        conclusion
            The attribute that it would not.

        Returns
        -------
        bool
            False after a tie or a conflict.
        """
        asked = (each for each in self.questions if each.conclusion == conclusion)
        return any(each.answered and set(each.premise) == set(premise) for each in asked)

    def has_weighed(self, items: Collection[str], splits: str | None) -> bool:
        """Whether the panel has accepted or rejected a proposed attribute.

        Parameters
        ----------
        items
            The items that would need it.
        splits
            The attribute that it would be split from, if any.

        Returns
        -------
        bool
            False after a tie.
        """
        votes = self.votes.proposals.get((frozenset(items), splits), {})
        return majority([vote.accepted for vote in votes.values()]) is not None

    @cached_property
    def log(self) -> tuple[Entry, ...]:
        return log_of(self.votes, self.questions)

    @cached_property
    def change(self) -> Diff | None:
        """From the lattice before the panel to that of `q`; None if one is too large to build."""
        try:
            return Diff(_closed(self.votes.q, self.votes.given), _closed(self.q, self.hierarchy))
        except LimitError:
            return None

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._notes())

    def _notes(self) -> Iterator[str]:
        votes = self.votes
        for expert in self.experts:
            files = list(dict.fromkeys(b.source for b in votes.ballots if b.expert == expert))
            if len(files) > 1:
                yield f"{conjoined(files)} are all from {expert}, whose later answers count."
        if bare := [i for i in votes.changes if i not in votes.before and i not in votes.decided]:
            yield (
                f"No row was decided for {conjoined(bare)}, so each has only its new attribute. "
                "The next round asks what else it needs."
            )
        if len(self.experts) == 1 and any(ballot.whole for ballot in votes.ballots):
            yield (
                "The Q-matrix that was checked has no vote. To weigh its author against "
                f"{self.experts[0]}, give it as a panel file too."
            )

    def to_frame(self) -> pd.DataFrame:
        """`q` with what the next round needs: the panel's marks, and all the wording.

        A raw item that has wording gets a blank row.
        """
        frame, tagged = self.q.to_frame(), set(self.q.items)
        raw = [item for item in self.wording if item not in tagged]
        if raw:
            frame = frame.astype("Int64").reindex([*self.q.items, *raw])
        for title, cells in (HEADING, self.marks), ("text", self.wording):
            if cells:
                title = "wording" if title in self.q.attributes else title
                frame[title] = [cells.get(item, "") for item in frame.index]
        return frame

    def files(self) -> Files:
        """The new Q-matrix, the log, the given edges if there are any, and this page."""
        import pandas as pd

        log = pd.DataFrame(map(vars, self.log), columns=[each.name for each in fields(Entry)])
        edges = pd.DataFrame(self._edges, columns=["before", "after"])
        given = csv_bytes(edges) if len(edges) else None
        page = f"{panel_page(self, None).text()}\n".encode()
        return dict(
            zip(FILES, (csv_bytes(self.to_frame()), csv_bytes(log), given, page), strict=True)
        )

    @property
    def _edges(self) -> list[tuple[str, str]]:
        return self.hierarchy.edges if self.hierarchy else []

    def _data(self) -> dict[str, Any]:
        return {
            "experts": self.experts,
            "rule": RULE,
            "agreement": [each._asdict() for each in self.agreement],
            "consensus": self.consensus,
            "disputes": self.disputes,
            "questions": self.questions,
            "conflicts": self.conflicts,
            "to_write": [{"needs": e.premise, "without": e.conclusion} for e in self.to_write],
            "added_attributes": self.added_attributes,
            "hierarchy": self._edges,
            "change": None if self.change is None else self.change.to_dict(),
            "log": self.log,
            "notes": self.notes,
        }

    def _page(self) -> Page:
        return panel_page(self)


def _closed(q: QMatrix, given: Hierarchy | None) -> Lattice:
    rows = map(given.close, q.rows) if given else q.rows
    return Lattice(QMatrix.from_rows(q.items, q.attributes, rows))

"""`complete`, `identifiable` and the repair, resting on no edge that is unconfirmed."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from fca_q.prerequisites.pages import hierarchy_flag
from fca_q.prerequisites.results import HierarchyResult
from fca_q.sentences import conjoined, counted
from fca_q.structure import Finding, Hierarchy, Repair, completeness, identifiability, repair
from fca_q.tables import QMatrix

_QUESTIONS = {"complete": completeness, "identifiable": identifiability}


@dataclass(frozen=True, eq=False)
class Structure:
    """A Q-matrix under the hierarchy that a check `found`.

    With `published`, the edges that it implies are assumed, confirmed or not. If `partly_given`,
    the given edges leave the other implied ones open. An expert has `denied` some of those.
    """

    q: QMatrix
    given: Hierarchy | None
    found: HierarchyResult
    published: bool
    partly_given: bool = False
    denied: Collection[tuple[str, str]] = ()

    @cached_property
    def _implied(self) -> Hierarchy:
        return Hierarchy.implied_by(self.q)

    @property
    def _all_given(self) -> bool:
        return self.given is not None and not self.partly_given

    def _within(self, other: Hierarchy) -> Hierarchy | None:
        """The implied edges that `other` has too, and any given; None if that is all of them."""
        kept = tuple(a & b for a, b in zip(self._implied.reach, other.reach, strict=True))
        if self.given:
            return self.given.with_pairs(Hierarchy(self.q.attributes, kept).pairs)
        return None if kept == self._implied.reach else Hierarchy(self.q.attributes, kept)

    @cached_property
    def supposed(self) -> Hierarchy | None:
        """The given hierarchy, or the implied one less what is broken; None if nothing is."""
        if self._all_given or not (self.given or self.found.dropped):
            return self.given
        return self._within(self.found.structure)

    @cached_property
    def _confirmed(self) -> Hierarchy | None:
        """As `supposed`, less the unconfirmed edges."""
        if self._all_given or self.published:
            return self.supposed
        edges = [(edge.before, edge.after) for edge in self.found.evidence if edge.confirmed]
        return self._within(Hierarchy.from_edges(self.q.attributes, edges))

    @cached_property
    def _unconfirmed(self) -> list[tuple[str, str]]:
        if self._confirmed is None or self._confirmed == self.supposed:
            return []
        confirmed = set(self._confirmed.edges)
        return [edge for edge in (self.supposed or self._implied).edges if edge not in confirmed]

    @cached_property
    def findings(self) -> dict[str, Finding]:
        return {question: self._answer(question) for question in _QUESTIONS}

    def _answer(self, question: str) -> Finding:
        finding = _QUESTIONS[question](self.q, self.supposed)
        offers = self._offers(question) if finding.answer != "yes" else ()
        if self._unconfirmed:
            finding = self._either_way(finding, question)
        return replace(
            finding, notes=(*offers, *finding.notes), caveats=(*offers, *finding.caveats)
        )

    def _either_way(self, supposing: Finding, question: str) -> Finding:
        """Both counts of items. Q lacks a basic item for the later end of an unconfirmed edge."""
        without = _QUESTIONS[question](self.q, self._confirmed)
        few, many = _to_write(supposing), _to_write(without)
        flag = hierarchy_flag((self.supposed or self._implied).edges)
        remedy = (
            f"It takes {counted(few, 'new item')} if the unconfirmed prerequisites hold, else "
            f"{many:,}. {without.remedy} Or, if the expert confirms them, "
            f"{_lowered(supposing.remedy) + ' Then ' if few else ''}check again with:\n{flag}"
        )
        witness = supposing.witness | {
            "unconfirmed": [list(edge) for edge in self._unconfirmed],
            "items_if_confirmed": few,
            "items_otherwise": many,
            "flag": flag,
        }
        if supposing.answer != "yes":
            return replace(supposing, remedy=remedy, witness=witness)
        edges = conjoined([" -> ".join(edge) for edge in self._unconfirmed], 2)
        why = f"Only if {edges}, which Q implies but nothing confirms."
        notes = tuple(note for note in supposing.notes if note not in supposing.caveats)
        return Finding("undecided", why, remedy, notes, witness)

    def _offers(self, question: str) -> tuple[str, ...]:
        """The hierarchy to give, if edges that have stood their test would make the answer yes."""
        found = self.found
        inferred = [edge for edge in found.evidence if edge.basis == "inferred"]
        if (
            not inferred
            or not all(edge.confirmed for edge in inferred)
            or any(edge.refuted for edge in found.evidence)
            or _QUESTIONS[question](self.q, found.structure).answer != "yes"
        ):
            return ()
        edges = conjoined([f"{edge.before} -> {edge.after}" for edge in inferred], 3)
        return (
            f"It is {question} if {edges}, as the responses suggest. To assume the whole "
            f"hierarchy, check again with:\n{hierarchy_flag(found.edges)}",
        )

    @property
    def caveats(self) -> list[str]:
        return [*self.findings["identifiable"].caveats, *self.not_assumed]

    @property
    def not_assumed(self) -> list[str]:
        """In words, the implied edges that are broken."""
        found = []
        dropped = [] if self.supposed is self.given else self.found.dropped
        for denied, cause in enumerate(("raw items break", "the panel denies")):
            own = [e for e in dropped if ((e.before, e.after) in self.denied) == denied]
            if edges := conjoined([f"{e.before} -> {e.after}" for e in own], 3):
                found.append(
                    f"The expert's rows imply {edges}, but {cause} that, so it is not assumed."
                )
        return found

    def repair(self, candidates: QMatrix | None = None) -> Repair | None:
        """What makes both answers yes, whether or not the unconfirmed edges hold."""
        if all(finding.answer == "yes" for finding in self.findings.values()):
            return None
        return repair(self.q, self._confirmed, candidates)


def _to_write(finding: Finding) -> int:
    return len(finding.witness.get("repair", finding.witness).get("write", ()))


def _lowered(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]

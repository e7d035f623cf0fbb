"""Step 5, judge: the four answers, for the expert's Q-matrix and for the extended one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from fca_q.models.forms import DISJUNCTIVE
from fca_q.prerequisites.results import HierarchyResult
from fca_q.sentences import conjoined
from fca_q.structure import (
    Finding,
    Hierarchy,
    Repair,
    completeness,
    droppable,
    identifiability,
    repair,
)
from fca_q.sufficiency.diagnose import Diagnosis, with_tags
from fca_q.sufficiency.edges import stated_hierarchy
from fca_q.sufficiency.explained import NO_RESPONSES
from fca_q.sufficiency.grow import Growth
from fca_q.sufficiency.maximal import NO_RAW_ITEMS, count_moves, moved, settled
from fca_q.sufficiency.record import Record
from fca_q.sufficiency.results import CheckResult, Judgement
from fca_q.sufficiency.settings import Settings
from fca_q.tables import QMatrix, Steps
from fca_q.tagging.results import Tag
from fca_q.tagging.tagger import Tagging


def judge_structure(q: QMatrix, given: Hierarchy | None) -> CheckResult:
    """The verdict without responses."""
    hierarchy = stated_hierarchy(q, given)
    findings = {
        **_structural(q, given, hierarchy)[0],
        "maximal": NO_RAW_ITEMS,
        "explained": NO_RESPONSES,
    }
    return CheckResult(
        q=q,
        findings=findings,
        extended=Judgement(q, findings),
        hierarchy=hierarchy,
        repair=_repair(q, given, findings, [], q.steps),
        droppable=droppable(q, given),
        caveats=q.notes,
        item_steps=q.steps,
    )


def judge(
    record: Record, tagging: Tagging, growth: Growth, found: Diagnosis, settings: Settings
) -> CheckResult:
    q, steps, given = record.bank.q, record.bank.responses.steps, record.given
    tags = [growth.tags[item] for item in record.bank.raw_items]
    maximal = converged = NO_RAW_ITEMS
    moves = count_moves(q, tagging, growth, settings) if tags else None
    if moves:
        converged = settled(growth, moves, tagging.bank.order, found.obstacle, settings)
        maximal = moved(growth, settings) or converged
    needing = [tag for tag in tags if tag.accepted and tag.report.form != DISJUNCTIVE]
    structural, caveats = _structural(q, given, found.hierarchy)
    grown = structural
    if needing:
        grown = _structural(with_tags(q, needing, steps), given, found.hierarchy)[0]
    order = _assumed(q, given, found.hierarchy)
    return CheckResult(
        q=q,
        findings={**structural, "maximal": maximal, "explained": found.explained},
        extended=Judgement(
            found.extended, {**grown, "maximal": converged, "explained": found.explained}
        ),
        hierarchy=found.hierarchy,
        loop_lattices=(growth.start, growth.lattice),
        people=round(tagging.bank.answers.people),
        converged=converged.answer == "yes",
        risk_bound=moves.bound if moves else None,
        raw_items=tuple(tag.report for tag in tags),
        steps=tuple(growth.steps),
        suspect_rows=found.suspects,
        left_out=found.left_out,
        unexplained=found.unexplained,
        repair=_repair(q, order, structural, needing, steps),
        droppable=droppable(q, order),
        accuracy=found.accuracy,
        extended_accuracy=found.extended_accuracy,
        self_check=tagging.self_check,
        ability=tagging.ability,
        alerts=found.alerts,
        caveats=(
            *record.bank.notes,
            *caveats,
            *maximal.notes,
            *found.caveats,
            *found.hierarchy.notes,
        ),
        notes=found.notes,
        settings=settings.to_dict(),
        item_steps=steps,
    )


def _repair(
    q: QMatrix,
    order: Hierarchy | None,
    findings: Mapping[str, Finding],
    tags: list[Tag],
    steps: Steps,
) -> Repair | None:
    if findings["complete"].answer == findings["identifiable"].answer == "yes":
        return None
    items, rows = [tag.report.item for tag in tags], [tag.row for tag in tags]
    return repair(q, order, replace(QMatrix.from_rows(items, q.attributes, rows), steps=steps))


def _assumed(q: QMatrix, given: Hierarchy | None, found: HierarchyResult) -> Hierarchy | None:
    """The hierarchy to judge `q` under, or None for the one that it implies.

    Responses may take an implied edge away, but add none.
    """
    if given is not None or not found.dropped:
        return given
    implied = Hierarchy.implied_by(q).reach
    kept = tuple(mask & other for mask, other in zip(implied, found.structure.reach, strict=True))
    return None if kept == implied else Hierarchy(q.attributes, kept)


def _structural(
    q: QMatrix, given: Hierarchy | None, found: HierarchyResult
) -> tuple[dict[str, Finding], list[str]]:
    """`complete` and `identifiable`, and what the responses add to them."""
    order, caveats = _assumed(q, given, found), []
    if order is not given:
        edges = conjoined([f"{edge.before} -> {edge.after}" for edge in found.dropped], 3)
        caveats.append(
            f"The expert's rows imply {edges}, but raw items break that, so it is not assumed."
        )
    inferred = conjoined(
        [f"{e.before} -> {e.after}" for e in found.evidence if e.basis == "inferred"], 3
    )
    findings = {}
    for question, answer in (("complete", completeness), ("identifiable", identifiability)):
        finding = findings[question] = answer(q, order)
        if inferred and finding.answer != "yes" and answer(q, found.structure).answer == "yes":
            offer = (
                f"It is {question} if {inferred}, as the responses suggest; give that hierarchy "
                "to assume it."
            )
            findings[question] = replace(finding, notes=(offer, *finding.notes))
            caveats.append(offer)
    return findings, caveats

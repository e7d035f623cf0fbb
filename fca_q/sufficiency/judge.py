"""Step 5, judge: the four answers, for the expert's Q-matrix and for the extended one."""

from __future__ import annotations

from dataclasses import replace

from fca_q.models.forms import DISJUNCTIVE
from fca_q.prerequisites.results import HierarchyResult
from fca_q.structure.saturation import saturation
from fca_q.sufficiency.advice import Adviser
from fca_q.sufficiency.asking import ask_next
from fca_q.sufficiency.diagnose import Diagnosis, with_tags
from fca_q.sufficiency.edges import stated_hierarchy
from fca_q.sufficiency.explained import NO_RESPONSES
from fca_q.sufficiency.grow import Growth
from fca_q.sufficiency.judgement import Judgement
from fca_q.sufficiency.maximal import NO_RAW_ITEMS, count_moves, moved, settled
from fca_q.sufficiency.record import Record
from fca_q.sufficiency.results import CheckResult
from fca_q.sufficiency.settings import DEFAULT_METHOD, Settings
from fca_q.sufficiency.spare import spare
from fca_q.sufficiency.structural import Structure
from fca_q.tables import QMatrix
from fca_q.tagging.tagger import Tagging


def _structure(record: Record, found: HierarchyResult, settings: Settings) -> Structure:
    published = settings.method != DEFAULT_METHOD
    return Structure(
        record.bank.q, record.given, found, published, record.partly_given, record.denied
    )


def judge_structure(record: Record, settings: Settings) -> CheckResult:
    """The verdict without responses."""
    q, given = record.bank.q, record.given
    hierarchy = stated_hierarchy(q, given, record.unwritten)
    structure = _structure(record, hierarchy, settings)
    findings = {**structure.findings, "maximal": NO_RAW_ITEMS, "explained": NO_RESPONSES}
    adviser = Adviser.of(q)
    return CheckResult(
        q=q,
        findings=findings,
        extended=Judgement(q, findings),
        hierarchy=hierarchy,
        repair=structure.repair(),
        droppable=spare(q, structure.supposed),
        attribute_advice=adviser.advice(),
        merges=adviser.merges(structure.supposed) if findings["complete"].answer == "no" else None,
        saturation=saturation(q, settings.risk, given),
        reading_notes=q.notes,
        caveats=(*q.notes, *structure.not_assumed),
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
    needing = [tag for tag in tags if tag.settled and tag.report.form != DISJUNCTIVE]
    structure = _structure(record, found.hierarchy, settings)
    structural = grown = structure.findings
    if needing:
        grown = replace(structure, q=with_tags(q, needing, steps)).findings
    order = structure.supposed if record.partly_given or record.denied else given
    items, rows = [tag.report.item for tag in needing], [tag.row for tag in needing]
    candidates = replace(QMatrix.from_rows(items, q.attributes, rows), steps=steps)
    return CheckResult(
        q=q,
        findings={**structural, "maximal": maximal, "explained": found.explained},
        extended=Judgement(
            found.extended, {**grown, "maximal": converged, "explained": found.explained}
        ),
        hierarchy=found.hierarchy,
        loop_lattices=(growth.start, growth.lattice),
        people=(tagging.bank.fielded or tagging.bank.answers).n_people,
        converged=converged.answer == "yes",
        risk_bound=moves.bound if moves else None,
        raw_items=tuple(tag.report for tag in tags),
        steps=tuple(growth.steps),
        shuffles=found.shuffles,
        expert_rows=found.expert_rows,
        suspect_rows=found.suspects,
        proposed_attributes=found.proposed,
        attribute_advice=found.advice,
        merges=found.adviser.merges(order) if structural["complete"].answer == "no" else None,
        saturation=saturation(q, settings.risk, given),
        ask_next=ask_next(tagging, tags, found, record.reviewed),
        left_out=found.left_out,
        unexplained=found.unexplained,
        repair=structure.repair(candidates),
        droppable=spare(q, structure.supposed, tagging.model),
        accuracy=found.accuracy,
        extended_accuracy=found.extended_accuracy,
        self_check=tagging.self_check,
        ability=tagging.ability,
        alerts=found.alerts,
        reading_notes=record.bank.notes,
        caveats=(
            *record.bank.notes,
            *structure.caveats,
            *maximal.notes,
            *found.caveats,
            *found.hierarchy.notes,
        ),
        notes=found.notes,
        settings=settings.to_dict(),
        item_steps=steps,
        wording=record.bank.wording,
    )

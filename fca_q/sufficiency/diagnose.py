"""Step 4, diagnose: what the evidence says of the expert's Q-matrix."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from fca_q import thresholds
from fca_q.errors import InputError, LimitError
from fca_q.models.fitting import fit
from fca_q.models.subscores import AttributeAdvice
from fca_q.prerequisites.results import HierarchyResult
from fca_q.sentences import braced, conjoined, name_order
from fca_q.structure import Finding
from fca_q.sufficiency.advice import Adviser
from fca_q.sufficiency.edges import tested_hierarchy
from fca_q.sufficiency.explained import Signs, explained
from fca_q.sufficiency.grow import Growth
from fca_q.sufficiency.proposals import ProposedAttribute, proposals
from fca_q.sufficiency.record import Record
from fca_q.sufficiency.words import trust_in
from fca_q.tables import QMatrix, Responses, Steps
from fca_q.tagging.expert_rows import RowAudit, narrower_steps
from fca_q.tagging.results import ExpertRow, LeftOut, SuspectRow, Tag
from fca_q.tagging.shuffles import Shuffles, against_shuffles
from fca_q.tagging.tagger import Tagging
from fca_q.threads import one_blas_thread


@dataclass(frozen=True)
class Diagnosis:
    """`extended` has the accepted rows too. `obstacle` says why the loop cannot converge, if so."""

    extended: QMatrix
    hierarchy: HierarchyResult
    explained: Finding
    obstacle: Finding | None
    shuffles: Shuffles | None
    expert_rows: tuple[ExpertRow, ...]
    suspects: tuple[SuspectRow, ...]
    proposed: tuple[ProposedAttribute, ...]
    adviser: Adviser
    advice: tuple[AttributeAdvice, ...]
    left_out: tuple[LeftOut, ...]
    unexplained: tuple[tuple[str, ...], ...]
    accuracy: Mapping[str, float]
    extended_accuracy: Mapping[str, float]
    alerts: tuple[str, ...]
    caveats: tuple[str, ...]
    notes: tuple[str, ...]


@one_blas_thread()
def diagnose(record: Record, tagging: Tagging, growth: Growth) -> Diagnosis:
    bank, q = tagging.bank, record.bank.q
    extended, hierarchy, shuffles, alerts = structure_found(record, tagging, growth)
    rows = RowAudit.of(tagging)
    expert_rows, suspects = rows.expert_rows(), rows.suspect_rows()
    reasons = ((item, tagging.left_out.get(bank.column[item])) for item in bank.q.items)
    responses = record.bank.responses
    accuracy = _accuracy(tagging, q, responses)
    adviser, proposed = Adviser.of(q, tagging), proposals(tagging, q)
    advice = adviser.advice(accuracy)
    signs = Signs(shuffles, expert_rows, suspects, proposed, advice, hierarchy)
    return Diagnosis(
        extended,
        hierarchy,
        explained(tagging, signs),
        _obstacle(tagging, hierarchy),
        shuffles,
        expert_rows,
        suspects,
        proposed,
        adviser,
        advice,
        tuple(LeftOut(item, reason) for item, reason in reasons if reason),
        tuple(bank.names(group.columns) for group in tagging.groups),
        accuracy,
        _accuracy(tagging, extended, responses) if extended.items != q.items else accuracy,
        alerts,
        tuple(_caveats(tagging)),
        tuple(_notes(tagging)),
    )


@one_blas_thread()
def structure_found(
    record: Record, tagging: Tagging, growth: Growth
) -> tuple[QMatrix, HierarchyResult, Shuffles | None, tuple[str, ...]]:
    """The Q-matrix with the accepted rows, its hierarchy, the test of shuffles, and any alerts."""
    tags = (growth.tags[item] for item in record.bank.raw_items)
    settled, q = [tag for tag in tags if tag.settled], record.bank.q
    extended = with_tags(q, settled, record.bank.responses.steps)
    hierarchy = tested_hierarchy(tagging, q, extended, [tag for tag in settled if tag.accepted])
    shuffles = against_shuffles(tagging.sources)
    return extended, hierarchy, shuffles, tuple(_alerts(tagging, hierarchy, shuffles))


def with_tags(q: QMatrix, tags: list[Tag], steps: Steps) -> QMatrix:
    """`q` with the rows of some raw items below its own."""
    items = [*q.items, *(tag.report.item for tag in tags)]
    rows = [*q.rows, *(tag.row for tag in tags)]
    return replace(QMatrix.from_rows(items, q.attributes, rows), steps=steps)


def _accuracy(tagging: Tagging, q: QMatrix, responses: Responses) -> dict[str, float]:
    """What `fit` gives under the given hierarchy, for each attribute that is measured.

    Very many answers leave no doubt about the parameters, so a quick fit then serves.
    """
    if not tagging.model:
        return {}
    bank, sample = tagging.bank, tagging.bank.sample
    rows = {bank.column[item]: row for item, row in zip(q.items, q.rows, strict=True)}
    shares: Any
    try:
        if bank.answers.counts[list(rows)].sum() >= thresholds.MANY_ANSWERS:
            shares = tagging.model.accuracy.of_rows(rows)
        else:
            shares = fit(
                q, responses, hierarchy=bank.order, weights=sample.weights, counts=sample.counts
            ).accuracy
    except (InputError, LimitError):  # more states than `fit` holds, or a step without its earlier
        return {}
    unused = tagging.model.skills.unused
    return {name: float(shares[name]) for name in q.attributes if name not in unused}


def _obstacle(tagging: Tagging, hierarchy: HierarchyResult) -> Finding | None:
    if unused := conjoined(hierarchy.unused):
        why = f"no usable expert item measures {unused}, so no tag can include it"
        remedy = f"Have the expert tag a few items that need {unused}"
    elif tagging.groups:
        why = "some items share a cause that no listed attribute explains"
        remedy = f"Find out what {conjoined(tagging.bank.names(tagging.groups[0].columns))} share"
    elif tagging.self_check and not tagging.self_check.accepted:
        why = "none of the expert's own rows comes back surely, so no raw item's row is known"
        lacking = "responses" if any(tagging.bank.wording) else "the items' wording"
        remedy = "Have the expert tag more items"
        if not (tagging.bank.answers.people and any(tagging.bank.wording)):
            remedy += f", or give {lacking}"
    else:
        return None
    return Finding("undecided", f"The loop cannot converge: {why}.", f"{remedy}, and check again.")


def _alerts(
    tagging: Tagging, hierarchy: HierarchyResult, shuffles: Shuffles | None
) -> Iterator[str]:
    if shuffles and not shuffles.beats:
        yield shuffles.sentence()
    if tagging.ability and tagging.ability.one_factor_wins:
        yield (
            "One general ability explains these answers at least as well as mastery of the "
            "attributes does. Rows count only for what they add to it."
        )
    if hierarchy.unused:
        yield (
            f"No usable expert item needs {conjoined(hierarchy.unused)}, so no raw item can be "
            "tagged with it."
        )
    for group in hierarchy.inseparable if tagging.model else ():
        yield f"{conjoined(group)} cannot be told apart here, and are treated as one attribute."
    if refuted := [f"{e.before} -> {e.after}" for e in hierarchy.evidence if e.refuted]:
        yield f"The responses contradict the given {conjoined(refuted)}. It is kept as given."


def _caveats(tagging: Tagging) -> Iterator[str]:
    if differing := tagging.bank.names(tagging.bank.differing):
        yield (
            "These items differ between the groups by more than the attributes explain: "
            f"{conjoined(differing)}. Their rows rest on the largest group, and on any like it. "
            "To test them, fit with groups and ask for DIF."
        )
    if tagging.untested:
        yield (
            f"The {tagging.untested} method accepts every best row untested. The default method "
            "is safer."
        )
    if tagging.self_check and tagging.self_check.items:
        yield trust_in(tagging.self_check)
    model = tagging.model
    if model and model.holds and (narrower := narrower_steps(model.last)):
        items, named = tagging.bank.items, model.skills.named
        steps = [f"{items[c]} needs {braced(named(row))}" for c, row in narrower.items()]
        steps.sort(key=name_order)
        yield (
            f"Some steps need only part of their item's row: {conjoined(steps)}. "
            "A row for each step would describe them better; validate suggests those rows."
        )


def _notes(tagging: Tagging) -> Iterator[str]:
    bank, shared = tagging.bank, tagging.residuals
    yield from bank.weighting_notes
    if shared and not tagging.untested:
        strong = {column for group in tagging.groups for column in group.columns}
        weak = sorted(
            bank.names(g) for g in shared.groups(shared.significant, 2) if strong.isdisjoint(g)
        )
        if weak:
            groups = conjoined([braced(group) for group in weak], 3)
            yield f"These items share a little more than the model allows: {groups}."
    if tagging.model and tagging.model.clones:
        clones = [braced(names) for names in sorted(map(bank.names, tagging.model.clones))]
        yield f"Near copies count once, as a family: {conjoined(clones, 3)}."
    copies = [f"{bank.items[twin]} of {bank.items[g[0]]}" for g in bank.copies for twin in g[1:]]
    if copies:
        yield f"Exact copies count once: {conjoined(sorted(copies, key=name_order))}."

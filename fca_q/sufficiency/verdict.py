"""From a finished loop to the four answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from fca_q.errors import LimitError
from fca_q.models.forms import DISJUNCTIVE
from fca_q.prerequisites.results import Edge, HierarchyResult
from fca_q.structure import (
    Finding,
    Hierarchy,
    Repair,
    completeness,
    droppable,
    identifiability,
    repair,
)
from fca_q.structure.phrases import braced
from fca_q.sufficiency.convergence import Novelty, Trial, novelty
from fca_q.sufficiency.loop import Pass
from fca_q.sufficiency.results import CheckResult, Judgement
from fca_q.sufficiency.review import Review, stated_hierarchy
from fca_q.sufficiency.tags import Tag
from fca_q.tables import QMatrix, Steps
from fca_q.tagging.results import LeftOut
from fca_q.tagging.workbench import joined
from fca_q.threads import one_blas_thread
from fca_q.wording import conjoined, counted

_NO_RAW_ITEMS = Finding("not_asked", "That needs answers to raw items, which have no row yet.")
_NO_RESPONSES = Finding("not_asked", "That needs responses.")


def judge_structure(q: QMatrix, given: Hierarchy | None) -> CheckResult:
    """The verdict without responses."""
    hierarchy = stated_hierarchy(q, given)
    findings = {
        **_structural(q, given, hierarchy)[0],
        "maximal": _NO_RAW_ITEMS,
        "explained": _NO_RESPONSES,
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


@one_blas_thread()
def judge(run: Pass, inputs: tuple[str, ...]) -> CheckResult:
    q, bench = run.bank.q, run.method.bench
    tags = [run.tags[item] for item in run.bank.raw_items]
    accepted = [tag for tag in tags if tag.report.status == "accepted"]
    steps = run.bank.responses.steps
    extended = _with(q, accepted, steps)
    review = _with_decisions(run, run.method.review(extended))
    found = _novelty(run) if tags else None
    settled = _settled(run, review, found) if found else _NO_RAW_ITEMS
    maximal = (_moved(run) or settled) if found else _NO_RAW_ITEMS
    needing = [tag for tag in accepted if tag.report.form != DISJUNCTIVE]
    structural, caveats = _structural(q, bench.stated, review.hierarchy)
    grown = (
        _structural(_with(q, needing, steps), bench.stated, review.hierarchy)[0]
        if accepted
        else structural
    )
    order = _assumed(q, bench.stated, review.hierarchy)
    in_order = {item: at for at, item in enumerate(bench.q.items)}
    left_out = (LeftOut(bench.items[column], reason) for column, reason in bench.left_out.items())
    return CheckResult(
        q=q,
        findings={**structural, "maximal": maximal, "explained": review.explained},
        extended=Judgement(extended, {**grown, "maximal": settled, "explained": review.explained}),
        hierarchy=review.hierarchy,
        loop_lattices=(run.start, run.lattice),
        people=round(bench.answers.people),
        converged=settled.answer == "yes",
        risk_bound=found.bound if found else None,
        raw_items=tuple(tag.report for tag in tags),
        steps=tuple(run.steps),
        suspect_rows=tuple(sorted(review.suspects, key=lambda row: in_order[row.item])),
        left_out=tuple(sorted(left_out, key=lambda entry: in_order[entry.item])),
        unexplained=review.unexplained,
        repair=_repair(q, order, structural, needing, steps),
        droppable=droppable(q, order),
        accuracy=review.accuracy,
        extended_accuracy=review.extended_accuracy,
        self_check=review.self_check,
        ability=review.ability,
        alerts=review.alerts,
        caveats=(
            *run.bank.notes,
            *caveats,
            *maximal.notes,
            *review.caveats,
            *review.hierarchy.notes,
        ),
        notes=review.notes,
        settings=run.settings.to_dict(),
        item_steps=steps,
        inputs=inputs,
    )


def _with_decisions(run: Pass, review: Review) -> Review:
    """List the edges that the expert's first rows imply and a later decision breaks as dropped."""
    q, found = run.bank.q, review.hierarchy
    if not run.decided:
        return review
    known = {(edge.before, edge.after) for edge in found.dropped}
    broken = [
        Edge(before, after, "implied by Q", refuted=True)
        for before, after in Hierarchy.implied_by(q).edges
        if (before, after) not in known
        and before not in found.structure.named(found.structure.reach[q.attributes.index(after)])
    ]
    return replace(review, hierarchy=replace(found, dropped=(*found.dropped, *broken)))


def _with(q: QMatrix, tags: list[Tag], steps: Steps) -> QMatrix:
    items = [*q.items, *(tag.report.item for tag in tags)]
    rows = [*q.rows, *(tag.row for tag in tags)]
    return replace(QMatrix.from_rows(items, q.attributes, rows), steps=steps)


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


def _novelty(run: Pass) -> Novelty:
    bench, q = run.method.bench, run.bank.q
    # A raw item from the family of an expert's item was not written independently of the lattice.
    # Nor were the steps of one item written independently of each other.
    together = joined([*bench.families, *bench.chains])
    grouped = {column for family in together for column in family}
    raw = sorted(bench.column[item] for item in run.tags)
    families = [*together, *([column] for column in raw if column not in grouped)]
    fixed = [run.method.order.close(row) for row in q.rows]
    trials = []
    for family in families:
        tags = [run.tags[item] for column in family if (item := bench.items[column]) in run.tags]
        if len(tags) == len(family):
            trials.append(
                [
                    Trial(tag.row if tag.report.status == "accepted" else None, tag.rows)
                    for tag in tags
                    if tag.report.status != "rejected"
                ]
            )
        else:
            fixed += [tag.row for tag in tags if tag.report.status == "accepted"]
    return novelty(fixed, trials, q.attributes, run.settings.distance, run.settings.tolerance)


def _moved(run: Pass) -> Finding | None:
    """A `no` to `maximal`, if the raw items moved the expert's lattice."""
    gained = len(run.lattice) - len(run.start)
    if not run.steps or run.settings.distance(run.start, run.lattice) <= run.settings.tolerance:
        return None
    sizes = [len(run.start), *(step.concepts for step in run.steps)]
    movers = [
        step for step, before in zip(run.steps, sizes, strict=False) if step.concepts > before
    ]
    if not movers:
        why = "By the distance given, the raw items move the expert's lattice."
        return Finding(
            "no",
            why,
            "Use the extended Q-matrix.",
            witness={"items": [step.item for step in run.steps]},
        )
    first = movers[0]
    return Finding(
        "no",
        f"Raw items add {counted(gained, 'concept')} to the expert's {len(run.start)}. For one, "
        f"{first.item} needs {braced(first.attributes)}, which the expert's lattice lacks.",
        f"Add the rows of {conjoined([step.item for step in movers])} to the Q-matrix, or use the "
        "extended one.",
        witness={"items": [step.item for step in movers], "concepts_added": gained},
    )


def _holds_every_row(run: Pass) -> bool:
    attributes = run.bank.q.attributes
    order = run.method.bench.stated or Hierarchy.independent(attributes)
    try:
        rows = order.states(len(run.lattice) + 1)[1:]
    except LimitError:
        return False
    return run.lattice.intents().issuperset(rows.tolist())


def _settled(run: Pass, review: Review, found: Novelty) -> Finding:
    """Whether the loop converged, as the answer to `maximal` for the extended Q-matrix."""
    risk = run.settings.risk
    if run.stopped_at_first:
        why = f"{run.steps[-1].item} left the lattice as it was, which is the published rule."
        return Finding(
            "yes", why, notes=("One such item is weak evidence; the default stop is safer.",)
        )
    if review.obstacle:
        return Finding(
            "undecided",
            f"The loop cannot converge: {review.obstacle}.",
            "Mend that first, and check again.",
        )
    if _holds_every_row(run):
        return Finding("yes", "The lattice already holds every row that an item could have.")
    known = run.lattice.intents()
    if waiting := [item for item, tag in run.tags.items() if tag.waiting and tag.row not in known]:
        why = (
            f"The step limit was reached before {conjoined(waiting)}, which would move the lattice."
        )
        return Finding("undecided", why, "Raise max_steps.", witness={"items": waiting})
    witness = {"trials": found.trials, "moves": found.moves, "bound": found.bound}
    chance = f"under the model, the chance that one more item moves it is at most {found.bound:.0%}"
    if found.bound <= risk:
        return Finding("yes", f"The lattice converged: {chance}.", witness=witness)
    more = found.more_items(risk)
    remedy = f"Collect answers to about {counted(more, 'more raw item')}, written independently"
    people = [tag.report.more_people for tag in run.tags.values() if tag.report.more_people]
    if len(run.steps) == run.settings.max_steps:
        remedy = "Raise max_steps"
    elif found.doubtful >= max(found.moves / 2, 1):
        fewer = Novelty(found.moves - found.doubtful, 0, found.trials).more_items(risk)
        remedy = "Settle the undecided items first"
        if people:
            witness["more_people"] = sorted(people)[len(people) // 2]
            remedy += f": about {witness['more_people']:,} more people would settle half of them"
        remedy += f". Then add at least {counted(fewer, 'more raw item')}" if fewer else ""
        more = fewer
    return Finding(
        "undecided",
        f"{counted(found.trials, 'raw item')} cannot show that the lattice has converged: "
        f"{chance}, "
        f"and {risk:.0%} is allowed.",
        f"{remedy}.",
        witness={**witness, "more_items": more},
    )

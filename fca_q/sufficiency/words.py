"""The sentences about a check that the terminal text and the report share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fca_q import thresholds
from fca_q.prerequisites.pages import chains, hierarchy_flag, summarise_hierarchy
from fca_q.sentences import conjoined, counted, counted_items, items_needing, listed, row_of
from fca_q.sufficiency.advice import merges_offer
from fca_q.sufficiency.audit_words import attribute_remedies, audit_facts, most_doubted
from fca_q.tagging.results import DIAGNOSTIC_MODEL

if TYPE_CHECKING:
    from fca_q.sufficiency.joint_needs import JointNeed
    from fca_q.sufficiency.judgement import Judgement
    from fca_q.sufficiency.results import CheckResult
    from fca_q.tagging.results import RawItem, SelfCheck

QUESTIONS = {
    "complete": "Can the items tell every permitted knowledge state apart?",
    "identifiable": "Can the model's parameters be recovered from these items?",
    "maximal": "Would tagging more items leave the lattice as it is?",
    "explained": "Do the listed attributes explain what the items share?",
}
STRUCTURAL = ("complete", "identifiable")
RAW_KEY = (
    "An attribute in [brackets] is there only as a prerequisite. A probability holds under the "
    "diagnostic model where a tag rests on that alone and it fits; otherwise it is as the "
    "expert's own rows bear out."
)

VERDICTS = {
    "sufficient": "The Q-matrix is SUFFICIENT",
    "insufficient": "The Q-matrix is INSUFFICIENT",
    "undecided": "Whether the Q-matrix is sufficient is UNDECIDED",
}
NEXT_STEPS = {
    "structure only": "Nothing to mend so far. Give responses too, to try {items} on them.",
    "not tried on raw items": "Nothing to mend so far. Add answers to raw items, to try those too.",
    "tried on the wording of raw items": "Nothing to mend so far. Give responses to {items} too.",
    "tried on raw items": "Nothing: this check found no fault to mend.",
}


def verdict(result: CheckResult) -> Iterator[str]:
    """The verdict with its scope, then the verdict with the accepted raw items added."""
    q, steps = result.q, result.item_steps
    sizes = [counted_items(q.items, steps), counted(len(q.attributes), "attribute")]
    if result.people:
        sizes.append(counted(result.people, "person", "people"))
    yield f"{VERDICTS[result.verdict]} ({result.scope}): {listed(sizes)}."
    if added := result.extended.q.items[len(q.items) :]:
        answers = result.extended.answers.items()
        open_ = listed(
            f"{key}: {answer}" for key, answer in answers if answer in ("no", "undecided")
        )
        yield (
            f"With the {counted_items(added, steps, 'accepted raw item')} added, it is "
            f"{result.extended.verdict}{f' ({open_})' if open_ else ''}."
        )


def unit(result: CheckResult) -> str:
    """What one row stands for."""
    return "step" if result.item_steps else "item"


def facts(result: CheckResult, most: int | None) -> Iterator[str]:
    """What the answers rest on, with at most `most` names in each list."""
    if result.raw_items:
        yield _raw_summary(result, most)
    yield from audit_facts(result, most)
    yield f"Hierarchy: {summarise_hierarchy(result.hierarchy, most)}"
    yield implication_summary(result.implications, unit(result))
    if result.unexplained:
        groups = (f"({listed(group, most)})" for group in result.unexplained)
        yield f"Unexplained groups of items: {listed(groups, most)}."
    if result.left_out:
        reasons = (f"{entry.item} ({entry.reason.rstrip('.')})" for entry in result.left_out)
        yield f"Expert items left out: {listed(reasons, most, '; ')}."


def _raw_summary(result: CheckResult, most: int | None) -> str:
    counts = Counter(raw.status for raw in result.raw_items)
    parts = [f"{counts['accepted']:,} accepted"]
    for status in ("undecided", "rejected"):
        if names := [raw.item for raw in result.raw_items if raw.status == status]:
            parts.append(f"{len(names):,} {status} ({listed(names, most)})")
    before, after = len(result.start), len(result.lattice)
    moved = f"stayed at {before:,}" if before == after else f"went from {before:,} to {after:,}"
    names, steps = [raw.item for raw in result.raw_items], result.item_steps
    stepped = any(steps.item_of(name) != name for name in names)
    lead = f"Raw items ({counted_items(names, steps)})" if stepped else "Raw items"
    text = f"{lead}: {listed(parts)}. The lattice {moved} concepts."
    settled = result.extended.findings["maximal"].why
    return text if settled == result.findings["maximal"].why else f"{text} {settled}"


def remedies(result: CheckResult, most: int | None) -> list[str]:
    """What mends the expert's Q-matrix, then what is still open once raw items are added."""
    repair = list(_repair(result, most))

    def own(judgement: Judgement) -> list[str]:
        covered = STRUCTURAL if repair else ()
        return [
            f.remedy for key, f in judgement.findings.items() if f.remedy and key not in covered
        ]

    found = [*repair, *([merges_offer(result.merges)] if result.merges else ()), *own(result)]
    if len(result.extended.q.items) > len(result.q.items):
        found += [
            f"With the accepted items added: {remedy}"
            for remedy in own(result.extended)
            if not any(remedy in earlier for earlier in found)
        ]
    found += _keep_confirmed(result) if found else []
    if result.suspect_rows:
        rows = (
            f"{row.item} may need {row_of(row.suggested)}, not {row_of(row.attributes)} "
            f"(probability {row.probability:.2f})"
            for row in result.suspect_rows
        )
        found.append(f"Have the expert look again: {listed(rows, most, '; ')}.")
    elif doubted := [r.item for r in most_doubted(result) if r.probability < thresholds.DOUBTED]:
        found.append(f"Have the expert look again at {conjoined(doubted)}.")
    found += attribute_remedies(result, most)
    distinct = list(dict.fromkeys(found))
    needed = [one for one in distinct if sum(one in other for other in distinct) == 1]
    return needed or [NEXT_STEPS[result.scope].format(items=conjoined(result.q.items, 3))]


def _repair(result: CheckResult, most: int | None) -> Iterator[str]:
    plan = result.repair
    if plan is None or not (plan.use or plan.write):
        return
    actions = []
    if plan.use:
        actions.append(
            f"add the raw {'items' if plan.use[1:] else 'item'} {listed(plan.use, most)}"
        )
    if plan.write:
        actions.append(f"write {items_needing(plan.write)}")
    text = f"To make Q complete and identifiable, {', and '.join(actions)}."
    if plan.write and plan.minimal:
        text += " No fewer will do."
    text += " Checked again, it passes." if plan.verified else " Checked again, it does NOT pass."
    if not plan.use and (simpler := result.findings["identifiable"].witness.get("simpler")):
        text += f" Or, to keep the items simple, write {items_needing(simpler)}."
    witness = result.findings["identifiable"].witness
    if "unconfirmed" in witness:
        write = witness.get("repair", {}).get("write")
        text = (
            f"It takes {counted(witness['items_if_confirmed'], 'more item')} if the unconfirmed "
            f"prerequisites hold, else {len(plan.use) + len(plan.write):,}. {text} Or, if the "
            f"expert confirms them, {f'write {items_needing(write)}, and ' if write else ''}"
            f"check again with:\n{witness['flag']}"
        )
    yield text


def _keep_confirmed(result: CheckResult) -> Iterator[str]:
    """Raw items that join the Q-matrix no longer confirm the edges that it implies."""
    edges = result.hierarchy.evidence
    if any(edge.tried_on for edge in edges) and all(edge.confirmed for edge in edges):
        yield (
            "The raw items confirm the hierarchy. Once they are in the Q-matrix, give it:\n"
            + hierarchy_flag(result.hierarchy.edges)
        )


def all_notes(result: CheckResult) -> list[str]:
    """Every note, once."""
    found = [note for finding in result.findings.values() for note in finding.notes]
    return list(dict.fromkeys((*found, *result.caveats, *result.notes, *result.hierarchy.notes)))


def qualifications(result: CheckResult, most: int | None) -> list[str]:
    """What must be read with the verdict: what it assumes, and how far its tags can be trusted."""
    tatsuoka = result.findings["complete"].caveats
    return list(dict.fromkeys((*_assumption(result, most), *tatsuoka, *result.caveats)))


def _assumption(result: CheckResult, most: int | None) -> Iterator[str]:
    witness = result.findings["complete"].witness
    if witness.get("hierarchy_source") != "implied":
        return
    if not witness["hierarchy"]:
        yield "No hierarchy was given and Q implies none, so attributes count as independent."
        return
    if "unconfirmed" in witness:
        return
    edges = [(before, after) for before, after in witness["hierarchy"]]
    shown = set(edges) == set(result.hierarchy.edges)
    which = " (above)" if shown else f": {listed(chains(edges), most, '; ')}"
    if {(e.before, e.after) for e in result.hierarchy.evidence if e.confirmed}.issuperset(edges):
        yield f"This assumes the hierarchy that Q implies{which}, which the raw items confirm."
        return
    yield (
        f"No hierarchy was given, so this assumes the one that Q implies{which}. If the "
        "attributes are in fact independent, Q is neither complete nor identifiable: it lacks "
        f"a one-attribute item for {listed(witness['if_independent']['missing'], most)}."
    )


def trust_in(score: SelfCheck) -> str:
    """How often the expert's rows came back, and so how far to trust the tags."""
    text = (
        f"Self-check: tagged as if raw, {score.recovered:,} of the expert's {score.items:,} rows "
        "came back"
    )
    if not score.accepted:
        return f"{text}, none surely enough to accept, so read the best rows as suggestions."
    if score.accepted < score.items:
        right = score.accepted - score.disputed
        text += f", as did {right:,} of the {score.accepted:,} that were sure enough to accept"
    if score.sources == (DIAGNOSTIC_MODEL,):
        return f"{text}, and the model fits, so an accepted tag is seldom wrong."
    if score.accepted < thresholds.CERTIFIED:
        return f"{text}; these are too few to certify the error, so tags lean on clear evidence."
    wrong = max(score.disputed / score.accepted, 0.01)
    return f"{text}, so expect about {wrong:.0%} of accepted tags to be wrong."


def spare_items(result: CheckResult, most: int | None = None) -> str:
    """The items that the structure and the accuracy can do without."""
    spare, kept = set(result.droppable.items), result.droppable.kept
    items = [item for item in result.q.steps.items_behind(result.q.items) if item in spare]
    if not items:
        if not result.accuracy:
            return "No item is offered: what dropping one costs in accuracy is not known here."
        return "No item can be dropped without a cost in accuracy, or in what Q can tell apart."
    return (
        f"{listed(items, most)} can be dropped, leaving {counted(len(kept), 'item')} with the same "
        "lattice, completeness and identifiability. No attribute loses more than "
        f"{thresholds.SPARE_ACCURACY:.1%} of people classified rightly."
    )


def accuracies(result: CheckResult) -> dict[str, dict[str, float]]:
    """Each attribute's classification accuracy, keyed by the items that it is classified with."""
    found = {"expert's items": result.accuracy}
    if len(result.extended.q.items) > len(result.q.items):
        found["with raw items"] = result.extended_accuracy
    return {label: dict(shares) for label, shares in found.items() if shares}


def best_row(raw: RawItem) -> str:
    """With what is there only as a prerequisite in brackets; empty if there is no row."""
    names = [f"[{name}]" if name in raw.inherited else name for name in raw.attributes]
    return row_of(names) if names else ""


def grounds(raw: RawItem) -> list[str]:
    """A sentence each on a tag's attributes, its sources, and the expert's items most like it."""
    parts = {
        "Needs": [f"{name} ({chance:.2f})" for name, chance in raw.needs.items()],
        "Rests on": raw.sources,
        "Most like": raw.similar,
    }
    return [f"{lead}: {listed(names)}." for lead, names in parts.items() if names]


MOST_IMPLICATIONS = 50


def implication_summary(needs: Sequence[JointNeed] | None, unit: str = "item") -> str:
    """One line: how many there are, and the one that most items bear out."""
    if needs is None:
        return "Implications: not listed, as this Q-matrix is too large."
    if not needs:
        return "Implications: none beyond the hierarchy."
    more = f", and {len(needs) - 1:,} more" if needs[1:] else ""
    return f"Implications: {_implication(needs[0], unit)}{more}."


def implication_sentences(needs: Sequence[JointNeed], unit: str = "item") -> list[str]:
    """A sentence for each of the first `MOST_IMPLICATIONS`."""
    texts = (_implication(need, unit) for need in needs[:MOST_IMPLICATIONS])
    lines = [f"{text[0].upper()}{text[1:]}." for text in texts]
    if rest := len(needs[MOST_IMPLICATIONS:]):
        lines.append(f"And {rest:,} more, in the JSON and in to_dict().")
    return lines


def _implication(need: JointNeed, unit: str) -> str:
    who = f"{unit}s that need {_all_of(need.premise)} always" if need.premise else f"all {unit}s"
    return f"{who} need {_all_of(need.conclusion)} ({counted(need.items, unit)})"


def _all_of(names: Sequence[str]) -> str:
    return conjoined(names, len(names))

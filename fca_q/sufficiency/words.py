"""The sentences about a check that the terminal text and the report share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fca_q import thresholds
from fca_q.prerequisites.pages import summarise_hierarchy
from fca_q.sentences import conjoined, counted, counted_items, listed, row_of
from fca_q.sufficiency.audit_words import audit_facts
from fca_q.tagging.results import DIAGNOSTIC_MODEL

if TYPE_CHECKING:
    from fca_q.sufficiency.joint_needs import JointNeed
    from fca_q.sufficiency.results import CheckResult
    from fca_q.tagging.results import RawItem, SelfCheck

QUESTIONS = {
    "complete": "Can the items tell every permitted knowledge state apart?",
    "identifiable": "Can the model's parameters be recovered from these items?",
    "maximal": "Would tagging more items leave the lattice as it is?",
    "explained": "Do the listed attributes explain what the items share?",
}
RAW_KEY = (
    "An attribute in [brackets] is there only as a prerequisite. A probability holds under the "
    "diagnostic model where a tag rests on that alone and it fits; otherwise it is as the "
    "expert's own rows bear out."
)


def extension(result: CheckResult) -> Iterator[str]:
    """The verdict with the accepted raw items added, if there are any."""
    if added := result.extended.q.items[len(result.q.items) :]:
        answers = result.extended.answers.items()
        open_ = listed(
            f"{key}: {answer}" for key, answer in answers if answer in ("no", "undecided")
        )
        items = counted_items(added, result.item_steps, f"{result.added_as} raw item")
        yield (
            f"With the {items} added, it is "
            f"{result.extended.verdict}{f' ({open_})' if open_ else ''}."
        )


def unit(result: CheckResult) -> str:
    """What one row stands for."""
    return "step" if result.item_steps else "item"


def facts(result: CheckResult, most: int | None) -> Iterator[str]:
    """What the answers rest on, with at most `most` names in each list."""
    yield from raw_summary(result, most)
    yield from audit_facts(result, most)
    yield f"Hierarchy: {summarise_hierarchy(result.hierarchy, most)}"
    yield implication_summary(result.implications, unit(result))
    if result.unexplained:
        groups = (f"({listed(group, most)})" for group in result.unexplained)
        yield f"Unexplained groups of items: {listed(groups, most)}."
    if result.left_out:
        reasons = (f"{entry.item} ({entry.reason.rstrip('.')})" for entry in result.left_out)
        yield f"Expert items left out: {listed(reasons, most, '; ')}."


def raw_summary(result: CheckResult, most: int | None) -> Iterator[str]:
    """What became of the raw items, if there are any."""
    if not result.raw_items:
        return
    counts = Counter(raw.status for raw in result.raw_items)
    parts = [f"{counts['accepted']:,} accepted"]
    if counts["decided"]:
        parts.append(f"{counts['decided']:,} decided by an expert")
    for status in ("undecided", "rejected"):
        if names := [raw.item for raw in result.raw_items if raw.status == status]:
            parts.append(f"{len(names):,} {status} ({listed(names, most)})")
    before, after = len(result.start), len(result.lattice)
    moved = f"stayed at {before:,}" if before == after else f"went from {before:,} to {after:,}"
    names, steps = [raw.item for raw in result.raw_items], result.item_steps
    stepped = any(steps.item_of(name) != name for name in names)
    lead = f"Raw items ({counted_items(names, steps)})" if stepped else "Raw items"
    yield f"{lead}: {listed(parts)}. The lattice {moved} concepts."


def all_notes(result: CheckResult) -> list[str]:
    """Every note, once."""
    found = [note for finding in result.findings.values() for note in finding.notes]
    return list(dict.fromkeys((*found, *result.caveats, *result.notes, *result.hierarchy.notes)))


def method_notes(result: CheckResult) -> list[str]:
    """For a closing section: each answer's grounds in the field's terms, and every other note."""
    asked = {key: each for key, each in result.findings.items() if each.answer != "not_asked"}
    found = [f"{key.capitalize()}: {each.why}" for key, each in asked.items()]
    if (settled := result.extended.findings["maximal"].why) != result.findings["maximal"].why:
        found.append(f"Maximal, with the {result.added_as} items added: {settled}")
    if result.shuffles:
        found.append(result.shuffles.sentence())
    found.append(f"Saturation: {result.saturation.sentence()}")
    shown = {*result.reading_notes, *qualifications(result, None)}
    return found + [note for note in all_notes(result) if note not in shown]


def qualifications(result: CheckResult, most: int | None) -> list[str]:
    """What must be read with the verdict: what it assumes, and how far its tags can be trusted."""
    elsewhere = {*result.reading_notes, *result.hierarchy.notes}
    if result.self_check and not result.raw_items:
        elsewhere.add(trust_in(result.self_check))
    caveats = (note for note in result.caveats if note not in elsewhere)
    return list(dict.fromkeys((*_assumption(result, most), *caveats)))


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
    if {(e.before, e.after) for e in result.hierarchy.evidence if e.confirmed}.issuperset(edges):
        yield "This assumes the hierarchy that Q implies, which the raw items confirm."
        return
    yield (
        f"No hierarchy was given, so this assumes the one that Q implies. If the "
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


def implication_summary(needs: Sequence[JointNeed] | None, unit: str = "item") -> str:
    """One line: how many there are, and the one that most items bear out."""
    if needs is None:
        return "Implications: not listed, as this Q-matrix is too large."
    if not needs:
        return "Implications: none beyond the hierarchy."
    first = _implication(needs[0], unit)
    return f"Implications: {f'{len(needs):,}, such as that ' * (len(needs) > 1)}{first}."


def implication_sentences(needs: Sequence[JointNeed], unit: str = "item") -> list[str]:
    """A sentence for each."""
    texts = (_implication(need, unit) for need in needs)
    return [f"{text[0].upper()}{text[1:]}." for text in texts]


def _implication(need: JointNeed, unit: str) -> str:
    who = f"{unit}s that need {_all_of(need.premise)} always" if need.premise else f"all {unit}s"
    return f"{who} need {_all_of(need.conclusion)} ({counted(need.items, unit)})"


def _all_of(names: Sequence[str]) -> str:
    return conjoined(names, None)

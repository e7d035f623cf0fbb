"""The first screen of a check in plain words, for the owner of the test."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fca_q.sentences import conjoined, counted, counted_items, listed

if TYPE_CHECKING:
    from fca_q.structure import Finding
    from fca_q.sufficiency.results import CheckResult

# Words in a name that say what a file or folder is for, and not which test it holds.
_ROLES = {"q", "qmatrix", "matrix", "responses", "answers", "items", "data", "input", "tmp"}
_VERDICTS = {
    "sufficient": "The Q-matrix is SUFFICIENT",
    "insufficient": "The Q-matrix is INSUFFICIENT",
    "undecided": "Whether the Q-matrix is sufficient is UNDECIDED",
}
_URGENCY = ("merge", "withhold", "undecided", "report")
_NAMED = 2  # names in the verdict's sentence


class AttributeRow(NamedTuple):
    """`advice` is its `kind` with the `partner`, if any. `accuracy` is a share, by its `basis`."""

    name: str
    advice: str
    kind: str
    partner: str | None
    accuracy: float | None
    basis: str
    items: int
    reason: str


class AnswerRow(NamedTuple):
    """One of the four questions by its `key`, with the answer and its reason in plain words."""

    key: str
    answer: str
    reason: str


def title(result: CheckResult) -> str:
    """The test's name: its Q-matrix file's, less words such as "q"; or else its folder's."""
    for path in map(Path, result.inputs[:1]):
        for name in (path.name.partition(".")[0], path.parent.name):
            parts = name.replace("-", " ").replace("_", " ").split()
            if own := [part for part in parts if part.lower().rstrip("0123456789") not in _ROLES]:
                return name if own == parts else " ".join(own)
    return "Q-matrix check"


def files(result: CheckResult) -> list[str]:
    """The files that were read, without their folders."""
    return [os.path.basename(path) for path in result.inputs]


def what_was_read(result: CheckResult) -> str:
    """The numbers of items, attributes and people."""
    steps = result.item_steps
    sizes = [counted_items(result.q.items, steps), counted(len(result.q.attributes), "attribute")]
    if result.raw_items:
        sizes.append(counted_items([raw.item for raw in result.raw_items], steps, "raw item"))
    if result.people:
        sizes.append(counted(result.people, "person", "people"))
    return listed(sizes)


def verdict_sentence(result: CheckResult) -> str:
    """The verdict with its scope and its chief reason."""
    verdict = f"{_VERDICTS[result.verdict]} ({result.scope})"
    if result.verdict == "sufficient":
        why = "its items tell all the attributes apart"
        why += ", and no attribute was found missing" * (result.answers["explained"] == "yes")
    else:
        worst = "no" if result.verdict == "insufficient" else "undecided"
        key = next(key for key, answer in result.answers.items() if answer == worst)
        why = _reason(result, key, _NAMED)
    if not result.shuffles or result.shuffles.beats:
        return f"{verdict}: {why}."
    lead = f"By the {result.shuffles.source}, these rows are not clearly better than random ones"
    verdict = verdict[0].lower() + verdict[1:]
    if why == _UNBACKED:
        return f"{lead}, so {verdict}."
    return f"{lead}; {'still' if result.verdict == 'sufficient' else 'also'}, {verdict}: {why}."


def alerts(result: CheckResult) -> list[str]:
    """Those that the verdict's sentence does not already give."""
    said = result.shuffles and result.shuffles.sentence()
    return [alert for alert in result.alerts if alert != said]


def attribute_rows(result: CheckResult) -> list[AttributeRow]:
    """A row per attribute, those that need action first."""
    rows = [
        AttributeRow(
            each.attribute,
            f"merge with {each.with_}" if each.with_ else each.advice,
            each.advice,
            each.with_,
            each.accuracy,
            each.accuracy_basis or "",
            each.items,
            each.reason,
        )
        for each in result.attribute_advice
    ]
    return sorted(rows, key=lambda row: _URGENCY.index(row.kind))


def advice_counts(rows: list[AttributeRow]) -> str:
    """How many get each advice."""
    counts = Counter(row.kind for row in rows)
    return listed(f"{n:,} {'to ' * (kind != 'undecided')}{kind}" for kind, n in counts.items())


def answer_rows(result: CheckResult, most: int | None) -> list[AnswerRow]:
    """The four answers in brief. `method_notes` has their grounds in the field's terms."""
    return [
        AnswerRow(key, answer.replace("_", " "), _reason(result, key, most))
        for key, answer in result.answers.items()
    ]


_UNBACKED = "the rows are not clearly better than random ones"
_YES = {
    "complete": "each attribute has an item of its own",
    "identifiable": "each attribute has enough items that set it apart",
    "maximal": "more items are unlikely to bring a new combination of attributes",
    "explained": "no attribute was found missing",
}
_NOT_ASKED = {
    "maximal": "that needs raw items, which have no row yet",
    "explained": "that needs responses",
}


def _reason(result: CheckResult, key: str, most: int | None) -> str:
    """A clause, to follow a colon."""
    finding = result.findings[key]
    witness = finding.witness
    if finding.answer in ("yes", "not_asked"):
        return (_YES if finding.answer == "yes" else _NOT_ASKED)[key]
    if key in ("complete", "identifiable"):
        return _structural(key, finding, most)
    if "p_value" in witness:
        return _UNBACKED
    if "bound" in witness:
        return "too few raw items have a sure row to rule out new combinations of attributes"
    if "concepts_added" in witness:
        items = conjoined(witness["items"], most)
        return f"raw items need combinations of attributes that the expert's lack ({items})"
    first = finding.why.removesuffix(".")
    names = (*result.q.attributes, *result.q.items, *(raw.item for raw in result.raw_items))
    named = first.startswith(tuple(f"{name}{after}" for name in names for after in " ,"))
    return first if named else first[0].lower() + first[1:]


def _structural(key: str, finding: Finding, most: int | None) -> str:
    witness = finding.witness
    if missing := witness.get("missing"):
        if key == "identifiable":
            return "it is not complete, so some patterns of mastery look alike"
        has = "have no item of their" if missing[1:] else "has no item of its"
        return f"{conjoined(missing, most)} {has} own{' but late steps' * (finding.answer != 'no')}"
    if few := [each["attribute"] for each in witness.get("too_few", ())]:
        return f"too few items measure {conjoined(few, most)}"
    if twins := witness.get("twins"):
        return f"too few items tell {conjoined(twins[0], most)} apart"
    if edges := witness.get("unconfirmed"):
        return f"it rests on {counted(len(edges), 'prerequisite')} that nothing confirms yet"
    return "the items may be too few to tell slips and guesses from mastery"

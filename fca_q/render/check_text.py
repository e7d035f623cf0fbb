"""The result of `check` in words: the verdict, then why, then what to do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from fca_q.render.hierarchy_text import edge_table, summarise_hierarchy
from fca_q.render.words import counted, listed, paragraph, table

if TYPE_CHECKING:
    from fca_q.sufficiency.results import CheckResult
    from fca_q.tagging.results import RawItem

MOST_NAMES = 4
FEWEST_NOTES = 2
SCREEN_LINES = 40

VERDICTS = {
    "sufficient": "The Q-matrix is SUFFICIENT",
    "insufficient": "The Q-matrix is INSUFFICIENT",
    "undecided": "Whether the Q-matrix is sufficient is UNDECIDED",
}
NEXT_STEPS = {
    "structure only": "Nothing to mend so far. Give responses too, to try the Q-matrix on them.",
    "not tried on raw items": "Nothing to mend so far. Add answers to raw items, to try those too.",
    "tried on raw items": "Nothing: this check found no fault to mend.",
}


def describe_check(result: CheckResult, full: bool = False) -> str:
    """One screen of text; or, with `full`, every name, note and raw item as well."""
    most = None if full else MOST_NAMES
    sections = [
        [line for alert in result.alerts for line in paragraph(alert, "ALERT: ")],
        [line for sentence in _verdict(result) for line in paragraph(sentence)],
        ["Why", *_answers(result), *_hanging(_facts(result, most), "  - ")],
        ["What to do", *_numbered(_remedies(result, most))],
    ]
    used = sum(len(lines) + 1 for lines in sections if lines) + 2  # the notes' first and last lines
    sections.append(_notes(result, None if full else SCREEN_LINES - used))
    sections += _tables(result) if full else ()
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _hanging(texts: Iterable[str], lead: str) -> list[str]:
    return [line for text in texts for line in paragraph(text, lead)]


def _numbered(texts: Iterable[str]) -> list[str]:
    return [line for n, text in enumerate(texts, 1) for line in paragraph(text, f"  {n}. ")]


def _verdict(result: CheckResult) -> Iterator[str]:
    sizes = [counted(len(result.q.items), "item"), counted(len(result.q.attributes), "attribute")]
    if result.people:
        sizes.append(counted(result.people, "person", "people"))
    yield f"{VERDICTS[result.verdict]} ({result.scope}): {listed(sizes)}."
    if added := len(result.extended.q.items) - len(result.q.items):
        answers = result.extended.answers.items()
        open_ = listed(
            f"{key}: {answer}" for key, answer in answers if answer in ("no", "undecided")
        )
        yield (
            f"With the {counted(added, 'accepted raw item')} added, it is "
            f"{result.extended.verdict}{f' ({open_})' if open_ else ''}."
        )


def _answers(result: CheckResult) -> list[str]:
    from fca_q.sufficiency.results import QUESTIONS

    lines, width = [], max(map(len, result.answers.values()))
    for key, finding in result.findings.items():
        answer = "NO" if finding.answer == "no" else finding.answer.replace("_", " ")
        asked = QUESTIONS[key] if finding.answer == "not_asked" else f"{key.capitalize()}?"
        lines += paragraph(f"{asked} {finding.why}", f"  {answer:<{width}}  ")
    return lines


def _facts(result: CheckResult, most: int | None) -> Iterator[str]:
    if result.raw_items:
        yield _raw_summary(result, most)
    yield f"Hierarchy: {summarise_hierarchy(result.hierarchy, most)}"
    if result.answers["explained"] != "not_asked":
        groups = (f"({listed(group, most)})" for group in result.unexplained)
        yield f"Unexplained groups of items: {listed(groups, most) or 'none detected'}."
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
    text = f"Raw items: {listed(parts)}. The lattice {moved} concepts."
    settled = result.extended.findings["maximal"].why
    return text if settled == result.findings["maximal"].why else f"{text} {settled}"


def _remedies(result: CheckResult, most: int | None) -> list[str]:
    """What mends the expert's Q-matrix, then what is still open once raw items are added."""
    remedies = [finding.remedy for finding in result.findings.values() if finding.remedy]
    if len(result.extended.q.items) > len(result.q.items):
        remedies += [
            f"With the accepted items added: {finding.remedy}"
            for finding in result.extended.findings.values()
            if finding.remedy and not any(finding.remedy in earlier for earlier in remedies)
        ]
    if result.suspect_rows:
        rows = (
            f"{row.item} may need {_row(row.suggested)}, not {_row(row.attributes)} "
            f"({row.probability:.2f} under the model)"
            for row in result.suspect_rows
        )
        remedies.append(f"Have the expert look again: {listed(rows, most, '; ')}.")
    distinct = list(dict.fromkeys(remedies))
    needed = [one for one in distinct if sum(one in other for other in distinct) == 1]
    return needed or [NEXT_STEPS[result.scope]]


def _notes(result: CheckResult, room: int | None) -> list[str]:
    """What qualifies the verdict, then as much advice as fits in `room` lines."""
    kept: list[str] = []
    advice = [*result.notes, *result.hierarchy.notes]
    for key, finding in result.findings.items():
        if key == "identifiable" and finding.answer == "no":  # its notes cannot make that worse
            advice += finding.notes
        else:
            kept += finding.notes
    notes = list(dict.fromkeys((*kept, *advice)))
    shown, fewest = len(notes), len(set(kept)) + FEWEST_NOTES
    while room is not None and shown > fewest and len(_hanging(notes[:shown], "  - ")) > room:
        shown -= 1
    lines = _hanging(notes[:shown], "  - ")
    unseen = [counted(len(notes) - shown, "more note")] if shown < len(notes) else []
    if room is not None and result.raw_items:
        unseen.append("every raw item's row and reason")
    if unseen:
        lines += paragraph(f"For {' and '.join(unseen)}, use --full or to_dict().", "  - ")
    return ["Notes", *lines] if lines else []


def _row(attributes: Iterable[str]) -> str:
    return " + ".join(attributes) or "nothing"


def _tag(raw: RawItem) -> tuple[str, ...]:
    own = _row(f"[{name}]" if name in raw.inherited else name for name in raw.attributes)
    rivals = listed((f"{_row(r.attributes)} ({r.probability:.2f})" for r in raw.rivals), None, "; ")
    reason = (
        f"{raw.reason} Rivals: {rivals}." if rivals and raw.status == "undecided" else raw.reason
    )
    probability = "" if raw.probability is None else f"{raw.probability:.3f}"
    return raw.item, raw.status, own if raw.attributes else "", raw.form or "", probability, reason


def _tables(result: CheckResult) -> Iterator[list[str]]:
    if result.hierarchy.evidence:
        yield ["Prerequisites", *edge_table(result.hierarchy.evidence)]
    if result.raw_items:
        yield [
            "Raw items ([inherited] as a prerequisite; p holds under the model)",
            *table(("item", "status", "row", "form", "p", "reason"), map(_tag, result.raw_items)),
        ]

"""The result of `check` in words: the verdict, then why, then what to do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from fca_q.render import implication_words
from fca_q.render.check_words import (
    accuracies,
    all_notes,
    facts,
    qualifications,
    remedies,
    row_of,
    spare_items,
    unit,
    verdict,
)
from fca_q.render.hierarchy_text import edge_table
from fca_q.render.words import paragraph, table
from fca_q.wording import listed

if TYPE_CHECKING:
    from fca_q.sufficiency.results import CheckResult
    from fca_q.tagging.results import RawItem

MOST_NAMES = 4


def describe_check(result: CheckResult, full: bool = False) -> str:
    """One screen of text; or, with `full`, every name, note and raw item as well."""
    most = None if full else MOST_NAMES
    sections = [
        [line for alert in result.alerts for line in paragraph(alert, "ALERT: ")],
        [line for sentence in verdict(result) for line in paragraph(sentence)],
        ["Why", *_answers(result), *_hanging(facts(result, most), "  - ")],
        ["What to do", *_numbered(remedies(result, most))],
        _notes(result, full),
    ]
    sections += _tables(result) if full else ()
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _hanging(texts: Iterable[str], lead: str) -> list[str]:
    return [line for text in texts for line in paragraph(text, lead)]


def _numbered(texts: Iterable[str]) -> list[str]:
    return [line for n, text in enumerate(texts, 1) for line in paragraph(text, f"  {n}. ")]


def _answers(result: CheckResult) -> list[str]:
    from fca_q.sufficiency.results import QUESTIONS

    lines, width = [], max(map(len, result.answers.values()))
    for key, finding in result.findings.items():
        answer = "NO" if finding.answer == "no" else finding.answer.replace("_", " ")
        asked = QUESTIONS[key] if finding.answer == "not_asked" else f"{key.capitalize()}?"
        lines += paragraph(f"{asked} {finding.why}", f"  {answer:<{width}}  ")
    return lines


def _notes(result: CheckResult, full: bool) -> list[str]:
    if full:
        return ["Notes", *_hanging(all_notes(result), "  - ")]
    rest = (
        "every note, the raw items and accuracy" if result.people else "every note and spare items"
    )
    notes = [*qualifications(result, MOST_NAMES), f"For {rest}, use --full or to_dict()."]
    return ["Notes", *_hanging(notes, "  - ")]


def _tag(raw: RawItem) -> tuple[str, ...]:
    own = row_of(f"[{name}]" if name in raw.inherited else name for name in raw.attributes)
    rivals = listed(
        (f"{row_of(r.attributes)} ({r.probability:.2f})" for r in raw.rivals), None, "; "
    )
    reason = (
        f"{raw.reason} Rivals: {rivals}." if rivals and raw.status == "undecided" else raw.reason
    )
    probability = "" if raw.probability is None else f"{raw.probability:.3f}"
    return raw.item, raw.status, own if raw.attributes else "", raw.form or "", probability, reason


def _tables(result: CheckResult) -> Iterator[list[str]]:
    yield ["Items that could be dropped", *paragraph(spare_items(result), "  ")]
    if columns := accuracies(result):
        rows = (
            (
                name,
                *(f"{shares[name]:.1%}" if name in shares else "" for shares in columns.values()),
            )
            for name in result.q.attributes
        )
        yield ["People classified rightly (under the model)", *table(("attribute", *columns), rows)]
    if result.hierarchy.evidence:
        yield ["Prerequisites", *edge_table(result.hierarchy.evidence)]
    if result.implications:
        yield [
            "Implications (true of these items; one more item could break them)",
            *_hanging(implication_words.sentences(result.implications, unit(result)), "  - "),
        ]
    if result.raw_items:
        yield [
            "Raw items ([inherited] as a prerequisite; p holds under the model)",
            *table(("item", "status", "row", "form", "p", "reason"), map(_tag, result.raw_items)),
        ]

"""The result of `check` in words: the verdict, then why, then what to do."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from fca_q.render import implication_words
from fca_q.render.check_words import (
    RAW_KEY,
    accuracies,
    all_notes,
    best_row,
    facts,
    grounds,
    qualifications,
    remedies,
    row_of,
    spare_items,
    unit,
    verdict,
)
from fca_q.render.hierarchy_text import edge_table
from fca_q.render.words import paragraph, table
from fca_q.sentences import conjoined, listed

if TYPE_CHECKING:
    from fca_q.sufficiency.results import CheckResult
    from fca_q.tagging.results import RawItem

SCREEN = 35  # lines
# Ever shorter texts: the most names in a list, and whether a reason keeps only its first sentence
# and a long attribute only the start of its name.
_BREVITY = ((4, False), (2, False), (1, False), (1, True))
_NAME_WIDTH = 20


def describe_check(result: CheckResult, full: bool = False) -> str:
    """One screen of text; or, with `full`, every name, note and raw item as well."""
    if full:
        return _described(result, None, False)
    for most, terse in _BREVITY:
        text = _described(result, most, terse)
        if text.count("\n") < SCREEN:
            break
    return text


def _described(result: CheckResult, most: int | None, terse: bool) -> str:
    brief = _abridger(result.q.attributes if terse else ())
    sections = [
        [line for alert in result.alerts for line in paragraph(alert, "ALERT: ")],
        [line for sentence in verdict(result) for line in paragraph(sentence)],
        [
            "Why",
            *_answers(result, terse, brief),
            *_hanging(map(brief, facts(result, most)), "  - "),
        ],
        ["What to do", *_numbered(map(brief, remedies(result, most)))],
        ["Notes", *_hanging(map(brief, _notes(result, most)), "  - ")],
    ]
    sections += _tables(result) if most is None else ()
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _abridger(names: Sequence[str]) -> Callable[[str], str]:
    """Cuts long names short in a text, where their starts still tell them apart.

    >>> _abridger(["a" * 30, "b" * 30, "b" * 31])("a" * 30 + " " + "b" * 30)
    'aaaaaaaaaaaaaaaaaaaa… bbbbbbbbbbbbbbbbbbbbbbbbbbbbbb'
    """
    starts = Counter(name[:_NAME_WIDTH] for name in names)
    long = [n for n in names if len(n) > _NAME_WIDTH + 1 and starts[n[:_NAME_WIDTH]] == 1]
    if not long:
        return str
    pattern = re.compile("|".join(map(re.escape, long)))
    return lambda text: pattern.sub(lambda found: f"{found[0][:_NAME_WIDTH]}…", text)


def _hanging(texts: Iterable[str], lead: str) -> list[str]:
    return [line for text in texts for line in paragraph(text, lead)]


def _numbered(texts: Iterable[str]) -> list[str]:
    return [line for n, text in enumerate(texts, 1) for line in paragraph(text, f"  {n}. ")]


def _answers(result: CheckResult, terse: bool, brief: Callable[[str], str]) -> list[str]:
    from fca_q.sufficiency.results import QUESTIONS

    lines, width = [], max(map(len, result.answers.values()))
    for key, finding in result.findings.items():
        answer = "NO" if finding.answer == "no" else finding.answer.replace("_", " ")
        asked = QUESTIONS[key] if finding.answer == "not_asked" else f"{key.capitalize()}?"
        why = re.split(r"(?<=\.) (?=[A-Z])", finding.why)[0] if terse else finding.why
        lines += paragraph(f"{asked} {brief(why)}", f"  {answer:<{width}}  ")
    return lines


def _notes(result: CheckResult, most: int | None) -> list[str]:
    if most is None:
        return all_notes(result)
    rest = ["every note", *["the raw items"] * bool(result.raw_items)]
    rest.append("accuracy" if accuracies(result) else "spare items")
    return [*qualifications(result, most), f"For {conjoined(rest)}, use --full or to_dict()."]


def _tag(raw: RawItem) -> tuple[str, ...]:
    rivals = listed(
        (f"{row_of(r.attributes)} ({r.probability:.2f})" for r in raw.rivals), None, "; "
    )
    open_ = [f"Rivals: {rivals}."] if rivals and raw.status == "undecided" else []
    reason = " ".join([raw.reason, *open_, *grounds(raw)])
    probability = "" if raw.probability is None else f"{raw.probability:.3f}"
    return raw.item, raw.status, best_row(raw), raw.form or "", probability, reason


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
            "Raw items",
            *paragraph(RAW_KEY, "  "),
            *table(("item", "status", "row", "form", "p", "reason"), map(_tag, result.raw_items)),
        ]

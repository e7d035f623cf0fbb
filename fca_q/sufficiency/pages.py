"""The result of `check` in words: the verdict, then why, then what to do."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from fca_q.prerequisites.pages import edge_table
from fca_q.render.page import Block, Heading, Indented, Page, bullets, titled
from fca_q.sentences import conjoined, listed, row_of
from fca_q.sufficiency.audit_words import advice_table, doubted_table
from fca_q.sufficiency.words import (
    QUESTIONS,
    RAW_KEY,
    accuracies,
    all_notes,
    best_row,
    facts,
    grounds,
    implication_sentences,
    qualifications,
    remedies,
    spare_items,
    unit,
    verdict,
)

if TYPE_CHECKING:
    from fca_q.sufficiency.results import CheckResult
    from fca_q.tagging.results import RawItem

SCREEN = 35  # lines
# Ever shorter texts: the most names in a list, and whether a reason keeps only its first sentence
# and a long attribute only the start of its name.
_BREVITY = ((4, False), (2, False), (1, False), (1, True))
_NAME_WIDTH = 20


def check_page(result: CheckResult, full: bool = False) -> Page:
    """One screen of text; or, with `full`, every name, note and raw item as well."""
    if full:
        return _page(result, None, False)
    for most, terse in _BREVITY:
        page = _page(result, most, terse)
        if page.text().count("\n") < SCREEN:
            break
    return page


def _page(result: CheckResult, most: int | None, terse: bool) -> Page:
    brief = _abridger(result.q.attributes if terse else ())

    def advice(text: str, lead: str = "  - ") -> Indented:
        words, _, flag = text.partition("\n")
        return Indented(brief(words), lead, flag)

    to_do = (advice(text, f"  {n}. ") for n, text in enumerate(remedies(result, most), 1))
    return Page(
        [Indented(alert, "ALERT: ") for alert in result.alerts],
        list(verdict(result)),
        titled("Why", *_answers(result, terse, brief), *bullets(map(brief, facts(result, most)))),
        titled("What to do", *to_do),
        [Heading("Notes"), *map(advice, _notes(result, most))],
        *(_tables(result) if most is None else ()),
    )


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


def _answers(result: CheckResult, terse: bool, brief: Callable[[str], str]) -> list[Block]:
    lines, width = list[Block](), max(map(len, result.answers.values()))
    for key, finding in result.findings.items():
        answer = "NO" if finding.answer == "no" else finding.answer.replace("_", " ")
        asked = QUESTIONS[key] if finding.answer == "not_asked" else f"{key.capitalize()}?"
        why = re.split(r"(?<=\.) (?=[A-Z])", finding.why)[0] if terse else finding.why
        lines.append(Indented(f"{asked} {brief(why)}", f"  {answer:<{width}}  "))
    return lines


def _notes(result: CheckResult, most: int | None) -> list[str]:
    if most is None:
        return all_notes(result)
    rest = ["every note", *["the raw items"] * bool(result.raw_items)]
    rest.append("accuracy" if accuracies(result) else "each edge")
    return [*qualifications(result, most), f"For {conjoined(rest)}, use --full or to_dict()."]


def _tag(raw: RawItem) -> tuple[str, ...]:
    rivals = listed(
        (f"{row_of(r.attributes)} ({r.probability:.2f})" for r in raw.rivals), None, "; "
    )
    open_ = [f"Rivals: {rivals}."] if rivals and raw.status == "undecided" else []
    reason = " ".join([raw.reason, *open_, *grounds(raw)])
    probability = "" if raw.probability is None else f"{raw.probability:.3f}"
    return raw.item, raw.status, best_row(raw), raw.form or "", probability, reason


def _tables(result: CheckResult) -> Iterator[list[Block]]:
    yield titled("Which attributes to report", advice_table(result))
    if (doubted := doubted_table(result))[1]:
        yield titled("The most doubted rows", doubted)
    yield titled("Items that could be dropped", Indented(spare_items(result)))
    if columns := accuracies(result):
        rows = [
            [name, *(f"{of[name]:.1%}" if name in of else "" for of in columns.values())]
            for name in result.q.attributes
        ]
        yield titled("People classified rightly (under the model)", (("attribute", *columns), rows))
    if result.hierarchy.evidence:
        yield titled("Prerequisites", edge_table(result.hierarchy.evidence))
    yield titled(
        "Implications (true of these items; one more item could break them)",
        *bullets(implication_sentences(result.implications or (), unit(result))),
    )
    if result.raw_items:
        header = ("item", "status", "row", "form", "p", "reason")
        yield titled("Raw items", Indented(RAW_KEY), (header, list(map(_tag, result.raw_items))))

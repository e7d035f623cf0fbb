"""The result of `check` as text: the verdict, the attributes, what to do, and the four answers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from fca_q.prerequisites.pages import edge_table
from fca_q.render.page import Block, Indented, Page, bullets, titled
from fca_q.sentences import counted, listed, row_of, uncut
from fca_q.sufficiency import overview, words
from fca_q.sufficiency.actions import to_do
from fca_q.sufficiency.audit_words import doubted_table
from fca_q.sufficiency.panel.pages import lattice_change, panel_page, panel_summary

if TYPE_CHECKING:
    from fca_q.sufficiency.results import CheckResult
    from fca_q.tagging.results import RawItem

SCREEN = 35  # lines
_NAME_WIDTH = 20


class _Room(NamedTuple):
    """The most of each kind of thing that a page shows; None for all."""

    attributes: int | None = None
    names: int | None = None  # in a list
    tasks: int | None = None
    remarks: int | None = None
    abridged: bool = False  # whether a long attribute keeps only the start of its name


# Ever shorter texts. What was read, the verdict and the alerts are never cut.
_ROOMS = (
    _Room(16, 4, 3),
    _Room(12, 2, 3),
    _Room(8, 2, 3),
    _Room(8, 1, 3, None, True),
    _Room(5, 1, 3, None, True),
    _Room(3, 1, 3, 3, True),
    _Room(3, 1, 2, 2, True),
    _Room(3, 1, 1, 1, True),
    _Room(0, 1, 1, 0, True),
)


def check_page(result: CheckResult, full: bool = False) -> Page:
    """One screen of text; or, with `full`, every name, note and raw item as well.

    A finding's own sentences name everything only if the check ran inside `sentences.uncut`.
    """
    if full:
        with uncut():
            method = titled("Method", *bullets(words.method_notes(result)))
            return Page(*_sections(result, _Room()), *_tables(result), method)
    for room in _ROOMS:
        page = Page(*_sections(result, room))
        if page.text().count("\n") < SCREEN:
            break
    return page


def _sections(result: CheckResult, room: _Room) -> Iterator[list[Block]]:
    brief = _abridger(result.q.attributes if room.abridged else ())

    def advice(text: str, lead: str = "  - ") -> Indented:
        sentences, _, flag = text.partition("\n")
        return Indented(brief(sentences), lead, flag)

    read = overview.what_was_read(result)
    source = f" ({listed(files)})" if (files := overview.files(result)) else ""
    yield [f"{overview.title(result)}{source}: {read}.", *bullets(result.reading_notes)]
    alerts = (Indented(brief(alert), "ALERT: ") for alert in overview.alerts(result))
    yield [overview.verdict_sentence(result), *alerts]
    if result.panel and room.names is None:
        yield from map(list, panel_page(result.panel, None).sections)
    elif result.panel:
        yield [f"{panel_summary(result.panel)} {lattice_change(result.panel)}"]
    yield _attributes(result, room.attributes, brief)
    tasks = to_do(result, room.names)
    shown = enumerate(tasks[: room.tasks], 1)
    yield titled("What to do", *(advice(text, f"  {n}. ") for n, text in shown))
    full = room.names is None
    remarks = [
        *words.extension(result),
        *(words.facts(result, None) if full else words.raw_summary(result, room.names)),
        *words.qualifications(result, room.names),
    ]
    answers = _answers(result, room.names, brief)
    yield titled("The four answers", *answers, *map(advice, remarks[: room.remarks]))
    if not full:
        left = len(tasks[room.tasks :])
        rest = f"{counted(left, 'more thing')} to do and every detail" if left else "every detail"
        yield [f"For {rest}, use --full or to_dict(); for the report, --out DIR."]


def _attributes(result: CheckResult, most: int | None, brief: Callable[[str], str]) -> list[Block]:
    rows = overview.attribute_rows(result)
    header = ["attribute", "advice", "accuracy", "items"]
    shown = rows if most is None or len(rows) <= most + 1 else rows[:most]
    cells = [
        [
            brief(r.name),
            brief(r.advice),
            "" if r.accuracy is None else f"{r.accuracy:.0%}",
            f"{r.items:,}",
        ]
        for r in shown
    ]
    heading = f"Attributes: {overview.advice_counts(rows)}"
    if 0 < len(shown) < len(rows):
        heading += f" (the first {len(shown)} of {len(rows):,})"
    if any(row.accuracy is not None for row in shown):
        return titled(heading, (header, cells))
    bare = [[*line[:2], line[3]] for line in (header, *cells)]
    return titled(heading, (bare[0], bare[1:])) if shown else [heading]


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


def _answers(result: CheckResult, most: int | None, brief: Callable[[str], str]) -> list[Block]:
    rows = overview.answer_rows(result, most)
    leads = [
        f"{row.key.capitalize()}? {'NO' if row.answer == 'no' else row.answer}" for row in rows
    ]
    width = max(map(len, leads))
    return [
        Indented(brief(row.reason), f"  {lead:<{width}}  ")
        for row, lead in zip(rows, leads, strict=True)
    ]


def _tag(raw: RawItem) -> tuple[str, ...]:
    rivals = listed(
        (f"{row_of(r.attributes)} ({r.probability:.2f})" for r in raw.rivals), None, "; "
    )
    open_ = [f"Rivals: {rivals}."] if rivals and raw.status == "undecided" else []
    reason = " ".join([raw.reason, *open_, *words.grounds(raw)])
    probability = "" if raw.probability is None else f"{raw.probability:.3f}"
    return raw.item, raw.status, words.best_row(raw), raw.form or "", probability, reason


def _tables(result: CheckResult) -> Iterator[list[Block]]:
    yield titled(
        "Why each attribute gets its advice",
        *bullets(row.reason for row in overview.attribute_rows(result)),
    )
    if (doubted := doubted_table(result))[1]:
        yield titled("The most doubted rows", doubted)
    yield titled("Items that could be dropped", Indented(words.spare_items(result)))
    if columns := words.accuracies(result):
        rows = [
            [name, *(f"{of[name]:.1%}" if name in of else "" for of in columns.values())]
            for name in result.q.attributes
        ]
        yield titled("People classified rightly (under the model)", (("attribute", *columns), rows))
    if result.hierarchy.evidence:
        yield titled("Prerequisites", edge_table(result.hierarchy.evidence))
    yield titled(
        "Implications (true of these items; one more item could break them)",
        *bullets(words.implication_sentences(result.implications or (), words.unit(result))),
    )
    if result.raw_items:
        header = ("item", "status", "row", "form", "p", "reason")
        yield titled(
            "Raw items", Indented(words.RAW_KEY), (header, list(map(_tag, result.raw_items)))
        )

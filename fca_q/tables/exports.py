"""The exports of quiz platforms: a description of each one's columns, and one reader for all."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.sentences import counted, quoted
from fca_q.tables.columns import Origin, Table
from fca_q.tables.formats.cell_values import canonical, number, score_of
from fca_q.tables.guessing.answer_keys import bad_score
from fca_q.tables.names import folded, require
from fca_q.tables.options import MAX_SCORE, Reading, option
from fca_q.tables.values import MISSING, Responses, Scored

_LEADING = 40  # an export shows what it is within so many columns
_ROUNDING = 0.0051  # points are written with two decimals
_POINTS = r"(?P<points>\d+(?:[.,]\d+)?)"


@dataclass(frozen=True)
class Export:
    """The columns of an export, as patterns that match a whole text in any letter case.

    sign: a heading that tells this export from other tables.
    score: the heading of a column of points, after the heading to its left and a tab. It may
        capture the `item`, its `number`, its `text` and the `points` that it is worth.
    names: what a Q-matrix may call an item, besides Q1 and the like; the first is the default.
    person: headings of the people's IDs, the best first.
    cell: a cell of points, which captures those `earned`, and perhaps the `points` possible.
    key, worth: the headings of a question's right answer and of its points possible, which capture
        its `number`. A question with no right answer, or worth no points, is no item.
    unanswered: what stands in place of the points where there are none.
    attempt: the heading that numbers a person's attempts.
    summary: the label of a row that is no person, if the export has such rows.
    """

    platform: str
    sign: str
    score: str
    names: tuple[str, ...]
    person: tuple[str, ...]
    cell: str = "(?P<earned>.*)"
    key: str = "(?!)"
    worth: str = "(?!)"
    unanswered: str = ""
    attempt: str = "attempt"
    summary: str = ""


_EMAIL = r"(\w+ ){0,2}(e-?mail|correo|courriel)([ -]\w+)?"
_GOOGLE_SCORE = r" \[(score|punktzahl|puntuación|pontuação|punteggio|skor|баллы|得分|分数|スコア)\]"
_MOODLE_ITEM = rf"(?P<item>[^\W\d]+\.? (?P<number>\d+)) ?/ ?{_POINTS}"
EXPORTS = (
    Export(
        "Moodle",
        sign=r"Q\. \d+ ?/ ?[\d.,]+|[^\W\d]+\.? \d+ /\d+[.,]\d+",
        score=rf".*\t{_MOODLE_ITEM}",
        names=("{heading}", "{item}"),
        person=(_EMAIL, "username", "id number"),
        unanswered="-|not yet graded|requires grading",
        summary=r"(overall|group) average|\w+durchschnitt|moyenne globale|promedio general",
    ),
    Export(
        "Canvas",
        sign=r"\d{3,}: .*|n correct",
        score=rf"(?P<item>(?P<id>\d+):\s*(?P<text>.*))\t{_POINTS}(\.\d+)?",  # pandas adds the .1
        names=("{item}", "{text}", "{id}"),
        person=("id", "sis_id"),
    ),
    Export(
        "Google Forms",
        sign=f".*{_GOOGLE_SCORE}",
        score=rf".*\t(?P<item>.*){_GOOGLE_SCORE}(\.\d+)?",
        names=("{item}", "{heading}"),
        person=("username", _EMAIL),
        cell=rf"(?P<earned>.*?)(\s*/\s*{_POINTS})?",
        unanswered="--",
    ),
    Export(
        "ZipGrade",
        sign=r"zipgrade ?id|prikey1|#1 primary answer",
        score=r".*\t(points|earnedpts?|q|#(?=\d+ points))(?P<number>\d+)( points earned)?",
        names=("{heading}", "Points{number}"),
        person=("zipgrade ?id", "student ?id", "external ?(id|ref)", "custom ?id"),
        key=r"(prikey|#(?=\d+ primary))(?P<number>\d+)( primary answer)?",
        worth=r"posspt(?P<number>\d+)",
    ),
)
_SIGNS = re.compile("|".join(export.sign for export in EXPORTS), re.IGNORECASE | re.DOTALL)
_ANY_NAMES = ("Q{number}", "Question {number}", "Item{number}", "{number}")


class _Question(NamedTuple):
    """A column of points: each row's, with NaN for none, and those possible if they are stated."""

    column: int
    fields: dict[str, str]
    earned: NDArray[np.float64]
    points: float | None


def _match(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.IGNORECASE | re.DOTALL)


def _headed(table: Table, pattern: str) -> list[int]:
    return [at for at, name in enumerate(table.names[:_LEADING]) if _match(pattern, name)]


def read_export(table: Table, tagged: Sequence[str], reading: Reading) -> Scored | None:
    """The scores in a platform's export. None for another table, or if options lay it out."""
    if reading.key is not None or reading.log_columns or reading.layout in ("log", "items-in-rows"):
        return None
    if not any(map(_SIGNS.fullmatch, table.names[:_LEADING])):
        return None
    for export in EXPORTS:
        if _headed(table, export.sign):
            pairs = map("\t".join, zip(("", *table.names), table.names, strict=False))
            found = {at: m for at, pair in enumerate(pairs) if (m := _match(export.score, pair))}
            if found:
                return _read(export, table, found, tagged, reading)
    return None


def _read(
    export: Export,
    table: Table,
    headings: dict[int, re.Match[str]],
    tagged: Sequence[str],
    reading: Reading,
) -> Scored:
    notes = [*table.notes]
    rows = _rows_of_people(export, table, headings)
    if len(rows) < len(table.marks):
        notes.append(
            f"Left out {counted(len(table.marks) - len(rows), 'row')} of averages or the like."
        )
    by_item = list(reading.max_score) if isinstance(reading.max_score, dict) else []
    wanted = {*map(folded, (*tagged, *reading.raw, *by_item))}
    questions = [
        _question(export, table, at, fields, rows, reading)
        for at, fields in _with_points(export, table, headings).items()
        if table.names[at] not in reading.ignore
    ]
    questions = [question for question in questions if question.points != 0]
    names = _names(export, questions, wanted)
    require(reading.ignore, [*names, *table.names], table.source, option("ignore"))
    items = dict(zip(names, questions, strict=True))
    taken = {*map(folded, (*names, *reading.ignore))}
    for at, name in enumerate(table.names):  # items that the user added to the export
        if at not in headings and folded(name) in wanted - taken:
            items[name] = _question(export, table, at, {}, rows, reading)
    ignored = {*map(folded, reading.ignore)}
    items = {name: question for name, question in items.items() if folded(name) not in ignored}
    if not items or not len(rows):
        raise InputError(f"{table.source}, an export of {export.platform}, holds no points.")

    steps = [_in_steps(table, question, rows) for question in items.values()]
    scores = np.column_stack([column for column, _ in steps])
    people = _people(export, table, rows, reading)
    if people is not None and len(set(people)) < len(people):
        kept = _one_attempt_each(export, table, rows, people, scores, reading)
        notes.append(f"Kept the {reading.repeats} attempt of each person.")
        rows, scores, people = rows[kept], scores[kept], [people[at] for at in kept]
    columns = [question.column for question in items.values()]
    others = [name[:40] for at, name in enumerate(table.names) if at not in columns]
    notes.append(
        f"Read {table.source} as an export of {export.platform}, with the points of "
        f"{quoted([name[:40] for name in items])}."
        + (f" Not items, so left out: {quoted(others)}." if others else "")
    )
    tops = {name: top for name, (_, top) in zip(items, steps, strict=True) if top}
    found = Responses(tuple(items), scores, people, table.source, notes=tuple(notes), tops=tops)
    person = np.full(len(table.marks), -1)
    person[rows] = np.arange(len(rows))
    origin = Origin(table, person, [at for at in range(len(table.names)) if at not in columns])
    return Scored(found, lambda at, item: table.where(int(rows[at]), columns[item]), origin=origin)


def _rows_of_people(export: Export, table: Table, scored: Collection[int]) -> NDArray[np.intp]:
    """All rows but summaries: those labelled so, or with under half the details that most have."""
    places = [at for at in range(len(table.names)) if at not in scored]
    if not export.summary or not places:
        return np.arange(len(table.marks))
    details = [table.column(at) for at in places]
    labelled = [own.marks(lambda text: bool(_match(export.summary, text))) for own in details]
    filled = np.sum([own.marks(bool) for own in details], axis=0)
    return np.flatnonzero(~np.any(labelled, axis=0) & (2 * filled >= np.median(filled)))


def _with_points(
    export: Export, table: Table, headings: dict[int, re.Match[str]]
) -> dict[int, dict[str, str]]:
    """What each heading captured, with the points possible that another column tells."""
    told: dict[str | None, dict[str, str]] = {}
    for at, name in enumerate(table.names):
        if found := _match(export.worth, name):
            points = max(table.column(at).texts, key=lambda text: number(text) or 0)
            told[found["number"]] = {"points": points}
        elif (found := _match(export.key, name)) and not any(table.column(at).texts):
            told[found["number"]] = {"points": "0"}
    fields = {at: found.groupdict() for at, found in headings.items()}
    return {at: own | told.get(own.get("number"), {}) for at, own in fields.items()}


def _question(
    export: Export,
    table: Table,
    at: int,
    fields: dict[str, str],
    rows: NDArray[np.intp],
    reading: Reading,
) -> _Question:
    codes, texts = table.column(at)
    codes, missing = codes[rows], set(map(canonical, reading.missing))
    earned, stated = np.full(len(texts), np.nan), [fields.get("points")]
    for code in np.unique(codes).tolist():
        cell = _match(export.cell, texts[code])
        parts = cell.groupdict() if cell else {"earned": texts[code]}
        text = parts["earned"]
        stated.append(parts.get("points"))
        score = score_of(text)
        if score == MISSING or canonical(text) in missing or _match(export.unanswered, text):
            continue
        value = score if score <= MAX_SCORE else number(text)
        if value is None:
            raise bad_score(table, int(rows[(codes == code).argmax()]), at, False, True)
        earned[code] = max(value, 0)  # a penalty is a wrong answer
    points = max((number(text) or 0 for text in stated if text), default=None)
    return _Question(at, {**fields, "heading": table.names[at]}, earned[codes], points)


def _names(export: Export, questions: list[_Question], wanted: set[str]) -> list[str]:
    """The items' names, in the form that the Q-matrix uses most, and that tells them apart."""
    forms = [
        [form.format_map({"number": n, **one.fields}) for n, one in enumerate(questions, 1)]
        for form in (*export.names, *_ANY_NAMES)
    ]
    forms.append([f"Q{n + 1}" for n in range(len(questions))])
    distinct = (names for names in forms if len({*names} - {""}) == len(names))
    return max(distinct, key=lambda names: len(wanted.intersection(map(folded, names))))


def _in_steps(
    table: Table, question: _Question, rows: NDArray[np.intp]
) -> tuple[NDArray[np.int8], int]:
    """Points as the fewest equal steps to full marks, and how many those are: 0 if not known."""
    earned, answered = question.earned, ~np.isnan(question.earned)
    used = np.unique(earned[answered])
    whole = np.isin(used, range(MAX_SCORE + 1))
    if question.points is None and whole.all():
        return np.where(answered, earned, MISSING).astype(np.int8), 0
    full = max(question.points or 0, used.max(initial=0))
    for top in range(1, MAX_SCORE + 1):
        step = full / top
        if (abs(used - (used / step).round() * step) <= _ROUNDING).all():
            return np.where(answered, (earned / step).round(), MISSING).astype(np.int8), top
    row = int(rows[(earned == used[~whole][0]).argmax()] if not whole.all() else rows[0])
    raise InputError(
        f"{table.where(row, question.column)}: these points take more than {MAX_SCORE} equal steps "
        f"to reach {full:g}. Round them, or use {option('ignore', [table.names[question.column]])}."
    )


def _people(
    export: Export, table: Table, rows: NDArray[np.intp], reading: Reading
) -> list[str] | None:
    """The IDs, from the best column that has one for everyone. An ID of 0 was not filled in."""
    if reading.id_column and reading.id_column != table.corner:
        columns = require([reading.id_column], table.names, table.source, option("id_column"))
    elif table.labels is not None and table.corner:
        return [table.labels[row] for row in rows.tolist()]
    else:
        columns = [at for pattern in export.person for at in _headed(table, pattern)]
    for at in columns:
        cells = table.column(at).cells()
        people = [cells[row] for row in rows.tolist()]
        named = "" not in people and people.count("0") < 2
        if table.names[at] not in reading.ignore and (named or reading.id_column):
            return people
    return None


def _one_attempt_each(
    export: Export,
    table: Table,
    rows: NDArray[np.intp],
    people: list[str],
    scores: NDArray[np.int8],
    reading: Reading,
) -> list[int]:
    """The places of the attempts that count. One with no answers gives way to any other."""
    if reading.repeats is None:
        twice = next(person for person in people if people.count(person) > 1)
        raise InputError(
            f"In {table.source}, {twice!r} has several attempts. Say which counts, of first, last, "
            f"best and worst: {option('repeats', 'first')}."
        )
    rank = np.arange(len(rows), dtype=float)
    if reading.repeats in ("best", "worst"):
        rank = (scores.clip(0) / scores.max(axis=0).clip(1)).sum(axis=1)
    elif attempt := _headed(table, export.attempt):
        codes, texts = table.column(attempt[0])
        rank = np.array([number(text) or 0 for text in texts])[codes[rows]]
    sign = -1 if reading.repeats in ("last", "best") else 1
    kept: dict[str, int] = {}
    for at in np.lexsort((sign * rank, scores.max(axis=1) == MISSING)).tolist():
        kept.setdefault(people[at], at)
    return sorted(kept.values())

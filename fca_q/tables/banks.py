"""Match a Q-matrix with its responses and its wording."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Literal

import numpy as np

from fca_q.errors import InputError
from fca_q.sentences import counted, quoted
from fca_q.tables.guessing.partial_credit import in_steps
from fca_q.tables.guessing.q_matrices import facing
from fca_q.tables.guessing.responses import scores_to
from fca_q.tables.guessing.wording import read_wording, texts_by_name
from fca_q.tables.items import Match, match_items, refuse_misspelt
from fca_q.tables.names import folded, places_of, slips
from fca_q.tables.options import DEFAULT, Reading, Source, Text, option
from fca_q.tables.person_columns import named_columns, read_sample
from fca_q.tables.q_matrices import read_q
from fca_q.tables.responses import binary
from fca_q.tables.samples import Design, Sample
from fca_q.tables.steps import Steps, parse_step
from fca_q.tables.values import Bank, Log, QMatrix, Responses, Scored, Wording

_LACKING = "There is no wording for"


def read_bank(
    q: Source,
    responses: Source | None,
    reading: Reading | None = None,
    *,
    text: Text | Literal[False] | None = False,
    unknown: bool = False,
    design: Design | None = None,
) -> Bank:
    """Read the tables and match their items: by name, or by position if a side has no names.

    An item with wording needs no responses, and is raw if it has no row. A log stays a log, and
    without `responses` there are no people. A partial-credit item becomes a 0/1 item for each of
    its steps, in both.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        The answers, a table with a column per item or a log.
    reading
        How to read the tables, where they are ambiguous.
    text
        The items' wording. None takes the Q-matrix's column of prose, if it has one, and False
        reads no wording.
    unknown
        Allow "?" in the Q-matrix, for an entry that is not known.
    design
        The people's groups, weights, counts and other columns, to be read into `sample`.

    Returns
    -------
    Bank
        The matched `q` and `responses`, the `raw_items`, and `notes` on how they were read.

    Examples
    --------
    >>> bank = read_bank([["item", "add"], ["Q2", 1]], [["q1", "q2"], [0, 1]])
    >>> bank.responses.items, bank.responses.scores.tolist(), bank.raw_items
    (('Q2', 'q1'), [[1, 0]], ('q1',))
    >>> bank = read_bank([["item", "add"], ["Q1", 1]], None, text={"q1": "2 + 3", "Q2": "9 - 4"})
    >>> bank.raw_items, bank.wording
    (('Q2',), {'Q1': '2 + 3', 'Q2': '9 - 4'})
    """
    reading = reading or DEFAULT
    q = read_q(q, reading, unknown=unknown, worded=text is None)
    wording = q.wording if text is None else None if text is False else read_wording(text, reading)
    if responses is None:
        nobody = Responses((), np.empty((0, 0), np.int8))
        scored = Scored(nobody, nobody.where)
    else:
        tagged = (*q.items, *(parse_step(name)[0] for name in q.items)) if q.named else ()
        tagged = (*tagged, *(wording.texts if wording else ()))
        scored = scores_to(tagged, responses, reading, named_columns(design))
    given = scored.responses
    sample, matched = read_sample(design, scored, responses, reading)
    q = facing(q, given, reading)
    wording = q.wording if text is None else wording
    if wording and q.named:
        q = _without_blank_rows(q, wording)
    notes = (*q.notes, *given.notes, *matched)

    if not given.steps.of.keys().isdisjoint(q.items):
        q = _by_step(q, [(item, 0) for item in q.items], given.steps)
    rows = _rows(q, given)
    whole = replace(q, items=tuple(dict.fromkeys(item for item, _ in rows)))
    if responses is None:
        given = given.with_unanswered(whole.items)
        match = Match(range(len(whole.items)), whole.items, (), ())
    else:
        match = _match_worded(whole, scored, wording, reading)
        given, notes = given.with_unanswered(match.absent), (*notes, *match.notes)
    items, added = (*match.names, *match.absent), count(len(match.names))
    places = [next(added) if at is None else at for at in match.places]
    if match.by_position and wording and text is None:
        renamed = {item: items[at] for item, at in zip(whole.items, places, strict=True)}
        wording = replace(wording, texts={renamed.get(i, i): t for i, t in wording.texts.items()})
    place = dict(zip(whole.items, places, strict=True))
    exact = {place[i]: len(q.steps.of.get(i, (i,))) for i in q.counted if i in place}
    least: dict[int, int] = {}
    for item, step in rows:
        if step and place[item] not in exact:
            least[place[item]] = max(step, 2, least.get(place[item], 0))
    scored = scored._replace(responses=replace(given, items=items))
    given, remarks = in_steps(scored, reading, [items[at] for at in places], exact, least)
    q = _by_step(q, [(items[place[item]], step) for item, step in rows], given.steps)
    bank = Bank(q, tagged_first(given, q.items), (*notes, *remarks), sample=sample)
    if wording is None:
        return bank
    worded = with_wording(bank, wording, reading)
    if match.by_position:
        _refuse_unpaired(bank, worded, wording)
    return worded


def read_answers(
    q: Source, responses: Source, reading: Reading | None = None
) -> tuple[QMatrix, Log]:
    """Read a Q-matrix and 0/1 answers to its items, from a table or a log.

    Items may be unanswered. Answers to items that have no row are left out, with a note.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        The answers, a table with a column per item or a log.
    reading
        How to read the tables, where they are ambiguous.

    Returns
    -------
    tuple[QMatrix, Log]
        The Q-matrix, and an entry for each answer.

    Examples
    --------
    >>> q = [["item", "add"], ["Q1", 1], ["Q2", 1]]
    >>> q, log = read_answers(q, [["user", "item", "score"], ["ann", "q2", 1]])
    >>> log.people, log.items, log.item.tolist(), log.score.tolist()
    (['ann'], ('Q1', 'Q2'), [1], [1])
    """
    reading = reading or DEFAULT
    q = read_q(q, reading)
    if isinstance(responses, Log) and responses.items == q.items:
        return q, responses
    scored = scores_to(q.items if q.named else (), responses, reading)
    given = binary(scored)
    q = facing(q, given, reading)
    if stepped := [name for name in given.items if given.named and name in q.steps.of]:
        raise InputError(
            f"{q.source} has a row for each step of {quoted(stepped)}, but this job takes no "
            "partial credit. Give each step its own 0/1 answers, under a name such as "
            f"{q.steps.of[stepped[0]][0]!r}, or give the item one row."
        )
    match = match_items(q, scored, reading, set(q.items))
    refuse_misspelt((n for n in match.spare if n not in reading.raw), match.absent, (), q, given)
    if match.by_position:
        items = tuple(match.names[at] for at in match.places if at is not None)
        q = replace(q, items=items, named=q.named or given.named)
    row_at = {at: row for row, at in enumerate(match.places)}
    rows = np.array([row_at.get(at, -1) for at in range(len(given.items))], np.int32)
    log = replace(given.log, items=q.items, item=rows[given.log.item])
    notes = [*q.notes, *given.notes, *match.notes]
    if match.spare:
        notes.append(
            f"No row in {q.source}, so their answers ({(log.item < 0).sum():,}) were left out: "
            f"{quoted(match.spare, 12)}."
        )
        log = log.take(log.item >= 0)
    return q, replace(log, notes=tuple(dict.fromkeys(notes)))


def read_steps(
    source: Source, reading: Reading | None = None, known: Steps | None = None
) -> Responses:
    """Read scores, and code each partial-credit item as a 0/1 item per step.

    With `known`, items have those steps, and any other is 0/1 unless `max_score` says more.

    Parameters
    ----------
    source
        A path, DataFrame, array or nested lists.
    reading
        How to read the tables, where they are ambiguous.
    known
        The steps of items read earlier.

    Returns
    -------
    Responses
        1 for a step passed, 0 for one failed, and missing for one not reached.

    Examples
    --------
    >>> found = read_steps([["Q1", "Q2"], [0, 1], [1, 0], [2, 1]], Reading(max_score=2))
    >>> found.items, found.scores.tolist()
    (('Q1 step 1', 'Q1 step 2', 'Q2'), [[0, -1, 1], [1, 0, 0], [1, 1, 1]])
    """
    return steps_and_sample(source, reading, known, None)[0]


def steps_and_sample(
    source: Source, reading: Reading | None, known: Steps | None, design: Design | None
) -> tuple[Responses, Sample]:
    """`read_steps`, with the columns about people that a `design` asks for."""
    reading = reading or DEFAULT
    of = {} if known is None else known.of
    scored = scores_to(tuple(of), source, reading, named_columns(design))
    sample, matched = read_sample(design, scored, source, reading)
    places = places_of(tuple(of), scored.responses.items)
    exact = {at: len(of[item]) for item, at in zip(of, places, strict=True) if at is not None}
    found, notes = in_steps(scored, reading, of, exact, known=known)
    return replace(found, notes=(*found.notes, *notes, *matched)), sample


def _match_worded(q: QMatrix, scored: Scored, wording: Wording | None, reading: Reading) -> Match:
    """Match items, of which those with wording need no responses."""
    given = scored.responses
    worded = {folded(parse_step(name)[0]) for name in wording.texts} if wording else set()
    match = match_items(q, scored, reading, {i for i in q.items if worded and folded(i) in worded})
    if not match.absent:
        return match
    spare = [name for name in match.spare if name not in reading.raw and folded(name) not in worded]
    refuse_misspelt(spare, match.absent, spare, q, given)
    note = f"Not in {given.source}, so known only by their wording: {quoted(match.absent)}."
    return match._replace(notes=(note,))


def _without_blank_rows(q: QMatrix, wording: Wording) -> QMatrix:
    """`q` less the items that have wording and nothing written in their row, which are raw."""
    worded = set(map(folded, wording.texts)) if q.blank else set()
    raw = {i for i in q.blank if folded(i) in worded or folded(q.steps.item_of(i)) in worded}
    if not raw:
        return q
    kept = [at for at, item in enumerate(q.items) if item not in raw]
    if not kept:
        raise InputError(f"Every row of {q.source} is blank. Tag some of the items.")
    note = (
        f"Blank in {q.source}, so taken to be untagged: {quoted(i for i in q.items if i in raw)}."
    )
    q = q.take(kept)
    return replace(q, steps=q.steps.among(q.items), notes=(*q.notes, note))


def _refuse_unpaired(bank: Bank, worded: Bank, wording: Wording) -> None:
    """Raise if raw items that were matched by position may be those known by their wording."""
    added = worded.raw_items[len(bank.raw_items) :]
    if added and bank.raw_items and worded.wording.keys().isdisjoint(bank.raw_items):
        raise InputError(
            f"Cannot tell which raw items of {bank.responses.source} ({quoted(bank.raw_items)}) "
            f"have the wording of {quoted(added)} in {wording.source}. Give the items the same "
            "names throughout."
        )


def _rows(q: QMatrix, given: Responses) -> list[tuple[str, int]]:
    """The column that each row of `q` is about, and its step: 0 for all that there are."""
    rows = [parse_step(name) for name in q.items]
    if not any(step for _, step in rows):
        return rows
    if given.named:
        plain = [place is not None for place in places_of(q.items, given.items)]
    else:
        wide = len(given.items) >= len(q.items) and given.top_score <= 1
        plain = [wide and not q.counted] * len(rows)
    rows = [(n, 0) if own else row for n, own, row in zip(q.items, plain, rows, strict=True)]
    if both := sorted({item for item, step in rows if step}.intersection(q.items)):
        raise InputError(
            f"{q.source} has rows both for {both[0]!r} and for its steps. Keep one kind."
        )
    return rows


def _by_step(q: QMatrix, rows: list[tuple[str, int]], steps: Steps) -> QMatrix:
    """`q` under the names of the coded columns, with a whole item's row copied to its steps."""
    names: list[str] = []
    taken: list[int] = []
    for row, (item, step) in enumerate(rows):
        own = steps.of.get(item, (item,))
        names += own[step - 1 : step] if step else own
        taken += [row] * (len(names) - len(taken))
    if tuple(names) == q.items and steps.among(names) == q.steps:
        return q
    return replace(q.take(taken), items=tuple(names), steps=steps.among(names), counted=frozenset())


def tagged_first(given: Responses, tagged: tuple[str, ...]) -> Responses:
    """The responses with the `tagged` items first, in that order."""
    if given.items[: len(tagged)] == tagged:
        return given
    place = {item: at for at, item in enumerate(given.items)}
    return given.take([*(place.pop(item) for item in tagged), *place.values()])


def with_wording(bank: Bank, wording: Wording, reading: Reading) -> Bank:
    """The bank with this wording in place of any that those items had.

    A name that the bank lacks becomes a raw item that nobody answered. A step has the wording of
    its item, unless it has its own.
    """
    given, ignored = bank.responses, set(map(folded, reading.ignore))
    known = (*given.items, *given.steps.of)
    names = [name for name in wording.texts if not ignored or folded(name) not in ignored]
    spelt = _spelt_as(names, known)
    texts = texts_by_name(
        zip(spelt, map(wording.texts.__getitem__, names), strict=True), wording.source
    )
    there = set(known)
    added = [name for name in texts if name not in there]
    if added and len(added) == len(texts) and not bank.wording:
        raise InputError(
            f"No name in {wording.source} ({quoted(added)}) is an item of {bank.q.source} "
            f"({quoted(bank.q.items)}). Name the items alike in both."
        )
    given = given.with_unanswered(added)
    worded = dict(bank.wording)
    for item in given.items:
        if text := texts.get(item) or texts.get(given.steps.item_of(item)):
            worded[item] = text
    lacking = given.steps.items_behind(item for item in given.items if item not in worded)
    _refuse_misspelt_wording(added, lacking, wording, reading)
    notes = [*(note for note in bank.notes if not note.startswith(_LACKING)), *wording.notes]
    if added and given.n_people:
        notes.append(f"Raw, with wording in {wording.source} and no answers: {quoted(added)}.")
    if lacking:
        many = counted(len(lacking), "item")
        notes.append(f"{_LACKING} {many}: {quoted(lacking)}.")
    return replace(bank, responses=given, notes=tuple(dict.fromkeys(notes)), wording=worded)


def _spelt_as(names: Sequence[str], known: Sequence[str]) -> list[str]:
    """Each name as it stands among the `known`, or else as it is first spelt."""
    places = places_of(names, known)
    spelt = {folded(name): name for name in known} if None in places else {}
    return [
        spelt.setdefault(folded(name), name) if at is None else known[at]
        for name, at in zip(names, places, strict=True)
    ]


def _refuse_misspelt_wording(
    added: Sequence[str], lacking: Sequence[str], wording: Wording, reading: Reading
) -> None:
    """Raise if an item known only by its wording is named much like one that lacks wording."""
    raw = set(reading.raw)
    for name, item in slips(added, (i for i in lacking if i not in raw), added) if added else ():
        if name not in raw:
            raise InputError(
                f"{wording.source} has wording for {name!r}, which is no item, and none for "
                f"{item!r}. If they are one item, spell it alike throughout; if not, use "
                f"{option('raw', [item])}."
            )

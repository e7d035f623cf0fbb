"""From scores as they were written to categories 0, 1, 2..."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.irt.curves import Curves
from fca_q.latent.answers import Answers
from fca_q.sentences import listed, quoted
from fca_q.tables import MISSING, Reading, Responses
from fca_q.tables.items import match_fitted
from fca_q.tables.options import option
from fca_q.tables.samples import PLAIN, Sample
from fca_q.tables.values import Scored

_CODES = 129  # every int8 score, and last of all `MISSING`


@dataclass(frozen=True, eq=False)
class Coded:
    """`categories` is (people, items): places in each item's `scores`, or `MISSING`."""

    items: tuple[str, ...]
    scores: tuple[tuple[int, ...], ...]
    categories: NDArray[np.int8]
    people: Sequence[str] | None
    notes: tuple[str, ...]
    left_out: tuple[str, ...] = ()
    sample: Sample = PLAIN

    @cached_property
    def answers(self) -> Answers:
        width = max(map(len, self.scores))
        return Answers.from_scores(self.categories, width).weighted(self.sample)

    @property
    def longest(self) -> int:
        """The most answers that anybody gave."""
        return int(np.diff(self.answers.starts).max(initial=1))


def _used(column: NDArray[np.int8]) -> tuple[int, ...]:
    return tuple(np.flatnonzero(np.bincount(column.view(np.uint8))[: _CODES - 1]).tolist())


def _recoding(scores: Sequence[int]) -> NDArray[np.int8]:
    places = np.full(_CODES, MISSING, np.int8)
    places[list(scores)] = range(len(scores))
    return places


def _with_scores(found: dict[str, list[int]]) -> str:
    named = [f"{item!r} ({', '.join(map(str, s))})" for item, s in found.items() if s]
    return listed(named, 12)


def code_for_fitting(given: Responses, one_scale: bool, sample: Sample = PLAIN) -> Coded:
    """An item's categories are the scores used on it or, with `one_scale`, on any item."""
    columns = dict(zip(given.items, np.ascontiguousarray(given.scores.T, np.int8), strict=True))
    there = slice(None) if sample.mass is None else sample.mass > 0
    used = {item: _used(column[there]) for item, column in columns.items()}
    left_out = tuple(item for item, scores in used.items() if len(scores) < 2)
    used = {item: scores for item, scores in used.items() if len(scores) > 1}
    if not used:
        raise InputError(f"No item of {given.source} has two different scores: nothing to fit.")
    notes = list(given.notes)
    if left_out:
        notes.append(f"Left out, as everybody who answered has one score: {quoted(left_out, 12)}.")
    scale = tuple(sorted(set().union(*used.values())))
    notes += _scale_notes(used, scale) if one_scale else _unused_notes(used, scale)
    scores = dict.fromkeys(used, scale) if one_scale else used
    categories = np.stack([_recoding(scores[item])[columns[item]] for item in used], axis=1)
    if silent := sample.people(categories.max(axis=1) < 0):
        notes.append(f"People with no answers are left out and get no score: {silent:,}.")
    return Coded(
        tuple(used),
        tuple(scores.values()),
        categories,
        given.people,
        tuple(notes),
        left_out,
        sample,
    )


def _unused_notes(used: dict[str, tuple[int, ...]], scale: tuple[int, ...]) -> list[str]:
    """An item is taken to fall short of the top score only where most items reach that."""
    usual = 4 * sum(scores[-1] == scale[-1] for scores in used.values()) >= 3 * len(used)
    unused = {}
    for item, scores in used.items():
        top = scale[-1] if usual and len(scores) > 2 else scores[-1]
        unused[item] = [score for score in range(scale[0], top + 1) if score not in scores]
    if not any(unused.values()):
        return []
    return [
        f"Scores that nobody got have no category: {_with_scores(unused)}. These items' "
        "parameters are numbered by the scores that remain, taken as consecutive, so their "
        "columns are shifted: b1 lies between the two lowest scores that somebody got."
    ]


def _scale_notes(used: dict[str, tuple[int, ...]], scale: tuple[int, ...]) -> list[str]:
    notes = []
    if gaps := [str(score) for score in range(scale[0], scale[-1]) if score not in scale]:
        notes.append(
            f"Nobody got {' or '.join(gaps)} on any item, so the scale closes up without it."
        )
    unused = {item: [s for s in scale if s not in scores] for item, scores in used.items()}
    if any(unused.values()):
        notes.append(
            f"Scores that nobody got stay on the scale that all items share: "
            f"{_with_scores(unused)}. If these items cannot have those scores, use pcm."
        )
    return notes


def code_for_scoring(
    given: Responses, curves: Curves, fitted: Sequence[str], named: bool, reading: Reading
) -> Coded:
    """New people's answers to `curves`. `fitted` is all the columns that the fit was given."""
    match = match_fitted(fitted, named, Scored(given, given.where), reading)
    notes = [*given.notes, *(() if match.by_position else match.notes)]
    if match.spare:
        notes.append(f"Not in the fit, so left out: {quoted(match.spare)}.")
    place_of = dict(zip(fitted, match.places, strict=True))
    low, high = min(s[0] for s in curves.scores), max(s[-1] for s in curves.scores)
    categories = np.full((len(given.scores), len(curves.items)), MISSING, np.int8)
    unseen = {}
    for at, (item, scores) in enumerate(zip(curves.items, curves.scores, strict=True)):
        if (place := place_of[item]) is None:
            continue
        column, recoding = given.scores[:, place], _recoding(scores)
        unseen[item] = [score for score in _used(column) if score not in scores]
        for score in unseen[item]:
            if not low <= score <= high:
                raise InputError(
                    f"{given.source}: person {int((column == score).argmax()) + 1} has {score} on "
                    f"{item!r}, but the fit knows scores from {low} to {high}. Score as in the fit "
                    f"or, if it stands for no answer, use {option('missing', [str(score)])}."
                )
            if curves.model != "nrm":
                recoding[score] = np.abs(np.array(scores) - score).argmin()
        categories[:, at] = recoding[column]
    if any(unseen.values()):
        taken = "no answer" if curves.model == "nrm" else "the nearest score that has one"
        notes.append(
            f"Scores with no category in the fit count as {taken}: {_with_scores(unseen)}."
        )
    return Coded(curves.items, curves.scores, categories, given.people, tuple(notes))

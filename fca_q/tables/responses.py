"""Responses on their own, with no Q-matrix."""

from __future__ import annotations

from dataclasses import replace

from fca_q.errors import InputError
from fca_q.tables.guessing.responses import scores_to
from fca_q.tables.guessing.score_ranges import Tally
from fca_q.tables.options import DEFAULT, Reading, Source, option
from fca_q.tables.person_columns import named_columns, read_sample
from fca_q.tables.samples import Design, Sample
from fca_q.tables.values import Responses, Scored


def read_responses(source: Source, reading: Reading | None = None) -> Responses:
    """Read 0/1 scores from a file, a DataFrame, an array or nested lists: a table or a log.

    Parameters
    ----------
    source
        A path, DataFrame, array or nested lists.
    reading
        How to read the tables, where they are ambiguous.

    Returns
    -------
    Responses
        The named scores, with `notes` on how they were read.

    Examples
    --------
    >>> found = read_responses([["id", "Q1", "Q2"], ["ann", 1, "NA"], ["bo", 0, 1]])
    >>> found.items, found.people, found.scores.tolist()
    (('Q1', 'Q2'), ['ann', 'bo'], [[1, -1], [0, 1]])
    """
    return binary(scores_to((), source, reading or DEFAULT))


def binary(scored: Scored) -> Responses:
    """The responses, once it is clear that no score is above 1."""
    found, where = scored.responses, scored.where
    if found.top_score > 1 and (found := Tally(scored, DEFAULT).right_or_wrong()[0]).top_score > 1:
        log = found.log
        at = log.score.argmax()
        cell, score = where(int(log.person[at]), int(log.item[at])), log.score[at]
        raise InputError(
            f"{cell}: '{score}' is not a score of 0 or 1. If it means no answer, use "
            f"{option('missing', [str(score)])}. If it is the option chosen, give the right "
            f"answers with {option('key')}. If the column is not an item, use {option('ignore')}. "
            "If it is partial credit, which this job does not take, recode it as 0 or 1; check, "
            "fit, calibrate, validate and irt take it as it is."
        )
    return found


def read_scores(source: Source, reading: Reading | None = None) -> Responses:
    """Read whole scores as they are written, from all that `read_responses` takes.

    Parameters
    ----------
    source
        A path, DataFrame, array or nested lists.
    reading
        How to read the tables, where they are ambiguous.

    Returns
    -------
    Responses
        The named scores, with `notes` on how they were read.

    Examples
    --------
    >>> read_scores([["Q1", "Q2"], [1, 3], [2, "NA"]], Reading(max_score=3)).scores.tolist()
    [[1, 3], [2, -1]]
    """
    return scores_and_sample(source, reading, None)[0]


def scores_and_sample(
    source: Source, reading: Reading | None, design: Design | None
) -> tuple[Responses, Sample]:
    """`read_scores`, with the columns about people that a `design` asks for."""
    reading = reading or DEFAULT
    scored = scores_to((), source, reading, named_columns(design))
    sample, notes = read_sample(design, scored, source, reading)
    if scored.responses is not source or reading.max_score:
        Tally(scored, reading).check((), (), as_steps=False)
    given = scored.responses
    return replace(given, notes=(*given.notes, *notes)) if notes else given, sample

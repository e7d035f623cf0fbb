"""The default validation: change the rows that the tagger of `check` is sure are wrong."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fca_q import thresholds
from fca_q.errors import LimitError
from fca_q.latent.answers import Floats
from fca_q.models.forms import CONJUNCTIVE, FREE
from fca_q.sentences import counted, quoted
from fca_q.tagging.diagnostic.row_search import Learnt, carried, matched, relearn
from fca_q.tagging.estimation.posterior import learn
from fca_q.tagging.expert_rows import RowAudit
from fca_q.tagging.problem import Problem, Suggestion
from fca_q.tagging.tagger import IN_DOUBT, Tagging, tag_items
from fca_q.threads import one_blas_thread

_MANY_ERRORS = 0.06  # past this share of entries, the provisional rows may be a poor start
_SEARCHED_ANSWERS = 1500  # to an item: a search on more people finds the same rows
_RANKED = 5  # doubtful rows that a note names


@one_blas_thread()
def suggest(problem: Problem) -> Suggestion:
    sample, start = problem.sample(_SEARCHED_ANSWERS), list(problem.rows)
    scouted = cache(lambda: _search(sample))
    searched = cache(lambda: scouted() if sample is problem else carried(problem, scouted(), 1))
    tagged = cache(lambda rows: _tagged(problem, rows))
    if any(problem.uncertain):
        start = [
            problem.order.close(row & ~unknown | best & unknown) or row
            for row, unknown, best in zip(start, problem.uncertain, searched().rows, strict=True)
        ]
    # With many people a search of the sample costs less than tagging from rows that are astray.
    afresh = (
        (sample is not problem or not _anchors(tagged(tuple(start))))
        and _can_search(sample)
        and np.mean(np.array(scouted().rows) != start) > thresholds.EXPERT_SLIPS
        and _anchors(tagged(tuple(scouted().rows)))
    )
    tagging = tagged(tuple(scouted().rows if afresh else start))
    found = _relearnt(problem, searched(), start) if afresh else _corrected(problem, tagging, start)
    return replace(found, notes=(*found.notes, *_notes(problem, tagging, found)))


def _tagged(problem: Problem, rows: Sequence[int]) -> Tagging:
    """What `check` makes of the bank with these rows."""
    bank, close = problem.bank, problem.order.close
    assert bank is not None
    new = {
        c: row for c, row in zip(problem.columns, rows, strict=True) if close(bank.rows[c]) != row
    }
    return tag_items(bank.with_rows(new), thresholds.ERROR, rows_only=True)


def _anchors(tagging: Tagging) -> bool:
    """Whether the model holds, and bears out enough of the rows for them to fix its attributes."""
    if not (tagging.model and tagging.model.holds):
        return False
    last = tagging.model.last
    doubted = 1 - last.weighing.chance_of(last.expert).mean()
    return not last.unanchored and bool(doubted <= thresholds.EXPERT_SLIPS)


def _can_search(problem: Problem) -> bool:
    """With few people for the parameters, some rows would fit whatever the answers."""
    try:
        return 2 * (len(problem.states) + 2 * len(problem.rows)) <= problem.answers.people
    except LimitError:
        return False


def _corrected(problem: Problem, tagging: Tagging, start: Sequence[int]) -> Suggestion:
    audit = RowAudit.of(tagging)
    weighed = [audit.weighed.get(column) for column in problem.columns]
    kept = np.array([row.chance if row else np.nan for row in weighed])
    rows, suggested = list(start), kept.copy()
    for at, (column, row) in enumerate(zip(problem.columns, weighed, strict=True)):
        if row and column in audit.suspects and _is_known(row.other_chance, tagging):
            rows[at], suggested[at] = problem.order.close(row.other), row.other_chance
    edits = sum((old ^ new).bit_count() for old, new in zip(start, rows, strict=True))
    details = {"error_rate": edits / (len(rows) * problem.n_attributes)}
    return Suggestion(rows, "probability", suggested, kept, details=details)


def _is_known(chance: float, tagging: Tagging) -> bool:
    """A replacement may err in the old row being right, and as much in being the wrong one."""
    return tagging.model_holds or chance >= 1 - 2 * thresholds.ERROR


def _search(problem: Problem) -> Learnt:
    """The best rows from several starts, with the provisional ones as their prior."""
    best = relearn(problem, problem.rows, CONJUNCTIVE)
    if best.rows != list(problem.rows):
        best = max(best, relearn(problem, problem.rows, FREE), key=lambda learnt: learnt.value)
    if best.prior.error > _MANY_ERRORS:
        starts = (
            matched(rows, problem.rows, problem.n_attributes)
            for rows in (best.rows, learn(problem).rows)
        )
        others = [relearn(problem, rows, CONJUNCTIVE) for rows in starts if rows != best.rows]
        best = max([best, *others], key=lambda learnt: learnt.value)
    return best


def _relearnt(problem: Problem, best: Learnt, start: Sequence[int]) -> Suggestion:
    weighing = best.weighing
    kept = weighing.chance_of(dict(enumerate(start)))
    differs = (weighing.confidence > 0) & (np.array(best.rows) != start)
    differs &= [not _same_masters(best, *pair) for pair in zip(start, best.rows, strict=True)]
    rows = np.where(_within_error(np.where(differs, kept, 1)), best.rows, start).tolist()
    note = (
        "Too many rows are in doubt to test each against the others, as `check` does, so all were "
        "searched for afresh. The model holds with the rows that were found."
    )
    suggested = weighing.chance_of(dict(enumerate(rows)))
    details = {"error_rate": float(best.prior.error)}
    return Suggestion(rows, "probability", suggested, kept, notes=(note,), details=details)


def _same_masters(best: Learnt, old: int, new: int) -> bool:
    """Whether the new row only drops attributes that its masters hold anyway, as prerequisites."""
    states, shares = best.fit.model.states, best.fit.observed
    of_old, of_new, of_dropped = (shares @ (states & row == row) for row in (old, new, old & ~new))
    return not new & ~old and bool(
        of_new - of_old <= thresholds.VERY_FEW * of_new * (1 - of_dropped)
    )


def _within_error(kept: Floats) -> NDArray[np.bool_]:
    """The most rows that can be changed so that few of them were right, by these chances."""
    ranked = np.sort(kept)
    passes = (np.cumsum(ranked) <= thresholds.ERROR * np.arange(1, len(kept) + 1)) & (ranked < 0.5)
    return kept <= ranked[passes].max(initial=-1)


def _notes(problem: Problem, tagging: Tagging, found: Suggestion) -> list[str]:
    notes, people, check = [], round(problem.answers.people), tagging.self_check
    if not tagging.model_holds:
        notes.append(f"{IN_DOUBT} A row is changed only where that leaves no doubt.")
    few = people < 4 * thresholds.ENOUGH_INFORMATION  # mastery varies by a quarter at most
    if few or (tagging.model_holds and check and 2 * check.accepted < check.items):
        notes.append(
            f"With {counted(people, 'person', 'people')}, the answers are too few to confirm the "
            "rows: one that is kept may still be wrong. Add people."
        )
    doubtful = sorted(
        (chance, tagging.bank.items[problem.columns[at]])
        for at, chance in enumerate(found.suggested.tolist())
        if chance < thresholds.DOUBTED and found.rows[at] == problem.rows[at]
    )
    if doubtful:
        names = quoted([name for _, name in doubtful], _RANKED)
        notes.append(f"Kept, as the answers cannot tell, the most doubtful first: {names}.")
    return notes

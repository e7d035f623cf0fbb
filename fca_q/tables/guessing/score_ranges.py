"""Tell partial credit from slips, missing codes, unkeyed choices and columns that are no items."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from itertools import islice

import numpy as np
from _fca_q import cells as kernel
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.tables.guessing.headings import BACKGROUND, PERSON, words_of
from fca_q.tables.names import DIGIT, folded, places_of
from fca_q.tables.options import MAX_SCORE, Reading, declared_tops, max_score_option, option
from fca_q.tables.steps import with_full_marks
from fca_q.tables.values import Log, Responses, Scored

_FEW, _RARE = 2, 0.005  # so many people, or such a share of them, could be slips of the hand
_MANY = 30  # among so many answers, a score that nobody got is not left out by chance
_CODES = (7, 8, 9)  # scores that often stand for no answer
_SAMPLE = 20_000  # answers that are compared with the rest of their people's


def _score_counts(given: Responses) -> np.ndarray:
    """How many people got each score: (items, scores)."""
    width = max(given.top_score, MAX_SCORE) + 1
    if not isinstance(given.held, Log):
        return kernel.tally(np.ascontiguousarray(given.held, np.int8), width - 1)
    cells = given.held.item.astype(np.intp) * width + given.held.score
    return np.bincount(cells, minlength=len(given.items) * width).reshape(-1, width)


def _leads(log: Log, gap: NDArray, n: NDArray, scores: NDArray, kept: NDArray) -> NDArray:
    """By item, how far people at `gap` 1 lead those at 0, and at 2, on other `kept` scores."""
    mean = np.bincount(log.item, scores * kept) / np.bincount(log.item, kept).clip(1)
    own = (scores - mean[log.item]) * kept
    total, count = (np.bincount(log.person, part)[log.person] - part for part in (own, kept))
    rest = total / count.clip(1)
    means = np.bincount(log.item * 3 + gap, rest, n.size).reshape(-1, 3) / n.clip(1)
    return (means[:, [1]] - means[:, ::2]) / (rest.std() or 1)


class Tally:
    """How often each item got each score, and the checks that those counts allow."""

    def __init__(self, scored: Scored, reading: Reading) -> None:
        self.scored, self.reading, self.items = scored, reading, scored.responses.items
        self.counts = _score_counts(scored.responses)
        self.used = self.counts > 0
        self.tops = (self.used * np.arange(self.used.shape[1])).max(axis=1)
        self.answered = self.used.any(axis=1)
        reached = self.counts[:, ::-1].cumsum(axis=1)[:, ::-1]
        self.rare = reached <= np.maximum(_FEW, _RARE * reached[:, :1])
        self.numbered = np.array([bool(DIGIT.search(item)) for item in self.items])
        self.zeros = self.counts[:, 0].sum() / max(self.counts.sum(), 1)
        self.declared = declared_tops(scored.responses, reading)

    def error(self, at: int, score: int, fault: str, *remedies: str) -> InputError:
        """An error at the first cell of an item that holds `score`."""
        person = int((self.scored.responses.column(at) == score).argmax())
        return InputError(
            f"{self.scored.where(person, at)}: '{score}' {fault}. " + " ".join(remedies)
        )

    def refuse_above(self, at: int, top: int, fault: str, remedy: str) -> None:
        """Raise if an item has a score above `top`."""
        if self.tops[at] > top:
            raise self.error(at, self.tops[at], fault, _if_missing(self.tops[at]), remedy)

    def all_or_nothing(self) -> list[int]:
        """The items that are worth more than 1, and scored only 0 or that."""
        tops = self.tops
        only = (tops > 1) & (self.used[:, 1:].sum(axis=1) == 1)
        if (only != (tops > 1)).any() or isinstance(self.reading.max_score, Mapping):
            only &= self.counts.sum(axis=1) >= _MANY
        plain = self.used[:, 0] & ~self.rare[:, 2] & ~np.isin(tops, _CODES)
        return [
            at
            for at in np.flatnonzero(only & self.used[only, 0].any()).tolist()
            if tops[at] <= self.declared.get(at, MAX_SCORE)
            and (plain[at] or self.declared.get(at) == tops[at] or self._most_others(at, only))
        ]

    def right_or_wrong(self, stepped: Collection[int] = ()) -> Scored:
        """The scores, with 1 for full marks on those items, unless they are `stepped`."""
        tops = {at: int(self.tops[at]) for at in self.all_or_nothing() if at not in stepped}
        return with_full_marks(self.scored, tops)

    def check(self, items: Collection[str], settled: Collection[int], as_steps: bool) -> None:
        """Raise at a score that nothing vouches for.

        `items` are known to be items, and the range of those at `settled` is known too.
        """
        by_item = self.reading.max_score if isinstance(self.reading.max_score, Mapping) else {}
        stated = places_of(tuple(self.scored.responses.tops), self.items)
        known = {*map(folded, (*items, *self.reading.raw, *by_item, *self.scored.responses.tops))}
        partial = np.flatnonzero(self.tops > 1).tolist()
        vouched = {*settled, *stated, *self.all_or_nothing()}
        for at, top in self.declared.items():
            remedy = f"If it is a score, raise {option('max_score')}."
            self.refuse_above(at, top, f"is above the highest score, {top}", remedy)
        for at in partial:
            doubtful, top = folded(self.items[at]) not in known, self.tops[at]
            # One `max_score` for all items does not vouch for a 9 among an item's 0s and 1s.
            lone = not by_item and top in _CODES and not self.used[at, top - 4 : top].any()
            if at not in vouched and at not in self.declared:
                self._refuse_strays(at, as_steps, doubtful)
                self._refuse_choices(at, as_steps, doubtful)
            elif at not in vouched and lone and top < self.declared[at]:
                raise self._doubt(at, top, "stands apart from the item's other scores")
            if doubtful:
                self._refuse_background(at)
        if unvouched := [at for at in partial if at not in vouched and at not in self.declared]:
            self._refuse_unearned(np.array(unvouched), as_steps)

    def _doubt(
        self, at: int, score: int, fault: str, doubtful: bool = False, remedy: str = ""
    ) -> InputError:
        """The error at a score that may be none, with a remedy for each thing that it may be."""
        item, top = self.items[at], int(self.tops[at])
        remedies = [f"If the item gives partial credit, use {max_score_option(item, top)}."]
        if doubtful and self.scored.responses.named and not self.scored.log:
            remedies.append(f"If the column is not an item, use {option('ignore', [item])}.")
        return self.error(at, score, fault, remedy or _if_missing(score), *remedies)

    def _most_others(self, at: int, holds: np.ndarray) -> bool:
        """Whether something holds for at least half of the other items that were answered."""
        agreed = np.count_nonzero(holds & self.answered) - bool(holds[at])
        return bool(agreed and 2 * agreed >= np.count_nonzero(self.answered) - 1)

    def _refuse_strays(self, at: int, as_steps: bool, doubtful: bool) -> None:
        used = np.flatnonzero(self.used[at]).tolist()
        for place, score in enumerate(used):
            if score < 2:
                continue
            below = max(used[place - 1], 1) if place else 1
            skipped, rare = score - below - 1, self.rare[at, score]
            coded = score in _CODES and used[-1] in _CODES
            if skipped > 1 or (skipped and coded):
                between = self.used[:, below + 1 : score + 1]
                usual = self._most_others(at, between.sum(axis=1) == skipped + 1)
                if usual and (skipped < 4 or not place or len(used) - place > len(_CODES)):
                    continue
                fault = f"stands apart from the item's other scores: nobody has {score - 1}"
            elif rare and place and (below == 1 or skipped):
                alike = ~self.rare[:, 2] & (self.tops >= score)
                if not as_steps and (
                    self._most_others(at, alike) or np.delete(alike, at).sum() > 1
                ):
                    continue
                fault = (
                    f"may be a slip: only {self.counts[at, score:].sum():,} of the item's "
                    f"{self.counts[at].sum():,} scores are above {below}"
                )
            else:
                continue
            raise self._doubt(at, score, fault, doubtful)

    def _refuse_unearned(self, places: np.ndarray, as_steps: bool) -> None:
        """Raise at a top score that fills booklets or, for steps, that abler people do not get."""
        log, size = self.scored.responses.sample(_SAMPLE), len(self.items)
        gap = np.minimum(self.tops[log.item] - log.score, 2)  # below the top: 0, 1, or more
        mix = np.sqrt(log.person + 2.0)  # its sum over some people stands for that set of people
        who, whole = (np.bincount(log.item, mix * part, size) for part in (gap == 0, log.score))
        n = np.bincount(log.item * 3 + gap, minlength=3 * size).reshape(-1, 3)
        twins: dict[float, int] = {}
        for at in places[n[places].min(axis=1) >= _MANY // 3]:
            if whole[other := twins.setdefault(who[at], at)] != whole[at]:
                fault = f"fills booklets: the very same people have it on {self.items[at]!r}"
                raise self._doubt(other, self.tops[other], fault)
        if not as_steps:  # the categories of a nominal item have no order
            return
        # Leaving the top out of the rest understates those who earned it, so it is also lowered.
        coded = (gap == 0) & np.isin(log.item, places)
        weight = n[:, [1]] * n[:, ::2] / (n[:, [1]] + n[:, ::2]).clip(1)
        left_out = weight * _leads(log, gap, n, log.score, ~coded)
        lowered = weight * _leads(log, gap, n, log.score - coded, np.ones_like(coded))
        sets = [places[self.tops[places] == top] for top in np.unique(self.tops[places])]
        for least, items in [*((2, items) for items in sets), *((4, [at]) for at in places)]:
            error = np.sqrt(weight[items].sum(axis=0).clip(1))  # the standard error of each sum
            over_top, over_lower = left_out[items].sum(axis=0) / error
            if over_top > least and over_lower > 3 and lowered[items, 0].sum() > -error[0]:
                at = items[left_out[items, 0].argmax()]
                fault = "is unrelated to the other scores: people with the next below do better"
                raise self._doubt(at, self.tops[at], fault)

    def _refuse_choices(self, at: int, as_steps: bool, doubtful: bool) -> None:
        """Raise at an item with no 0 among items scored from 0, or where 0 may mean no answer."""
        if not self.zeros or (self.used[at, 0] and self.zeros > _RARE):
            return
        if as_steps or self._most_others(at, self.tops <= 1):
            remedy = f"If it is the option chosen, give the right answers with {option('key')}."
            fault = f"may not be a score: the item has {self.counts[at, 0] or 'no'} zeros"
            raise self._doubt(at, self.tops[at], fault, doubtful, remedy)

    def _refuse_background(self, at: int) -> None:
        """Raise at a column of numbers that may describe the people."""
        if self.scored.log:
            return
        name, numbered, given = self.items[at], self.numbered, self.scored.responses
        words, few = words_of(name), min(3, len(self.items))
        alike = islice((item for item in self.items if words & words_of(item)), few)
        if len(self.items) > 3 and (self.tops >= self.tops[at]).sum() == 1 and self._is_total(at):
            fault = "is the total of the other columns"
        elif (not numbered[at] and self._most_others(at, numbered | (self.tops <= 1))) or (
            (words & BACKGROUND or words & PERSON) and len([*alike]) < few
        ):
            fault = "is in a column that may describe the people"
        else:
            return
        remedy = f"use {option('ignore', [name])}" if given.named else "remove it"
        kept = f"If it is one, use {max_score_option(name, int(self.tops[at]))}."
        raise self.error(at, self.tops[at], fault, f"If the column is not an item, {remedy}.", kept)

    def _is_total(self, at: int) -> bool:
        """Whether a column is the sum of the others, for a sample of the people."""
        log = self.scored.responses.sample(_SAMPLE)
        return not np.bincount(log.person, np.where(log.item == at, -log.score, log.score)).any()


def _if_missing(score: int) -> str:
    return f"If it means no answer, use {option('missing', [str(score)])}."

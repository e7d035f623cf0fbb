"""Tell partial credit from slips, missing codes, unkeyed choices and columns that are no items."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np
from _fca_q import cells as kernel

from fca_q.errors import InputError
from fca_q.tables.guessing.headings import BACKGROUND, PERSON, words_of
from fca_q.tables.names import DIGIT, folded, require
from fca_q.tables.options import MAX_SCORE, Reading, option
from fca_q.tables.values import Log, Responses, Scored

_FEW, _RARE = 2, 0.005  # so many people, or such a share of them, could be slips of the hand
_CODES = (7, 8, 9)  # scores that often stand for no answer
_NO_ITEMS = BACKGROUND | PERSON


def declared_tops(responses: Responses, reading: Reading) -> dict[int, int]:
    """The highest score that `max_score` allows each item, by place."""
    if not isinstance(reading.max_score, Mapping):
        top = reading.max_score
        return {} if top is None else dict.fromkeys(range(len(responses.items)), top)
    names = list(reading.max_score)
    places = require(names, responses.items, responses.source, option("max_score"))
    return dict(zip(places, reading.max_score.values(), strict=True))


def _score_counts(given: Responses) -> np.ndarray:
    """How many people got each score: (items, scores)."""
    width = max(given.top_score, MAX_SCORE) + 1
    if not isinstance(given.held, Log):
        return kernel.tally(np.ascontiguousarray(given.held, np.int8), width - 1)
    cells = given.held.item.astype(np.intp) * width + given.held.score
    return np.bincount(cells, minlength=len(given.items) * width).reshape(-1, width)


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

    def check(self, items: Collection[str], settled: Collection[int], as_steps: bool) -> None:
        """Raise at a score that nothing vouches for.

        `items` are known to be items, and the range of those at `settled` is known too.
        """
        known = {*map(folded, items), *map(folded, self.reading.raw)}
        if isinstance(self.reading.max_score, Mapping):
            known.update(map(folded, self.reading.max_score))
        partial = np.flatnonzero(self.tops > 1).tolist()
        for at in partial:
            if at in self.declared:
                top = self.declared[at]
                remedy = f"If it is a score, raise {option('max_score')}."
                self.refuse_above(at, top, f"is above the highest score, {top}", remedy)
        for at in partial:
            doubtful = folded(self.items[at]) not in known
            if at not in self.declared and at not in settled:
                self._refuse_strays(at, as_steps, doubtful)
                self._refuse_choices(at, as_steps, doubtful)
            elif at not in settled and not isinstance(self.reading.max_score, Mapping):
                self._refuse_code(at)
            if doubtful:
                self._refuse_background(at)

    def _remedies(self, at: int, doubtful: bool) -> list[str]:
        item, top = self.items[at], int(self.tops[at])
        remedies = [f"If the item gives partial credit, use {max_score_option(item, top)}."]
        if doubtful and self.scored.responses.named and not self.scored.log:
            remedies.append(f"If the column is not an item, use {option('ignore', [item])}.")
        return remedies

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
            raise self.error(at, score, fault, _if_missing(score), *self._remedies(at, doubtful))

    def _refuse_code(self, at: int) -> None:
        """One `max_score` for all items does not vouch for a 9 among an item's 0s and 1s."""
        top = self.tops[at]
        if top in _CODES and top < self.declared[at] and not self.used[at, top - 4 : top].any():
            fault = "stands apart from the item's other scores"
            raise self.error(at, top, fault, _if_missing(top), *self._remedies(at, False))

    def _refuse_choices(self, at: int, as_steps: bool, doubtful: bool) -> None:
        """Raise at an item with no 0 among items scored from 0, or where 0 may mean no answer."""
        if not self.zeros or (self.used[at, 0] and self.zeros > _RARE):
            return
        if as_steps or self._most_others(at, self.tops <= 1):
            remedy = f"If it is the option chosen, give the right answers with {option('key')}."
            fault = f"may not be a score: the item has {self.counts[at, 0] or 'no'} zeros"
            raise self.error(at, self.tops[at], fault, remedy, *self._remedies(at, doubtful))

    def _refuse_background(self, at: int) -> None:
        """Raise at a column of numbers that may describe the people."""
        if self.scored.log:
            return
        name, numbered = self.items[at], self.numbered
        if (
            len(self.items) > 3
            and np.count_nonzero(self.tops >= self.tops[at]) == 1
            and self._is_total(at)
        ):
            fault = "is the total of the other columns"
        elif (not numbered[at] and self._most_others(at, numbered | (self.tops <= 1))) or (
            words_of(name) & _NO_ITEMS and not self._named_alike(at)
        ):
            fault = "is in a column that may describe the people"
        else:
            return
        raise self.error(
            at,
            self.tops[at],
            fault,
            f"If the column is not an item, use {option('ignore', [name])}."
            if self.scored.responses.named
            else "If the column is not an item, remove it.",
            f"If it is one, use {max_score_option(name, int(self.tops[at]))}.",
        )

    def _is_total(self, at: int) -> bool:
        """Whether a column is the sum of the others, for the first people."""
        given = self.scored.responses
        if isinstance(given.held, Log):
            totals = np.bincount(given.held.person, given.held.score, given.n_people)[:200]
        else:
            totals = given.held[:200].clip(0).sum(axis=1)
        return bool((totals == 2 * given.column(at)[:200].clip(0)).all())

    def _named_alike(self, at: int) -> bool:
        """Whether several other items share a word with this one's name."""
        most = max((self._uses[word] for word in words_of(self.items[at])), default=0)
        return most > min(2, len(self.items) - 1)

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(word for item in self.items for word in words_of(item))


def max_score_option(item: str, top: int) -> str:
    """`max_score` for one item, as it is written in Python and on the command line."""
    flag = option("max_score", f"{item}={top}").rpartition(") or ")[2]
    return f"Reading(max_score={{{item!r}: {top}}}) or {flag}"


def _if_missing(score: int) -> str:
    return f"If it means no answer, use {option('missing', [str(score)])}."

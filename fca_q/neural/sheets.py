"""Answers grouped by learner, so that a batch of learners is cheap to take."""

from __future__ import annotations

from dataclasses import dataclass
from hashlib import blake2b
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fca_q.tables import Log

Places = NDArray[np.int64]
SUMMARIES = 4  # numbers that describe an item's column


@dataclass(frozen=True, eq=False)
class Sheets:
    """Learner i's answers are `starts[i]` up to `starts[i + 1]`, in the order of the items.

    `origin` has each answer's place in the log.
    """

    starts: Places
    item: NDArray[np.int32]
    score: NDArray[np.int8]
    origin: Places

    @classmethod
    def of(cls, log: Log) -> Sheets:
        order = np.argsort(log.person.astype(np.int64) * len(log.items) + log.item, kind="stable")
        counts = np.bincount(log.person, minlength=log.n_people)
        return cls(np.r_[0, counts.cumsum()], log.item[order], log.score[order], order)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def places(self, learners: Places) -> tuple[Places, Places]:
        """For each answer of these learners: which of them gave it, and its place here."""
        first = self.starts[learners]
        counts = self.starts[learners + 1] - first
        row = np.repeat(np.arange(len(learners)), counts)
        return row, np.arange(len(row)) + (first - counts.cumsum() + counts)[row]

    def blocks(self, answers: int = 2**15, learners: int = 2**12) -> list[Places]:
        """All the learners in order, in runs of about so many answers and at most so many rows."""
        everyone = np.arange(len(self))
        cuts = np.diff(self.starts[:-1] // answers) | np.diff(everyone // learners)
        return np.split(everyone, np.flatnonzero(cuts) + 1)

    def fingerprints(self) -> list[str]:
        """A digest of each learner's answers."""
        codes = (2 * self.item + self.score).astype("<i4")
        spans = pairwise(self.starts.tolist())
        return [blake2b(codes[a:b].tobytes(), digest_size=8).hexdigest() for a, b in spans]


def summarise_items(log: Log) -> NDArray[np.float64]:
    """(items, `SUMMARIES`), from each item's column alone, so equal columns give equal rows.

    They are the share right; the share of learners who answered; and how well those who were right,
    and those who were wrong, did on their other items. Rare items are shrunk to the average.
    """

    def by_item(values: NDArray[np.generic] | None) -> NDArray[np.float64]:
        return np.bincount(log.item, values, len(log.items)).astype(float)

    answers, right = by_item(None), by_item(log.score)
    share = (right + (log.score.sum() + 1) / (len(log) + 2)) / (answers + 1)
    surprise = log.score - share[log.item]
    others = np.bincount(log.person, surprise)[log.person] - surprise
    others /= np.bincount(log.person)[log.person]
    others /= max(others.std(), 1e-6)
    of_right = by_item(others * log.score)
    of_wrong = by_item(others) - of_right
    standings = [of_right / (right + 10), of_wrong / (answers - right + 10)]
    return np.column_stack([share, answers / log.n_people, *standings])

"""Turn named tables into a `Problem` in which no order of input shows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError
from fca_q.latent.answers import Answers, Floats
from fca_q.models.sequences import Chains, chains_of
from fca_q.sentences import quoted
from fca_q.tables import Responses


@dataclass(frozen=True, eq=False)
class Usable:
    """The `scores` of the items whose answers vary, which stand at `places` among all `items`.

    Items are sorted by their answers and then by name, and people by their answers.
    """

    items: tuple[str, ...]
    places: list[int]
    scores: NDArray[np.int8]
    notes: tuple[str, ...]
    chains: Chains

    @classmethod
    def of(cls, responses: Responses, count: int, fate: str) -> Self:
        """Of the first `count` items. `fate` says what becomes of those that do not vary."""
        items, scores = responses.items[:count], responses.scores[:, :count]
        correct = scores == 1
        right, seen = correct.sum(axis=0), (scores >= 0).sum(axis=0)
        company = np.einsum("i,ij->j", correct.sum(axis=1), correct)
        varies = (right > 0) & (right < seen)
        if varies.sum() < 2:
            raise InputError(
                f"Fewer than two items have both right and wrong answers in {responses.source}, "
                "so nothing can be learnt about their rows. Check the scoring, or add people."
            )
        places = sorted(
            np.flatnonzero(varies).tolist(), key=lambda j: (right[j], seen[j], company[j], items[j])
        )
        kept = scores.take(places, axis=1)
        pattern = Answers.from_scores(kept).pattern_of
        people = np.argsort(pattern)[np.count_nonzero(pattern < 0) :]
        notes = tuple(
            f"{cause}, so {fate}: {quoted([items[j] for j in np.flatnonzero(which)], count)}."
            for cause, which in (
                ("Nobody answered these items", seen == 0),
                ("Everyone scored the same on these items", (seen > 0) & ~varies),
            )
            if which.any()
        )
        chains = chains_of(responses.steps, [items[j] for j in places])
        return cls(items, places, kept[people], notes, chains)

    def spread(self, values: Floats | None) -> Floats:
        """A value for each usable item as one for each item, with NaN for the rest."""
        result = np.full(len(self.items), np.nan)
        if values is not None:
            result[self.places] = values
        return result

"""One person's adaptive test, step by step."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fca_q.arguments import Seed, generator
from fca_q.errors import InputError
from fca_q.simulation.administration import Administration, Rules
from fca_q.simulation.pools import PerItem, PoolSource, read_pool
from fca_q.structure import HierarchySource

_ONE = np.zeros(1, np.int64)


@dataclass(frozen=True)
class Diagnosis:
    """The likeliest state, its probability, and the probability of mastering each attribute."""

    mastered: tuple[str, ...]
    probability: float
    mastery: dict[str, float]


class AdaptiveTest:
    """Choose each next item from the answers so far.

    Parameters
    ----------
    bank
        A `Fit`, a saved fit, a `Simulation`, another test's `pool`, or a DINA Q-matrix.
    criterion
        How the next item is chosen: pwkl, mpwkl, she or gdi.
    length
        The most answers; None for no limit.
    precision
        End sooner, once a state's probability reaches this.
    first_random
        Draw the first item at random.
    guess
        For a Q-matrix as `bank`: one number, or one per item.
    slip
        As `guess`.
    hierarchy
        Prerequisites, for a Q-matrix as `bank`.
    seed
        Fixes the random draws.
        A whole number, a NumPy Generator, or None to draw afresh.

    Examples
    --------
    >>> q = [["item", "add", "carry"], ["7+1", 1, 0], ["7+5", 1, 1]]
    >>> test = AdaptiveTest(q, guess=0.1, slip=0.1)
    >>> while (item := test.next_item()) is not None:
    ...     test.record(item, item == "7+1")
    >>> test.state.mastered
    ('add',)
    """

    def __init__(
        self,
        bank: PoolSource,
        *,
        criterion: str = "pwkl",
        length: int | None = 20,
        precision: float | None = None,
        first_random: bool = False,
        guess: PerItem | None = None,
        slip: PerItem | None = None,
        hierarchy: HierarchySource | None = None,
        seed: Seed = None,
    ) -> None:
        rules = Rules(criterion, length, precision, first_random)
        self.pool = read_pool(bank, guess, slip, hierarchy)
        self._places = {item: at for at, item in enumerate(self.pool.items)}
        self._answers: dict[str, int | None] = {}
        offered = np.ones((1, len(self._places)), bool)
        self._administration = Administration(self.pool, rules, offered, generator(seed))

    @property
    def answers(self) -> dict[str, int | None]:
        """The answers so far, in order. Record them in a new test to resume this one."""
        return dict(self._answers)

    @property
    def finished(self) -> bool:
        """Whether the length or the precision is reached, or no item is left."""
        return not len(self._administration.going())

    @property
    def state(self) -> Diagnosis:
        """What the answers so far say."""
        posterior, names = self._administration.posterior[0], self.pool.attributes
        best = zip(names, self.pool.mastery[posterior.argmax()], strict=True)
        mastery = dict(zip(names, (posterior @ self.pool.mastery).tolist(), strict=True))
        return Diagnosis(
            tuple(name for name, held in best if held), float(posterior.max()), mastery
        )

    def next_item(self) -> str | None:
        """The item to ask now, or None when the test is over."""
        return None if self.finished else self.pool.items[self._administration.choose(_ONE)[0]]

    def record(self, item: str, score: int | None) -> None:
        """Take 1 or 0 for any item not yet recorded. None skips it, and is no evidence.

        Parameters
        ----------
        item
            The item's name.
        score
            1 or 0; None skips the item.
        """
        item = str(item)
        if item not in self._places:
            raise InputError(f"The bank has no item {item!r}. Use a name from next_item().")
        if item in self._answers:
            raise InputError(f"{item!r} is recorded already. Each item is asked once.")
        if score not in (0, 1, None):
            raise InputError(f"The score on {item!r} must be 1, 0 or None, not {score!r}.")
        place = np.array([self._places[item]])
        if score is None:
            self._administration.withdraw(_ONE, place)
        else:
            self._administration.record(_ONE, place, np.array([score == 1]))
        self._answers[item] = None if score is None else int(score)

    def __repr__(self) -> str:
        state, stage = self.state, "finished" if self.finished else "under way"
        return (
            f"Adaptive test, {stage}. Answers: {self._administration.lengths[0]}. Likeliest state: "
            f"{', '.join(state.mastered) or 'nothing mastered'} ({state.probability:.0%})."
        )

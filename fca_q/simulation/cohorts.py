"""Adaptive tests for a whole simulated cohort, with new items seeded in."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fca_q.arguments import Seed, generator, require_whole
from fca_q.errors import InputError
from fca_q.latent.answers import Floats, Integers
from fca_q.progress import report
from fca_q.sentences import quoted
from fca_q.simulation.administration import Administration, Rules
from fca_q.simulation.frames import score_frame
from fca_q.simulation.pools import Pool, PoolSource, read_pool, refuse_steps
from fca_q.simulation.results import Simulation
from fca_q.tables import MISSING
from fca_q.threads import one_blas_thread, threaded

if TYPE_CHECKING:
    import pandas as pd

_BLOCK_CELLS = 1 << 16  # people x items or states at once, to stay in the cache
_LEAST_BLOCK = 16  # people


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """What `simulate_adaptive` returns. `scores` is shaped like that of `truth`.

    `asked` is (people, steps): columns of `scores` in the order given, then -1. `likeliest` has
    each person's state as a row of `pool.mastery`, and `probability` its posterior probability.
    """

    truth: Simulation
    pool: Pool
    scores: NDArray[np.int8]
    asked: Integers
    likeliest: Integers
    probability: Floats

    @property
    def q(self) -> pd.DataFrame:
        """The expert's Q-matrix."""
        return self.truth.q

    @cached_property
    def responses(self) -> pd.DataFrame:
        """A row per person and a column per item, with NaN where it was not asked."""
        return score_frame(self.scores, list(self.truth.curves))

    @cached_property
    def states(self) -> pd.DataFrame:
        """Each person's likeliest state: a 0/1 column per attribute."""
        frame = score_frame(self.pool.mastery[self.likeliest], self.pool.attributes)
        return frame[list(self.truth.order.attributes)]

    @property
    def lengths(self) -> Integers:
        """How many bank items each person answered."""
        return (self.asked >= 0).sum(axis=1)

    @property
    def accuracy(self) -> float:
        """The share of people whose whole state was recovered."""
        return float((self.states.to_numpy() == self.truth.states.to_numpy()).all(axis=1).mean())

    def items_of(self, person: int) -> list[str]:
        """The bank items that the person in this row was asked, in order.

        Parameters
        ----------
        person
            The person's row, from 0.

        Returns
        -------
        list[str]
            The names of the items, in the order asked.
        """
        names = list(self.truth.curves)
        return [names[column] for column in self.asked[person] if column >= 0]

    def __repr__(self) -> str:
        return (
            f"Simulated adaptive tests. People: {len(self.scores):,}; mean length: "
            f"{self.lengths.mean():.1f}; states recovered: {self.accuracy:.1%}."
        )


@threaded
def simulate_adaptive(
    truth: Simulation,
    *,
    criterion: str = "pwkl",
    length: int | None = 20,
    precision: float | None = None,
    first_random: bool = False,
    seeded: int = 0,
    bank: PoolSource | None = None,
    seed: Seed = 0,
    threads: int | None = None,
) -> Cohort:
    """Give every person of `truth` an `AdaptiveTest`, and `seeded` random raw items besides.

    A person is not offered an item whose answer is missing from `truth`.

    Parameters
    ----------
    truth
        The simulation whose people are tested.
    criterion
        How the next item is chosen: pwkl, mpwkl, she or gdi.
    length
        The most answers; None for no limit.
    precision
        End sooner, once a state's probability reaches this.
    first_random
        Draw the first item at random.
    seeded
        How many random raw items each person gets besides.
    bank
        A `Fit` or a saved one, to choose items by in place of their true parameters.
    seed
        Fixes the random draws.
        A whole number, a NumPy Generator, or None to draw afresh.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    Cohort
        The answers given, each person's likeliest state, and the `accuracy`.
    """
    if not isinstance(truth, Simulation):
        raise InputError(
            "simulate_adaptive() needs the result of simulate() as its first argument."
        )
    refuse_steps(truth.steps)
    rules = Rules(criterion, length, precision, first_random)
    pool = read_pool(truth if bank is None else bank)
    columns = _columns(pool, truth)
    raw = np.setdiff1d(np.arange(len(truth.expert.items), len(truth.curves)), columns)
    if require_whole("seeded", seeded) > len(raw):
        raise InputError(
            f"Each person is to get {seeded} of {len(raw)} raw items. Lower `seeded`, or raise "
            "`raw` in simulate()."
        )
    of_first, of_raw = generator(seed).spawn(2)
    size = len(truth.masks)
    scores = np.full(truth.scores.shape, MISSING, np.int8)
    asked = np.full((size, min(length or len(columns), len(columns))), -1)
    likeliest, probability = np.empty(size, np.int64), np.empty(size)
    step = max(_BLOCK_CELLS // max(pool.chances.right.shape), _LEAST_BLOCK)
    with one_blas_thread():
        for first in range(0, size, step):
            report("Testing people", first, size)
            block = slice(first, first + step)
            given, kept = truth.scores[block], scores[block]
            administration = Administration(
                pool, rules, given[:, columns].copy("C") != MISSING, of_first
            )
            while len(people := administration.going()):
                items = administration.choose(people)
                cells = people, columns[items]
                kept[cells], asked[first + people, administration.lengths[people]] = (
                    given[cells],
                    cells[1],
                )
                administration.record(people, items, given[cells] == 1)
            likeliest[block] = administration.posterior.argmax(axis=1)
            probability[block] = administration.posterior.max(axis=1)
            luck = of_raw.random((len(given), len(raw))) + (given[:, raw] == MISSING)
            cells = np.arange(len(given))[:, None], raw[luck.argsort(axis=1)[:, :seeded]]
            kept[cells] = given[cells]
    return Cohort(truth, pool, scores, asked, likeliest, probability)


def _columns(pool: Pool, truth: Simulation) -> Integers:
    """Where the simulation has each item of the pool."""
    places = {item: at for at, item in enumerate(truth.curves)}
    strange = [item for item in pool.items if item not in places]
    strange += sorted(set(pool.attributes) ^ set(truth.order.attributes))
    if strange:
        raise InputError(
            f"The bank and the simulation do not share {quoted(strange)}. Simulate from the "
            "bank's Q-matrix."
        )
    return np.array([places[item] for item in pool.items])

"""Posteriors and expected counts over latent classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil, log
from typing import TypeVar

import numpy as np
from _fca_q import mixture, patterns
from numpy.typing import NDArray

from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.threads import cores, in_parallel

Outcome = TypeVar("Outcome")

_BLOCK_CELLS = 1 << 19  # patterns x classes held at once by a thread
_GRAIN = 5e-4  # smaller posterior probabilities are sampled
_RESCALE_AFTER = 96  # answers
_WORTH_A_THREAD = 60_000  # tokens x panels


@dataclass(frozen=True, eq=False)
class Support:
    """Each pattern's likeliest classes: `shares` of `classes`, from `starts[i]` on.

    `mass` is the posterior probability of the classes that were asked for; shares are within it.
    """

    starts: Integers
    classes: NDArray[np.uint32]
    shares: NDArray[np.float32]
    mass: Floats


def padded_size(n_classes: int) -> int:
    """How many classes a `Mixture` makes room for."""
    panels = ceil(n_classes / mixture.PANEL)
    # Rows a power of two apart would evict one another from the cache.
    return (panels | (panels >= 32)) * mixture.PANEL


class Mixture:
    """Some items' answers, prepared for repeated E-steps over `n_classes` classes.

    `chance` arguments are (len(items) * width, `padded`): the chance of each score in each
    class. A `prior` is (`padded`,), zero past the last class. Where the answers are in groups,
    it may have a row for each.
    """

    def __init__(self, answers: Answers, items: Sequence[int] | Integers, n_classes: int) -> None:
        self.answers = answers
        self.items = np.asarray(items, np.int64)
        self.n_classes = n_classes
        panels = ceil(n_classes / mixture.PANEL)
        self.padded = padded_size(n_classes)
        # Each block builds a table of all the items, so it must not be small beside that table.
        self._block = max(min(_BLOCK_CELLS // self.padded, 4096), 256, len(self.items))
        width = answers.width
        renamed = np.full((answers.n_items, width), -1, np.int32)
        renamed[self.items] = np.arange(len(self.items) * width).reshape(-1, width)
        self._tree, self._depth = self._tokenize(renamed.ravel())
        if answers.group is not None:
            self._tree = self._with_groups(answers.group)
        self.cost = max(len(self._tree[1]), 1) * panels  # of one E-step, in table look-ups
        shards = max(min(cores(), self.cost // _WORTH_A_THREAD), 1)
        self._bounds = [len(answers) * shard // shards for shard in range(shards + 1)]

    def _tokenize(self, renamed: NDArray[np.int32]) -> tuple[tuple[NDArray, ...], int]:
        """Take as many items to a token as keeps the tables small beside a block of patterns."""
        answers, items = self.answers, max(len(self.items), 1)
        room = max(min(len(answers), self._block) // 5, 2)
        filled = len(answers.cells) / max(len(answers) * answers.n_items, 1)
        depth = max(int(log(room, max(answers.width, 2))) - 1, 1) if filled > 0.1 else 1
        while True:
            trees = ceil(items / depth)
            depth = ceil(items / trees)
            most = 2 * room * trees if depth > 1 else len(renamed)
            span = depth * answers.width
            tree = patterns.tokenize(answers.starts, answers.cells, renamed, span, most)
            if tree is not None:
                return tree, depth
            depth = depth * 2 // 3

    def _with_groups(self, group: Integers) -> tuple[NDArray, ...]:
        """Lead each pattern with a token for its group, whose row of chances is its population."""
        (starts, tokens, parent, cell), own = self._tree, np.arange(self.answers.n_groups)
        return (
            starts + np.arange(len(starts)),
            np.insert(tokens[: starts[-1]], starts[:-1], len(parent) + group),
            np.append(parent, 0 * own).astype(np.int32),
            np.append(cell, len(self.items) * self.answers.width + own).astype(np.int32),
        )

    def _tables(self, chance: Floats, prior: Floats) -> tuple[Floats, Floats]:
        """`chance` and `prior` as the kernel takes them."""
        if self.answers.group is None:
            return chance, prior.reshape(self.padded)
        priors = np.broadcast_to(prior, (self.answers.n_groups, self.padded))
        return np.vstack([chance, priors]), np.ones(self.padded)

    @property
    def answered(self) -> NDArray[np.bool_]:
        """Which patterns answer any of the items."""
        return np.diff(self._tree[0]) > (self.answers.group is not None)

    def __getstate__(self) -> dict[str, object]:
        """A copy makes its own scratch space, for a kernel's pointers cannot be copied."""
        return {name: value for name, value in vars(self).items() if name != "_shards"}

    @cached_property
    def _shards(self) -> list[tuple[mixture.Sweep, int, int]]:
        def sweep(size: int) -> mixture.Sweep:
            block = ceil(max(size, 1) / ceil(max(size, 1) / self._block))
            starts, tokens, parent, cell = self._tree
            return mixture.Sweep(
                starts, tokens, parent, cell, self.padded, block, _RESCALE_AFTER // self._depth
            )

        return [(sweep(last - first), first, last) for first, last in pairwise(self._bounds)]

    def expect(
        self, chance: Floats, prior: Floats, weights: Floats | None = None
    ) -> tuple[float, Floats, Floats]:
        """The log-likelihood, expected counts (shaped as `chance`) and totals (as `prior`)."""
        cells, shape = len(chance), prior.shape
        chance, prior = self._tables(chance, prior)
        weights = self.answers.weights if weights is None else weights

        def run(shard: tuple[mixture.Sweep, int, int]) -> tuple[float, Floats]:
            sweep, first, last = shard
            counts = np.zeros((len(chance) + 1, self.padded))
            return sweep.expect(first, last, weights, chance, prior, counts), counts

        (loglik, counts), *others = in_parallel(run, self._shards)
        for more_loglik, more_counts in others:
            loglik += more_loglik
            counts += more_counts
        totals = counts[cells:-1] if len(shape) > 1 and len(chance) > cells else counts[-1]
        return loglik, counts[:cells], totals.reshape(shape)

    def each_block(
        self, chance: Floats, prior: Floats, use: Callable[[slice, Floats, Floats], Outcome]
    ) -> list[Outcome]:
        """Call `use(patterns, posterior, logliks)` on block after block, on every core."""
        chance, prior = self._tables(chance, prior)

        def run(shard: tuple[mixture.Sweep, int, int]) -> list[Outcome]:
            sweep, first, last = shard
            outcomes = []
            for start in range(first, last, sweep.block):
                posterior = np.empty((min(sweep.block, last - start), self.n_classes))
                logliks = sweep.posterior(start, chance, prior, posterior)
                outcomes.append(use(slice(start, start + len(posterior)), posterior, logliks))
            return outcomes

        return [outcome for shard in in_parallel(run, self._shards) for outcome in shard]

    def support(self, chance: Floats, prior: Floats, among: int) -> Support:
        """The posteriors over the first `among` classes, with their small entries thinned."""
        blocks = self.each_block(
            chance, prior, lambda _, posterior, __: mixture.thin(posterior, among, _GRAIN)
        )
        sizes, mass, classes, shares = map(np.concatenate, zip(*blocks, strict=True))
        return Support(np.concatenate([[0], np.cumsum(sizes)]), classes, shares, mass)

    def averages(
        self, chance: Floats, prior: Floats, values: Floats, others: Floats | float
    ) -> Floats:
        """For every answer, the posterior mean of its cell's row of `values` (cells, classes).

        Answers to items outside the mixture get `others`: one value, or one for each item.
        """
        answers, out = self.answers, np.empty(len(self.answers.cells))
        table = np.empty((answers.n_items, answers.width, self.n_classes))
        table[:] = np.reshape(others, (-1, 1, 1))
        table[self.items] = values.reshape(len(self.items), answers.width, -1)
        values = table.reshape(-1, self.n_classes)

        def use(block: slice, posterior: Floats, _: Floats) -> None:
            mixture.averages(posterior, answers.starts[block.start :], answers.cells, values, out)

        self.each_block(chance, prior, use)
        return out

"""Posteriors and expected counts over latent classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, zip_longest
from math import ceil, log
from typing import NamedTuple, TypeVar

import numpy as np
from _fca_q import mixture, patterns
from numpy.typing import NDArray

from fca_q.latent.answers import Answers, Floats, Integers
from fca_q.threads import cores, in_parallel

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_BLOCK_CELLS = 1 << 19  # patterns x classes held at once by a thread
_GRAIN = 5e-4  # smaller posterior probabilities are sampled
_RESCALE_AFTER = 96  # answers
_WORTH_A_THREAD = 60_000  # tokens x panels
_WORTH_SORTING = 1_000_000  # the same, for finding booklets
_FEWEST_PANELS = 4  # with fewer, finding booklets costs as much as dozens of E-steps
_FEWEST = 200  # patterns that repay a table of their own
_MOST_SHARDS = 16
_SPARSE = 0.12  # of all pairs of a pattern and a class; one by one, more would be no quicker
_MOST_PAIRS = 3e7  # 5 bytes each
_LONGEST = 400  # answers whose product needs no rescaling in a class that is at all likely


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


def _summed(
    run: Callable[[Task], tuple[float, Floats]], tasks: Sequence[Task]
) -> tuple[float, Floats]:
    """The tasks' log-likelihoods and counts, added in order with a few of them held at a time."""
    batch = 4 * cores() if len(tasks) > 4 else 4
    batches = (in_parallel(run, tasks[at : at + batch]) for at in range(0, len(tasks), batch))
    found = chain.from_iterable(batches)
    loglik, counts = next(found)
    for more_loglik, more_counts in found:
        loglik += more_loglik
        counts += more_counts
    return loglik, counts


class Tokens(NamedTuple):
    """Patterns as nodes of prefix trees (`patterns.tokenize`) that are `depth` items deep."""

    starts: Integers
    tokens: NDArray[np.int32]
    parent: NDArray[np.int32]
    cell: NDArray[np.int32]
    depth: int


class Shard(NamedTuple):
    """A thread's task: the patterns from `first` up to `last` of a sweep's, which are `own`."""

    sweep: mixture.Sweep
    first: int
    last: int
    own: Integers | slice
    pairs: tuple[NDArray, NDArray, NDArray] | None = None  # as `Sweep.expect_among` takes them


class Mixture:
    """Some items' answers, prepared for repeated E-steps over `n_classes` classes.

    `chance` arguments are (len(items) * width, `padded`): the chance of each score in each
    class. A `prior` is (`padded`,), zero past the last class. Where the answers are in groups,
    it may have a row for each. The work is divided by the data alone, so that no sum depends on
    the number of threads.
    """

    def __init__(self, answers: Answers, items: Sequence[int] | Integers, n_classes: int) -> None:
        self.answers = answers
        self.items = np.asarray(items, np.int64)
        self.n_classes = n_classes
        self._panels = ceil(n_classes / mixture.PANEL)
        self.padded = padded_size(n_classes)
        # Each block builds a table of all the items, so it must not be small beside that table.
        self._block = max(min(_BLOCK_CELLS // self.padded, 4096), 256, len(self.items))
        self._tree = self._tokenize(answers, np.arange(len(self.items)))
        self.cost = max(len(self._tree.tokens), 1) * self._panels  # of one E-step, in look-ups

    def _tokenize(self, answers: Answers, places: Integers, booklet: bool = False) -> Tokens:
        """Take as many items to a token as keeps the tables small beside a block of patterns.

        Only the items at `places` count. Everyone in a `booklet` answers all of those.
        """
        width, items = answers.width, max(len(places), 1)
        renamed = np.full((answers.n_items, width), -1, np.int32)
        renamed[self.items[places]] = np.arange(len(places) * width).reshape(-1, width)
        room = max(min(len(answers), self._block) // 5, 2)
        filled = booklet or len(answers.cells) > 0.1 * len(answers) * answers.n_items
        depth = max(int(log(room, max(width, 2))) - 1, 1) if filled else 1
        while True:
            trees = ceil(items / depth)
            depth = ceil(items / trees)
            most = 2 * room * trees if depth > 1 else renamed.size
            span = depth * width
            tree = patterns.tokenize(answers.starts, answers.cells, renamed.ravel(), span, most)
            if tree is not None:
                break
            depth = depth * 2 // 3
        starts, tokens, parent, cell = tree
        if booklet:
            cell = (places[cell // width] * width + cell % width).astype(np.int32)
        if answers.group is None:
            return Tokens(starts, tokens, parent, cell, depth)
        # Each pattern leads with a token for its group, whose row of chances is its population.
        own = np.arange(answers.n_groups)
        return Tokens(
            starts + np.arange(len(starts)),
            np.insert(tokens[: starts[-1]], starts[:-1], len(parent) + answers.group),
            np.append(parent, 0 * own).astype(np.int32),
            np.append(cell, len(self.items) * width + own).astype(np.int32),
            depth,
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
        return np.diff(self._tree.starts) > (self.answers.group is not None)

    def __getstate__(self) -> dict[str, object]:
        """A copy makes its own scratch space, for a kernel's pointers cannot be copied."""
        scratch = ("_spare", "_shards", "_by_booklet")
        return {name: value for name, value in vars(self).items() if name not in scratch}

    @cached_property
    def _spare(self) -> list[Floats]:
        return []

    def _divide(self, tree: Tokens, own: Integers | slice) -> list[Shard]:
        size = len(tree.starts) - 1
        worth = min(len(tree.tokens) * self._panels // _WORTH_A_THREAD, size // _FEWEST)
        # Two shards come as soon as they pay. More must each be worth their tables of counts.
        worth = max(min(worth, 2), min(worth, size // self._block, _MOST_SHARDS), 1)
        count, shards = 1 << worth.bit_length() - 1, []
        for first, last in pairwise(size * shard // count for shard in range(count + 1)):
            length = max(last - first, 1)
            block = ceil(length / ceil(length / self._block))
            stride = _RESCALE_AFTER // tree.depth
            sweep = mixture.Sweep(*tree[:4], self.padded, block, stride, self._spare)
            shards.append(Shard(sweep, first, last, own))
        return shards

    @cached_property
    def _shards(self) -> list[Shard]:
        """The patterns in their order."""
        return self._divide(self._tree, slice(None))

    @cached_property
    def _by_booklet(self) -> list[Shard]:
        """The same, with trees of their own for each large set who answered the same items.

        No token is then spent on a gap, and the tables hold only what the booklet asks.
        """
        answers, shards = self.answers, []
        if self.cost < _WORTH_SORTING or self._panels < _FEWEST_PANELS:
            return self._shards
        booklets = answers.booklets(self.items, _FEWEST)
        rest = np.ones(len(answers), bool)
        for own in booklets:
            rest[own] = False
        if len(booklets) < 2 or rest.mean() > 0.5:
            return self._shards
        for own in booklets:
            part = answers.take(own)
            places = np.flatnonzero(
                np.isin(self.items, part.cells[: part.starts[1]] // answers.width)
            )
            shards += self._divide(self._tokenize(part, places, len(places) > 0), own)
        if len(own := np.flatnonzero(rest)):
            tree = self._tokenize(answers.take(own), np.arange(len(self.items)))
            shards += self._divide(tree, own)
        return shards

    def expect(
        self, chance: Floats, prior: Floats, weights: Floats | None = None
    ) -> tuple[float, Floats, Floats]:
        """The log-likelihood, expected counts (shaped as `chance`) and totals (as `prior`)."""
        cells, shape = len(chance), prior.shape
        chance, prior = self._tables(chance, prior)
        weights = self.answers.weights if weights is None else weights

        def run(shard: Shard) -> tuple[float, Floats]:
            sweep, first, last, own, pairs = shard
            counts = np.zeros((len(chance) + 1, self.padded))
            given = weights[own], chance, prior, counts
            if pairs is None:
                return sweep.expect(first, last, *given), counts
            return sweep.expect_among(first, last, *pairs, *given), counts

        loglik, counts = _summed(run, self._by_booklet)
        totals = counts[cells:-1] if len(shape) > 1 and len(chance) > cells else counts[-1]
        return loglik, counts[:cells], totals.reshape(shape)

    def sparse(self, chance: Floats, prior: Floats, least: float) -> Mixture:
        """A mixture whose `expect` gives each pattern only the classes that now have a posterior
        of `least` or more (Neal and Hinton 1998); or this one, if that would not be quicker."""
        if np.diff(self.answers.starts).max(initial=0) > _LONGEST:
            return self
        chance, prior = self._tables(chance, prior)
        least = min(least, 0.5 / self.n_classes)
        each = min(self.n_classes * _SPARSE, _MOST_PAIRS / len(self.answers))

        def listed(shard: Shard) -> Shard | None:
            sweep, blocks = shard.sweep, []
            for first in range(shard.first, shard.last, sweep.block):
                n = min(sweep.block, shard.last - first)
                if (found := sweep.likely(first, n, chance, prior, least, int(n * each))) is None:
                    return None
                blocks.append(found)
            own, classes = np.hstack(blocks)
            panels = (classes // mixture.PANEL).astype(np.min_scalar_type(self.padded))
            order = panels.argsort(kind="stable") if len(blocks) > 1 else slice(None)
            ends = np.bincount(panels, minlength=self.padded // mixture.PANEL).cumsum()
            places = (classes % mixture.PANEL).astype(np.uint8)
            return shard._replace(pairs=(ends, own[order], places[order]))

        shards = self._by_booklet
        if (first := listed(shards[0])) is None:
            return self
        found, others = copy(self), in_parallel(listed, shards[1:])
        found._by_booklet = [first, *(a or b for a, b in zip(others, shards[1:], strict=True))]
        return found

    def each_block(
        self, chance: Floats, prior: Floats, use: Callable[[slice, Floats, Floats], Outcome]
    ) -> list[Outcome]:
        """Call `use(patterns, posterior, logliks)` on block after block, on every core."""
        chance, prior = self._tables(chance, prior)

        def run(shard: Shard) -> list[Outcome]:
            sweep, first, last = shard[:3]
            outcomes = []
            for start in range(first, last, sweep.block):
                posterior = np.empty((min(sweep.block, last - start), self.n_classes))
                logliks = sweep.posterior(start, chance, prior, posterior)
                outcomes.append(use(slice(start, start + len(posterior)), posterior, logliks))
            return outcomes

        return [outcome for shard in in_parallel(run, self._shards) for outcome in shard]

    def add_blocks(
        self,
        chance: Floats,
        prior: Floats,
        terms: Callable[[slice, Floats], Sequence[Floats | float]],
        sums: Sequence[Floats],
    ) -> None:
        """Add each block's `terms(patterns, posterior)` to `sums`, in one order on any threads."""
        chance, prior = self._tables(chance, prior)

        def run(task: tuple[Shard, int]) -> Sequence[Floats | float]:
            (sweep, _, last, *_), start = task
            posterior = np.empty((min(sweep.block, last - start), self.n_classes))
            sweep.posterior(start, chance, prior, posterior)
            return terms(slice(start, start + len(posterior)), posterior)

        blocks = [[(s, at) for at in range(s[1], s[2], s[0].block)] for s in self._shards]
        for wave in zip_longest(*blocks):  # a shard's sweep serves one block at a time
            tasks, batch = [task for task in wave if task], cores()
            for at in range(0, len(tasks), batch):
                for found in in_parallel(run, tasks[at : at + batch]):
                    for total, term in zip(sums, found, strict=True):
                        total += term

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

"""Draws from the posterior of a model's parameters and of its items' forms."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from _fca_q.mixture import pool
from numpy.typing import NDArray

from fca_q import progress
from fca_q.errors import LimitError
from fca_q.latent.answers import Floats, Integers
from fca_q.models.canonical import Canonical
from fca_q.models.classes import Classes
from fca_q.models.em import Model, Smoothing, Solution
from fca_q.models.estimates import Draws
from fca_q.models.forms import FREE, freed
from fca_q.models.population import smooth
from fca_q.models.search import starting_values
from fca_q.structure import Hierarchy
from fca_q.threads import one_blas_thread

Chain = list[tuple[Floats, Floats]]

_PLENTY = 50  # answers to an item for each parameter, at which the posterior is near a point
_WEIGHT = 4.0  # the answers that the prior of a chance is worth, besides a right and a wrong one
_PULL = 16  # the fewest people that the smooth population is worth
_EVEN = 48  # people spread evenly under it, or a small class looks like one ability
_CHAINS, _SWEEPS, _KEPT = 4, 60, 16  # at most; the last two for each chain
_FEWEST_SWEEPS = 6
_BUDGET = 1e8  # patterns x classes, summed over the sweeps
_TOO_DEAR = 3e7  # patterns x classes, at which the fewest sweeps cost seven budgets
_THIN = 8  # classes for each person, at which the shares are mostly the smooth population's
_MEAN_STEPS = 3
_RULED_OUT = 6  # standard deviations below the best chain: four of a difference between two
_MOST_OPEN = 1 << 22  # patterns x classes in one sweep, for forms to be left open


@one_blas_thread()
def posterior_draws(
    solution: Solution, classes: Classes, order: Hierarchy, opened: frozenset[int], seed: int
) -> Draws | None:
    """Parameters that the answers leave plausible, or None where the estimates can stand for all.

    The items at the places `opened` may turn out conjunctive, disjunctive or free. Each chain
    starts near a maximum of its own, so that rival maxima are among the draws.
    """
    model, answers = solution.model, solution.model.answers
    each = answers.effective_share * answers.counts.sum() / answers.n_items
    each *= len(answers.by_group()) * answers.by_group().min() / answers.people  # the least group
    plenty = each >= _PLENTY * (len(model.start) + answers.n_groups * len(classes))
    if opened:
        items, fitted = freed(model.items, opened), model
        with suppress(LimitError):
            finer = Classes.of(items, order)
            if len(finer) == len(classes) or len(finer) * len(answers) <= _MOST_OPEN:
                model, classes = Model(answers, items, finer.least, monotone=model.monotone), finer
        opened = frozenset() if model is fitted else opened
    if plenty and not opened:
        return None
    rng, size = np.random.default_rng(seed), len(answers) * len(classes)
    per_parameter = each / (len(model.start) + answers.n_groups * len(classes))
    # The narrower the posterior, the less the error of a short chain matters to anybody's odds.
    most = max(_SWEEPS / max(per_parameter, 1) ** 0.5, _SWEEPS / 3)
    sweeps = int(np.clip(_BUDGET / size / _CHAINS, _FEWEST_SWEEPS, most))
    smoothing = Smoothing(0.5, _WEIGHT)
    if per_parameter >= _PLENTY:
        free = model.fit(smoothing=smoothing, tolerance=1e-7 * len(answers.cells))
        extra = len(model.start) + free.shares.size - len(solution.success) - solution.shares.size
        if (free.loglik - solution.loglik) * answers.effective_share <= extra:  # AIC
            return None
        return Draws.of(model, classes, opened, [(free.success, free.shares)])
    own = Canonical.of(model, order)
    chances, found = _Chances(own.model, np.isin(own.places, list(opened))), []
    if size > _TOO_DEAR and len(classes) > _THIN * answers.people:
        return Draws.of(model, classes, opened, [own.restore(*_means(own, chances, rng))])
    for chain in range(_CHAINS):
        progress.report("Drawing plausible parameters", chain, _CHAINS)
        begin = starting_values(own.model, chain, rng)
        start = own.model.fit(None, begin, smoothing=smoothing, tolerance=0.05, max_iter=sweeps)
        kept = np.linspace(sweeps - 1, sweeps // 4, min(_KEPT, sweeps // 3)).astype(int)
        steps = zip(range(sweeps), _chain(start, own.classes, chances, rng), strict=False)
        found.append([draw for sweep, draw in steps if sweep in kept])
    draws = [own.restore(*draw) for chain in _rivals(own.model, found) for draw in chain]
    return Draws.of(model, classes, opened, draws)


def _rivals(model: Model, chains: list[Chain]) -> list[Chain]:
    """The chains that are not stuck at a maximum which the answers rule out.

    Within a posterior, the log-likelihood has a variance of half the number of parameters.
    """
    ends = [chain[-1] for chain in chains]
    logliks = np.array([model.mixture.expect(model.chance(s), model.pad(p))[0] for s, p in ends])
    spread = np.sqrt((len(model.start) + ends[0][1].size) / 2)
    near = (logliks.max() - logliks) * model.answers.effective_share <= _RULED_OUT * spread
    return [chain for chain, kept in zip(chains, near, strict=True) if kept]


def _pseudo_people(totals: Floats, classes: Classes) -> Floats:
    """The prior of the shares: people from a smooth version of these `totals`."""
    shares = ((totals + _EVEN / len(classes)) / classes.sizes)[classes.class_of]
    found = smooth(shares / shares.sum(), classes.states, classes.n_attributes)
    return max(len(classes) / 2, _PULL) * np.bincount(classes.class_of, found).astype(float)


def _means(own: Canonical, chances: _Chances, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The chances and shares that a chain would draw around, from steps on expected counts."""
    model, forms = own.model, np.ones(3)
    success, prior = model.start, np.ones((model.answers.n_groups, model.n_classes))
    for step in range(_MEAN_STEPS):
        progress.report("Averaging plausible parameters", step, _MEAN_STEPS)
        _, counts, totals = model.mixture.expect(model.chance(success), model.pad(prior))
        counts = pool(counts, model.groups, 2 * len(success)).reshape(-1, 2)
        success = np.zeros(len(success))
        for _ in range(_KEPT):
            drawn, forms = chances.draw(counts, forms, rng)
            success += drawn / _KEPT
        totals = totals[:, : model.n_classes]
        # Nobody is evidence for their own class.
        prior = (totals - 1).clip(0) + np.apply_along_axis(_pseudo_people, -1, totals, own.classes)
        prior /= prior.sum(axis=1, keepdims=True)
    return success, prior[0] if model.answers.group is None else prior


def _chain(
    start: Solution, classes: Classes, chances: _Chances, rng: np.random.Generator
) -> Iterator[tuple[Floats, Floats]]:
    """Chances and shares without end. Shares are drawn towards a smooth version of themselves."""
    model, success, prior, sweep = start.model, start.success, start.shares, 0
    answers = model.answers
    people, worth = answers.individuals()
    lengths = np.diff(answers.starts)[people]
    person = np.repeat(np.arange(len(people)), lengths)
    at = np.arange(len(person)) + (answers.starts[people] - lengths.cumsum() + lengths)[person]
    item, right = np.divmod(answers.cells[at].astype(np.int64), 2)
    each = None if answers.heads is None else worth[person]
    member, forms = np.empty(len(people), np.int64), np.ones(3)
    size, group = len(classes), 0 if answers.group is None else answers.group[people]

    def assign(block: slice, posterior: Floats, _: Floats) -> None:
        own = slice(*people.searchsorted([block.start, block.stop]))
        rows = people[own] - block.start
        ends = posterior.ravel().cumsum()  # each row adds 1
        member[own] = (ends.searchsorted(rows + luck[own]) - rows * size).clip(0, size - 1)

    while True:
        luck = rng.random(len(people))
        model.mixture.each_block(model.chance(success), model.pad(prior), assign)
        cells = 2 * model.groups[item, member[person]] + right
        counts = np.bincount(cells, each, 2 * len(success)).reshape(-1, 2)
        success, forms = chances.draw(counts, forms, rng)
        totals = np.bincount(group * size + member, worth, prior.size).reshape(prior.shape)
        if sweep % 5 == 0:
            base = np.apply_along_axis(_pseudo_people, -1, totals, classes)
        prior = rng.gamma(totals + base) + 1e-9
        prior, sweep = prior / prior.sum(axis=-1, keepdims=True), sweep + 1
        yield success, prior


class _Chances:
    """Beta priors on the chances, pooled in three ways: conjunctive, disjunctive, not at all."""

    def __init__(self, model: Model, opened: NDArray[np.bool_]) -> None:
        self._model, size = model, len(model.start) - 1
        self._item = np.repeat(np.arange(len(model.items)), np.diff(model.offsets))
        rows = np.array([item.row for item in model.items])[self._item]
        self._open = opened
        own, held, place = self._open[self._item], model.patterns[:-1], np.arange(size)
        first, last = model.offsets[self._item], model.offsets[self._item + 1] - 1
        self._pools: Integers = np.where(
            own,
            [np.where(held == rows, last, first), np.where(held > 0, last, first), place],
            place,
        )
        free = np.array([item.form == FREE for item in model.items])[self._item]
        level = np.bitwise_count(held) / np.maximum(np.bitwise_count(rows), 1)
        usual = model.items[0]
        mean = np.where(free, usual.guess + (usual.top - usual.guess) * level, model.start[:-1])
        # Less is known of people with some of an item's attributes than of those with none or all.
        weight = np.where(free & (level % 1 > 0), 0.75 * _WEIGHT, _WEIGHT)
        self._prior = weight[:, None] * np.column_stack([1 - mean, mean]) + 1

    def draw(
        self, counts: NDArray, forms: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Chances, and the forms' shares, given each chance's (wrong, right) counts."""
        from scipy.special import betaln

        size = len(self._item)
        pooled = self._prior + np.array(
            [[np.bincount(each, side, size) for side in counts[:-1].T] for each in self._pools]
        ).transpose(0, 2, 1)
        gain = betaln(pooled[..., 0], pooled[..., 1]) - betaln(*self._prior.T)
        evidence = np.add.reduceat(gain, self._model.offsets[:-1], axis=1)
        form = (evidence + np.log(forms)[:, None] + rng.gumbel(size=evidence.shape)).argmax(axis=0)
        forms = rng.dirichlet(np.bincount(form[self._open], minlength=3) + 1)
        own, place = form[self._item], np.arange(size)
        wrong, right = pooled[own, place].T
        success = rng.beta(right, wrong)[self._pools[own, place]]
        return self._model.nearest(np.append(success, 0.5), np.append(wrong + right, 1)), forms

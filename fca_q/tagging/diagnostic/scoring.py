"""The one row-scoring routine: how well each row, in each form, predicts an item's answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from _fca_q import patterns
from _fca_q import rows as kernel
from numpy.typing import NDArray

from fca_q.latent.answers import Floats, Integers
from fca_q.latent.mixture import Support
from fca_q.models.em import Solution
from fca_q.models.forms import FORMS
from fca_q.structure import Hierarchy
from fca_q.tagging.diagnostic.chains import Chains, runs
from fca_q.threads import cores, in_parallel

PARAMETER_COST = kernel.PARAMETER_COST
_MOST_ROWS = 160  # tried for one item


@dataclass(frozen=True, eq=False)
class Search:
    """Which rows to try: the `candidates` (sorted masks, closed under `order`), in some forms.

    `prior` (log, per candidate) and `temperature` steer the search to the rows that matter;
    `exhaustive` fits every candidate instead. `ability` holds, for each answer, the chance of
    success from general ability. It joins an item's fit where it clearly helps.
    """

    order: Hierarchy
    candidates: Integers
    prior: Floats | None = None
    forms: Sequence[str] = FORMS
    temperature: float = 1.0
    exhaustive: bool = False
    ability: Floats | None = None


@dataclass(frozen=True, eq=False)
class Scores:
    """The rows tried for some items. Gains are log-likelihoods over a constant chance.

    `found` is (items, tried): places in the candidates, or -1. `gain`, `penalty` (minus the log
    prior of the form; infinite for a fit that is out of the running), `guess`, `top` and the
    `effect` of the weakest attribute are (items, tried, forms).
    The rest are per item: the `people` who link it to the model, the
    z-score by which it `lean`s against an attribute, the `baseline` gain of ability alone
    where ability joined its fits, and the `ability_help` that it gives the item's best row.
    """

    columns: Integers
    found: NDArray[np.int32]
    gain: Floats
    penalty: Floats
    guess: Floats
    top: Floats
    effect: Floats
    people: Floats
    lean: Floats
    baseline: Floats
    ability_help: Floats


class _Posteriors(NamedTuple):
    """Pattern i, with its weight, gives `shares` to the `classes` from `starts[i]` on."""

    starts: Integers
    classes: NDArray[np.uint32]
    shares: NDArray[np.float32]
    weights: Floats
    states: NDArray[np.uint32]


class _Rows(NamedTuple):
    """A `Search` as arrays; `forms` is a mask."""

    candidates: NDArray[np.uint32]
    prior: Floats
    reach: NDArray[np.uint32]
    forms: int
    temperature: float
    exhaustive: bool


class _Items(NamedTuple):
    """`own` has the lines of `success` for each item and its later steps; -1 if not fitted."""

    columns: Integers
    own: Integers
    success: Floats
    seeds: NDArray[np.uint32]
    narrowed: NDArray[np.uint8]


class _ByItem(NamedTuple):
    """Column j's answers start at `offsets[j]`. Each `passed` so many of the item's own steps."""

    offsets: Integers
    patterns: NDArray[np.int32]
    passed: NDArray[np.uint8]
    ability: NDArray[np.float32]


class _Out(NamedTuple):
    """Filled in by the kernel, for `Scores`."""

    found: NDArray[np.int32]
    fits: NDArray[np.float32]
    summary: Floats


def score_rows(
    fit: Solution,
    columns: Sequence[int],
    search: Search,
    seeds: Mapping[int, Sequence[int]] | None = None,
    related: Sequence[Sequence[int]] = (),
    chains: Chains = (),
    contenders: Mapping[int, Sequence[int]] | None = None,
) -> Scores:
    """Score rows for the items in `columns`, under each person's posterior from `fit`.

    An item is no evidence for itself, nor for the others in its `related` set, nor a step in
    one of the `chains` for the steps before it. The rows in `seeds[column]` are always fitted.
    An item with `contenders` tries no other rows besides its seeds, which must then be two.
    """
    items = np.asarray(columns, np.int64)
    most = len(search.candidates)
    most = most if search.exhaustive else min(most, _MOST_ROWS)
    found = np.full((len(items), most), -1, np.int32)
    fits = np.zeros((len(items), most, len(FORMS), 5), np.float32)
    summary = np.zeros((len(items), 5))
    seeds, contenders = seeds or {}, contenders or {}
    starts = [[*seeds.get(column, ()), *contenders.get(column, ())] for column in columns]
    narrowed = np.isin(items, list(contenders)).astype(np.uint8)
    width = max(map(len, starts), default=0)
    table = np.array([row + [0] * (width - len(row)) for row in starts], np.uint32)
    own = np.full(fit.model.answers.n_items, -1)
    own[fit.model.mixture.items] = np.arange(len(fit.model.items))
    alone = np.ones(len(items), bool)
    batches = []
    for group in related:
        inside, sources = np.isin(items, group), own[list(group)]
        sources = sources[sources >= 0]
        if len(sources) > 1 and inside.any():
            batches.append((sources, np.flatnonzero(inside)))
            alone &= ~inside
        own[list(group)] = sources[0] if len(sources) == 1 else -1

    passed = (fit.model.answers.cells & 1).astype(np.uint8)
    onward = np.full((len(own), max(map(len, chains), default=1)), -1)
    onward[:, 0], grouped = own, {column for group in related for column in group}
    for steps, places, _, count in runs(fit.model.answers, chains):
        if steps[0] not in grouped:
            onward[steps[0], : len(steps)], passed[places] = own[list(steps)], count

    success = fit.softened[fit.model.groups[:, : len(fit.model.states)]]

    def run(support: Support, chosen: Integers) -> None:
        scored = _Items(items, onward[items], success, table, narrowed)
        _score(fit, support, search, scored, passed, chosen, _Out(found, fits, summary))

    if alone.any():
        run(fit.support, np.flatnonzero(alone))
    for sources, chosen in batches:
        run(fit.support_without(sources), chosen)

    tried = max(int((found >= 0).sum(axis=1).max(initial=0)), 1)
    found = found[:, :tried]
    gain, penalty, guess, top, effect = np.moveaxis(fits[:, :tried], 3, 0).astype(float, order="C")
    penalty[found < 0] = np.inf
    people, lean, ability_gain, with_ability, ability_help = summary.T
    return Scores(
        items,
        found,
        gain,
        penalty,
        guess,
        top,
        effect,
        people,
        lean,
        ability_gain * with_ability,
        ability_help,
    )


def _score(
    fit: Solution,
    support: Support,
    search: Search,
    items: _Items,
    passed: NDArray[np.uint8],
    chosen: Integers,
    out: _Out,
) -> None:
    """Run the kernel for the `chosen` items on every core."""
    answers, states = fit.model.answers, fit.model.states
    order = np.argsort(-np.diff(support.starts), kind="stable")
    order = order[fit.model.mixture.answered[order]]
    offsets, who, places = patterns.by_item(
        answers.starts, answers.cells, order, answers.n_items, 2
    )
    ability = np.empty(0) if search.ability is None else search.ability[places]
    by_item = _ByItem(offsets, who, passed[places], ability.astype(np.float32))
    weights = answers.weights * support.mass
    posteriors = _Posteriors(
        support.starts, support.classes, support.shares, weights, states.astype(np.uint32)
    )
    rows = _Rows(
        search.candidates.astype(np.uint32),
        np.zeros(len(search.candidates)) if search.prior is None else search.prior,
        np.array(search.order.reach, np.uint32),
        sum(1 << FORMS.index(form) for form in search.forms),
        search.temperature,
        search.exhaustive,
    )

    def work(part: Integers) -> None:
        kernel.Scorer(posteriors, rows, out.found.shape[1]).score(items, by_item, part, out)

    shards = max(min(cores(), len(chosen)), len(chosen) // 16)  # small, so that Ctrl-C acts
    in_parallel(work, [chosen[shard::shards].copy() for shard in range(shards)])

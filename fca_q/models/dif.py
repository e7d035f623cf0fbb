"""Differential item functioning: do people with the same attributes fare alike in every group?"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from fca_q import progress
from fca_q.arguments import require_number
from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Floats, Integers
from fca_q.latent.criteria import holm
from fca_q.models.dif_results import Dif
from fca_q.models.em import Model, Solution
from fca_q.models.forms import LINKS, LLM, RRUM, Item
from fca_q.models.groups import groups_of, wald_test
from fca_q.models.information import Information, information
from fca_q.models.parameters import additive_basis, item_parameters, used_chances
from fca_q.models.search import TOLERANCE
from fca_q.models.statistics.precision import require_feasible
from fca_q.sentences import quoted
from fca_q.threads import one_blas_thread

if TYPE_CHECKING:
    from fca_q.models.training import Training

_FEW = (
    "There are too few people to let every item differ at once, so each was tested with all others "
    "as anchors. Only very large DIF can be found."
)


@dataclass(frozen=True, eq=False)
class _Split:
    """A solution in which some items have a copy for each group.

    `places` is (items, groups): where the model has the copy that a group answers, or -1.
    """

    solution: Solution
    places: Integers

    def chances(self, item: int, group: int) -> Integers:
        offsets, place = self.solution.model.offsets, self.places[item, group]
        return np.arange(offsets[place], offsets[place + 1])

    def used(self, item: int, group: int) -> Integers:
        return used_chances(self.solution.model, self.places[item, group])


class _Splitter:
    """Refits of a solution whose items are shared."""

    def __init__(self, shared: Solution) -> None:
        self.shared, model = shared, shared.model
        answers = model.answers
        assert answers.group is not None
        self._group = answers.spread(answers.group)
        self._column, self._score = np.divmod(answers.cells, 2)
        size = answers.n_items * answers.n_groups
        seen = np.bincount(
            self._column * answers.n_groups + self._group, answers.spread(answers.weights), size
        )
        self.answered = seen.reshape(-1, answers.n_groups)[model.mixture.items]
        places = np.arange(len(model.items))[:, None].repeat(answers.n_groups, axis=1)
        self.whole = _Split(shared, places)

    def fit(self, free: Collection[int], near: _Split) -> _Split:
        """With the items at the places `free` apart, starting from `near`."""
        model, answers = self.shared.model, self.shared.model.answers
        n_groups, apart = answers.n_groups, np.zeros(answers.n_items, bool)
        apart[model.mixture.items[list(free)]] = True
        copies = np.where(apart, n_groups, 1)
        first = copies.cumsum() - copies
        columns = first[self._column] + self._group * apart[self._column]
        cells = (2 * columns + self._score).astype(np.int32)
        items, starts, places = list[Item](), [], np.full(self.answered.shape, -1)
        for at, item in enumerate(model.items):
            present = np.flatnonzero(self.answered[at]).tolist()
            for members in [[g] for g in present] if at in free else [present or [0]]:
                places[at, members] = len(items)
                items.append(replace(item, column=first[item.column] + members[0] * (at in free)))
                starts.append(near.solution.success[near.chances(at, members[0])])
        split = Model(
            replace(answers, n_items=int(copies.sum()), cells=cells),
            items,
            model.states,
            monotone=model.monotone,
            population=model.population,
        )
        success = np.concatenate([*starts, [0.5]])
        return _Split(near.solution.refit(split, success, tolerance=TOLERANCE), places)


def _wald(split: _Split, found: Sequence[Information], item: int) -> tuple[float, float, float]:
    """The Wald statistic, its p, and how many times the design inflates the variances.

    `found` has the information under the sample's design and then, if it differs, without it.
    """
    solution = split.solution
    model, present = solution.model, np.flatnonzero(split.places[item] >= 0)
    own = model.items[split.places[item, present[0]]]
    values, slopes = [], []
    for group in present.tolist():
        at = split.used(item, group)
        p, basis = solution.success[at], np.eye(len(at))
        if own.form in LINKS:
            basis = additive_basis(model.patterns[at], own.row).T
        scales = {LLM: (np.log(p / (1 - p)), 1 / (p * (1 - p))), RRUM: (np.log(p), 1 / p)}
        value, slope = scales.get(own.form, (p, 1.0))
        values.append(basis @ value)
        slopes.append(np.zeros((len(basis), len(solution.success))))
        slopes[-1][:, at] = basis * slope
    gaps = np.concatenate([value - values[0] for value in values[1:]])
    contrasts = np.vstack([slope - slopes[0] for slope in slopes[1:]])
    covariance = found[0].covariance(success=contrasts)
    inflation = _kish(solution)
    if len(found) > 1 and np.isfinite(covariance).all() and covariance.any():
        simple = found[-1].covariance(success=contrasts)
        own = float(np.trace(np.linalg.lstsq(simple, covariance)[0])) / len(gaps)
        # A sandwich runs small, as the fit leans towards the heaviest people.
        inflation = own if model.answers.replicates else max(own, inflation)
        covariance = covariance * inflation / own
    return *wald_test(gaps, covariance, model.answers), inflation


def _informations(solution: Solution) -> list[Information]:
    require_feasible(solution)
    answers, found = solution.model.answers, [information(solution)]
    if answers.squares is not None or answers.replicates is not None:
        simple = copy(solution.model)
        simple.answers = replace(answers, squares=None, replicates=None)
        found.append(information(replace(solution, model=simple)))
    return found


def _kish(solution: Solution) -> float:
    return 1 / solution.model.answers.effective_share


def _effects(split: _Split, item: int, pooled: Floats) -> tuple[float, float, int]:
    """Between the two groups furthest apart: the mean gap, its mean size, and who is favoured."""
    table, present = split.solution.table, np.flatnonzero(split.places[item] >= 0)
    found = []
    for one, other in combinations(present.tolist(), 2):
        gaps = table[split.places[item, other]] - table[split.places[item, one]]
        signed = float(pooled @ gaps)
        found.append((float(pooled @ np.abs(gaps)), abs(signed), other if signed > 0 else one))
    return max(found)


def _studied(training: Training, splitter: _Splitter, anchors: Collection[str]) -> list[int]:
    steps, names = training.estimates.q.steps.of, training.names
    held = {step for name in anchors for step in steps.get(name, [name])}
    if unknown := sorted(held - set(training.estimates.q.items)):
        raise InputError(f"These anchors are not items of the fit: {quoted(unknown)}.")
    studied = [
        at
        for at, (name, item) in enumerate(zip(names, splitter.shared.model.items, strict=True))
        if name not in held and not item.fixed and np.count_nonzero(splitter.answered[at]) > 1
    ]
    if not studied:
        raise InputError(
            "No item is left to test: each is an anchor, or was answered by one group only."
        )
    return studied


@one_blas_thread()
def find_dif(training: Training, anchors: Iterable[str] | str | None, level: float) -> Dif:
    """What `Fit.dif` returns."""
    from scipy.special import chdtrc

    level = require_number("level", level, 0, 1, "()")
    groups, splitter = groups_of(training.estimates, "DIF"), _Splitter(training.solution)
    singly = isinstance(anchors, str) and anchors == "all"
    given = [anchors] if isinstance(anchors, str) else anchors
    held = [] if singly or given is None else list(map(str, given))
    studied, notes = _studied(training, splitter, held), dict[str, None]()

    def informed(split: _Split) -> list[Information]:
        try:
            return _informations(split.solution)
        except LimitError as error:
            notes[f"There are no Wald tests. {error}"] = None
            return []

    each, people = item_parameters(training.solution.model), training.n_people
    extra = each[studied] @ (np.count_nonzero(splitter.answered[studied], axis=1) - 1)
    if anchors is None and training.n_parameters + extra >= people:
        singly = True
        notes[_FEW] = None
    larger = splitter.whole if singly else splitter.fit(set(studied), splitter.whole)
    found = [] if singly else informed(larger)
    rows, chances, settled = dict[str, dict[str, Any]](), {}, True
    for done, at in enumerate(studied):
        progress.report("Testing items", done, len(studied))
        if singly:
            larger, smaller = splitter.fit({at}, splitter.whole), splitter.whole
            found = informed(larger)
        else:
            smaller = splitter.fit(set(studied) - {at}, larger)
        settled &= larger.solution.converged and smaller.solution.converged
        present = np.flatnonzero(larger.places[at] >= 0)
        df = int(each[at]) * (len(present) - 1)
        wald, wald_p, inflation = np.nan, np.nan, _kish(larger.solution)
        if found:
            wald, wald_p, inflation = _wald(larger, found, at)
        ratio = max(2 * (larger.solution.loglik - smaller.solution.loglik), 0) / inflation
        unsigned, signed, favoured = _effects(larger, at, training.solution.prior)
        rows[training.names[at]] = {
            "df": df,
            "wald": wald,
            "wald_p": wald_p,
            "lr": ratio,
            "lr_p": float(chdtrc(df, ratio)),
            "unsigned": unsigned,
            "signed": signed,
            "favours": groups.names[favoured],
        }
        chances[training.names[at]] = {
            groups.names[g]: larger.solution.success[larger.used(at, g)[[0, -1]]].tolist()
            for g in present.tolist()
        }
    for test in ("wald", "lr"):
        adjusted = holm(np.array([row[f"{test}_p"] for row in rows.values()]))
        for row, p in zip(rows.values(), adjusted.tolist(), strict=True):
            row[f"{test}_p_adjusted"] = p
    if not settled:
        notes["Some refits did not converge, so the tests are rough."] = None
    order = training.estimates.q.items
    if untested := [name for name in order if name not in rows and name not in held]:
        notes[f"Held fixed, or answered by one group only, so not tested: {quoted(untested)}."] = (
            None
        )
    rows = {name: rows[name] for name in order if name in rows}
    return Dif(groups.names, rows, chances, "all" if singly else held, level, list(notes))

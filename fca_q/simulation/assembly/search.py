"""The search for a short form: integer programs propose, and the real accuracy decides."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations
from math import comb
from time import monotonic

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from fca_q.errors import LimitError
from fca_q.latent.answers import Floats
from fca_q.simulation.assembly.accuracy import MOST_EXACT, Accuracy, accuracy_of, exact_work
from fca_q.simulation.assembly.candidates import Candidates
from fca_q.simulation.assembly.information import Information

Items = frozenset[int]

# Effort is counted, not timed, so that a seed gives the same form on a slower machine.
SEARCH_PEOPLE = 20_000
CHECK_PEOPLE = 60_000
ROUNDS = 8  # of cuts
SWAP_WORK = 2e10  # multiplications, and as many for pruning: a few seconds
PROOF_WORK = 2e10
_SHORTLIST = 25  # items that each cut brings into the program
_SWAPS = 8  # items tried on each side of a swap
_STEP = 0.7  # of the shortfall that a cut asks for: the error falls faster than its bound


class Search:
    """`at_least` is a length that no form can beat. `hurried` says that time ran out."""

    def __init__(
        self,
        bank: Candidates,
        target: Floats,
        include: Items,
        complete: bool,
        seed: int,
        deadline: float,
    ) -> None:
        self.bank, self.target, self.include, self.seed = bank, target, include, seed
        self.isolates = bank.isolates if complete else bank.isolates[:, :0]
        self.deadline, self.hurried, self.at_least = deadline, False, max(len(include), 1)
        self._information = Information(bank)
        self._seen: dict[Items, Floats] = {}
        self._work = 0

    def run(self) -> tuple[Items, Accuracy]:
        """A form that meets the targets, if the whole bank does, and its accuracy."""
        form = self._pruned(self._topped_up(self._by_cuts()))
        form = self._by_trying_all(self._by_swaps(form))
        attempt = 0
        while True:  # fresh people, because the search favours forms that were lucky with its own
            attempt += 1
            found = accuracy_of(self.bank, form, (self.seed, attempt), CHECK_PEOPLE)
            short = found.shortfall(self.target)
            if not short.any() or len(form) == len(self.bank.items):
                return form, found
            self._require_time()
            form |= set(self._ranked(form, short, inside=False)[:attempt])

    def _late(self) -> bool:
        self.hurried |= monotonic() > self.deadline
        return self.hurried

    def _require_time(self) -> None:
        if self._late():
            raise LimitError(
                "No form that reaches the accuracy was found in the time allowed. Raise "
                "`seconds`, or ask for less accuracy."
            )

    def _short(self, form: Items) -> Floats:
        if form not in self._seen:
            found = accuracy_of(self.bank, form, (self.seed, 0), SEARCH_PEOPLE, self.target)
            self._seen[form] = found.shortfall(self.target)
            self._work += found.work
        return self._seen[form]

    def _allowed(self, form: Items) -> bool:
        return bool(form and self.include <= form and self.isolates[list(form)].any(0).all())

    def _ranked(self, form: Items, need: Floats, inside: bool) -> list[int]:
        """The form's items from the least useful, or the other items from the most."""
        worth = self._information.beside(form) @ need
        ranked = np.argsort(worth if inside else -worth, kind="stable").tolist()
        return [j for j in ranked if (j in form) == inside and j not in self.include]

    def _by_cuts(self) -> Items:
        """Ask each attribute that falls short for more information than the last form gave it."""
        rows = [np.ones(len(self.bank.items)), *self.isolates.T.astype(float)]
        levels = [1.0] * len(rows)
        form = self.include
        for turn in range(ROUNDS):
            worth = self._information.beside(form)
            if turn:
                if not (short := self._short(form)).any() or self._late():
                    break
                for k in np.flatnonzero(short):
                    asked = worth[list(form), k].sum() + max(_STEP * short[k], 0.02)
                    rows.append(worth[:, k])
                    levels.append(min(asked, worth[:, k].sum()))
            if (found := self._solved(np.array(rows), levels, worth.sum(1), not turn)) is None:
                break
            form = found
        if not self._allowed(form):
            form |= {0, *self.isolates.argmax(0).tolist()}
        return form

    def _solved(
        self, rows: Floats, levels: list[float], worth: Floats, first: bool
    ) -> Items | None:
        """The fewest items that reach every level, and of those the more informative."""
        bonus = worth / (worth.max() + 1e-9)
        used = set(self.include)
        for row, level in zip(rows, levels, strict=True):
            ranked = np.lexsort((-bonus, -row))
            enough = np.searchsorted(row[ranked].cumsum(), level)
            used.update(ranked[: enough + _SHORTLIST].tolist())
        columns = np.arange(len(worth)) if first else np.array(sorted(used))
        found = milp(
            1 - bonus[columns] * (0.01 if first else 0.05),
            constraints=LinearConstraint(rows[:, columns], levels),
            integrality=np.ones(len(columns)),
            bounds=Bounds(np.isin(columns, list(self.include)).astype(float), 1),
            options={
                "mip_rel_gap": 0 if first else 0.1,
                "node_limit": 200,
                "time_limit": max(self.deadline - monotonic(), 0.1),
            },
        )
        if found.x is None:
            return None
        form = frozenset(columns[found.x > 0.5].tolist())
        if first and found.success:  # only what every form must meet has been asked so far
            self.at_least = max(self.at_least, int(np.ceil(found.fun - 1e-6)))
        return form

    def _topped_up(self, form: Items) -> Items:
        while (short := self._short(form)).any() and len(form) < len(self.bank.items):
            self._require_time()
            form |= set(self._ranked(form, short, inside=False)[: 1 + len(form) // 20])
        return form

    def _without_one(self, form: Items) -> Iterator[Items]:
        ranked = self._ranked(form, np.ones(len(self.target)), inside=True)
        return filter(self._allowed, (form - {j} for j in ranked))

    def _pruned(self, form: Items) -> Items:
        most = self._work + SWAP_WORK
        for j in self._ranked(form, np.ones(len(self.target)), inside=True):
            if self._work > most or self._late():
                break
            if self._allowed(form - {j}) and not self._short(form - {j}).any():
                form -= {j}
        return form

    def _by_swaps(self, form: Items) -> Items:
        """Drop an item, and exchange others until the targets are met again."""
        most = self._work + SWAP_WORK

        def affordable(forms: Iterable[Items]) -> Iterator[Items]:
            for each in forms:
                if self._work > most or self._late():
                    return
                yield each

        def missed(each: Items) -> float:
            return float(self._short(each).sum())

        def shorter(longer: Items) -> list[Items]:
            # Each is measured as it comes, so that its work counts before the next is taken.
            gaps = {each: missed(each) for each in affordable(self._without_one(longer))}
            return sorted(gaps, key=gaps.__getitem__)[:_SWAPS]

        starts = shorter(form)
        while starts:
            trial: Items | None = starts.pop(0)
            while trial is not None and (gap := missed(trial)):
                trial = next((f for f in affordable(self._swaps(trial)) if missed(f) < gap), None)
            if trial is not None:
                form = trial
                starts = shorter(form)
        return form

    def _swaps(self, form: Items) -> Iterator[Items]:
        """The forms one exchange away, the most promising first."""
        short, worth = self._short(form), self._information.beside(form)
        others = self._ranked(form, short, inside=False)
        # A large bank's best items are alike, and one item for two attributes may replace two.
        best_of_row = {self.bank.needs[j]: j for j in reversed(others)}.values()
        coming = others[:_SWAPS] + sorted(best_of_row, key=others.index)[: 2 * _SWAPS]
        change = {(j, i): worth[j] - worth[i] for j in coming for i in sorted(form - self.include)}
        ranked = sorted(change, key=lambda swap: np.exp(3 * (short - change[swap])).sum())
        return filter(self._allowed, (form - {i} | {j} for j, i in ranked[: _SWAPS**2]))

    def _by_trying_all(self, form: Items) -> Items:
        """No item lowers accuracy, so if every form one item shorter fails, all shorter ones do."""
        free = sorted(set(range(len(self.bank.items))) - self.include)
        widest = sorted(free, key=lambda j: -len(self.bank.scores[j]))
        while len(form) > self.at_least:
            size = len(form) - 1 - len(self.include)
            work = exact_work(self.bank, [*self.include, *widest[:size]])
            if work > MOST_EXACT or work * comb(len(free), size) > PROOF_WORK:
                break
            for shorter in (self.include.union(own) for own in combinations(free, size)):
                if self._late():
                    return form
                if self._allowed(shorter) and not self._short(shorter).any():
                    form = self._pruned(shorter)
                    break
            else:
                self.at_least = len(form)
        return form

"""The loop as an object that scripts can step through, feed, correct, save and resume."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import chain, zip_longest
from math import inf
from os import PathLike
from pathlib import Path
from typing import Any, Self

from fca_q.errors import InputError
from fca_q.lattices import Lattice
from fca_q.structure import read_hierarchy
from fca_q.sufficiency.convergence import Distance
from fca_q.sufficiency.ledger import SAVED_VERSION, Ledger
from fca_q.sufficiency.loop import Pass
from fca_q.sufficiency.results import CheckResult, Step
from fca_q.sufficiency.settings import Settings
from fca_q.sufficiency.verdict import judge
from fca_q.tables import (
    FilePath,
    Groups,
    Reading,
    Responses,
    Source,
    read_bank,
    read_groups,
    read_json,
    read_steps,
    refuse_overwrite,
    write_json,
)
from fca_q.tagging.results import RawItem

_KIND = "fca-q calibration"
_SAVED_SETTINGS = ("method", "stop", "max_steps", "tolerance", "risk")


class Calibration:
    """Iterate over it to add the accepted raw items to the lattice, one `Step` at a time.

    The arguments are those of `check`. Items come in the order of their names. `lattice` is the
    lattice so far, and `result` finishes the loop and gives the verdict.

    New answers and decisions settle every tag afresh, so the result does not depend on how the
    data came in. Iteration then goes on with the steps whose tags are new or changed.
    """

    def __init__(
        self,
        q: Source,
        responses: Source,
        *,
        hierarchy: Any = None,
        families: Groups | None = None,
        testlets: Groups | None = None,
        method: str = "posterior",
        stop: str = "converged",
        max_steps: int | None = None,
        tolerance: float = 0.0,
        risk: float = 0.1,
        distance: Distance | None = None,
        reading: Reading | None = None,
    ) -> None:
        self._settings = Settings(
            method, stop, max_steps, tolerance, risk, distance or Lattice.distance
        )
        bank = read_bank(q, responses, reading)
        self._ledger = Ledger(
            bank,
            None if hierarchy is None else read_hierarchy(hierarchy, bank.q.attributes, reading),
            [
                [step for step in alike if step is not None]
                for family in _in_steps(families, bank.responses, "families", reading)
                for alike in zip_longest(*family)
            ],
            [
                list(chain(*testlet))
                for testlet in _in_steps(testlets, bank.responses, "testlets", reading)
            ],
        )
        self._inputs = _paths(q, responses, hierarchy)
        self._told: dict[str, tuple[str, ...]] = {}  # the tags that iteration has given

    @cached_property
    def _pass(self) -> Pass:
        return Pass(self._ledger, self._settings)

    @property
    def notes(self) -> tuple[str, ...]:
        """How the files were read."""
        return self._ledger.bank.notes

    @property
    def lattice(self) -> Lattice:
        """The lattice after the steps taken so far."""
        return self._pass.lattice

    @property
    def steps(self) -> tuple[Step, ...]:
        """The steps taken so far."""
        return tuple(self._pass.steps)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Step:
        for step in self._pass.remaining:
            if self._told.get(step.item) != step.attributes:
                self._told[step.item] = step.attributes
                return step
        raise StopIteration

    @cached_property
    def result(self) -> CheckResult:
        """The verdict, after any steps that remain."""
        for _ in self:
            pass
        return judge(self._pass, self._inputs)

    def add_responses(self, responses: Source, reading: Reading | None = None) -> None:
        """Take in new people, new raw items, or more answers from people with known IDs."""
        batch = read_steps(responses, reading, self._ledger.bank.responses.steps)
        self._update(self._ledger.with_batch(batch))
        self._inputs += _paths(responses)

    def most_needed(self, count: int | None = None) -> list[RawItem]:
        """The undecided items that more answers would settle, the most useful first.

        Those likeliest to move the lattice come first, since they hold up the verdict; then those
        that need the fewest more people.
        """
        waiting = [
            raw for raw in self.result.raw_items if raw.status == "undecided" and raw.more_people
        ]
        known = self.lattice.intents()

        def usefulness(raw: RawItem) -> tuple[float, float]:
            rows = self._pass.tags[raw.item].rows
            return round(
                sum(p for row, p in rows.items() if row in known), 1
            ), raw.more_people or inf

        return sorted(waiting, key=usefulness)[:count]

    def accept(self, item: str) -> None:
        """Decide, as an expert, that a raw item's best row is right: for one step, or for each."""
        best = {raw.item: raw.attributes for raw in self.result.raw_items}
        names = self._ledger.items_named(item)
        for name in names:
            if not best.get(name):
                raise InputError(
                    f"{name} has no suggested row to accept. Give it one with override()."
                )
        for name in names:
            self.override(name, best[name])

    def override(self, item: str, attributes: Iterable[str]) -> None:
        """Decide a raw item's row, or correct a row of the Q-matrix; no file is changed.

        Name one step, such as "I7 step 2", or a whole item to give all its steps the row.
        """
        row = [attributes] if isinstance(attributes, str) else list(attributes)
        for name in self._ledger.items_named(item):
            self._update(self._ledger.with_row(name, row))

    def _update(self, ledger: Ledger) -> None:
        self._ledger = ledger
        for name in ("_pass", "result"):
            vars(self).pop(name, None)

    def save(self, path: FilePath) -> Path:
        """Write the answers, decisions, settings and progress as JSON."""
        refuse_overwrite([path], self._inputs)
        told = {item: list(row) for item, row in self._told.items()}
        data = {"settings": self._settings.to_dict(), "told": told, **self._ledger.to_dict()}
        return write_json(path, data, _KIND)

    @classmethod
    def load(cls, path: FilePath, distance: Distance | None = None) -> Self:
        """Resume a saved calibration. A distance of your own is not saved: pass it again."""
        data, loop = read_json(path, _KIND, SAVED_VERSION), object.__new__(cls)
        try:
            custom = data["settings"]["distance"] == "custom"
            saved = {name: data["settings"][name] for name in _SAVED_SETTINGS}
            loop._settings = Settings(**saved, distance=distance or Lattice.distance)
            loop._ledger, loop._inputs = Ledger.from_dict(data), ()
            loop._told = {item: tuple(row) for item, row in data["told"].items()}
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{path} is damaged ({error}). Use an earlier copy.") from None
        if custom and distance is None:
            raise InputError(f"{path} was run with a distance of your own. Pass it as distance=.")
        return loop


def _in_steps(
    groups: Groups | None, given: Responses, option: str, reading: Reading | None
) -> list[list[tuple[str, ...]]]:
    """Each member of each group as the columns that it stands for."""
    found = read_groups(groups, (*given.items, *given.steps.of), option, reading)
    return [[given.steps.of.get(name, (name,)) for name in group] for group in found]


def _paths(*sources: object) -> tuple[str, ...]:
    return tuple(str(path) for path in sources if isinstance(path, str | PathLike))

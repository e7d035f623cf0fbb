"""Items scored in steps, and their coding as a 0/1 item per step (Ma and de la Torre, 2016)."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fca_q.errors import InputError
from fca_q.sentences import quoted
from fca_q.tables.names import folded, places_of

if TYPE_CHECKING:
    from fca_q.tables.values import Responses, Scored

MISSING = -1
_STEP_NAME = re.compile(r"(.+?)\s+step\s*([1-9]\d?)", re.IGNORECASE | re.DOTALL)


def step_name(item: str, step: int) -> str:
    """The name of an item's step, counted from 1."""
    return f"{item} step {step}"


def parse_step(name: str) -> tuple[str, int]:
    """The item and step that a name spells; the step is 0 if it spells none.

    >>> parse_step("I7 step 2"), parse_step("I7")
    (('I7', 2), ('I7', 0))
    """
    found = _STEP_NAME.fullmatch(name)
    return (found[1], int(found[2])) if found else (name, 0)


@dataclass(frozen=True)
class Steps:
    """`of` holds the names of the steps, in order, of each item that has two or more.

    `lowest` is the score, as written, of someone who passed no step: 0 or 1. `full` holds the
    score, as written, of a right answer to each item that is right or wrong and worth more than 1.

    >>> steps = Steps.up_to({"I6": 1, "I7": 2})
    >>> steps.of, steps.before("I7 step 2"), steps.item_of("I7 step 2")
    ({'I7': ('I7 step 1', 'I7 step 2')}, ('I7 step 1',), 'I7')
    """

    of: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    lowest: int = 0
    full: Mapping[str, int] = field(default_factory=dict, hash=False)

    @classmethod
    def up_to(cls, counts: Mapping[str, int], lowest: int = 0) -> Self:
        """Name the steps of items, given how many each has."""
        several = {item: range(1, count + 1) for item, count in counts.items() if count > 1}
        return cls({i: tuple(step_name(i, s) for s in run) for i, run in several.items()}, lowest)

    def __bool__(self) -> bool:
        return bool(self.of)

    def saved(self) -> dict[str, Any]:
        """How scores were written, as fields of a saved file."""
        return {"lowest_score": self.lowest} | ({"full_marks": {**self.full}} if self.full else {})

    @classmethod
    def from_saved(cls, counts: Mapping[str, int], data: Mapping[str, Any]) -> Self:
        """The steps of items with these `counts`, from a file that has the fields of `saved`."""
        full = {str(i): max(int(top), 1) for i, top in data.get("full_marks", {}).items()}
        return replace(cls.up_to(counts, (0, 1).index(data["lowest_score"])), full=full)

    @cached_property
    def _items(self) -> dict[str, str]:
        return {name: item for item, names in self.of.items() for name in names}

    def item_of(self, name: str) -> str:
        """The item that a step belongs to. Any other name is its own item."""
        return self._items.get(name, name)

    def items_behind(self, names: Iterable[str]) -> list[str]:
        """The items that the named steps belong to, each once."""
        return list(dict.fromkeys(map(self.item_of, names)))

    def before(self, name: str) -> tuple[str, ...]:
        """The earlier steps of the same item; none for a name that is no step."""
        names = self.of[self._items[name]] if name in self._items else (name,)
        return names[: names.index(name)]

    def among(self, names: Iterable[str]) -> Steps:
        """The items that have a step among `names`, each with all its steps."""
        items = set(map(self.item_of, names))
        return replace(self, of={i: steps for i, steps in self.of.items() if i in items})

    def split(self, responses: Responses) -> Responses:
        """Recode whole scores: a step is 1 if passed, 0 if failed, and missing if not reached."""
        if responses.steps or responses.steps.lowest:
            return responses
        places = places_of(tuple(self.of), responses.items)
        held = {at: item for item, at in zip(self.of, places, strict=True) if at is not None}
        runs = [self.of[held[a]] if a in held else (i,) for a, i in enumerate(responses.items)]
        counts = np.array([len(run) for run in runs], np.int8)
        if not held and not self.lowest and responses.top_score <= 1:
            return responses
        self._refuse_outside(responses, counts)
        taken = {folded(name): name for at in held for name in runs[at]}
        for item in responses.items:
            if folded(item) in taken:
                raise InputError(
                    f"{responses.source} has an item {item!r}, which is also the name of a step "
                    f"of {self.item_of(taken[folded(item)])!r}. Rename one of them."
                )
        # A step is failed with the score just below it, and not reached with any lower one.
        failed = np.array([s + self.lowest for run in runs for s in range(len(run))], np.int8)
        coded = responses.take(np.repeat(np.arange(len(runs)), counts)).held
        if isinstance(coded, np.ndarray):
            coded -= failed
            np.clip(coded, MISSING, 1, out=coded)
        else:
            coded = replace(coded, score=np.minimum(coded.score - failed[coded.item], 1))
            coded = coded.take(coded.score >= 0)
        names = tuple(name for run in runs for name in run)
        return replace(responses, items=names, held=coded, steps=self.among(names))

    def _refuse_outside(self, responses: Responses, counts: np.ndarray) -> None:
        """Raise at a score that is off the scale of its item, which has `counts` steps."""
        held, tops = responses.held, counts + self.lowest
        scores, top = (
            (held, tops) if isinstance(held, np.ndarray) else (held.score, tops[held.item])
        )
        if ((scores > top) | (scores == (0 if self.lowest else -2))).any():
            log = responses.log
            at = ((log.score > tops[log.item]) | (log.score < self.lowest)).argmax()
            raise InputError(
                f"{responses.where(int(log.person[at]), int(log.item[at]))}: '{log.score[at]}' is "
                f"not a score from {self.lowest} to {tops[log.item[at]]}. Correct it, or if it "
                "means no answer, use Reading(missing=...) or --missing."
            )


def out_of(
    scored: Scored,
    exact: Mapping[int, int],
    least: Mapping[int, int],
    known: Steps | None,
    declared: Collection[int],
) -> tuple[Scored, dict[int, int]]:
    """Scores whose full marks the source or `known` states, as steps passed; and `exact` with them.

    Some items, by place, have `exact` or at `least` so many steps. Beside `known` steps, any other
    item has one unless it is `declared` to give partial credit.
    """
    given, scales = scored.responses, {}
    weighted = known.full if known is not None and known.full and given.top_score > 1 else {}
    tops = {**weighted, **given.tops}
    for at, top in zip(places_of(tuple(tops), given.items), tops.values(), strict=True):
        if at is not None:
            own = top if known is None or at in declared else 1
            scales[at] = top, exact.get(at) or max(least.get(at, 1), own)
    return _rescaled(scored, scales), {**exact, **{at: new for at, (_, new) in scales.items()}}


def with_full_marks(scored: Scored, tops: Mapping[int, int]) -> Scored:
    """The scores, with 1 in place of the `tops` of items that are right or wrong, and a note."""
    if not tops:
        return scored
    found = _rescaled(scored, {at: (top, 1) for at, top in tops.items()}).responses
    full = {found.items[at]: top for at, top in tops.items()}
    notes = (*found.notes, f"Only 0 or full marks, so read as wrong or right: {quoted(full, 12)}.")
    return scored._replace(responses=replace(found, notes=notes, steps=Steps(full=full)))


def _rescaled(scored: Scored, scales: Mapping[int, tuple[int, int]]) -> Scored:
    """The scores, where the items at some places go from 0 to one top and are to go to another."""
    given = scored.responses
    scales = {at: (old, new) for at, (old, new) in scales.items() if old != new}
    if not scales:
        return scored
    held = given.held
    old, new = np.ones((2, len(given.items)), np.int16)
    old[list(scales)], new[list(scales)] = zip(*scales.values(), strict=True)
    scores, own = (held, slice(None)) if isinstance(held, np.ndarray) else (held.score, held.item)
    steps, rest = np.divmod(scores.clip(0) * new[own], old[own])
    if rest.any():
        log = given.log
        at = (log.score * new[log.item] % old[log.item]).astype(bool).argmax()
        item = int(log.item[at])
        raise InputError(
            f"{scored.where(int(log.person[at]), item)}: this is not full marks, nor one of the "
            f"item's steps to them, of which it has {new[item]}. Correct it, or if it is partial "
            "credit, give the Q-matrix a row for each step of the item."
        )
    scores = np.where(scores < 0, scores, steps.clip(max=127).astype(np.int8))
    held = scores if isinstance(held, np.ndarray) else replace(held, score=scores)
    return scored._replace(responses=replace(given, held=held))


def notes_on(steps: Steps, given: Responses) -> tuple[str, ...]:
    """How the scores `given` were split into these steps."""
    by_top: dict[int, list[str]] = {}
    for item, names in steps.of.items():
        by_top.setdefault(len(names) + steps.lowest, []).append(item)
    notes = []
    if steps.lowest:
        notes.append(f"Took the scores of {given.source} to start at 1, for no credit.")
    if by_top:
        ranges = (f"{steps.lowest} to {top}: {quoted(by_top[top], 12)}" for top in sorted(by_top))
        notes.append(f"Read as partial credit, step by step, with scores {'; '.join(ranges)}.")
    return tuple(notes)


def spelt_steps(names: Sequence[str]) -> Steps:
    """The items whose rows are named "I7 step 1", "I7 step 2" and so on, with no gap."""
    counts: dict[str, int] = {}
    for item, step in map(parse_step, names):
        counts[item] = max(step, counts.get(item, 0))
    there = set(names)
    return Steps.up_to(
        {
            item: count
            for item, count in counts.items()
            if item not in there and all(step_name(item, s + 1) in there for s in range(count))
        }
    )

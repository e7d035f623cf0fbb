"""A bank in the one form that tagging works on, whatever the order of its rows and columns."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from typing import Self

import numpy as np

from fca_q.latent.answers import Answers, Integers
from fca_q.models.classes import MOST_CLASSES, permitted_states
from fca_q.models.sequences import chains_of
from fca_q.structure import Hierarchy
from fca_q.structure.masks import bits, transpose, union
from fca_q.tables import Bank, names_in
from fca_q.tagging.chains import earlier_steps

_COPY_EVIDENCE = 15  # right answers, and wrong ones, before equal columns count as copies


def name_order(name: str) -> tuple[list[str | int], str]:
    """Sort names as people would.

    >>> sorted(["i10", "i9", "a"], key=name_order)
    ['a', 'i9', 'i10']
    """
    parts = re.split("([0-9]{1,18})", name)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], name


class Workbench:
    """Items are columns of `answers`, sorted by name; rows are masks over `skills`.

    A skill is an attribute, or several that the evidence cannot separate; `skills` holds each as
    a mask over the Q-matrix's attributes. An attribute that no usable expert item needs is in
    none. `expert` has the usable expert items' rows, and `left_out` the reason for the others.

    Each step of a partial-credit item is an item here, and `chains` lists them. The steps in
    `loose` share one row of several attributes, which says only what they need between them.
    """

    def __init__(
        self,
        bank: Bank,
        given: Hierarchy | None = None,
        families: Iterable[Sequence[str]] = (),
        testlets: Iterable[Sequence[str]] = (),
    ) -> None:
        self.q, self.stated = bank.q, given
        names = bank.responses.items
        order = sorted(range(len(names)), key=lambda at: name_order(names[at]))
        self.items = tuple(names[at] for at in order)
        self.column = {name: at for at, name in enumerate(self.items)}
        self.answers = Answers.from_scores(bank.responses.scores.take(order, axis=1))
        self.raw = sorted(self.column[name] for name in bank.raw_items)
        self.written = dict(
            sorted(zip((self.column[n] for n in bank.q.items), bank.q.rows, strict=True))
        )
        self.chains = chains_of(bank.responses.steps, self.items)
        self.earlier = earlier_steps(self.chains)
        self.loose = {
            column
            for chain in self.chains
            if len({self.written.get(column) for column in chain}) == 1
            for column in chain
            if self.written.get(column, 0).bit_count() > 1
        }
        self.varied = self.answers.counts.min(axis=1) > 0
        self.left_out = {
            column: "its row needs no attribute" if not row else self.constant(column)
            for column, row in self.written.items()
            if not (row and self.varied[column])
        }
        copies = self._copies()
        self.copy_of = {twin: group[0] for group in copies for twin in group[1:]}
        self.families: list[list[int]] = []
        self.related = self._columns(testlets)
        self._relate([*copies, *self._columns(families)])
        self._together: list[int] = []
        self._find_skills()

    def _relate(self, families: Iterable[Sequence[int]]) -> None:
        """A family is evidence once, through its first usable expert item or else its first."""
        self.families = joined([*self.families, *families])
        self.related = joined([*self.families, *self.related])
        grouped = {column for group in self.related for column in group}
        touched = (chain for chain in self.chains if not grouped.isdisjoint(chain))
        self.related = joined([*self.related, *touched])
        ranked = (
            sorted(family, key=lambda c: (c in self.left_out, c not in self.written))
            for family in self.families
        )
        self.echoes = {column: family[0] for family in ranked for column in family[1:]}

    @property
    def mostly_loose(self) -> bool:
        """Whether so few rows are exact that a fit may settle on the wrong attributes."""
        return 2 * len(self.loose) > len(self.written)

    def with_families(self, families: Iterable[Sequence[int]]) -> Self:
        bench = copy(self)
        bench._relate(families)
        return bench

    def constant(self, column: int) -> str:
        """In words, how the answers to an item fail to vary."""
        wrong, right = self.answers.counts[column]
        if column in self.earlier:
            return (
                "everybody who reached it passed it"
                if right
                else f"nobody {'passed' if wrong else 'reached'} it"
            )
        return (
            "everybody got it right"
            if right
            else f"nobody {'got it right' if wrong else 'answered it'}"
        )

    def revised(self, left_out: dict[int, str], together: Iterable[int] = ()) -> Self:
        """A copy with more expert items left out, and each mask in `together` as one skill."""
        bench = copy(self)
        bench.left_out = self.left_out | left_out
        bench._together = [*self._together, *map(self.widen, together)]
        bench._find_skills()
        return bench

    def widen(self, row: int) -> int:
        """A mask over skills as a mask over attributes."""
        return union(self.skills, row)

    def narrow(self, row: int) -> int:
        """A mask over attributes as a mask over skills."""
        return sum(1 << k for k, skill in enumerate(self.skills) if skill & row)

    def named(self, row: int) -> tuple[str, ...]:
        """The attributes in a mask over skills, in the order of the Q-matrix."""
        return names_in(self.widen(row), self.q.attributes)

    def states(self, order: Hierarchy) -> Integers:
        """The states that a hierarchy over the skills permits, within the limits of tagging."""
        return permitted_states(order, MOST_CLASSES)

    def _find_skills(self) -> None:
        attributes = self.q.attributes
        close = (self.stated or Hierarchy.independent(attributes)).close
        usable = {c: row for c, row in self.written.items() if c not in self.left_out}
        alike = defaultdict(list)
        for k, users in enumerate(transpose(map(close, usable.values()), len(attributes))):
            alike[users].append(k)
        self.unused = tuple(attributes[k] for k in alike.pop(0, []))
        groups = joined([*alike.values(), *(list(bits(mask)) for mask in self._together)])
        groups = [[k for k in group if attributes[k] not in self.unused] for group in groups]
        named = {min(attributes[k] for k in g): sum(1 << k for k in g) for g in groups if g}
        self.names = tuple(sorted(named))
        self.skills = tuple(named[name] for name in self.names)
        self.merged = names_in(
            sum(skill for skill in self.skills if skill.bit_count() > 1), attributes
        )
        self.expert = {column: self.narrow(row) for column, row in usable.items()}
        self.free = Hierarchy.independent(self.names)
        reach = [self.narrow(close(skill)) for skill in self.skills]
        edges = [(a, b) for b, mask in enumerate(reach) for a in bits(mask) if a != b]
        self.given = self.ordered(edges)

    def ordered(self, edges: Iterable[tuple[int, int]], base: Hierarchy | None = None) -> Hierarchy:
        """A hierarchy over the skills: `base`, and each (before, after) that makes no cycle."""
        reach = list((base or self.free).reach)
        for before, after in edges:
            if not reach[before] >> after & 1:
                reach = [mask | reach[before] if mask >> after & 1 else mask for mask in reach]
        return Hierarchy(self.names, tuple(reach))

    def _copies(self) -> list[list[int]]:
        """Sets of items with the very same answers, an expert's item first."""
        answers = self.answers
        salt = answers.spread(np.random.default_rng(0).random(len(answers)))
        sums = np.bincount(answers.cells, salt, 2 * answers.n_items).reshape(-1, 2).tolist()
        telling = answers.counts.min(axis=1) >= _COPY_EVIDENCE
        same = defaultdict(list)
        for column in [*self.written, *self.raw]:
            if telling[column] and column not in self.left_out:
                same[tuple(sums[column])].append(column)
        return [group for group in same.values() if len(group) > 1]

    def _columns(self, groups: Iterable[Sequence[str]]) -> list[list[int]]:
        return [[self.column[name] for name in group] for group in groups]


def joined(groups: Iterable[Sequence[int]]) -> list[list[int]]:
    """Merge the groups that overlap.

    >>> joined([[1, 2], [5], [3, 2]])
    [[1, 2, 3], [5]]
    """
    home: dict[int, frozenset[int]] = {}
    for group in groups:
        merged = frozenset(group).union(*(home.get(member, ()) for member in group))
        home.update(dict.fromkeys(merged, merged))
    return sorted(map(sorted, set(home.values())))

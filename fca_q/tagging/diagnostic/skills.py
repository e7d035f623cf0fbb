"""The attributes as the diagnostic model sees them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from fca_q.errors import LimitError
from fca_q.latent.answers import Floats, Integers
from fca_q.models.classes import MOST_ATTRIBUTES, MOST_CLASSES, permitted_states
from fca_q.models.forms import Item
from fca_q.models.population import mastery_table
from fca_q.structure import Hierarchy
from fca_q.structure.hierarchies import Pair
from fca_q.structure.masks import bits, joined, transpose, union
from fca_q.tables import QMatrix, names_in
from fca_q.tagging.bank import PreparedBank

_MOST_CHANCES = 1 << 24  # items x states, each of which takes about 60 bytes


@dataclass(frozen=True, eq=False)
class Skills:
    """A skill is an attribute, or several that the evidence cannot separate.

    The model's rows and states are masks over the skills. An attribute that no usable expert item
    needs is in none. `backwards` has the expert's items that are keyed so, and `together` masks of
    attributes that people only ever hold together. With `unlisted`, the last skill is no attribute
    of the Q-matrix.
    """

    bank: PreparedBank
    backwards: Mapping[int, str] = field(default_factory=dict)
    together: tuple[int, ...] = ()
    unlisted: bool = False

    def without(self, backwards: Iterable[int]) -> Self:
        more = dict.fromkeys(backwards, "it is keyed backwards")
        return replace(self, backwards={**self.backwards, **more})

    def merging(self, rows: Iterable[int]) -> Self:
        """With each of these masks over the skills as one skill."""
        return replace(self, together=(*self.together, *map(self.widen, rows)))

    @cached_property
    def left_out(self) -> dict[int, str]:
        """The expert's items that are no evidence, and why."""
        return {**self.bank.uninformative, **self.backwards}

    @cached_property
    def masks(self) -> tuple[int, ...]:
        """Each skill's attributes, in an order that their names do not decide."""
        bank = self.bank
        rows = (bank.order.close(row) for c, row in bank.rows.items() if c not in self.left_out)
        users, alike = transpose(rows, len(bank.q.attributes)), defaultdict(list)
        for k, items in enumerate(users):
            if items:
                alike[items].append(k)
        groups = joined([*alike.values(), *(list(bits(mask)) for mask in self.together)])
        groups = [used for group in groups if (used := [k for k in group if users[k]])]
        groups.sort(key=lambda group: max(users[k] for k in group))
        return tuple(sum(1 << k for k in group) for group in groups) + (0,) * self.unlisted

    def __len__(self) -> int:
        return len(self.masks)

    @property
    def unused(self) -> tuple[str, ...]:
        """The attributes that are in no skill."""
        attributes = self.bank.q.attributes
        return names_in((1 << len(attributes)) - 1 & ~sum(self.masks), attributes)

    @property
    def inseparable(self) -> list[tuple[str, ...]]:
        """The skills of several attributes."""
        return [self.named(1 << k) for k, mask in enumerate(self.masks) if mask.bit_count() > 1]

    @cached_property
    def expert(self) -> dict[int, int]:
        """The usable expert items' rows."""
        rows = {row: self.narrow(row) for row in set(self.bank.rows.values())}
        return {c: rows[row] for c, row in self.bank.rows.items() if c not in self.left_out}

    @cached_property
    def free(self) -> Hierarchy:
        """The hierarchy with no edges."""
        return Hierarchy.independent(min(self.named(1 << k), default="") for k in range(len(self)))

    @cached_property
    def given(self) -> Hierarchy:
        """The given hierarchy, over the skills."""
        reach = (self.narrow(self.bank.order.close(mask)) for mask in self.masks)
        return self.free.with_pairs((a, b) for b, mask in enumerate(reach) for a in bits(mask))

    def implied(self, given: Hierarchy | None = None) -> Hierarchy:
        """The edges that the usable rows imply, once closed under `given` or the bank's."""
        rows = set(map((given or self.given).close, set(self.expert.values())))
        rows.update(map((given or self.given).close, map(self.narrow, self.bank.unwritten)))
        return Hierarchy.implied_by(QMatrix.from_rows(map(str, rows), self.free.attributes, rows))

    def states(self, order: Hierarchy) -> Integers:
        """The states that a hierarchy over the skills permits, within the limits of tagging."""
        return permitted_states(order, MOST_CLASSES)

    @cached_property
    def widest(self) -> Hierarchy | None:
        """The hierarchy with the fewest edges whose states can be listed, if there is one."""
        if not self.expert or len(self) > MOST_ATTRIBUTES:
            return None
        for order in (self.free, self.given, self.implied()):
            with suppress(LimitError):
                if len(self.states(order)) * len(self.bank.items) <= _MOST_CHANCES:
                    return order
        return None

    def anchored(self, item: Item, order: Hierarchy) -> Item:
        """The item with its known chances, if it has any and stands in the expert's row."""
        anchor = self.bank.anchors.get(item.column)
        if not (anchor and (chances := anchor.fixed)):
            return item
        if order.close(item.row) != order.close(self.narrow(anchor.row)):
            return item
        masks = np.array([self.bank.order.close(mask) for mask in self.masks])

        def fixed(states: Integers) -> Floats:
            held = mastery_table(states, len(masks)).astype(np.int64)
            return chances(np.bitwise_or.reduce(held * masks, axis=1))

        return replace(item, form=anchor.form, fixed=fixed)

    def widen(self, row: int) -> int:
        """A mask over skills as a mask over attributes."""
        return union(self.masks, row)

    def narrow(self, row: int) -> int:
        """A mask over attributes as a mask over skills."""
        return sum(1 << k for k, mask in enumerate(self.masks) if mask & row)

    def named(self, row: int) -> tuple[str, ...]:
        """The attributes in a mask over skills, in the order of the Q-matrix."""
        return names_in(self.widen(row), self.bank.q.attributes)

    def between(self, pair: Pair) -> list[Pair]:
        """A pair of skills as pairs of attributes."""
        return [(a, b) for a in bits(self.masks[pair[0]]) for b in bits(self.masks[pair[1]])]

    def widened(self, order: Hierarchy) -> Hierarchy:
        """A hierarchy over skills as one over attributes, with every given edge."""
        return self.bank.order.with_pairs(each for p in order.pairs for each in self.between(p))

"""Prerequisite relations among attributes, and the knowledge states that they permit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError, LimitError
from fca_q.sentences import conjoined
from fca_q.structure.masks import bits, union
from fca_q.tables.values import QMatrix, names_in

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

STATE_LIMIT = 1 << 20

Pair = tuple[int, int]  # the places of (before, after)


@dataclass(frozen=True)
class Hierarchy:
    """Which attributes must be mastered before which.

    `reach[k]` masks attribute k with all its prerequisites: column k of the reachability matrix.

    >>> h = Hierarchy.from_edges("abc", [("a", "b"), ("b", "c"), ("a", "c")])
    >>> h.edges, h.states().tolist()
    ([('a', 'b'), ('b', 'c')], [0, 1, 3, 7])
    """

    attributes: tuple[str, ...]
    reach: tuple[int, ...]

    def __post_init__(self) -> None:
        size = len(self.attributes)
        if len(set(self.attributes)) < size:
            twice = sorted({name for name in self.attributes if self.attributes.count(name) > 1})
            raise InputError(f"The hierarchy lists {conjoined(twice)} twice. Rename or remove one.")
        if len(self.reach) != size or len(set(self.reach)) < size or not self._is_transitive():
            raise InputError(
                "`reach` must hold each attribute with all its prerequisites, and no cycle. "
                "Build the hierarchy with Hierarchy.from_edges."
            )

    def _is_transitive(self) -> bool:
        return all(
            mask >> k & 1 and not mask >> len(self.reach) and self.close(mask) == mask
            for k, mask in enumerate(self.reach)
        )

    @classmethod
    def independent(cls, attributes: Iterable[str]) -> Self:
        """No attribute has a prerequisite.

        Parameters
        ----------
        attributes
            The attributes' names.

        Returns
        -------
        Self
            An order with no edges.
        """
        names = tuple(attributes)
        return cls(names, tuple(1 << k for k in range(len(names))))

    @classmethod
    def from_edges(cls, attributes: Iterable[str], edges: Iterable[Sequence[str]]) -> Self:
        """Build one from (before, after) pairs of names.

        Parameters
        ----------
        attributes
            The attributes' names.
        edges
            Pairs of names, the prerequisite first.

        Returns
        -------
        Self
            The order that the edges give.
        """
        names = tuple(attributes)
        position = {name: k for k, name in enumerate(names)}
        sorter: TopologicalSorter[str] = TopologicalSorter()
        parents = [0] * len(names)
        for before, after in sorted(map(tuple, edges)):
            require_known((before, after), position)
            sorter.add(after, before)
            parents[position[after]] |= 1 << position[before]
        reach = [1 << k for k in range(len(names))]
        try:
            for name in sorter.static_order():
                reach[position[name]] |= union(reach, parents[position[name]])
        except CycleError as error:
            raise InputError(
                f"The hierarchy has a cycle: {' -> '.join(error.args[1])}. An attribute cannot "
                "come before itself, so remove one of these edges."
            ) from None
        return cls(names, tuple(reach))

    @classmethod
    def implied_by(cls, q: QMatrix) -> Self:
        """`a` comes before `b` when every item that needs `b` needs `a`, and not the reverse.

        An attribute that no item uses gets no edges.

        Parameters
        ----------
        q
            The Q-matrix, as from `read_q`.

        Returns
        -------
        Self
            The order that the rows imply.
        """
        shared: dict[int, int] = {}  # by all items that need an attribute
        for row in set(q.rows):
            for k in bits(row):
                shared[k] = shared.get(k, row) & row
        together: dict[int, int] = defaultdict(int)
        for k, mask in shared.items():
            together[mask] |= 1 << k
        masks = (shared.get(k, 0) for k in range(len(q.attributes)))
        return cls(q.attributes, tuple(m & ~together[m] | 1 << k for k, m in enumerate(masks)))

    def over(self, attributes: Iterable[str]) -> Hierarchy:
        """The same edges on another list of attributes, which must hold all of this one's.

        Parameters
        ----------
        attributes
            The attributes' names.

        Returns
        -------
        Hierarchy
            The same edges over these attributes.
        """
        names = tuple(attributes)
        if names == self.attributes:
            return self
        require_known(self.attributes, dict.fromkeys(names))
        return Hierarchy.from_edges(names, self.edges)

    @cached_property
    def prerequisites(self) -> tuple[int, ...]:
        """For each attribute, the mask of all that come before it."""
        return tuple(mask & ~(1 << k) for k, mask in enumerate(self.reach))

    @cached_property
    def _parents(self) -> tuple[int, ...]:
        return tuple(map(self.own, self.prerequisites))

    @property
    def edges(self) -> list[tuple[str, str]]:
        """The (before, after) pairs that no others imply, sorted by name."""
        return self._edges.copy()

    @cached_property
    def _edges(self) -> list[tuple[str, str]]:
        names = self.attributes
        return sorted(
            (names[before], names[after])
            for after, parents in enumerate(self._parents)
            for before in bits(parents)
        )

    @cached_property
    def pairs(self) -> list[Pair]:
        """Every prerequisite, direct or not."""
        return [(a, b) for b, earlier in enumerate(self.prerequisites) for a in bits(earlier)]

    def with_pairs(self, pairs: Iterable[Pair]) -> Hierarchy:
        """With each of these prerequisites that makes no cycle.

        Parameters
        ----------
        pairs
            Further edges, as pairs of the attributes' places.

        Returns
        -------
        Hierarchy
            A new hierarchy with both sets of edges.
        """
        reach = list(self.reach)
        for before, after in pairs:
            if not reach[before] >> after & 1 and not reach[after] >> before & 1:
                reach = [mask | reach[before] if mask >> after & 1 else mask for mask in reach]
        return Hierarchy(self.attributes, tuple(reach))

    def close(self, mask: int) -> int:
        """These attributes with all their prerequisites.

        Parameters
        ----------
        mask
            A set of attributes, in which bit k stands for attribute k.

        Returns
        -------
        int
            The mask with its prerequisites.
        """
        return union(self.reach, int(mask))

    def own(self, mask: int) -> int:
        """These attributes without those that are prerequisites of the others.

        Parameters
        ----------
        mask
            A set of attributes, in which bit k stands for attribute k.

        Returns
        -------
        int
            The mask without its inherited prerequisites.
        """
        return int(mask) & ~union(self.prerequisites, int(mask))

    def named(self, mask: int) -> list[str]:
        """The names in `mask`, sorted, so that the order of columns does not show.

        Parameters
        ----------
        mask
            A set of attributes, in which bit k stands for attribute k.

        Returns
        -------
        list[str]
            The names of the attributes.
        """
        return sorted(names_in(mask, self.attributes))

    def states(self, limit: int = STATE_LIMIT) -> NDArray[np.int64]:
        """The permitted knowledge states as sorted bit masks; LimitError past `limit` of them.

        Parameters
        ----------
        limit
            The most states, past which `LimitError` is raised.

        Returns
        -------
        NDArray[np.int64]
            Sorted bit masks.
        """
        if len(self.attributes) > 63:
            raise LimitError(
                f"{len(self.attributes)} attributes do not fit a 64-bit state; the limit is 63. "
                "permitted_states() lists the states of a larger hierarchy as a table."
            )
        return self._enumerate(limit)

    def _enumerate(self, limit: int) -> NDArray[Any]:
        states = np.zeros(1, np.int64 if len(self.attributes) <= 63 else object)
        for k in sorted(range(len(self.reach)), key=lambda k: self.reach[k].bit_count()):
            needed = self.prerequisites[k]
            ready = states[states & needed == needed] if needed else states
            if len(states) + len(ready) > limit:
                raise LimitError(
                    f"These {len(self.attributes)} attributes permit more than {limit:,} "
                    "knowledge states. Merge attributes or give more prerequisites."
                )
            states = np.concatenate([states, ready | 1 << k])
        states.sort()
        return states

    def _frame(self, masks: NDArray[Any]) -> pd.DataFrame:
        import pandas as pd

        columns = {name: (masks >> k & 1).astype(np.int8) for k, name in enumerate(self.attributes)}
        return pd.DataFrame(columns)

    def _square(self, columns: Sequence[int]) -> pd.DataFrame:
        return QMatrix.from_rows(self.attributes, self.attributes, columns).to_frame().T

    def adjacency(self) -> pd.DataFrame:
        """1 where the row's attribute is a direct prerequisite of the column's."""
        return self._square(self._parents).rename_axis(index="before", columns="after")

    def reachability(self) -> pd.DataFrame:
        """1 where the row's attribute is the column's, or comes before it."""
        return self._square(self.reach).rename_axis(index="before", columns="after")

    def permitted_states(self, limit: int = STATE_LIMIT) -> pd.DataFrame:
        """A row per knowledge state that holds the prerequisites of all its attributes.

        Parameters
        ----------
        limit
            The most states, past which `LimitError` is raised.

        Returns
        -------
        pd.DataFrame
            States by attributes, the empty state included.
        """
        return self._frame(self._enumerate(limit)).rename_axis(index="state")

    def reduced_q(self, limit: int = STATE_LIMIT) -> pd.DataFrame:
        """A row per kind of item that the hierarchy permits: the states but the empty one.

        Parameters
        ----------
        limit
            The most states, past which `LimitError` is raised.

        Returns
        -------
        pd.DataFrame
            States by attributes, without the empty state.
        """
        return self._frame(self._enumerate(limit)[1:]).rename_axis(index="row")

    def to_networkx(self) -> nx.DiGraph:
        """A graph with a node per attribute and an arrow from each direct prerequisite."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(self.attributes)
        graph.add_edges_from(self.edges)
        return graph


def require_known(
    names: Iterable[str], attributes: dict[str, Any], subject: str = "The hierarchy"
) -> None:
    """Raise InputError, with the nearest spelling, for a name that is not an attribute."""
    for name in names:
        if name not in attributes:
            folded = {known.casefold(): known for known in attributes}
            near = get_close_matches(str(name).casefold(), folded, n=1)
            hint = f"The attributes are {conjoined(list(attributes), 8)}."
            if str(name).isdecimal():
                hint += " Use their names: numbers of columns could count from 0 or from 1."
            elif near:
                hint = f"Did you mean {folded[near[0]]!r}?"
            raise InputError(f"{subject} names {name!r}, which is not an attribute. {hint}")


def unused(q: QMatrix) -> tuple[str, ...]:
    """The attributes that no item needs, sorted by name.

    Parameters
    ----------
    q
        The Q-matrix, as from `read_q`.

    Returns
    -------
    tuple[str, ...]
        Their names.
    """
    return tuple(sorted(q.attributes[k] for k in np.flatnonzero(~q.entries.any(axis=0))))


def inseparable(q: QMatrix) -> list[tuple[str, ...]]:
    """Groups of attributes that items need only all together, sorted by name.

    Parameters
    ----------
    q
        The Q-matrix, as from `read_q`.

    Returns
    -------
    list[tuple[str, ...]]
        The names in each group.
    """
    groups = defaultdict(list)
    for name, column in zip(q.attributes, q.entries.T, strict=True):
        if column.any():
            groups[column.tobytes()].append(name)
    return sorted(tuple(sorted(group)) for group in groups.values() if len(group) > 1)

"""What changed from one lattice to another, and how far apart they are."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from _fca_q.godin import ConceptStore
from numpy.typing import NDArray

from fca_q.lattices.bitsets import rearranged
from fca_q.lattices.concepts import Concept, Incidence
from fca_q.tables import FilePath

if TYPE_CHECKING:
    from fca_q.lattices.lattice import Lattice
    from fca_q.render.diagram import Diagram

_SHOWN = 10


class Diff:
    """The changes from `before` to `after`, both kept as they were when compared.

    Objects and attributes are matched by name, and concepts by intent. A diff is true when
    anything differs. `changed_objects` are in both lattices, with different attributes.
    """

    def __init__(self, before: Lattice, after: Lattice) -> None:
        self.before, self.after = before.copy(), after.copy()
        self.distance = before.distance(after)
        self.added_objects = _without(after.objects, before.objects)
        self.removed_objects = _without(before.objects, after.objects)
        self.changed_objects = _changed(before._incidence(), after._incidence())
        self.added_attributes = _without(after.attributes, before.attributes)
        self.removed_attributes = _without(before.attributes, after.attributes)
        self._added = np.flatnonzero(~is_shared(after._store, before._store))
        self._removed = np.flatnonzero(~is_shared(before._store, after._store))

    @cached_property
    def added_concepts(self) -> tuple[Concept, ...]:
        """The concepts of `after` whose intents `before` lacks."""
        return tuple(self.after[number] for number in self._added.tolist())

    @cached_property
    def removed_concepts(self) -> tuple[Concept, ...]:
        """The concepts of `before` whose intents `after` lacks."""
        return tuple(self.before[number] for number in self._removed.tolist())

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON. A concept is given by its number in its lattice, and its intent."""
        concepts = {
            "added_concepts": self.added_concepts,
            "removed_concepts": self.removed_concepts,
        }
        return {
            "distance": self.distance,
            **{key: list(names) for key, names in self._names().items()},
            **{
                key: [{"index": c.index, "intent": list(c.intent)} for c in found]
                for key, found in concepts.items()
            },
        }

    def draw(self, path: FilePath | None = None, **options: Any) -> Diagram:
        """The diagram of `after`, with the added concepts and objects marked."""
        return self.after.draw(path, since=self.before, **options)

    def __bool__(self) -> bool:
        return self.distance > 0 or any(self._names().values())

    def __repr__(self) -> str:
        if not self:
            return "<Diff: no change>"
        lines = [
            f"<Diff: from {len(self.before):,} to {len(self.after):,} concepts, "
            f"distance {self.distance:.3g}>"
        ]
        for key, names in self._names().items():
            if names:
                shown = ", ".join([*names[:_SHOWN], *_rest(len(names))])
                lines.append(f"{key.replace('_', ' ')}: {shown}")
        sides = ("added", self.after, self._added), ("removed", self.before, self._removed)
        for verb, lattice, numbers in sides:
            if len(numbers):
                intents = [f"{{{', '.join(lattice[k].intent)}}}" for k in numbers[:_SHOWN]]
                lines.append("\n  ".join([f"{verb} concepts:", *intents, *_rest(len(numbers))]))
        return "\n".join(lines)

    def _names(self) -> dict[str, tuple[str, ...]]:
        return {
            "added_objects": self.added_objects,
            "removed_objects": self.removed_objects,
            "changed_objects": self.changed_objects,
            "added_attributes": self.added_attributes,
            "removed_attributes": self.removed_attributes,
        }


def _rest(count: int) -> list[str]:
    return [f"and {count - _SHOWN:,} more"] if count > _SHOWN else []


def _without(names: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    known = set(others)
    return tuple(name for name in names if name not in known)


def _changed(before: Incidence, after: Incidence) -> tuple[str, ...]:
    attributes = tuple(dict.fromkeys(before.attributes + after.attributes))
    common = _without(after.objects, _without(after.objects, before.objects))
    tables = []
    for side in before, after:
        row = {name: k for k, name in enumerate(side.objects)}
        column = {name: k for k, name in enumerate(side.attributes)}
        rows = side.rows[[row[name] for name in common]]
        tables.append(rearranged(rows, [column.get(name, -1) for name in attributes]))
    return tuple(common[k] for k in np.flatnonzero((tables[0] != tables[1]).any(axis=1)))


def is_shared(store: ConceptStore, other: ConceptStore) -> NDArray[np.bool_]:
    """For each concept of `store`, whether `other` has its intent, by attribute name."""
    intents = store.intents(0, len(store))
    if store.attributes == other.attributes:
        return other.find(intents) >= 0
    renamed = rearranged(intents, [store.attributes.get(key, -1) for key in other.attributes])
    # An intent with an attribute that the other side lacks has lost a bit, and is not shared.
    whole = np.bitwise_count(renamed).sum(axis=1) == np.bitwise_count(intents).sum(axis=1)
    return whole & (other.find(renamed) >= 0)


def jaccard_distance(first: ConceptStore, second: ConceptStore) -> float:
    """The share of the intents in either lattice that are not in both, by attribute name."""
    shared = int(np.count_nonzero(is_shared(*sorted((first, second), key=len))))
    either = len(first) + len(second) - shared
    return (either - shared) / either

"""Tags from pooled sources, accepted at the error that the expert's own rows measure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from fca_q import progress
from fca_q.tagging.pooling.pool import Pool
from fca_q.tagging.results import RawItem, SelfCheck, Tag
from fca_q.tagging.sources.gathering import JOINT, Sources
from fca_q.tagging.sources.resemblance import Resemblance

_SIMILAR = 3
_TELLING = 0.1  # of all that the sources say for a row

Kind = tuple[tuple[str, ...], bool]  # the similarities that an item has; whether it has a copy


@dataclass(frozen=True, eq=False)
class PooledTags:
    """Each kind of raw item is measured with only the sources that it has, among `names`."""

    sources: Sources
    names: Sequence[str]
    error: float
    _pools: dict[Kind, Pool] = field(default_factory=dict)

    def pool(self, kind: Kind | None = None) -> Pool:
        """By default, of all the sources."""
        names, copies = kind = kind or (tuple(self.names), False)
        if kind not in self._pools:
            progress.report("Pooling the evidence")
            # Near copies show what a source is worth, but not how often it is right without them.
            sources = self.sources
            like = self.pool((names, True)) if sources.near_copies and not copies else None
            evidence, labels = sources.evidence(names, copies), sources.labels(copies)
            self._pools[kind] = Pool.of(evidence, sources.table, labels, sources.bank.asked, like)
        return self._pools[kind]

    def kinds(self, columns: Sequence[int]) -> dict[Kind, list[int]]:
        """The items of each kind, the commonest kind first."""
        present = [self.sources.similarities[name].present for name in self.names]
        copied, found = self.sources.copy_of_expert.tolist(), defaultdict(list)
        for column in columns:
            names = tuple(
                name for name, has in zip(self.names, present, strict=True) if has[column]
            )
            found[names, copied[column]].append(column)
        return dict(sorted(found.items(), key=lambda entry: -len(entry[1])))

    def self_check(self, columns: Sequence[int]) -> SelfCheck | None:
        """With the sources that most of these items have."""
        if not self.names:
            return None
        pool = self.pool(next((kind for kind in self.kinds(columns) if kind[0]), None))
        accepted = pool.accepted(pool.measured, self.error)
        return SelfCheck.of(
            pool.came_back, accepted, dict.fromkeys(s.name for s in pool.sources if s.name != JOINT)
        )

    def of(self, columns: Sequence[int], held: Collection[int] = ()) -> dict[int, Tag]:
        """For the items that some source speaks of. Those `held` back are not accepted."""
        tags: dict[int, Tag] = {}
        for kind, members in self.kinds(columns).items():
            if not kind[0]:
                continue
            pool = self.pool(kind)
            members = [column for column in members if pool.rows[column, 0] >= 0]
            open_ = np.array([column for column in members if column not in held], np.int64)
            sure = set(open_[pool.accepted(open_, self.error)].tolist())
            joint = self.sources.resemblance(*kind)
            tags |= {c: self._tag(pool, joint, c, c in sure, c in held) for c in members}
        return tags

    def _tag(self, pool: Pool, joint: Resemblance, column: int, sure: bool, held: bool) -> Tag:
        bank, table = self.sources.bank, self.sources.table
        rows, chances = pool.rows[column].tolist(), pool.probabilities[column].tolist()
        ranked = [(table.masks[row], p) for row, p in zip(rows, chances, strict=True) if row >= 0]
        reason = f"Its best row has probability {chances[0]:.2f}, as the expert's rows bear out"
        if held:
            reason = "It resembles only other raw items, so the expert's rows say nothing of it"
        elif not sure:
            reason += f": too little for an error of {self.error:.3g}"
        report = RawItem(
            bank.items[column],
            "accepted" if sure else "undecided",
            (),
            None,
            None,
            f"{reason}.",
            answers=round(bank.answers.counts[column].sum()),
            sources=telling_sources(pool, column),
            similar=similar_items(joint, column, bank.items),
        )
        likely = joint.predicted[column]
        unknown = (1 - sum(chances)) / max(float(likely.clip(0).sum()), 1)
        rest = (
            (table.attributes[k], unknown * float(likely[k])) for k in np.flatnonzero(likely > 0.05)
        )
        tag = Tag.of_rows(report, ranked, bank.order, rest)
        return Tag(tag.report, tag.row) if held else tag


def telling_sources(pool: Pool, column: int) -> tuple[str, ...]:
    """Those that favour an item's best row, the strongest first."""
    pulls: dict[str, float] = defaultdict(float)
    for source, pull in zip(pool.sources, pool.pull[column].tolist(), strict=True):
        pulls[source.name] += pull
    said = sorted(((p, name) for name, p in pulls.items() if name != JOINT and p > 0), reverse=True)
    return tuple(name for p, name in said if p >= _TELLING * sum(p for p, _ in said))


def similar_items(resemblance: Resemblance, column: int, items: Sequence[str]) -> tuple[str, ...]:
    """The expert's items that are most like one."""
    index, similarity = (each[column, :_SIMILAR].tolist() for each in resemblance.neighbours)
    return tuple(items[other] for other, value in zip(index, similarity, strict=True) if value > 0)

"""Step 3, grow: the accepted and decided raw items join the expert's lattice, one by one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from fca_q import progress
from fca_q.lattices import Lattice
from fca_q.models.forms import CONJUNCTIVE
from fca_q.sentences import name_order
from fca_q.sufficiency.convergence import lattice_of
from fca_q.sufficiency.record import Record
from fca_q.sufficiency.results import Step
from fca_q.sufficiency.settings import Settings
from fca_q.sufficiency.tag import Published
from fca_q.tables import names_in
from fca_q.tagging.results import RawItem, Tag
from fca_q.tagging.tagger import Tagging

_UNREACHED = "The loop stopped before it came to this item."


@dataclass(eq=False)
class Growth:
    """Draining `remaining` grows `lattice` from `start`, and fills `tags` and `steps`."""

    start: Lattice
    lattice: Lattice
    tags: dict[str, Tag] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    stopped_at_first: str | None = None  # the item at which the published rule stopped
    accepted: int = 0  # the steps that no expert decided
    remaining: Iterator[Step] = field(default_factory=lambda: iter(()))


def grow(record: Record, tagging: Tagging | Published, settings: Settings) -> Growth:
    """Nothing is added until the growth's `remaining` steps are taken."""
    q = record.bank.q
    closed = {row: tagging.order.close(row) for row in set(q.rows)}
    start = lattice_of([closed[row] for row in q.rows], q.attributes, q.items)
    growth = Growth(start, start.copy())
    raw = sorted(record.bank.raw_items, key=name_order)
    # Unlike a generator, this iterator can be pickled and copied half way.
    growth.remaining = iter(partial(_next_step, growth, raw, record, tagging, settings), None)
    return growth


def _next_step(
    growth: Growth, raw: list[str], record: Record, tagging: Tagging | Published, settings: Settings
) -> Step | None:
    for done in range(len(growth.tags), len(raw)):
        item = raw[done]
        stopped = growth.stopped_at_first or growth.accepted == settings.max_steps
        if item in record.decided:
            tag = _decided(item, record.decided[item], tagging)
        elif stopped and not tagging.tags_ahead:
            tag = Tag.blank(item, _UNREACHED)
        else:
            progress.report("Adding items", done, len(raw))
            tag = tagging.tag(item)
        if stopped and tag.accepted:
            tag = replace(tag.with_report(status="undecided", reason=_UNREACHED), waiting=True)
        growth.tags[item] = tag
        if tag.settled:
            moved = _add(growth.lattice, tag.report, settings)
            growth.accepted += tag.accepted
            if tag.accepted and settings.stop == "first" and moved <= settings.tolerance:
                growth.stopped_at_first = item
            growth.steps.append(Step(item, tag.report.attributes, len(growth.lattice), moved))
            return growth.steps[-1]
    return None


def _add(lattice: Lattice, raw: RawItem, settings: Settings) -> float:
    """Add an item, and say how far the lattice moved."""
    size, before = len(lattice), None if settings.distance is Lattice.distance else lattice.copy()
    lattice.add(raw.item, raw.attributes)
    # An item only adds intents, so the Jaccard distance follows from their number.
    return 1 - size / len(lattice) if before is None else float(settings.distance(before, lattice))


def _decided(item: str, own: int, tagging: Tagging | Published) -> Tag:
    row, attributes = tagging.order.close(own), tagging.order.attributes
    report = RawItem(
        item,
        "decided",
        names_in(row, attributes),
        CONJUNCTIVE,
        None,
        "An expert decided its row.",
        names_in(row & ~own, attributes),
    )
    return Tag(report, row, {row: 1.0})

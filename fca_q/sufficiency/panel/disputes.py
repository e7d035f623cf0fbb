"""The rows on which experts differ, and what the answers and the wording say of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil

from fca_q.sufficiency.panel.votes import Row
from fca_q.sufficiency.prepare import prepare
from fca_q.sufficiency.record import Record
from fca_q.sufficiency.settings import Settings
from fca_q.tagging.tagger import Tagging, tag_items

_FOLDS = 5  # a fifth of the rows is withheld at a time at most, so that the rest can teach
_NEGLIGIBLE = 0.01  # what may be left for rows that were not weighed, if they are to count as 0


@dataclass(frozen=True)
class Dispute:
    """Each expert's row for an item, and the row `decided`, which is empty if none is.

    The rest comes from tagging the item as if it were raw: the `probabilities` of the experts'
    rows, the `likeliest` row with its `probability`, and what each attribute `needs`. It is empty
    where no evidence speaks, and a row that the tagger did not weigh has no probability.
    """

    item: str
    rows: Mapping[str, Row]
    decided: Row
    probabilities: Mapping[str, float] = field(default_factory=dict)
    likeliest: Row = ()
    probability: float | None = None
    needs: Mapping[str, float] = field(default_factory=dict)
    sources: tuple[str, ...] = ()


def weighed(
    disputes: Sequence[Dispute], record: Record, tagging: Tagging, settings: Settings
) -> Iterator[Dispute]:
    """With the evidence. `tagging` is that of `record`, and serves for the items still raw."""
    tagged = {*record.bank.q.items, *record.decided}
    known = [each for each in disputes if each.item in tagging.bank.column]
    hidden = [each for each in known if each.item in tagged or tagging.untested]
    hidden.sort(key=lambda each: tagging.bank.column[each.item])
    folds = min(ceil(_FOLDS * len(hidden) / len(tagged)), _FOLDS, len(hidden))
    found = {each.item: tagging for each in known if not (each.item in tagged or tagging.untested)}
    for fold in range(folds):
        items = {each.item for each in hidden[fold::folds]}
        if tagged - items:
            bank = prepare(record.without_rows(items))
            found |= dict.fromkeys(items, tag_items(bank, settings.error, settings.text_model))
    for each in disputes:
        yield _with_evidence(each, found[each.item]) if each.item in found else each


def _with_evidence(dispute: Dispute, tagging: Tagging) -> Dispute:
    tag, order = tagging.tag(dispute.item), tagging.order
    if not tag.rows:
        return dispute
    rows, place = tag.rows, order.attributes.index

    def chance(row: Row) -> float:
        if not set(row) <= set(order.attributes):
            return 0.0
        own = order.close(sum(1 << place(name) for name in row))
        return float(sum(p for other, p in rows.items() if order.close(other) == own))

    chances = {expert: chance(row) for expert, row in dispute.rows.items()}
    all_weighed = sum(rows.values()) > 1 - _NEGLIGIBLE
    return replace(
        dispute,
        probabilities={expert: p for expert, p in chances.items() if p or all_weighed},
        likeliest=tag.report.attributes,
        probability=tag.report.probability,
        needs=tag.report.needs,
        sources=tag.report.sources,
    )

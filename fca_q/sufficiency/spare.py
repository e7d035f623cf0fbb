"""Items that both the structure and the classification of people can do without."""

from __future__ import annotations

from bisect import bisect_left

from fca_q import thresholds
from fca_q.sentences import name_order
from fca_q.structure import Droppable, Hierarchy, droppable
from fca_q.structure.partial_credit import whole_items
from fca_q.tables import QMatrix
from fca_q.tagging.diagnostic.fitting import FittedModel
from fca_q.threads import one_blas_thread


@one_blas_thread()
def spare(q: QMatrix, order: Hierarchy | None, model: FittedModel | None = None) -> Droppable:
    """Of the items that the structure can spare, those that together cost next to no accuracy.

    With no model the cost is unknown, so none is offered.
    """
    items = whole_items(q)
    cheap = _cheap(q, droppable(q, order).items, model) if model else []
    return Droppable(tuple(sorted(cheap)), tuple(sorted(items.keys() - cheap)))


def _cheap(q: QMatrix, names: tuple[str, ...], model: FittedModel) -> list[str]:
    """The longest run of the least informative items that costs no attribute too much."""
    fit, skills, steps = model.last.fit, model.skills, whole_items(q)
    column, chances = skills.bank.column, fit.table[:, : len(fit.observed)]
    variances = chances**2 @ fit.observed - (chances @ fit.observed) ** 2
    worth = dict.fromkeys(skills.bank.uninformative, 0.0)
    worth |= dict(zip(fit.model.mixture.items.tolist(), variances.tolist(), strict=True))
    columns = {name: [column[q.items[j]] for j in steps[name]] for name in names}
    # What the fit left out, such as a suspect row, has no known cost.
    ranked = sorted(
        (name for name in names if all(c in worth for c in columns[name])),
        key=lambda name: (sum(worth[c] for c in columns[name]), name_order(name)),
    )
    if not ranked:
        return []
    own = {column[item] for item in q.items}
    before = model.accuracy.from_items(own)

    def costly(last: int) -> bool:
        after = model.accuracy.from_items(
            own.difference(*(columns[name] for name in ranked[: last + 1]))
        )
        return any(before[name] - after[name] > thresholds.SPARE_ACCURACY for name in before)

    return ranked[: bisect_left(range(len(ranked)), True, key=costly)]

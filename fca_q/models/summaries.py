"""A fit's items, patterns, attributes and states as rows of plain values, in the input's order."""

from __future__ import annotations

from collections.abc import Collection
from functools import reduce
from itertools import product
from operator import or_
from typing import Any

import numpy as np

from fca_q.errors import InputError
from fca_q.models.estimates import Estimates
from fca_q.sentences import quoted
from fca_q.structure.masks import bits

Rows = list[dict[Any, Any]]


def item_rows(estimates: Estimates) -> Rows:
    """Guess is the chance with none of an item's attributes; slip, of failing with them all."""
    rows = []
    for item, entries in zip(estimates.q.items, estimates.q.entries, strict=True):
        needs = [estimates.q.attributes[k] for k in np.flatnonzero(entries)]
        row = {"item": item, "model": None, "guess": None, "slip": None, "discrimination": None}
        if curve := estimates.curves.get(item):
            low, high = curve.success[[0, -1]].tolist()
            row |= {"model": curve.model, "guess": low, "slip": 1 - high}
            row["discrimination"] = high - low
        rows.append(row | {"attributes": needs, "anchored": bool(curve and curve.anchored)})
    return rows


def pattern_rows(estimates: Estimates, item: str) -> Rows:
    """An item's chances, each with the share of people who have it."""
    if (curve := estimates.curves.get(item)) is None:
        return []
    classes, prior = estimates.margins
    shares = np.bincount(curve.places(classes.least), prior, len(curve.patterns)).tolist()
    rows = [
        {"mastered": estimates.named(pattern), "success": success, "share": share}
        for pattern, success, share in zip(
            curve.patterns.tolist(), curve.success.tolist(), shares, strict=True
        )
    ]
    return _fewest_first(estimates, rows)


def score_rows(estimates: Estimates, item: str) -> Rows:
    """The chance of each score on an item, for each pattern of its steps' attributes.

    It is NaN where it rests on a step that nobody reached.
    """
    q = estimates.q
    curves = [estimates.curves.get(name) for name in q.steps.of.get(item, (item,))]
    if curves[0] is None or q.steps.item_of(item) != item:
        items = q.steps.items_behind(name for name in q.items if name in estimates.curves)
        raise InputError(f"No item {item!r} was fitted. Choose among {quoted(items)}.")
    needs = reduce(or_, (curve.row for curve in curves if curve))
    if estimates.listed:
        patterns = np.unique(estimates.classes.states & needs)
    else:
        patterns = np.array([*map(sum, product(*((0, 1 << k) for k in bits(needs))))])
    steps = [curve(patterns) if curve else np.full(len(patterns), np.nan) for curve in curves]
    reached = np.cumprod([np.ones(len(patterns)), *steps, np.zeros(len(patterns))], axis=0)
    reached[-1] = 0
    rows = [
        {"mastered": estimates.named(pattern), **dict(enumerate(chances))}
        for pattern, chances in zip(
            patterns.tolist(), (reached[:-1] - reached[1:]).T.tolist(), strict=True
        )
    ]
    return _fewest_first(estimates, rows)


def _fewest_first(estimates: Estimates, rows: Rows) -> Rows:
    place = estimates.q.attributes.index
    return sorted(rows, key=lambda row: (len(row["mastered"]), [*map(place, row["mastered"])]))


def class_rows(estimates: Estimates) -> Rows:
    """Each class's least state, its number of states and its share of the people."""
    columns = estimates.classes.least, estimates.classes.sizes, estimates.prior
    return [
        {"mastered": estimates.named(least), "states": size, "share": share}
        for least, size, share in zip(*(column.tolist() for column in columns), strict=True)
    ]


def mastery_rows(estimates: Estimates) -> Rows:
    """Rates from `low` to `high` fit equally well; `rate` splits each class evenly."""
    holds, prior = estimates.margins[0].mastery, estimates.margins[1]
    sure, maybe = (holds, holds) if estimates.structure else (holds == 1, holds > 0)
    return [
        {
            "attribute": name,
            "rate": float(prior @ holds[:, k]),
            "low": float(prior @ sure[:, k]),
            "high": float(prior @ maybe[:, k]),
            "identified": name not in estimates.unidentified,
        }
        for name, k in zip(estimates.q.attributes, estimates.bits, strict=True)
    ]


def fit_warnings(estimates: Estimates, unlinked: Collection[str] = ()) -> list[str]:
    """What a reader of the estimates must know."""
    curves, items = estimates.curves, estimates.q.items
    gap = {item: np.diff(c.success[[0, -1]])[0] for item, c in curves.items() if c.row}
    mastery = mastery_rows(estimates)
    holds = estimates.margins[0].mastery[:, estimates.bits]
    split = [row for row, own in zip(mastery, holds.T, strict=True) if (own % 1).any()]
    how = "by the population's form alone" if estimates.structure else "evenly"
    found = {
        "Nobody answered these items, so they have no estimates": [
            item for item in items if item not in curves and item not in unlinked
        ],
        "These items are unlinked, as no one's answers tie them to an anchor, so they have no "
        "estimates": list(unlinked),
        "These items need no attribute, so they say nothing about people": [
            item for item in items if item in curves and item not in gap
        ],
        "Masters do no better than others on these items; check their keys and rows": [
            item for item in items if gap.get(item, 1) < 1e-4
        ],
        f"The items cannot tell some states apart, so their shares are split {how}, and the "
        "mastery of these attributes is not identified": [row["attribute"] for row in split],
        "Too few items set these attributes apart to be sure of telling slips and guesses from "
        "mastery, so it is not identified": [
            row["attribute"] for row in mastery if not row["identified"] and row not in split
        ],
    }
    notes = [f"{text}: {quoted(names)}." for text, names in found.items() if names]
    return notes + (estimates.structure.notes(estimates) if estimates.structure else [])

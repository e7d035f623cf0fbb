"""How well each item tells knowledge states apart."""

from __future__ import annotations

from math import comb
from typing import TYPE_CHECKING

import numpy as np

from fca_q.latent.answers import Floats, Integers
from fca_q.models.estimates import Estimates

if TYPE_CHECKING:
    import pandas as pd

_MOST_PATTERNS = 2048  # of an item, whose pairs are held at once


def discrimination(estimates: Estimates) -> pd.DataFrame:
    """The table of `Fit.discrimination`."""
    import pandas as pd

    rows, (classes, shares) = {}, estimates.margins
    for item, curve in estimates.listed_curves.items():
        chance, patterns = curve(classes.least), _patterns(estimates, curve.row)
        gdi = shares @ np.square(chance - shares @ chance)
        cdi = _cdi(patterns, curve(patterns), len(estimates.bits) - curve.row.bit_count())
        rows[item] = curve.success[-1] - curve.success[0], gdi, np.ptp(curve.success), cdi
    columns = ["p1_minus_p0", "gdi", "idi", "cdi"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("item")


def attribute_discrimination(estimates: Estimates) -> pd.DataFrame:
    """The table of `Fit.discrimination(by_attribute=True)`."""
    import pandas as pd

    rows = []
    for item, curve in estimates.listed_curves.items():
        patterns = _patterns(estimates, curve.row)
        for name in estimates.named(curve.row):
            bit = 1 << estimates.order.attributes.index(name)
            lacking = patterns[(patterns & bit == 0) & np.isin(patterns | bit, patterns)]
            low, high = curve(lacking), curve(lacking | bit)
            both_ways = (_divergence(low, high) + _divergence(high, low)) / 2
            rows.append((item, name, np.abs(high - low).max(), both_ways.mean()))
    index = ["item", "attribute"]
    return pd.DataFrame(rows, columns=[*index, "idi", "cdi"]).set_index(index)


def _patterns(estimates: Estimates, row: int) -> Integers:
    return np.unique(estimates.margins[0].states & row)


def _divergence(one: Floats, other: Floats) -> Floats:
    """Kullback and Leibler's, between answers with these chances."""
    return one * np.log(one / other) + (1 - one) * np.log((1 - one) / (1 - other))


def _cdi(patterns: Integers, chance: Floats, others: int) -> float:
    """The mean divergence between states, weighted by nearness (Henson and Douglas 2005).

    The states are the item's patterns with any of the `others` attributes, so they are counted.
    """
    if len(patterns) > _MOST_PATTERNS:
        return np.nan
    apart = np.bitwise_count(patterns[:, None] ^ patterns)
    nearness = [
        sum(comb(others, more) / (own + more) for more in range(others + 1) if own + more)
        for own in range(int(apart.max()) + 1)
    ]
    weights = np.array(nearness)[apart]
    return float(np.average(_divergence(chance[:, None], chance), weights=weights))

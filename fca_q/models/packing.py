"""A fit's draws in JSON's types, and back."""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any

import numpy as np

from fca_q.models.classes import Classes
from fca_q.models.estimates import Draws, Estimates
from fca_q.models.forms import MODELS, Item, freed, partition


def packed(draws: Draws | None) -> dict[str, Any] | None:
    """The numbers are little-endian float32 in base 64, a draw after a draw."""
    if draws is None:
        return None
    own = [] if draws.by_group is None else [draws.by_group.reshape(len(draws.prior), -1)]
    numbers = np.hstack([draws.success, draws.prior, *own]).astype("<f4")
    return {"opened": sorted(draws.opened), "values": b64encode(numbers.tobytes()).decode()}


def unpacked(data: Mapping[str, Any] | None, estimates: Estimates) -> Draws | None:
    """What `packed` was given."""
    if data is None:
        return None
    opened = frozenset(map(int, data["opened"]))
    items = freed([Item(0, c.row, MODELS[c.model]) for c in estimates.curves.values()], opened)
    classes = Classes.of(items, estimates.order)
    parts = [partition(item.row, item.form, classes.least) for item in items]
    *firsts, size = np.cumsum([0, *(len(levels) for _, levels in parts)])
    groups = np.array([own + first for (own, _), first in zip(parts, firsts, strict=True)])
    n_groups, pooled = len(estimates.groups.names) if estimates.groups else 0, size + len(classes)
    numbers = np.frombuffer(b64decode(data["values"]), "<f4")
    numbers = numbers.reshape(-1, pooled + n_groups * len(classes))
    success, prior, own = np.hsplit(numbers.astype(float), [size, pooled])
    if not (len(numbers) and ((numbers > 0) & (numbers <= 1)).all() and (success < 1).all()):
        raise ValueError("the draws must be chances and shares between 0 and 1")
    by_group = own.reshape(len(own), n_groups, -1) if n_groups else None
    return Draws(classes, groups, success, prior, opened, by_group)

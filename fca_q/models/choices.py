"""Which model each item gets, as users spell it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from fca_q.errors import InputError
from fca_q.models.forms import MODELS
from fca_q.tables.names import listed, places_of

AUTO = "auto"
TITLES = dict(zip(MODELS, ("DINA", "DINO", "G-DINA", "A-CDM", "LLM", "R-RUM"), strict=True))
Choice: TypeAlias = str | Sequence[str] | Mapping[str, str]

_OTHER_NAMES = {"reducedrum": "rrum", "crum": "llm", "lcdm": "gdina", "saturated": "gdina"}


def model_name(spelt: object) -> str:
    """A key of `MODELS`, or `AUTO`.

    >>> model_name("G-DINA"), model_name("reduced RUM")
    ('gdina', 'rrum')
    """
    name = re.sub(r"[\W_]", "", str(spelt).casefold())
    name = _OTHER_NAMES.get(name, name)
    if name not in (*MODELS, AUTO):
        raise InputError(f"There is no model {spelt!r}. Use {', '.join(MODELS)} or {AUTO}.")
    return name


def models_for(items: Sequence[str], model: Any) -> dict[str, str]:
    """Each item's model, from one name, a list in the items' order, or a mapping."""
    if hasattr(model, "items"):
        given = {str(item): name for item, name in model.items()}
        names = list(given)
        places = places_of(items, names)
        absent = [item for item, at in zip(items, places, strict=True) if at is None]
        if absent:
            raise InputError(f"No model is given for {listed(absent)}. Give one for every item.")
        model = [given[names[at]] for at in places if at is not None]
    elif isinstance(model, str) or not hasattr(model, "__len__"):
        return dict.fromkeys(items, model_name(model))
    if len(model) != len(items):
        raise InputError(
            f"There are {len(model)} models for {len(items)} items. Give one name, or one for "
            "each row of the Q-matrix."
        )
    return {item: model_name(name) for item, name in zip(items, model, strict=True)}

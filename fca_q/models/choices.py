"""Which model each item gets, as users spell it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from fca_q.arguments import one_of
from fca_q.errors import InputError
from fca_q.models.forms import MODELS
from fca_q.sentences import quoted
from fca_q.tables import Steps
from fca_q.tables.names import places_of

AUTO = "auto"
TITLES = dict(zip(MODELS, ("DINA", "DINO", "G-DINA", "A-CDM", "LLM", "R-RUM"), strict=True))
Choice: TypeAlias = str | Sequence[str] | Mapping[str, str]

_OTHER_NAMES = {"reducedrum": "rrum", "crum": "llm", "lcdm": "gdina", "saturated": "gdina"}


def model_name(spelt: object) -> str:
    """A key of `MODELS`, or `AUTO`.

    >>> model_name("G-DINA"), model_name("reduced RUM")
    ('gdina', 'rrum')
    """
    return one_of("model", spelt, (*MODELS, AUTO), _OTHER_NAMES)


def entries_for(items: Sequence[str], names: Sequence[str], steps: Steps) -> list[int | None]:
    """Where `names` has each of the `items`; for a step that it lacks, the step's item."""
    wholes = dict(zip(steps.of, places_of(list(steps.of), names), strict=True))
    return [
        wholes.get(steps.item_of(item)) if at is None else at
        for item, at in zip(items, places_of(items, names), strict=True)
    ]


def models_for(items: Sequence[str], model: Any, steps: Steps) -> dict[str, str]:
    """Each item's or step's model, from one name, a list in the items' order, or a mapping."""
    wholes = steps.items_behind(items)
    if not hasattr(model, "items"):
        if isinstance(model, str) or not hasattr(model, "__len__"):
            return dict.fromkeys(items, model_name(model))
        if len(model) not in (len(items), len(wholes)):
            rows = (
                f"item, or for each of the {len(items)} steps" if steps else "row of the Q-matrix"
            )
            raise InputError(
                f"There are {len(model)} models for {len(wholes)} items. Give one name, or one for "
                f"each {rows}."
            )
        model = dict(zip(items if len(model) == len(items) else wholes, model, strict=True))
    names, given = [str(name) for name, _ in model.items()], [kind for _, kind in model.items()]
    places = dict(zip(items, entries_for(items, names, steps), strict=True))
    if absent := [item for item, at in places.items() if at is None]:
        raise InputError(f"No model is given for {quoted(absent)}. Give one for every item.")
    return {item: model_name(given[at]) for item, at in places.items() if at is not None}

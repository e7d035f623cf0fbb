"""The simulated bank of one replication, as the methods get it."""

from __future__ import annotations

import os
from inspect import signature
from typing import TYPE_CHECKING, Any, NamedTuple

from fca_q.arguments import require_flag, require_whole
from fca_q.errors import InputError
from fca_q.simulation.banks import simulate
from fca_q.simulation.blueprints import Blueprint
from fca_q.simulation.cohorts import simulate_adaptive
from fca_q.simulation.results import Simulation

if TYPE_CHECKING:
    import pandas as pd

Condition = dict[str, Any]

_NOT_SETTINGS = ("q", "seed", "blueprint", "truth", "bank", "threads")
BANK = tuple(
    key
    for key in (*signature(simulate).parameters, *Blueprint.__annotations__)
    if key not in _NOT_SETTINGS
)
ADAPTIVE = tuple(k for k in signature(simulate_adaptive).parameters if k not in _NOT_SETTINGS)


class Trial(NamedTuple):
    """`hierarchy` and `parameters` are the true ones, or None where the condition hides them."""

    truth: Simulation
    q: pd.DataFrame
    responses: pd.DataFrame
    hierarchy: list[tuple[str, str]] | None
    parameters: pd.DataFrame | None


def draw_trial(condition: Condition, seed: int) -> Trial:
    """Everybody answers everything, unless the condition has a key of the adaptive test."""
    bank, test = (
        {key: condition[key] for key in keys if key in condition} for keys in (BANK, ADAPTIVE)
    )
    truth = simulate(seed=seed, **bank)
    responses = (simulate_adaptive(truth, seed=[seed, 1], **test) if test else truth).responses
    hierarchy = truth.hierarchy if _flag(condition, "hierarchy_given", True) else None
    known = _flag(condition, "parameters_given", False)
    parameters = truth.items.loc[truth.q.index] if known else None
    return Trial(truth, truth.q, responses, hierarchy or None, parameters)


def vet_condition(condition: Condition, needs_raw: bool) -> None:
    """Raise what simulating the condition would, at the cost of two people."""
    require_whole("people", condition.get("people", 1), 1)
    if os.path.isfile(os.path.expanduser(str(condition.get("hierarchy", "")))):
        raise InputError('Write the hierarchy itself, as "A1 -> A2": a file could change unseen.')
    trial = draw_trial(condition | {"people": 2}, 0)
    if needs_raw and not trial.truth.raw_items:
        raise InputError("There is nothing to calibrate. Set `raw` to the number of new items.")
    if trial.truth.raw_items and condition.keys() & set(ADAPTIVE) and not condition.get("seeded"):
        raise InputError("Nobody would get a raw item. Set `seeded` to how many each person gets.")


def _flag(condition: Condition, key: str, default: bool) -> bool:
    return require_flag(key, condition.get(key, default))

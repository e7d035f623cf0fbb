"""The calibrated items that an adaptive test draws on."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Floats, Integers
from fca_q.models.anchors import read_anchors
from fca_q.models.classes import WAYS_OUT, permitted_states
from fca_q.models.estimates import Curve
from fca_q.models.results import Fit
from fca_q.models.storage import load_fit
from fca_q.sentences import quoted
from fca_q.simulation.blueprints import hierarchy_over
from fca_q.simulation.frames import mastery_of
from fca_q.simulation.item_selection import Chances
from fca_q.simulation.results import Simulation
from fca_q.structure import HierarchySource
from fca_q.tables import Source, Steps, read_q

MOST_CHANCES = 1 << 24  # states x items


@dataclass(frozen=True, eq=False)
class Pool:
    """`mastery` is (states, attributes), and `log_prior` is (states,)."""

    items: tuple[str, ...]
    attributes: tuple[str, ...]
    mastery: NDArray[np.int8]
    log_prior: Floats
    chances: Chances


PoolSource: TypeAlias = "Pool | Fit | Simulation | Source"
PerItem: TypeAlias = "float | Sequence[float] | np.ndarray | Mapping[str, float]"


def read_pool(
    bank: PoolSource,
    guess: PerItem | None = None,
    slip: PerItem | None = None,
    hierarchy: HierarchySource | None = None,
) -> Pool:
    """From a `Fit` or its file, a `Simulation`'s tagged items, or a Q with `guess` and `slip`."""
    if isinstance(bank, str | os.PathLike) and os.fspath(bank).lower().endswith(".json"):
        bank = load_fit(bank)
    if not isinstance(bank, Pool | Fit | Simulation):
        return _from_q(bank, guess, slip, hierarchy)
    if any(given is not None for given in (guess, slip, hierarchy)):
        raise InputError("This bank has its own `guess`, `slip` and `hierarchy`. Leave them out.")
    if isinstance(bank, Simulation):
        refuse_steps(bank.expert.steps)
        curves = {item: bank.curves[item] for item in bank.expert.items}
        return _pool(curves, bank.order.attributes, permitted_states(bank.order))
    return _from_fit(bank) if isinstance(bank, Fit) else bank


def refuse_steps(steps: Steps) -> None:
    """The criteria weigh an item by two outcomes, and would ask a step without those before it."""
    if steps:
        raise InputError(
            "Adaptive tests take items that are right or wrong, and these are scored in steps: "
            f"{quoted(list(steps.of))}. Leave them out, or score them 0 and 1."
        )


def _from_fit(fit: Fit) -> Pool:
    refuse_steps(fit.estimates.q.steps)
    found, classes = fit.estimates, fit.estimates.classes
    curves = {item: found.curves[item] for item in found.q.items if item in found.curves}
    # One more person, spread over all states, lets answers overrule a share fitted as 0.
    people = fit.n_people * (found.prior / classes.sizes)[classes.class_of]
    prior = np.log(people + 1 / len(people))
    return _pool(curves, found.q.attributes, classes.states, prior, found.bits)


def _from_q(source: Any, guess: Any, slip: Any, hierarchy: HierarchySource | None) -> Pool:
    if guess is None or slip is None:
        raise InputError("A Q-matrix needs `guess` and `slip` to serve as a bank. Or give a fit.")
    q = read_q(source)
    refuse_steps(q.steps)
    order = hierarchy_over(q.attributes, hierarchy)
    guesses, slips = _by_item("guess", guess, q.items), _by_item("slip", slip, q.items)
    pairs = {item: (value, slips.get(item)) for item, value in guesses.items()}
    curves, _ = read_anchors(pairs, q, order, dict.fromkeys(q.items, "dina"), None)
    if absent := [item for item in q.items if item not in curves]:
        raise InputError(f"There is no guess for {quoted(absent)}. Give one for every item.")
    return _pool(curves, q.attributes, permitted_states(order))


def _by_item(name: str, values: Any, items: tuple[str, ...]) -> dict[str, Any]:
    if hasattr(values, "items"):
        return {str(item): value for item, value in values.items()}
    if np.ndim(values) == 0:
        return dict.fromkeys(items, values)
    if len(values) != len(items):
        raise InputError(
            f"`{name}` has {len(values)} values for {len(items)} items. Give one each."
        )
    return dict(zip(items, values, strict=True))


def _pool(
    curves: Mapping[str, Curve],
    attributes: tuple[str, ...],
    states: Integers,
    log_prior: Floats | None = None,
    bits: Integers | slice = slice(None),
) -> Pool:
    if len(states) * len(curves) > MOST_CHANCES:
        raise LimitError(
            f"{len(states):,} states x {len(curves):,} items is past an adaptive test's limit of "
            f"{MOST_CHANCES:,}. {WAYS_OUT}"
        )
    return Pool(
        tuple(curves),
        attributes,
        mastery_of(states, len(attributes))[:, bits],
        np.zeros(len(states)) if log_prior is None else log_prior,
        Chances.of(np.array([curve(states) for curve in curves.values()]).T),
    )

"""The calibrated items that an adaptive test or an assembled form draws on."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Floats, Integers
from fca_q.models.anchors import Anchors, read_anchors
from fca_q.models.classes import WAYS_OUT, permitted_states
from fca_q.models.estimates import Curve
from fca_q.models.results import Fit
from fca_q.models.storage import load_fit
from fca_q.sentences import quoted
from fca_q.simulation.blueprints import hierarchy_over
from fca_q.simulation.frames import mastery_of
from fca_q.simulation.item_selection import Chances
from fca_q.simulation.results import Simulation
from fca_q.structure import Hierarchy, HierarchySource
from fca_q.tables import QMatrix, Reading, Source, Steps, read_q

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


@dataclass(frozen=True, eq=False)
class Calibrated:
    """The `curves` of the rows of `q` that have one. Masks follow `order`, and so do `states`."""

    q: QMatrix
    order: Hierarchy
    curves: Mapping[str, Curve]
    states: Integers
    log_prior: Floats
    notes: tuple[str, ...] = ()  # on who the people are taken to be

    @classmethod
    def uniform(cls, q: QMatrix, order: Hierarchy, curves: Mapping[str, Curve]) -> Calibrated:
        """With every permitted state as likely as any other."""
        states = permitted_states(order)
        note = "Every permitted knowledge state is taken to be as common as any other."
        return cls(q, order, curves, states, np.zeros(len(states)), (note,))

    def mastery(self, attributes: Sequence[str]) -> NDArray[np.int8]:
        """(states, attributes), 0 or 1."""
        bits = [self.order.attributes.index(name) for name in attributes]
        return mastery_of(self.states, len(self.order.attributes))[:, bits]


_OWN = "This bank has its own `guess`, `slip` and `hierarchy`. Leave them out."


def read_calibrated(
    bank: Fit | Simulation | Source,
    guess: PerItem | None = None,
    slip: PerItem | None = None,
    hierarchy: HierarchySource | None = None,
    parameters: Anchors | None = None,
    reading: Reading | None = None,
) -> Calibrated:
    """From a `Fit` or its file, a `Simulation`'s tagged items, or a Q with its items' chances."""
    path = os.fspath(bank) if isinstance(bank, str | os.PathLike) else ""
    if path.lower().endswith(".json") and parameters is None:
        bank = load_fit(path)
    if not isinstance(bank, Fit | Simulation):
        return _from_q(read_q(bank, reading), guess, slip, hierarchy, parameters, reading)
    if any(given is not None for given in (guess, slip, hierarchy, parameters)):
        raise InputError(_OWN)
    if isinstance(bank, Fit):
        return _from_fit(bank)
    curves = {item: bank.curves[item] for item in bank.expert.items}
    return Calibrated.uniform(bank.expert, bank.order, curves)


def read_pool(
    bank: PoolSource,
    guess: PerItem | None = None,
    slip: PerItem | None = None,
    hierarchy: HierarchySource | None = None,
) -> Pool:
    """Another test's pool, or whatever `read_calibrated` takes."""
    if not isinstance(bank, Pool):
        return _pool(read_calibrated(bank, guess, slip, hierarchy))
    if any(given is not None for given in (guess, slip, hierarchy)):
        raise InputError(_OWN)
    return bank


def refuse_steps(steps: Steps) -> None:
    """The criteria weigh an item by two outcomes, and would ask a step without those before it."""
    if steps:
        raise InputError(
            "Adaptive tests take items that are right or wrong, and these are scored in steps: "
            f"{quoted(list(steps.of))}. Leave them out, or score them 0 and 1."
        )


def _from_fit(fit: Fit) -> Calibrated:
    found, classes = fit.estimates, fit.estimates.classes
    curves = {item: found.curves[item] for item in found.q.items if item in found.curves}
    # One more person, spread over all states, lets answers overrule a share fitted as 0.
    people = fit.n_people * (found.prior / classes.sizes)[classes.class_of]
    prior = np.log(people + 1 / len(people))
    pooled = () if found.groups is None else ("The fit's groups are pooled into one population.",)
    return Calibrated(found.q, found.order, curves, classes.states, prior, pooled)


def _from_q(
    q: QMatrix,
    guess: Any,
    slip: Any,
    hierarchy: HierarchySource | None,
    parameters: Anchors | None,
    reading: Reading | None,
) -> Calibrated:
    if parameters is None:
        if guess is None or slip is None:
            raise InputError(
                "A Q-matrix needs `guess` and `slip` to serve as a bank. Or give a fit."
            )
        guesses, slips = _by_item("guess", guess, q.items), _by_item("slip", slip, q.items)
        parameters = {item: (value, slips.get(item)) for item, value in guesses.items()}
    elif guess is not None or slip is not None:
        raise InputError("Give `parameters`, or `guess` and `slip`, but not both.")
    order = hierarchy_over(q.attributes, hierarchy)
    curves, _ = read_anchors(parameters, q, order, dict.fromkeys(q.items, "dina"), reading)
    if absent := [item for item in q.items if item not in curves]:
        raise InputError(f"There is no guess for {quoted(absent)}. Give one for every item.")
    return Calibrated.uniform(q, order, curves)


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


def _pool(bank: Calibrated) -> Pool:
    refuse_steps(bank.q.steps)
    states, curves = bank.states, bank.curves
    if len(states) * len(curves) > MOST_CHANCES:
        raise LimitError(
            f"{len(states):,} states x {len(curves):,} items is past an adaptive test's limit of "
            f"{MOST_CHANCES:,}. {WAYS_OUT}"
        )
    return Pool(
        tuple(curves),
        bank.q.attributes,
        bank.mastery(bank.q.attributes),
        bank.log_prior,
        Chances.of(np.array([curve(states) for curve in curves.values()]).T),
    )

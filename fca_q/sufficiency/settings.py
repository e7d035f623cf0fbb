"""The options of the loop."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from numbers import Integral, Real
from typing import Any

from fca_q.errors import InputError
from fca_q.lattices import Lattice
from fca_q.sufficiency.convergence import Distance
from fca_q.sufficiency.methods import METHODS
from fca_q.tagging.weighing import ACCEPT

STOPS = ("converged", "first")


@dataclass(frozen=True)
class Settings:
    method: str
    stop: str
    max_steps: int | None
    tolerance: float
    risk: float
    distance: Distance

    def __post_init__(self) -> None:
        steps, tolerance, risk = self.max_steps, self.tolerance, self.risk
        rules = {
            "method": (self.method in tuple(METHODS), f"one of {', '.join(METHODS)}"),
            "stop": (self.stop in STOPS, " or ".join(STOPS)),
            "max_steps": (
                steps is None or (isinstance(steps, Integral) and steps >= 0),
                "a whole number from 0 up",
            ),
            "tolerance": (
                isinstance(tolerance, Real) and 0 <= float(tolerance) < inf,
                "a number from 0 up",
            ),
            "risk": (isinstance(risk, Real) and 0 < risk < 1, "a number between 0 and 1"),
            "distance": (callable(self.distance), "a function of two lattices"),
        }
        for name, (valid, wanted) in rules.items():
            if not valid:
                raise InputError(f"{name} must be {wanted}, not {getattr(self, name)!r}.")

    def to_dict(self) -> dict[str, Any]:
        distance = "jaccard" if self.distance is Lattice.distance else "custom"
        steps = None if self.max_steps is None else int(self.max_steps)
        numbers = {"max_steps": steps, "tolerance": float(self.tolerance), "risk": float(self.risk)}
        return {**vars(self), **numbers, "distance": distance, "accept": ACCEPT}

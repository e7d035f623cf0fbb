"""The options of the loop."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from numbers import Integral, Real
from os import PathLike, fspath
from typing import Any

from fca_q.errors import InputError
from fca_q.lattices import Lattice
from fca_q.sufficiency.convergence import Distance
from fca_q.tagging.calibration import METHODS
from fca_q.thresholds import ERROR, sure_chance

DEFAULT_METHOD = METHODS[0]
STOPS = ("converged", "first")


@dataclass(frozen=True)
class Settings:
    method: str
    stop: str
    max_steps: int | None
    tolerance: float
    risk: float
    distance: Distance
    error: float = ERROR
    text_model: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.text_model, PathLike):
            object.__setattr__(self, "text_model", fspath(self.text_model))
        steps, tolerance, risk = self.max_steps, self.tolerance, self.risk
        rules = {
            "method": (self.method in METHODS, f"one of {', '.join(METHODS)}"),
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
            "error": (
                isinstance(self.error, Real) and 0 < self.error <= 0.5,
                "a number above 0 and at most 0.5",
            ),
            "text_model": (
                self.text_model is None or (isinstance(self.text_model, str) and self.text_model),
                "the name or the folder of a sentence model",
            ),
            "distance": (callable(self.distance), "a function of two lattices"),
        }
        for name, (valid, wanted) in rules.items():
            if not valid:
                raise InputError(f"{name} must be {wanted}, not {getattr(self, name)!r}.")

    def to_dict(self) -> dict[str, Any]:
        distance = "jaccard" if self.distance is Lattice.distance else "custom"
        steps = None if self.max_steps is None else int(self.max_steps)
        numbers = {"max_steps": steps, "tolerance": float(self.tolerance), "risk": float(self.risk)}
        return {
            **vars(self),
            **numbers,
            "distance": distance,
            "error": float(self.error),
            "accept": sure_chance(float(self.error)),
        }

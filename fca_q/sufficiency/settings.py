"""The options of the loop."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

from fca_q.arguments import one_of, require_number, require_whole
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
        model = (
            fspath(self.text_model) if isinstance(self.text_model, PathLike) else self.text_model
        )
        if model is not None and not (isinstance(model, str) and model):
            raise InputError(
                f"text_model must be the name or the folder of a sentence model, not {model!r}."
            )
        if not callable(self.distance):
            raise InputError(f"distance must be a function of two lattices, not {self.distance!r}.")
        steps = self.max_steps
        vars(self).update(
            method=one_of("method", self.method, METHODS),
            stop=one_of("stop rule", self.stop, STOPS),
            max_steps=None if steps is None else require_whole("max_steps", steps),
            tolerance=require_number("tolerance", self.tolerance, 0),
            risk=require_number("risk", self.risk, 0, 1, "()"),
            error=require_number("error", self.error, 0, 0.5, "(]"),
            text_model=model,
        )

    def to_dict(self) -> dict[str, Any]:
        distance = "jaccard" if self.distance is Lattice.distance else "custom"
        return {**vars(self), "distance": distance, "accept": sure_chance(self.error)}

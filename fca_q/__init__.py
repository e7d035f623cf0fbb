"""Check, extend and draw Q-matrices for cognitive diagnosis with concept lattices."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fca_q.errors import FcaQError, InputError, LimitError

if TYPE_CHECKING:
    from fca_q.lattices import Lattice
    from fca_q.prerequisites.testing import test_hierarchy
    from fca_q.structure import knowledge_states
    from fca_q.sufficiency import Calibration, check, hierarchy

__version__ = "0.1.0"

__all__ = [
    "Calibration",
    "FcaQError",
    "InputError",
    "Lattice",
    "LimitError",
    "check",
    "hierarchy",
    "knowledge_states",
    "test_hierarchy",
]

# Each name is imported on first use, so that a command pays only for the parts that it needs.
_HOMES = {
    "Calibration": "sufficiency",
    "Lattice": "lattices",
    "check": "sufficiency",
    "hierarchy": "sufficiency",
    "knowledge_states": "structure",
    "test_hierarchy": "prerequisites.testing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fca_q' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"fca_q.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__

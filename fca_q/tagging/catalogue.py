"""Find a calibration, validation or estimation method by name, and vet its options."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module
from inspect import signature
from numbers import Integral, Real
from types import ModuleType
from typing import Any

import numpy as np

from fca_q.errors import InputError

_KINDS: dict[str, tuple[Any, str]] = {
    "int": (Integral, "a whole number"),
    "float": (Real, "a number"),
    "bool": (bool | np.bool_, "True or False"),
}


def method_named(
    family: ModuleType, name: str | None, options: Mapping[str, Any] | None = None
) -> tuple[str, ModuleType]:
    """The name and module of one of `family.METHODS`, whose first is the default."""
    found = family.METHODS[0] if name is None else str(name).strip().lower().replace("_", "-")
    if found not in family.METHODS:
        raise InputError(f"There is no method {name!r}. Choose among {', '.join(family.METHODS)}.")
    module = import_module(f"{family.__name__}.{found.replace('-', '_')}")
    valid = options_of(module.suggest)
    for option, value in (options or {}).items():
        if option not in valid:
            hint = f"Its options are {', '.join(valid)}." if valid else "It takes none."
            raise InputError(f"The method {found} has no option {option!r}. {hint}")
        kind, wanted = _KINDS.get(valid[option], (object, ""))
        if not isinstance(value, kind):
            raise InputError(f"{option} must be {wanted}, not {value!r}.")
    return found, module


def options_of(function: Callable[..., Any]) -> dict[str, str]:
    """The parameters that follow the problem, with their annotations."""
    return {p.name: str(p.annotation) for p in list(signature(function).parameters.values())[1:]}

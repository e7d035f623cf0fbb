"""Find a calibration, validation or estimation method by name, and vet its options."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from inspect import signature
from math import inf
from types import ModuleType
from typing import Any

from fca_q.arguments import one_of, require_flag, require_number, require_whole
from fca_q.errors import InputError

_CHECKS: dict[str, Callable[[str, Any], object]] = {
    "int": partial(require_whole, least=-inf),
    "float": partial(require_number, low=-inf),
    "bool": require_flag,
}


def method_named(
    family: ModuleType, name: str | None, options: Mapping[str, Any] | None = None
) -> tuple[str, ModuleType]:
    """The name and module of one of `family.METHODS`, whose first is the default."""
    found = family.METHODS[0] if name is None else one_of("method", name, family.METHODS)
    module = import_module(f"{family.__name__}.{found.replace('-', '_')}")
    valid = options_of(module.suggest)
    for option, value in (options or {}).items():
        if option not in valid:
            hint = f"Its options are {', '.join(valid)}." if valid else "It takes none."
            raise InputError(f"The method {found} has no option {option!r}. {hint}")
        if check := _CHECKS.get(valid[option]):
            check(option, value)
    return found, module


def options_of(function: Callable[..., Any]) -> dict[str, str]:
    """The parameters that follow the problem, with their annotations."""
    return {p.name: str(p.annotation) for p in list(signature(function).parameters.values())[1:]}

"""Find a validation or estimation method by name, and vet its options."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib import import_module
from inspect import signature
from types import ModuleType
from typing import Any

from fca_q.errors import InputError


def method_named(
    family: ModuleType, name: str | None, options: Iterable[str] = ()
) -> tuple[str, ModuleType]:
    """The name and module of one of `family.METHODS`, whose first is the default."""
    found = family.METHODS[0] if name is None else str(name).strip().lower()
    if found not in family.METHODS:
        raise InputError(f"There is no method {name!r}. Choose among {', '.join(family.METHODS)}.")
    module = import_module(f"{family.__name__}.{found}")
    valid = options_of(module.suggest)
    for option in options:
        if option not in valid:
            hint = f"Its options are {', '.join(valid)}." if valid else "It takes none."
            raise InputError(f"The method {found} has no option {option!r}. {hint}")
    return found, module


def options_of(function: Callable[..., Any]) -> list[str]:
    """The parameters that follow the problem."""
    return list(signature(function).parameters)[1:]

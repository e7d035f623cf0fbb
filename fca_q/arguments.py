"""Checks of the arguments that users pass."""

from numbers import Integral
from typing import Any

from fca_q.errors import InputError


def require_whole(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")

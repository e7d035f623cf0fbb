"""Checks of the arguments that users pass."""

from numbers import Integral
from typing import Any

from fca_q.errors import InputError


def require_whole(name: str, value: Any, least: int) -> None:
    """
    >>> require_whole("starts", True, 1)
    Traceback (most recent call last):
    fca_q.errors.InputError: starts must be a whole number of at least 1, not True.
    """
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")

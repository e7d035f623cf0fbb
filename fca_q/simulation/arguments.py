"""Checks of the numbers and names that describe a simulation."""

import re
from collections.abc import Collection
from copy import deepcopy
from numbers import Integral, Real
from typing import Any

import numpy as np

from fca_q.errors import InputError


def count(name: str, value: Any, least: int = 0) -> int:
    """A whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"`{name}` must be a whole number of {least} or more, not {value!r}.")
    return int(value)


def share(name: str, value: Any) -> float:
    """A number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"`{name}` must be a number from 0 to 1, not {value!r}.")
    return float(value)


def span(name: str, value: Any) -> tuple[float, float]:
    """The ends of a range of chances, given as a pair or as one number."""
    ends = [share(name, end) for end in (value if np.iterable(value) else [value])]
    if len(ends) not in (1, 2) or ends[0] > ends[-1]:
        raise InputError(f"`{name}` must be one chance, or a low and a high one, not {value!r}.")
    return ends[0], ends[-1]


def one_of(kind: str, value: Any, known: Collection[str]) -> str:
    """The known name that `value` spells.

    >>> one_of("population", "Higher order", ["uniform", "higher-order"])
    'higher-order'
    """
    name = re.sub(r"[\s_]+", "-", str(value).strip().casefold())
    if name not in known:
        raise InputError(f"There is no {kind} {value!r}. Use one of {', '.join(known)}.")
    return name


def generator(seed: Any) -> np.random.Generator:
    """NumPy's generator for a seed."""
    if isinstance(seed, np.random.SeedSequence):
        seed = deepcopy(seed)  # spawning would advance the caller's
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"`seed` must be a whole number of 0 or more, not {seed!r}.") from None

"""Checks of the arguments that users pass. Each returns the value in its plain form."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from difflib import get_close_matches
from math import inf, isfinite
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from fca_q.errors import InputError

if TYPE_CHECKING:
    from numpy.random import Generator, SeedSequence

Seed: TypeAlias = "int | Sequence[int] | Generator | SeedSequence | None"
Name = TypeVar("Name", bound=str)
Value = TypeVar("Value")


def require_whole(name: str, value: Any, least: float = 0, most: float = inf) -> int:
    """A whole number from `least` to `most`.

    >>> require_whole("starts", True, 1)
    Traceback (most recent call last):
    fca_q.errors.InputError: starts must be a whole number of at least 1, not True.
    """
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(f"{name} must be a whole number{_range(least, most)}, not {value!r}.")
    return int(value)


def require_number(name: str, value: Any, low: float, high: float = inf, ends: str = "[]") -> float:
    """A finite number from `low` to `high`. A round bracket in `ends` leaves that end out.

    >>> require_number("error", 0, 0, 0.5, "(]")
    Traceback (most recent call last):
    fca_q.errors.InputError: error must be a number above 0 and at most 0.5, not 0.
    """
    if isinstance(value, Real) and not isinstance(value, bool) and isfinite(number := float(value)):
        at_an_end = (number == low and ends[0] == "[") or (number == high and ends[1] == "]")
        if at_an_end or low < number < high:
            return number
    raise InputError(f"{name} must be a number{_range(low, high, ends)}, not {value!r}.")


def require_share(name: str, value: Any) -> float:
    """A number from 0 to 1."""
    return require_number(name, value, 0, 1)


def require_flag(name: str, value: Any) -> bool:
    """True or False, and nothing that only looks so, such as the text "false"."""
    import numpy as np

    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def one_of(
    kind: str, value: object, known: Collection[Name], synonyms: Mapping[str, Name] | None = None
) -> Name:
    """The known name that `value` spells, whatever its case, spaces and punctuation.

    >>> one_of("population", "Higher order", ["uniform", "higher-order"])
    'higher-order'
    """
    names = {_letters(name): name for name in known} | dict(synonyms or {})
    if not isinstance(value, str) or _letters(value) not in names:
        near = get_close_matches(_letters(value), names, 1)
        hint = f" The nearest is {names[near[0]]!r}." if near else ""
        raise InputError(f"There is no {kind} {value!r}.{hint} Use one of {', '.join(known)}.")
    return names[_letters(value)]


def hierarchy_or_given(hierarchy: Value | None, given: Value | None) -> Value | None:
    """The hierarchy of a call that takes it under either name."""
    if hierarchy is not None and given is not None:
        raise InputError("`given` is another name for `hierarchy`. Pass only one of them.")
    return given if hierarchy is None else hierarchy


def generator(seed: Seed) -> Generator:
    """NumPy's generator for a seed. A Generator is used as it is, and None draws afresh."""
    from numpy.random import SeedSequence, default_rng

    if isinstance(seed, Integral):
        require_whole("seed", seed)
    try:
        # Spawning would advance the caller's SeedSequence.
        return default_rng(deepcopy(seed) if isinstance(seed, SeedSequence) else seed)
    except (TypeError, ValueError):
        raise InputError(
            f"seed must be a whole number of at least 0, a NumPy Generator or None, not {seed!r}."
        ) from None


def seed_number(seed: Seed) -> int:
    """A whole number that stands for any seed, so that a result can record it and be repeated."""
    random = generator(seed)
    return int(seed) if isinstance(seed, int | Integral) else int(random.integers(1 << 32))


def _letters(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).casefold())


def _range(low: float, high: float, ends: str = "[]") -> str:
    if low == -inf:
        return ""
    if ends == "[]" and high < inf:
        return f" from {low:,} to {high:,}"
    lower = f" of at least {low:,}" if ends[0] == "[" else f" above {low:,}"
    upper = f" and at most {high:,}" if ends[1] == "]" else f" and below {high:,}"
    return lower + upper * (high < inf)

"""Simulated answers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fca_q.arguments import Seed, generator, require_whole
from fca_q.errors import InputError, LimitError
from fca_q.irt.curves import Curves
from fca_q.irt.designs import model_name
from fca_q.irt.parameters import curves_from
from fca_q.latent.answers import Floats
from fca_q.memory import require_memory
from fca_q.tables.people import person_index

if TYPE_CHECKING:
    import pandas as pd

MOST_ANSWERS = 200_000_000

_BLOCK_CELLS = 1 << 20


def simulate(
    parameters: pd.DataFrame | Mapping[str, ArrayLike],
    people: int | ArrayLike,
    model: str = "grm",
    *,
    variance: float = 1.0,
    seed: Seed = None,
) -> pd.DataFrame:
    """Scores from 0 up, on items whose `parameters` are laid out as `IrtFit.items`.

    Parameters
    ----------
    parameters
        The items, as a table laid out as `IrtFit.items`.
    people
        How many to draw from a normal trait, or their trait values.
    model
        grm, pcm, gpcm, rsm or nrm.
    variance
        That of the trait.
    seed
        Fixes the random draws.
        A whole number, a NumPy Generator, or None to draw afresh.

    Returns
    -------
    pd.DataFrame
        People by items.

    Examples
    --------
    >>> simulate({"a": [1.5, 1], "b1": [-1, 0], "b2": [1, None]}, [-30, 30]).values.tolist()
    [[0, 0], [2, 1]]
    """
    return draw(curves_from(parameters, model_name(model), variance), people, seed)


def trait_values(theta: ArrayLike) -> Floats:
    try:
        values = np.atleast_1d(np.asarray(theta, float))
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 1 or not values.size or not np.isfinite(values).all():
        raise InputError("Trait values must be a list of finite numbers.")
    return values


def draw(curves: Curves, people: Any, seed: Seed) -> pd.DataFrame:
    import pandas as pd

    random, counted = generator(seed), np.isscalar(people)
    if counted:
        require_whole("people", people, 1)
    answers = (people if counted else np.size(people)) * len(curves.items)
    if answers > MOST_ANSWERS:
        raise LimitError(f"That is past the limit of {MOST_ANSWERS:,} answers. Simulate in parts.")
    require_memory(16 * answers, "The simulation", "Simulate in parts.")
    theta = random.normal(0, curves.deviation, people) if counted else trait_values(people)
    written = np.array([s + s[-1:] * (curves.width - len(s)) for s in curves.scores], np.int64)
    blocks = []
    for part in np.array_split(theta, 1 + len(theta) * curves.slopes.size // _BLOCK_CELLS):
        below = curves.chances(part).cumsum(axis=1)[:, :-1]
        categories = (below < random.random((len(below), 1, len(part)))).sum(axis=1)
        blocks.append(np.take_along_axis(written, categories, axis=1))
    return pd.DataFrame(np.hstack(blocks).T, person_index(None, len(theta)), list(curves.items))
